; Types are numbers here, and what is thrown is its type. Each cleanup appends a digit to a log.
; run: by_type(0) = 0
; run: by_type(1) = 11
; run: by_type(2) = 22
; run: by_type(3) = -1
; run: through_phis(0, 0) = 0
; run: through_phis(1, 0) = 1010
; run: through_phis(0, 1) = 2020
; run: through_phis(4, 0) = 12
; run: through_phis(0, 4) = 23
; run: cleanups() = 12
; run: lowered(1) = 0
; run: lowered(2) = 1
; run: thrown_in_place(5) = 5
; run: pair(0) = 3
; run: pair(1) = -1
@one = constant i32 1
@two = constant i32 2
@three = constant i32 3
@log = internal global i32 0
@__wasm_lpad_context = global { i32, ptr, i32 } zeroinitializer

declare i32 @__gxx_wasm_personality_v0(...)
declare void @llvm.wasm.throw(i32, ptr)
declare void @llvm.wasm.rethrow()
declare ptr @llvm.wasm.get.exception(token)
declare i32 @llvm.wasm.get.ehselector(token)
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare ptr @llvm.wasm.catch(i32)
declare void @llvm.wasm.landingpad.index(token, i32)
declare ptr @llvm.wasm.lsda()

define internal i32 @byte(ptr %table, i32 %offset) nounwind {
  %address = getelementptr i8, ptr %table, i32 %offset
  %narrow = load i8, ptr %address
  %wide = zext i8 %narrow to i32
  ret i32 %wide
}

; Reads a table in which every number is one byte.
define i32 @_Unwind_CallPersonality(ptr %thrown) nounwind {
entry:
  %site = load i32, ptr @__wasm_lpad_context
  %table = load ptr, ptr getelementptr (i8, ptr @__wasm_lpad_context, i32 4)
  %distance = call i32 @byte(ptr %table, i32 2)
  %end = add i32 %distance, 3
  %length = call i32 @byte(ptr %table, i32 4)
  %before_actions = add i32 %length, 4
  %twice = shl i32 %site, 1
  %field = add i32 %twice, 6
  %number = call i32 @byte(ptr %table, i32 %field)
  %first = add i32 %before_actions, %number
  br label %try
try:
  %action = phi i32 [ %first, %entry ], [ %next, %miss ]
  %selector = call i32 @byte(ptr %table, i32 %action)
  %back = shl i32 %selector, 2
  %offset = sub i32 %end, %back
  %address = getelementptr i8, ptr %table, i32 %offset
  %type = load ptr, ptr %address, align 1
  %is_same = icmp eq ptr %type, %thrown
  %is_any = icmp eq ptr %type, null
  %matches = or i1 %is_same, %is_any
  br i1 %matches, label %done, label %miss
miss:
  %link = add i32 %action, 1
  %step = call i32 @byte(ptr %table, i32 %link)
  %next = add i32 %link, %step
  %is_last = icmp eq i32 %step, 0
  br i1 %is_last, label %done, label %try
done:
  %found = phi i32 [ %selector, %try ], [ 0, %miss ]
  store i32 %found, ptr getelementptr (i8, ptr @__wasm_lpad_context, i32 8)
  ret i32 0
}

; 1 to 3 are exceptions of C++, and 4 is a foreign one.
define internal i32 @raise(i32 %kind) noinline {
entry:
  switch i32 %kind, label %quiet [ i32 1, label %throw  i32 2, label %second  i32 3, label %third  i32 4, label %foreign ]
second:
  br label %throw
third:
  br label %throw
throw:
  %type = phi ptr [ @one, %entry ], [ @two, %second ], [ @three, %third ]
  call void @llvm.wasm.throw(i32 0, ptr %type)
  %dead = add i32 %kind, 1
  call void @llvm.wasm.throw(i32 0, ptr null)
  br label %quiet
foreign:
  call void @llvm.wasm.throw(i32 1, ptr null)
  unreachable
quiet:
  %result = phi i32 [ 0, %entry ], [ %dead, %throw ]
  ret i32 %result
}

define internal void @note(i32 %digit) nounwind {
  %old = load i32, ptr @log
  %moved = mul i32 %old, 10
  %new = add i32 %moved, %digit
  store i32 %new, ptr @log
  ret void
}

define i32 @by_type(i32 %kind) #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %result = invoke i32 @raise(i32 %kind) to label %done unwind label %inner
done:
  ret i32 %result
pass:
  invoke void @llvm.wasm.rethrow() [ "funclet"(token %first) ] to label %never unwind label %outer
inner:
  %switch = catchswitch within none [label %catch] unwind label %outer
catch:
  %first = catchpad within %switch [ptr @one]
  %thrown = call ptr @llvm.wasm.get.exception(token %first)
  %selector = call i32 @llvm.wasm.get.ehselector(token %first)
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @one)
  %is_one = icmp eq i32 %selector, %id
  br i1 %is_one, label %got_one, label %pass
