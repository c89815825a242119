; Catches values on a loop edge being copied one after another, or copied on the way out of the loop as well.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

define i32 @swap(i32 %x, i32 %y, i32 %n) noinline {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %left = phi i32 [ %n, %entry ], [ %less, %loop ]
  %less = sub i32 %left, 1
  %again = icmp ne i32 %less, 0
  br i1 %again, label %loop, label %out
out:
  %tens = mul i32 %a, 10
  %r = add i32 %tens, %b
  ret i32 %r
}

define i32 @last_below(i32 %limit) noinline {
entry:
  br label %loop
loop:
  %v = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = mul i32 %v, 3
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %out
out:
  ret i32 %v
}

define i32 @__main_void() {
  %four = call i32 @hide.i32(i32 4)
  %five = call i32 @hide.i32(i32 5)
  %x = call i32 @swap(i32 1, i32 2, i32 %four)
  call void @expect.i32(i32 1, i32 %x, i32 21)
  %y = call i32 @swap(i32 1, i32 2, i32 %five)
  call void @expect.i32(i32 2, i32 %y, i32 12)
  %limit = call i32 @hide.i32(i32 100)
  %z = call i32 @last_below(i32 %limit)
  call void @expect.i32(i32 3, i32 %z, i32 81)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal i32 @hide.i32(i32 %v) noinline {
  %slot = alloca i32
  store volatile i32 %v, ptr %slot
  %r = load volatile i32, ptr %slot
  ret i32 %r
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
