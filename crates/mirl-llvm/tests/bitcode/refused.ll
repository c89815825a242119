; Each function has one thing that mirl refuses, and the others can still be read.
target triple = "wasm32-unknown-unknown"

declare void @callee()
declare void @llvm.coro.resume(ptr)

define void @type() {
  %slot = alloca x86_fp80
  ret void
}

define void @space(ptr %p) {
  %reference = load ptr addrspace(2), ptr %p
  ret void
}

define void @intrinsic() {
  call void @llvm.coro.resume(ptr null)
  ret void
}

define void @assembly() {
  call void asm "nop", ""()
  ret void
}

define void @convention() {
  call swifttailcc void @callee()
  ret void
}

define void @bundle() {
  call void @callee() [ "deopt"() ]
  ret void
}

define void @atomic(ptr %p) {
  %old = atomicrmw uinc_wrap ptr %p, i32 1 monotonic
  ret void
}
