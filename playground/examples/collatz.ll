; LLVM IR as a simple front end writes it, with every variable in memory.
; The IR view shows what each pass makes of that. Collatz's sequence
; never gets from 0 to 1: run that, and press Stop.
target triple = "wasm32-unknown-unknown"

define i32 @steps(i64 %start) {
entry:
  %n = alloca i64
  %count = alloca i32
  store i64 %start, ptr %n
  store i32 0, ptr %count
  br label %test

test:
  %value = load i64, ptr %n
  %done = icmp eq i64 %value, 1
  br i1 %done, label %exit, label %step

step:
  %rest = urem i64 %value, 2
  %is_even = icmp eq i64 %rest, 0
  br i1 %is_even, label %halve, label %triple

halve:
  %half = udiv i64 %value, 2
  store i64 %half, ptr %n
  br label %tally

triple:
  %thrice = mul i64 %value, 3
  %more = add i64 %thrice, 1
  store i64 %more, ptr %n
  br label %tally

tally:
  %before = load i32, ptr %count
  %after = add i32 %before, 1
  store i32 %after, ptr %count
  br label %test

exit:
  %result = load i32, ptr %count
  ret i32 %result
}
