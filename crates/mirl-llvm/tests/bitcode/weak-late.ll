target triple = "wasm32-unknown-unknown"

define weak hidden i32 @answer() {
  ret i32 1002
}
