; The second count times four is four, in 32 bits.
; run: room(4) = 1
; run: room(0x40000001) = trap
define i32 @room(i32 %count) {
  %words = alloca i32, i32 %count
  store volatile i32 1, ptr %words
  %r = load volatile i32, ptr %words
  ret i32 %r
}
