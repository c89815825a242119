;; The code that is kept calls a function that is inlined everywhere, and reads a global that is a constant.
(module
  (import "host" "step" (func $step (param i32 i32) (result i32 i32)))
  (import "host" "more" (func $more (result i32)))
  (global $zero (mut i32) (i32.const 0))
  (func $same (param i32 i32) (result i32) (local.get 0))
  (func (export "loops") (param i32) (result i32)
    (call $same (local.get 0) (i32.const 1)) (global.get $zero)
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (i32.add)))
