; run: f(21) = 42
define available_externally i32 @twice(i32 %x) alwaysinline {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @f(i32 %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}
