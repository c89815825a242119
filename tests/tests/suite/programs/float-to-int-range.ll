; Catches a float-to-integer conversion that traps on a value nobody uses, or that takes the signed form for an unsigned result.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

define i32 @or_minus_one(double %x) noinline {
  %n = fptoui double %x to i32
  %low = fcmp oge double %x, 0.0
  %high = fcmp olt double %x, 4294967296.0
  %fits = and i1 %low, %high
  %r = select i1 %fits, i32 %n, i32 -1
  ret i32 %r
}

define i32 @__main_void() {
  %huge = call double @hide.double(double 1.0e30)
  %a = call i32 @or_minus_one(double %huge)
  call void @expect.i32(i32 1, i32 %a, i32 -1)
  %nan = call double @hide.double(double 0x7FF8000000000000)
  %b = call i32 @or_minus_one(double %nan)
  call void @expect.i32(i32 2, i32 %b, i32 -1)
  %upper = call double @hide.double(double 3000000000.5)
  %c = call i32 @or_minus_one(double %upper)
  call void @expect.i32(i32 3, i32 %c, i32 3000000000)
  %top = call double @hide.double(double 1.0e19)
  %d = fptoui double %top to i64
  call void @expect.i64(i32 4, i64 %d, i64 10000000000000000000)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal double @hide.double(double %v) noinline {
  %slot = alloca double
  store volatile double %v, ptr %slot
  %r = load volatile double, ptr %slot
  ret double %r
}

define internal void @expect.i32(i32 %id, i32 %got, i32 %want) noinline {
  %same = icmp eq i32 %got, %want
  br i1 %same, label %done, label %wrong
wrong:
  store i32 %id, ptr @failed
  br label %done
done:
  ret void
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
