; run: into_the_middle(3) = 907
; run: many_values(2) = 436
; run: past_a_frame() = 5
; run: before_cleanups() = 1
; run: ended_lifetime() = 7
; run: frees_the_stack() = 0
@buffer = internal global [4 x i32] zeroinitializer
@jump = internal global ptr @longjmp
@cleaned = internal global i32 0

declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn nounwind
declare i32 @__gxx_wasm_personality_v0(...)
declare void @llvm.wasm.throw(i32, ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; A buffer holds its own address, the value, the label and the invocation.
define void @__wasm_setjmp(ptr %buffer, i32 %label, ptr %invocation) #0 {
  %third = getelementptr i32, ptr %buffer, i32 2
  store i32 %label, ptr %third
  %fourth = getelementptr i32, ptr %buffer, i32 3
  store ptr %invocation, ptr %fourth
  ret void
}

define i32 @__wasm_setjmp_test(ptr %buffer, ptr %invocation) #0 {
  %third = getelementptr i32, ptr %buffer, i32 2
  %label = load i32, ptr %third
  %fourth = getelementptr i32, ptr %buffer, i32 3
  %owner = load ptr, ptr %fourth
  %is_own = icmp eq ptr %owner, %invocation
  %result = select i1 %is_own, i32 %label, i32 0
  ret i32 %result
}

define void @__wasm_longjmp(ptr %buffer, i32 %value) #0 {
  store ptr %buffer, ptr %buffer
  %second = getelementptr i32, ptr %buffer, i32 1
  store i32 %value, ptr %second
  call void @llvm.wasm.throw(i32 1, ptr %buffer)
  unreachable
}

; The call that jumps can be reached without passing the setjmp, or the definition of %square.
define i32 @into_the_middle(i32 %x) #0 {
entry:
  %is_positive = icmp sgt i32 %x, 0
  br i1 %is_positive, label %save, label %leave
save:
  %square = mul i32 %x, %x
  %value = call i32 @setjmp(ptr @buffer)
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %leave, label %again
leave:
  %callee = load volatile ptr, ptr @jump
  call void %callee(ptr @buffer, i32 7) nounwind
  ret i32 -1
again:
  %hundreds = mul i32 %square, 100
  %sum = add i32 %hundreds, %value
  ret i32 %sum
}

; So many values lead around their definitions that some get slots.
define i32 @many_values(i32 %x) #0 {
entry:
  %is_positive = icmp sgt i32 %x, 0
  br i1 %is_positive, label %save, label %leave
save:
  %v0 = mul i32 %x, 1
  %v1 = mul i32 %x, 2
  %v2 = mul i32 %x, 3
  %v3 = mul i32 %x, 4
  %v4 = mul i32 %x, 5
  %v5 = mul i32 %x, 6
  %v6 = mul i32 %x, 7
  %v7 = mul i32 %x, 8
  %v8 = mul i32 %x, 9
  %v9 = mul i32 %x, 10
  %v10 = mul i32 %x, 11
  %v11 = mul i32 %x, 12
  %v12 = mul i32 %x, 13
  %v13 = mul i32 %x, 14
  %v14 = mul i32 %x, 15
  %v15 = mul i32 %x, 16
  %v16 = mul i32 %x, 17
  %v17 = mul i32 %x, 18
  %v18 = mul i32 %x, 19
  %v19 = mul i32 %x, 20
  %value = call i32 @setjmp(ptr @buffer)
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %leave, label %again
leave:
  call void @longjmp(ptr @buffer, i32 16)
  unreachable
again:
  %s0 = add i32 %value, %v0
  %s1 = add i32 %s0, %v1
  %s2 = add i32 %s1, %v2
  %s3 = add i32 %s2, %v3
  %s4 = add i32 %s3, %v4
  %s5 = add i32 %s4, %v5
  %s6 = add i32 %s5, %v6
  %s7 = add i32 %s6, %v7
  %s8 = add i32 %s7, %v8
  %s9 = add i32 %s8, %v9
  %s10 = add i32 %s9, %v10
  %s11 = add i32 %s10, %v11
  %s12 = add i32 %s11, %v12
  %s13 = add i32 %s12, %v13
  %s14 = add i32 %s13, %v14
  %s15 = add i32 %s14, %v15
  %s16 = add i32 %s15, %v16
  %s17 = add i32 %s16, %v17
  %s18 = add i32 %s17, %v18
  %s19 = add i32 %s18, %v19
  ret i32 %s19
}

define internal i32 @with_own_buffer() #0 {
  %own = alloca [4 x i32]
  %value = call i32 @setjmp(ptr %own)
  call void @longjmp(ptr @buffer, i32 5)
  ret i32 -1
}

define i32 @past_a_frame() #0 {
entry:
  %value = call i32 @setjmp(ptr @buffer)
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %call, label %done
call:
  %result = tail call i32 @with_own_buffer()
  ret i32 %result
done:
  ret i32 %value
}

define i32 @before_cleanups() "target-features"="+exception-handling" personality ptr @__gxx_wasm_personality_v0 {
entry:
  %value = invoke i32 @setjmp(ptr @buffer) to label %saved unwind label %cleanup
saved:
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %call, label %done
call:
  %callee = load volatile ptr, ptr @jump
  invoke void %callee(ptr @buffer, i32 1) to label %done unwind label %cleanup
done:
  %cleaned = load i32, ptr @cleaned
  %sum = add i32 %cleaned, %value
  ret i32 %sum
cleanup:
  %pad = cleanuppad within none []
  store i32 100, ptr @cleaned
  cleanupret from %pad unwind to caller
}

define internal void @set(ptr %place, i32 %value) noinline nounwind {
  store volatile i32 %value, ptr %place
  ret void
}

; The jump leads back into the scope of %first, which must not have shared its bytes.
define i32 @ended_lifetime() #0 {
entry:
  %first = alloca i32
  %second = alloca i32
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @set(ptr %first, i32 7)
  %value = call i32 @setjmp(ptr @buffer)
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %leave, label %again
leave:
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @set(ptr %second, i32 8)
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
again:
  %kept = load volatile i32, ptr %first
  ret i32 %kept
}

define i32 @frees_the_stack() #0 {
entry:
  %before = alloca ptr
  %value = call i32 @setjmp(ptr @buffer)
  br label %allocate
allocate:
  %bytes = alloca [64 x i8]
  %is_first = icmp eq i32 %value, 0
  br i1 %is_first, label %leave, label %again
leave:
  store volatile ptr %bytes, ptr %before
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
again:
  %earlier = load volatile ptr, ptr %before
  %differs = icmp ne ptr %earlier, %bytes
  %result = zext i1 %differs to i32
  ret i32 %result
}

attributes #0 = { nounwind "target-features"="+exception-handling" }
