; run: signed(255) = -1
; run: unsigned(255) = 255
; run: long(-2) = -2
define internal i32 @first(i32 %unused, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %r = va_arg ptr %list, i32
  ret i32 %r
}

define internal i64 @first_long(i32 %unused, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %r = va_arg ptr %list, i64
  ret i64 %r
}

define i32 @signed(i32 %x) {
  %byte = trunc i32 %x to i8
  %r = call i32 (i32, ...) @first(i32 0, i8 signext %byte)
  ret i32 %r
}

define i32 @unsigned(i32 %x) {
  %byte = trunc i32 %x to i8
  %r = call i32 (i32, ...) @first(i32 0, i8 zeroext %byte)
  ret i32 %r
}

define i64 @long(i64 %x) {
  %part = trunc i64 %x to i40
  %r = call i64 (i32, ...) @first_long(i32 0, i40 signext %part)
  ret i64 %r
}