got_one:
  catchret from %first to label %eleven
eleven:
  ret i32 11
outer:
  %switch2 = catchswitch within none [label %catch2] unwind to caller
catch2:
  %second = catchpad within %switch2 [ptr @two, ptr null]
  %thrown2 = call ptr @llvm.wasm.get.exception(token %second)
  %selector2 = call i32 @llvm.wasm.get.ehselector(token %second)
  %id2 = call i32 @llvm.eh.typeid.for.p0(ptr @two)
  %is_two = icmp eq i32 %selector2, %id2
  %code = select i1 %is_two, i32 22, i32 -1
  catchret from %second to label %caught
caught:
  ret i32 %code
never:
  unreachable
}

; A foreign exception passes the first catchswitch, whose phi is used beyond it.
define i32 @through_phis(i32 %a, i32 %b) #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %x = invoke i32 @raise(i32 %a) to label %more unwind label %inner
more:
  %y = invoke i32 @raise(i32 %b) to label %done unwind label %inner
done:
  ret i32 %y
inner:
  %step = phi i32 [ 10, %entry ], [ 20, %more ]
  %digit = phi i32 [ 2, %entry ], [ 3, %more ]
  %switch = catchswitch within none [label %catch] unwind label %cleanup
catch:
  %pad = catchpad within %switch [ptr null]
  %thrown = call ptr @llvm.wasm.get.exception(token %pad)
  %code = mul i32 %step, 101
  catchret from %pad to label %caught
caught:
  ret i32 %code
cleanup:
  %passed = phi i32 [ %digit, %inner ]
  %funclet = cleanuppad within none []
  %sum = add i32 %step, %passed
  cleanupret from %funclet unwind label %outer
outer:
  %switch2 = catchswitch within none [label %catch_all] unwind to caller
catch_all:
  %pad2 = catchpad within %switch2 [ptr null]
  catchret from %pad2 to label %foreign
foreign:
  ret i32 %sum
}

define internal void @two_cleanups() #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %x = invoke i32 @raise(i32 1) to label %done unwind label %first
done:
  ret void
first:
  %one = cleanuppad within none []
  call void @note(i32 1) [ "funclet"(token %one) ]
  cleanupret from %one unwind label %second
second:
  %two = cleanuppad within none []
  call void @note(i32 2) [ "funclet"(token %two) ]
  cleanupret from %two unwind to caller
}

define i32 @cleanups() #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  store i32 0, ptr @log
  invoke void @two_cleanups() to label %done unwind label %dispatch
done:
  ret i32 -1
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null]
  %thrown = call ptr @llvm.wasm.get.exception(token %pad)
  %log = load i32, ptr @log
  catchret from %pad to label %caught
caught:
  ret i32 %log
}

; As LLVM's own preparation leaves a pad.
define i32 @lowered(i32 %kind) #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %x = invoke i32 @raise(i32 %kind) to label %done unwind label %dispatch
done:
  ret i32 -1
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr @two]
  %thrown = call ptr @llvm.wasm.catch(i32 0)
  call void @llvm.wasm.landingpad.index(token %pad, i32 0)
  store i32 0, ptr @__wasm_lpad_context
  %table = call ptr @llvm.wasm.lsda()
  store ptr %table, ptr getelementptr (i8, ptr @__wasm_lpad_context, i32 4)
  %status = call i32 @_Unwind_CallPersonality(ptr %thrown) [ "funclet"(token %pad) ]
  %selector = load i32, ptr getelementptr (i8, ptr @__wasm_lpad_context, i32 8)
  catchret from %pad to label %caught
caught:
  ret i32 %selector
}

define i32 @thrown_in_place(i32 %x) #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %address = inttoptr i32 %x to ptr
  invoke void @llvm.wasm.throw(i32 0, ptr %address) to label %never unwind label %dispatch
never:
  unreachable
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null]
  %thrown = call ptr @llvm.wasm.get.exception(token %pad)
  catchret from %pad to label %caught
caught:
  %number = ptrtoint ptr %thrown to i32
  ret i32 %number
}

define internal { i32, i32 } @make_pair(i32 %kind) noinline {
  %x = call i32 @raise(i32 %kind)
  ret { i32, i32 } { i32 1, i32 2 }
}

; The result is loaded from memory, which must wait until the call has returned.
define i32 @pair(i32 %kind) #0 personality ptr @__gxx_wasm_personality_v0 {
entry:
  %callee = select i1 true, ptr @make_pair, ptr null
  %both = invoke { i32, i32 } %callee(i32 %kind) to label %done unwind label %dispatch
done:
  %left = extractvalue { i32, i32 } %both, 0
  %right = extractvalue { i32, i32 } %both, 1
  %sum = add i32 %left, %right
  ret i32 %sum
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null]
  catchret from %pad to label %caught
caught:
  ret i32 -1
}

attributes #0 = { "target-features"="+exception-handling" }
