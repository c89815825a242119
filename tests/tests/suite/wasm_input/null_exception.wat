;; `nullexnref` needs neither the collector nor typed references.
(module
  (global $none (export "none") (mut nullexnref) (ref.null noexn))
  (func $pass (export "pass") (param nullexnref) (result nullexnref) (local.get 0))
  (func (export "f") (param i32) (result i32)
    (global.set $none (call $pass (select (result nullexnref) (global.get $none) (ref.null noexn) (local.get 0))))
    (ref.is_null (global.get $none))))
