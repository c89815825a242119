;; Values that stay on the stack through loops, which mirl would keep in locals.
(module
  (import "host" "step" (func $step (param i32 i32) (result i32 i32)))
  (import "host" "more" (func $more (result i32)))
  (memory $first (export "first") 1)
  (memory $second (export "second") 1)
  (func (export "loops") (param $start i32) (result i32)
    (local.get $start) (i32.load $second offset=300 (i32.const 0))
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (loop (param i32 i32) (result i32 i32) (call $step) (br_if 0 (call $more)))
    (i32.add))
  (func (export "sum") (result i32) (i32.add (i32.const 1) (i32.const 2))))
