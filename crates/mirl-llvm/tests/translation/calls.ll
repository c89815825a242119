; Copies for byval, calls of another type than the callee's, and functions without a prototype.
declare signext i8 @narrow(i16 zeroext)
declare void @print(ptr, ...)
declare i32 @unknown(...) #0
declare i32 @never_called(...) #0

define void @ordinary(ptr %callee, ptr byval({ i32, i64 }) align 8 %record) {
  %small = tail call fastcc noundef signext i8 @narrow(i16 zeroext 1) nounwind
  tail call void (ptr, ...) @print(ptr null, ptr byval({ i32, i64 }) align 8 %record, double 1.5)
  call void (i8, ...) %callee(i8 signext %small, i32 2)
  ret void
}

define i32 @callee(i32 %a, float %b) {
  ret i32 %a
}

define void @mended() {
  ; call void @unknown(i64 1)
  %first = call i32 @unknown(i32 1, ptr getelementptr (i8, ptr null, i32 1))
  %second = call i32 @unknown()
  %too_many = call float @callee(ptr @callee, i32 2, i32 3)
  %wrong_size = call i32 @callee(i64 1)
  %no_result = call i32 @print(ptr null, i32 %wrong_size)
  ret void
}

define i32 @assembly(i32 %secret, ptr %place) {
  %hidden = call i32 asm "", "=r,0"(i32 %secret)
  call void asm sideeffect "", "r,~{memory}"(i32 %hidden)
  call void asm "", "=*rm,0"(ptr elementtype(i32) %place, i32 %hidden)
  ret i32 %hidden
}

attributes #0 = { "no-prototype" }
