; Catches stale upper bits of an 8- or 16-bit value leaking into a comparison, shift, division or widening.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

define i32 @__main_void() {
  %raw = call i32 @hide.i32(i32 305463280)          ; 0x1234fff0
  %b = trunc i32 %raw to i8                         ; -16, or 240
  %h = trunc i32 %raw to i16                        ; -16, or 65520
  %s = sext i8 %b to i32
  call void @expect.i32(i32 1, i32 %s, i32 -16)
  %sum = add i8 %b, 32                              ; wraps to 16
  %small = icmp ult i8 %sum, 17
  %small.w = zext i1 %small to i32
  call void @expect.i32(i32 2, i32 %small.w, i32 1)
  %lsr = lshr i8 %b, 4
  %lsr.w = zext i8 %lsr to i32
  call void @expect.i32(i32 3, i32 %lsr.w, i32 15)
  %asr = ashr i16 %h, 3
  %asr.w = sext i16 %asr to i32
  call void @expect.i32(i32 4, i32 %asr.w, i32 -2)
  %udiv = udiv i8 %b, %sum
  %udiv.w = zext i8 %udiv to i32
  call void @expect.i32(i32 5, i32 %udiv.w, i32 15)
  %srem = srem i16 %h, 7
  %srem.w = sext i16 %srem to i32
  call void @expect.i32(i32 6, i32 %srem.w, i32 -2)
  %hs = sext i16 %h to i32
  %same = icmp eq i32 %s, %hs
  %same.w = zext i1 %same to i32
  call void @expect.i32(i32 7, i32 %same.w, i32 1)
  %real = uitofp i8 %b to double
  %back = fptosi double %real to i32
  call void @expect.i32(i32 8, i32 %back, i32 240)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal i32 @hide.i32(i32 %v) noinline {
  %slot = alloca i32
  store volatile i32 %v, ptr %slot
  %r = load volatile i32, ptr %slot
  ret i32 %r
}

define internal void @expect.i32(i32 %id, i32 %got, i32 %want) noinline {
  %same = icmp eq i32 %got, %want
  br i1 %same, label %done, label %wrong
wrong:
  store i32 %id, ptr @failed
  br label %done
done:
  ret void
}
