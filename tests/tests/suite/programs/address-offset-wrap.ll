; Catches a constant moved into the offset field of a memory access although the address sum has to wrap.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0
@row = internal global [4 x i32] [i32 11, i32 22, i32 33, i32 44]

define i32 @step_back(ptr %p) noinline {
  %q = getelementptr inbounds i32, ptr %p, i32 -2
  %v = load i32, ptr %q
  ret i32 %v
}

define i32 @from_middle(i32 %bytes) noinline {
  %q = getelementptr inbounds i8, ptr getelementptr inbounds (i8, ptr @row, i32 12), i32 %bytes
  %v = load i32, ptr %q
  ret i32 %v
}

define void @through_zero(ptr %far, i32 %v) noinline {
  %q = getelementptr i8, ptr %far, i32 1879048192
  store i32 %v, ptr %q
  ret void
}

define i32 @__main_void() {
  %end = call ptr @hide.ptr(ptr getelementptr (i8, ptr @row, i32 16))
  %x = call i32 @step_back(ptr %end)
  call void @expect.i32(i32 1, i32 %x, i32 33)
  %back = call i32 @hide.i32(i32 -8)
  %y = call i32 @from_middle(i32 %back)
  call void @expect.i32(i32 2, i32 %y, i32 22)
  %gap = call i32 @hide.i32(i32 -1879048192)
  %far = getelementptr i8, ptr @row, i32 %gap
  call void @through_zero(ptr %far, i32 55)
  %z = load volatile i32, ptr @row
  call void @expect.i32(i32 3, i32 %z, i32 55)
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
