@type = external constant ptr

declare i32 @personality(...)
declare i32 @work(i32)
declare void @quiet() nounwind
declare i32 @setjmp(ptr)
declare void @longjmp(ptr, i32)
declare void @llvm.wasm.rethrow()
declare ptr @llvm.wasm.get.exception(token)
declare i32 @llvm.wasm.get.ehselector(token)
declare i32 @llvm.eh.typeid.for.p0(ptr)

define i32 @funclets() #0 personality ptr @personality {
entry:
  %first = invoke i32 @work(i32 0) to label %more unwind label %dispatch
more:
  %second = invoke i32 @work(i32 %first) to label %done unwind label %dispatch
dispatch:
  %step = phi i32 [ 0, %entry ], [ %first, %more ]
  %switch = catchswitch within none [label %catch] unwind label %inner
catch:
  %pad = catchpad within %switch [ptr @type]
  %thrown = call ptr @llvm.wasm.get.exception(token %pad)
  %selector = call i32 @llvm.wasm.get.ehselector(token %pad)
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  %matches = icmp eq i32 %selector, %id
  br i1 %matches, label %caught, label %pass
caught:
  catchret from %pad to label %done
pass:
  invoke void @llvm.wasm.rethrow() [ "funclet"(token %pad) ] to label %never unwind label %inner
inner:
  %one = cleanuppad within none []
  %unused = call i32 @work(i32 %step) #1 [ "funclet"(token %one) ]
  cleanupret from %one unwind label %outer
outer:
  %two = cleanuppad within none []
  call void @quiet() #1 [ "funclet"(token %two) ]
  cleanupret from %two unwind to caller
never:
  unreachable
done:
  %result = phi i32 [ %second, %more ], [ %step, %caught ]
  ret i32 %result
}

define i32 @jumps(ptr %buffer) #0 {
  %before = call i32 @work(i32 0)
  %value = call i32 @setjmp(ptr %buffer)
  call void @longjmp(ptr %buffer, i32 %before)
  ret i32 %value
}

attributes #0 = { "target-features"="+exception-handling" }
attributes #1 = { nounwind }
