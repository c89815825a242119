; Its `ask` disagrees with that of `caller.ll`, so the two cannot be merged.
target triple = "wasm32-unknown-unknown"

declare hidden i32 @ask(i64)

define weak hidden i32 @answer() {
  ret i32 1001
}

define hidden ptr @address() {
  ret ptr @ask
}
