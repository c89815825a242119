; The sum wraps, so it is poison. Once it is frozen, the test and the access must agree on it.
; run: index(-1) = 7
; run: index(9) = 7
; run: address(-1) = 7
@table = internal global [4 x i8] c"\07\07\07\07"

define i32 @index(i32 %x) {
  %sum = add nuw i32 %x, 1
  %i = freeze i32 %sum
  %is_inside = icmp ult i32 %i, 4
  br i1 %is_inside, label %inside, label %outside
inside:
  %p = getelementptr inbounds nuw i8, ptr @table, i32 %i
  %byte = load i8, ptr %p
  %r = zext i8 %byte to i32
  ret i32 %r
outside:
  ret i32 7
}

define i32 @address(i32 %x) {
  %before = getelementptr nuw i8, ptr getelementptr (i8, ptr @table, i32 1), i32 %x
  %p = freeze ptr %before
  %is_inside = icmp eq ptr %p, @table
  br i1 %is_inside, label %inside, label %outside
inside:
  %byte = load i8, ptr %p
  %r = zext i8 %byte to i32
  ret i32 %r
outside:
  ret i32 7
}
