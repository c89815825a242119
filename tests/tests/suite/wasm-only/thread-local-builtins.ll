; run: probe() = 1
target triple = "wasm32-unknown-wasip1-threads"
@block = internal thread_local global [40 x i8] c"0123456789012345678901234567890123456789", align 32
declare i32 @llvm.wasm.tls.size.i32()
declare i32 @llvm.wasm.tls.align.i32()
declare ptr @llvm.wasm.tls.base()

define i32 @probe() "target-features"="+atomics,+bulk-memory" {
  %size = call i32 @llvm.wasm.tls.size.i32()
  %align = call i32 @llvm.wasm.tls.align.i32()
  %base = call ptr @llvm.wasm.tls.base()
  %holds = icmp uge i32 %size, 40
  %is_aligned = icmp eq i32 %align, 32
  %is_first = icmp eq ptr %base, @block
  %both = and i1 %holds, %is_aligned
  %all = and i1 %both, %is_first
  %r = zext i1 %all to i32
  ret i32 %r
}
