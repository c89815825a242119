target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-emscripten"

@source = global i32 1
@own = internal global i32 2
@plain = global i32 3
@llvm.used = appending global [3 x ptr] [ptr @alive, ptr @source, ptr @own], section "llvm.metadata"

define hidden void @alive() {
  ret void
}
