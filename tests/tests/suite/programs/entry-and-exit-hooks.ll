; Each hook adds a digit: 1 at the bare entry, 2 at the entry and 3 at the exit of `traced`, 4 for another function.
; run: f() = 123123
@log = internal global i32 0

define internal void @note(i32 %digit) {
  %old = load i32, ptr @log
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr @log
  ret void
}

define void @__cyg_profile_func_enter_bare() {
  call void @note(i32 1)
  ret void
}

define void @__cyg_profile_func_enter(ptr %function, ptr %site) {
  %is_traced = icmp eq ptr %function, @traced
  %digit = select i1 %is_traced, i32 2, i32 4
  call void @note(i32 %digit)
  ret void
}

define void @__cyg_profile_func_exit(ptr %function, ptr %site) {
  call void @note(i32 3)
  ret void
}

define internal void @traced(i1 %c) #0 {
  br i1 %c, label %early, label %late
early:
  ret void
late:
  ret void
}

define i32 @f() {
  call void @traced(i1 true)
  call void @traced(i1 false)
  %r = load i32, ptr @log
  ret i32 %r
}

attributes #0 = { "instrument-function-entry-inlined"="__cyg_profile_func_enter_bare" "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit"="__cyg_profile_func_exit" }
