; One byte past the buffer is found, whatever else the frame holds, and before a tail call too.
; run: fill(8) = 1
; run: fill_and_leave(8) = 2
; run: fill(9) = trap
; run: fill_and_leave(9) = trap
; run: scalar(4) = 3
; run: scalar(5) = trap
; run: outer(8) = 1
; run: outer(9) = trap
; run: failures() = 4
@__stack_chk_guard = global i32 305419896
@count = internal global i32 0

define void @__stack_chk_fail() noinline {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret void
}

define i32 @failures() {
  %r = load i32, ptr @count
  ret i32 %r
}

define internal void @write(ptr %p, i32 %n) noinline {
  call void @llvm.memset.p0.i32(ptr %p, i8 1, i32 %n, i1 true)
  ret void
}

define internal i32 @two() noinline {
  ret i32 2
}

define i32 @fill(i32 %n) ssp {
  %buffer = alloca [8 x i8]
  %numbers = alloca [64 x i32]
  call void @write(ptr %numbers, i32 256)
  call void @write(ptr %buffer, i32 %n)
  ret i32 1
}

define i32 @fill_and_leave(i32 %n) sspreq {
  %buffer = alloca { [8 x i8] }
  call void @write(ptr %buffer, i32 %n)
  %r = tail call i32 @two()
  ret i32 %r
}

define i32 @scalar(i32 %n) sspstrong {
  %word = alloca i32
  call void @write(ptr %word, i32 %n)
  ret i32 3
}

define internal void @inner(i32 %n) sspreq {
  %buffer = alloca [8 x i8]
  call void @write(ptr %buffer, i32 %n)
  ret void
}

define i32 @outer(i32 %n) sspreq {
  %buffer = alloca [32 x i8]
  call void @write(ptr %buffer, i32 32)
  call void @inner(i32 %n)
  ret i32 1
}
