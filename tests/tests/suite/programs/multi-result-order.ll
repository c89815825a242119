; Catches the results of one call being stored in the wrong order or read before they are stored.
; run: __main_void() = 0
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasip1"

@failed = internal global i32 0

define { i64, i64, i32 } @split(i64 %n) noinline {
  %q = udiv i64 %n, 10
  %r = urem i64 %n, 10
  %t = trunc i64 %n to i32
  %a = insertvalue { i64, i64, i32 } poison, i64 %q, 0
  %b = insertvalue { i64, i64, i32 } %a, i64 %r, 1
  %c = insertvalue { i64, i64, i32 } %b, i32 %t, 2
  ret { i64, i64, i32 } %c
}

define i64 @last_first(i64 %n) noinline {
  %all = call { i64, i64, i32 } @split(i64 %n)
  %t = extractvalue { i64, i64, i32 } %all, 2
  %r = extractvalue { i64, i64, i32 } %all, 1
  %q = extractvalue { i64, i64, i32 } %all, 0
  %wide = zext i32 %t to i64
  %d = sub i64 %r, %q
  %s = mul i64 %d, %wide
  ret i64 %s
}

define i64 @middle_only(i64 %n) noinline {
  %all = call { i64, i64, i32 } @split(i64 %n)
  %r = extractvalue { i64, i64, i32 } %all, 1
  ret i64 %r
}

define i32 @__main_void() {
  %n = call i64 @hide.i64(i64 93)
  %x = call i64 @last_first(i64 %n)
  call void @expect.i64(i32 1, i64 %x, i64 -558)
  %y = call i64 @middle_only(i64 %n)
  call void @expect.i64(i32 2, i64 %y, i64 3)
  %status = load i32, ptr @failed
  ret i32 %status
}

define internal i64 @hide.i64(i64 %v) noinline {
  %slot = alloca i64
  store volatile i64 %v, ptr %slot
  %r = load volatile i64, ptr %slot
  ret i64 %r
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
