;; A constant gives a packed field the lowest bits of any `i32`.
(module
  (type $mixed (struct (field i8) (field i16) (field i8)))
  (type $bytes (array i8))
  (global $wide i32 (i32.const 0x1234))
  (global $mixed (ref $mixed)
    (struct.new $mixed (global.get $wide) (i32.const -2) (i32.add (global.get $wide) (i32.const 0x100))))
  (global $bytes (ref $bytes) (array.new $bytes (i32.const 0x1ff) (i32.const 0x101)))
  (func (export "read") (result i32 i32 i32 i32)
    (struct.get_u $mixed 0 (global.get $mixed))
    (struct.get_u $mixed 1 (global.get $mixed))
    (struct.get_s $mixed 2 (global.get $mixed))
    (array.get_u $bytes (global.get $bytes) (i32.const 0x100))))
