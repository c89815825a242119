; Data holds distances to other data, as Swift's metadata and clang's coverage records do.
; run: follow(0) = 11
; run: follow(1) = 22
; run: follow(2) = 20
target triple = "wasm32"

@north = internal global i32 11
@south = internal global [3 x i32] [i32 20, i32 21, i32 22]
@links = internal constant [3 x i32] [
  i32 sub (i32 ptrtoint (ptr @north to i32), i32 ptrtoint (ptr @links to i32)),
  i32 sub (i32 ptrtoint (ptr getelementptr (i32, ptr @south, i32 2) to i32), i32 ptrtoint (ptr getelementptr (i32, ptr @links, i32 1) to i32)),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @south to i64), i64 ptrtoint (ptr getelementptr (i32, ptr @links, i32 2) to i64)) to i32)]

define i32 @follow(i32 %index) {
  %link = getelementptr i32, ptr @links, i32 %index
  %distance = load i32, ptr %link
  %target = getelementptr i8, ptr %link, i32 %distance
  %value = load i32, ptr %target
  ret i32 %value
}
