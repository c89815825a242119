; A weak definition with an export name and an alias, which loses to that of `callee.ll`.
target triple = "wasm32-unknown-unknown"

@original = hidden alias i32 (), ptr @answer

define weak hidden i32 @answer() "wasm-export-name"="fallback" {
  ret i32 1003
}
