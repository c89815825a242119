; It throws, and does not state the feature for that.
target triple = "wasm32-unknown-unknown"

declare void @llvm.wasm.throw(i32, ptr)

define void @raise(ptr %thrown) {
  call void @llvm.wasm.throw(i32 0, ptr %thrown)
  unreachable
}
