; Emscripten aligns `fp128` to 8 bytes, and its side modules are position-independent.
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-emscripten"

define ptr @float_field(ptr %record) {
  %field = getelementptr { i8, fp128 }, ptr %record, i32 0, i32 1
  ret ptr %field
}

define ptr @integer_field(ptr %record) {
  %field = getelementptr { i8, i128 }, ptr %record, i32 0, i32 1
  ret ptr %field
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
