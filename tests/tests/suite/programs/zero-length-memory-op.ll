; Catches a copy or fill of no bytes that traps because its pointer lies outside the memory.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0
@word = internal global i32 77

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)

define i32 @__main_void() {
  %none = call i32 @hide.i32(i32 0)
  %wild = call ptr @hide.ptr(ptr inttoptr (i32 -4096 to ptr))
  call void @llvm.memcpy.p0.p0.i32(ptr @word, ptr %wild, i32 %none, i1 false)
  call void @llvm.memmove.p0.p0.i32(ptr %wild, ptr @word, i32 %none, i1 false)
  call void @llvm.memset.p0.i32(ptr %wild, i8 1, i32 %none, i1 false)
  call void @llvm.memset.p0.i32(ptr %wild, i8 1, i32 0, i1 false)
  %v = load volatile i32, ptr @word
  call void @expect.i32(i32 1, i32 %v, i32 77)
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
