; Catches a one-bit value widened wrongly, in an instruction or as an extended argument or result.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

define i64 @mask_if_less(i64 %a, i64 %b) noinline {
  %c = icmp slt i64 %a, %b
  %m = sext i1 %c to i64
  ret i64 %m
}

define i32 @weigh(i1 signext %s, i1 zeroext %z) noinline {
  %a = sext i1 %s to i32
  %b = zext i1 %z to i32
  %c = shl i32 %a, 4
  %r = add i32 %c, %b
  ret i32 %r
}

define signext i1 @low_bit(i32 %x) noinline {
  %b = trunc i32 %x to i1
  ret i1 %b
}

define i32 @__main_void() {
  %n = call i64 @hide.i64(i64 -3)
  %yes = call i64 @mask_if_less(i64 %n, i64 2)
  call void @expect.i64(i32 1, i64 %yes, i64 -1)
  %no = call i64 @mask_if_less(i64 2, i64 %n)
  call void @expect.i64(i32 2, i64 %no, i64 0)
  %odd = call i32 @hide.i32(i32 7)
  %bit = trunc i32 %odd to i1
  %w = call i32 @weigh(i1 signext %bit, i1 zeroext %bit)
  call void @expect.i32(i32 3, i32 %w, i32 -15)
  %even = call i32 @hide.i32(i32 6)
  %clear = call signext i1 @low_bit(i32 %even)
  %pick = select i1 %clear, i32 1, i32 2
  call void @expect.i32(i32 4, i32 %pick, i32 2)
  %set = call signext i1 @low_bit(i32 %odd)
  %wide = sext i1 %set to i64
  call void @expect.i64(i32 5, i64 %wide, i64 -1)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal i32 @hide.i32(i32 %v) noinline {
  %slot = alloca i32
  store volatile i32 %v, ptr %slot
  %r = load volatile i32, ptr %slot
  ret i32 %r
}

define internal i64 @hide.i64(i64 %v) noinline {
  %slot = alloca i64
  store volatile i64 %v, ptr %slot
  %r = load volatile i64, ptr %slot
  ret i64 %r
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

define internal void @expect.i64(i32 %id, i64 %got, i64 %want) noinline {
  %same = icmp eq i64 %got, %want
  br i1 %same, label %done, label %wrong
wrong:
  store i32 %id, ptr @failed
  br label %done
done:
  ret void
}
