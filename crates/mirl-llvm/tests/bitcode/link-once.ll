; Nothing here uses the definition, so only a linker knows that it must stay.
target triple = "wasm32-unknown-unknown"

define linkonce_odr hidden i32 @answer() {
  ret i32 1004
}
