; The libcall of `caller.ll`, which uses what the first compilation makes local.
target triple = "wasm32-unknown-unknown"

declare hidden i32 @spare()

define hidden double @fmod(double %x, double %y) {
  %spare = call i32 @spare()
  %result = sitofp i32 %spare to double
  ret double %result
}
