; No landing pad is reached, so what only those call need not exist.
; run: f(4) = 10
@type = external constant ptr
declare i32 @personality(...)
declare void @clean_up(ptr)

define internal i32 @next(i32 %x) noinline {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @f(i32 %x) personality ptr @personality {
entry:
  %first = invoke i32 @next(i32 %x) nounwind
      to label %more unwind label %pad
more:
  %seen = phi i32 [ %first, %entry ]
  invoke void @llvm.donothing() to label %done unwind label %pad
done:
  %r = add i32 %seen, %first
  ret i32 %r
pad:
  %where = phi i32 [ 0, %entry ], [ %seen, %more ]
  %thrown = landingpad { ptr, i32 }
      cleanup
      catch ptr @type
      filter [0 x ptr] zeroinitializer
  %object = extractvalue { ptr, i32 } %thrown, 0
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  call void @clean_up(ptr %object)
  resume { ptr, i32 } %thrown
}
