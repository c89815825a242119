;; The unused global that declares a function goes, and `ref.func` still needs that declared.
(module
  (global funcref (ref.func $inner))
  (func $inner)
  (func (export "f") (result funcref) (ref.func $inner)))
