;; A throw of null traps, though a handler of its own function catches everything.
(module
  (tag $tag)
  (func (export "always") (block (try_table (catch_all 0) (throw_ref (ref.null exn)))))
  (func (export "sometimes") (param i32) (local $caught exnref)
    (if (local.get 0)
      (then (local.set $caught
        (block (result exnref) (try_table (catch_all_ref 0) (throw $tag)) (unreachable)))))
    (block (try_table (catch_all 0) (throw_ref (local.get $caught)))))
  (func (export "never") (result i32) (i32.const 1)))
