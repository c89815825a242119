; Catches the minimum and maximum that skip a NaN being confused with those that pass it on.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

declare double @llvm.minnum.f64(double, double)
declare double @llvm.maxnum.f64(double, double)
declare double @llvm.minimum.f64(double, double)

define i32 @__main_void() {
  %nan = call double @hide.double(double 0x7FF8000000000000)
  %two = call double @hide.double(double 2.0)
  %a = call double @llvm.minnum.f64(double %nan, double %two)
  %a.bits = bitcast double %a to i64
  call void @expect.i64(i32 1, i64 %a.bits, i64 4611686018427387904)
  %b = call double @llvm.maxnum.f64(double %two, double %nan)
  %b.bits = bitcast double %b to i64
  call void @expect.i64(i32 2, i64 %b.bits, i64 4611686018427387904)
  %c = call double @llvm.minimum.f64(double %two, double %nan)
  %c.nan = fcmp uno double %c, 0.0
  %c.flag = zext i1 %c.nan to i64
  call void @expect.i64(i32 3, i64 %c.flag, i64 1)
  %less = fcmp olt double %nan, %two
  %d = select i1 %less, double %nan, double %two
  %d.bits = bitcast double %d to i64
  call void @expect.i64(i32 4, i64 %d.bits, i64 4611686018427387904)
  %plus = call double @hide.double(double 0.0)
  %minus = call double @hide.double(double -0.0)
  %e = call double @llvm.minimum.f64(double %plus, double %minus)
  %e.bits = bitcast double %e to i64
  call void @expect.i64(i32 5, i64 %e.bits, i64 -9223372036854775808)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal double @hide.double(double %v) noinline {
  %slot = alloca double
  store volatile double %v, ptr %slot
  %r = load volatile double, ptr %slot
  ret double %r
}

define internal void @expect.i64(i32 %id, i64 %got, i64 %want) noinline {
  %same = icmp eq i64 %got, %want
  br i1 %same, label %done, label %wrong
wrong:
  store i32 %id, ptr @failed
  br label %done
done:
  ret void
}
