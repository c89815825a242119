; Which steps of a getelementptr fold, move, and promise not to wrap.
%row = type { i32, [10 x i16], i64 }

@table = external global [4 x %row]

define void @steps(ptr %base, i32 %i, i64 %wide) {
  %slot = alloca %row
  %plain = getelementptr %row, ptr %base, i32 1, i32 1, i32 %i
  %forward = getelementptr inbounds %row, ptr %base, i32 %i, i32 2
  %backward = getelementptr inbounds i32, ptr %base, i8 -1
  %moved = getelementptr inbounds nuw %row, ptr %base, i32 1, i32 1, i64 %wide
  %same = getelementptr %row, ptr %base, i32 0, i32 0
  %field = getelementptr %row, ptr %slot, i32 0, i32 2
  %code = getelementptr i8, ptr @steps, i32 4
  store ptr %same, ptr %field
  store ptr getelementptr (%row, ptr null, i32 1), ptr getelementptr inbounds inrange(-8, 8) (%row, ptr @table, i32 -1, i32 2)
  ret void
}

define <2 x ptr> @lanes(ptr %base, <2 x i32> %i) {
  %each = getelementptr %row, ptr %base, <2 x i32> %i, <2 x i32> splat (i32 2)
  ret <2 x ptr> %each
}

define ptr @dynamic(i16 %count) {
  %three = alloca i64, i32 3, align 32
  %many = alloca i32, i16 %count
  call void @llvm.lifetime.start.p0(ptr %three)
  call void @llvm.lifetime.start.p0(ptr %many)
  br label %later
later:
  %one = alloca i32
  ret ptr %one
}
