; Catches a load that is emitted where its value is finally used and so sees a later write.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0
@cell = internal global i32 0

define i32 @past_store(ptr %p, ptr %q, i32 %new) noinline {
  %old = load i32, ptr %p
  %a = add i32 %old, 5
  %b = mul i32 %a, 3
  store i32 %new, ptr %q
  %r = sub i32 %new, %b
  ret i32 %r
}

define void @overwrite(ptr %q) noinline {
  store i32 7, ptr %q
  ret void
}

define i32 @past_call(ptr %p, ptr %q) noinline {
  %old = load i32, ptr %p
  %a = shl i32 %old, 1
  call void @overwrite(ptr %q)
  %now = load i32, ptr %p
  %r = sub i32 %now, %a
  ret i32 %r
}

define i32 @__main_void() {
  %p = call ptr @hide.ptr(ptr @cell)
  %q = call ptr @hide.ptr(ptr @cell)
  store i32 10, ptr %p
  %x = call i32 @past_store(ptr %p, ptr %q, i32 100)
  call void @expect.i32(i32 1, i32 %x, i32 55)
  %y = call i32 @past_call(ptr %p, ptr %q)
  call void @expect.i32(i32 2, i32 %y, i32 -193)
  %status = load i32, ptr @failed
  ret i32 %status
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
