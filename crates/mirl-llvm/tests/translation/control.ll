; Phis, uses before definitions, unnamed values and computed jumps.
@labels = constant [2 x ptr] [ptr blockaddress(@computed, %even), ptr blockaddress(@computed, %"odd one")]

define i32 @swap(i32, i128 %wide) {
  br label %2
2:                                                ; preds = %2, %1 }
  %3 = phi i32 [ %0, %1 ], [ %4, %2 ], [ %4, %2 ]
  %4 = phi i32 [ ptrtoint (ptr @labels to i32), %1 ], [ %3, %2 ], [ %3, %2 ]
    #dbg_value(i32 %4, !1, !DIExpression(DW_OP_plus_uconst, 1), !2)
  switch i128 %wide, label %5 [
    i128 18446744073709551616, label %2
    i128 -1, label %2
  ], !prof !{!"{"}
  add nsw i32 %3, %4
  ret i32 %6
}

define i32 @out_of_order(i32 %x) {
  br label %define
use:
  %sum = sdiv exact i32 %frozen, %zero
  ret i32 %sum
define:
  %frozen = freeze i32 %x
  %zero = freeze i32 poison
  br label %use
unreached:
  %a = freeze i32 %b
  %b = freeze i32 %a
  ret i32 %a
}

define i32 @computed(ptr %label) {
  indirectbr ptr %label, [label %even, label %"odd one", label %even]
even:
  ret i32 0
"odd one":
  unreachable
}

!1 = !{}
!2 = !{}
