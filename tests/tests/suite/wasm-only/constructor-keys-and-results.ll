; A constructor may have a result. One whose key is another object's does not run.
; run: total() = 11
$grouped = comdat any
@sum = internal global i32 0
@foreign = available_externally global i32 0
@grouped = linkonce_odr global i32 0, comdat
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @add_one, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @add_ten, ptr @grouped },
  { i32, ptr, ptr } { i32 65535, ptr @add_ten, ptr @foreign }]

define internal i32 @add_one() {
  %old = load i32, ptr @sum
  %new = add i32 %old, 1
  store i32 %new, ptr @sum
  ret i32 %new
}

define internal void @add_ten() {
  %old = load i32, ptr @sum
  %new = add i32 %old, 10
  store i32 %new, ptr @sum
  ret void
}

define i32 @total() {
  %r = load i32, ptr @sum
  ret i32 %r
}
