; Unoptimised code as LLVM prints it, among lines that only start like it.
target triple = "wasm32-unknown-unknown"

%struct.pair = type { i32, [2 x i16] }
%struct.pair.0 = type { i8, double }

define i32 @fields(ptr %0, i32 %1) {
  %3 = getelementptr inbounds nuw %struct.pair, ptr %0, i32 0, i32 0
  %4 = getelementptr inbounds nuw %struct.pair, ptr %0, i32 0, i32 1
  %5 = getelementptr inbounds nuw %struct.pair, ptr %0, i32 0, i32 1, i32 1
  %6 = getelementptr inbounds nuw %struct.pair, ptr %0, i32 0, i32 1
  , i32 1
  %7 = getelementptr inbounds nuw %struct.pair.0, ptr %0, i32 0, i32 1
  %8 = load i32, ptr %3, align 4, !tbaa !0
  %9 = load double, ptr %7, align 8
  %10 = load volatile i16, ptr %5, align 2
  %11 = load i64, ptr %4, align 16
  store i32 %1, ptr %4, align 1
  store i8 200, ptr %6, align 2
  store i8 -1, ptr %6, align 2
  store double 1.5, ptr %7, align 8
  %12 = add nsw i32 %8, 1234567
  %13 = add nuw nsw i32 %12, 12345678
  %14 = or disjoint i32 %13, %1
  %15 = lshr i32 7, %14
  %16 = sdiv exact i32 %15, 3
  %17 = fadd double %9, 1.0
  %18 = icmp ult i32 %16, 10
  %19 = icmp samesign ult i32 %16, %1
  %20 = icmp eq ptr %0, null
  br label %23

21:
  %22 = mul i32 %24, 3
  ret i32 %22

23:
  %24 = sub i32 0, %16
  br label %21
}

!0 = !{}
