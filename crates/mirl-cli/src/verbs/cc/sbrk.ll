; The `sbrk` of a component whose C library is for WASI preview 1.
;
; The adapter grows the memory before the program starts. An old wasi-libc takes all up to `sbrk(0)` for its heap,
; and answers that with the size of the memory. This one answers with the end of what it has given out.
target triple = "wasm32-unknown-wasip1"

@__heap_end = external global i8
@break = internal global ptr @__heap_end

define weak hidden ptr @sbrk(i32 %bytes) {
entry:
  %is_query = icmp eq i32 %bytes, 0
  br i1 %is_query, label %query, label %check
query:
  %current = load ptr, ptr @break
  ret ptr %current
check:
  %shrinks = icmp slt i32 %bytes, 0
  br i1 %shrinks, label %fail, label %grow
grow:
  %rounded = add i32 %bytes, 65535
  %pages = lshr i32 %rounded, 16
  %first = call i32 @llvm.wasm.memory.grow.i32(i32 0, i32 %pages)
  %is_full = icmp eq i32 %first, -1
  br i1 %is_full, label %fail, label %give
give:
  %address = shl i32 %first, 16
  %start = inttoptr i32 %address to ptr
  %end = getelementptr i8, ptr %start, i32 %bytes
  store ptr %end, ptr @break
  ret ptr %start
fail:
  ret ptr inttoptr (i32 -1 to ptr)
}

declare i32 @llvm.wasm.memory.grow.i32(i32, i32)
