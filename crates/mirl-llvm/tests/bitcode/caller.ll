; With `callee.ll`, a program for link-time optimisation. Its `frem` needs a libcall that no declaration names.
target triple = "wasm32-unknown-unknown"

declare hidden i32 @answer()

define hidden i32 @ask() {
  %it = call i32 @answer()
  ret i32 %it
}

define hidden double @remainder(double %x) {
  %rest = frem double %x, 3.0
  ret double %rest
}
