; Catches an invalid module caused by an unused value left on the operand stack or by a function with a result that ends in a loop.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0
@count = internal global i32 0

define i64 @bump() noinline {
  %v = load volatile i32, ptr @count
  %w = add i32 %v, 1
  store volatile i32 %w, ptr @count
  ret i64 -1
}

define void @discard(i32 %x) noinline {
entry:
  %unused = call i64 @bump()
  %peek = load volatile i32, ptr @count
  br label %once
once:
  %seed = phi i32 [ %x, %entry ], [ 9, %once ]
  %never = icmp ult i32 %seed, 0
  br i1 %never, label %once, label %both
both:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %out, label %out
out:
  ret void
}

define i32 @leave_from_inside(i32 %goal) noinline {
entry:
  br label %head
head:
  %v = load volatile i32, ptr @count
  %there = icmp eq i32 %v, %goal
  br i1 %there, label %out, label %step
out:
  ret i32 %v
step:
  %unused = call i64 @bump()
  br label %head
}

define double @spin() noinline {
entry:
  br label %head
head:
  %unused = call i64 @bump()
  br label %head
}

define i32 @__main_void() {
  %six = call i32 @hide.i32(i32 6)
  %kept = call ptr @hide.ptr(ptr @spin)
  call void @discard(i32 %six)
  %once = load volatile i32, ptr @count
  call void @expect.i32(i32 1, i32 %once, i32 1)
  %r = call i32 @leave_from_inside(i32 %six)
  call void @expect.i32(i32 2, i32 %r, i32 6)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal i32 @hide.i32(i32 %v) noinline {
  %slot = alloca i32
  store volatile i32 %v, ptr %slot
  %r = load volatile i32, ptr %slot
  ret i32 %r
}

define internal ptr @hide.ptr(ptr %v) noinline {
  %slot = alloca ptr
  store volatile ptr %v, ptr %slot
  %r = load volatile ptr, ptr %slot
  ret ptr %r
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
