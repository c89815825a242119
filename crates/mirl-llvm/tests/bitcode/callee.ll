target triple = "wasm32-unknown-unknown"

define hidden i32 @answer() {
  ret i32 42
}

define hidden i32 @spare() {
  ret i32 7
}
