; Aggregates fall apart into leaves, and a result with several goes through memory.
%outer = type { i8, %inner, {} }
%inner = type <{ i16, [2 x i32] }>

define { i64, i1 } @choose({ i64, i1 } %pair, i1 %first) {
entry:
  %other = select i1 %first, { i64, i1 } %pair, { i64, i1 } { i64 7, i1 true }
  br i1 %first, label %join, label %change
change:
  %changed = insertvalue { i64, i1 } %other, i64 9, 0
  br label %join
join:
  %result = phi { i64, i1 } [ zeroinitializer, %entry ], [ %changed, %change ]
  ret { i64, i1 } %result
}

define { [1 x i64] } @one_leaf() {
  %pair = tail call { i64, i1 } @choose({ i64, i1 } undef, i1 false)
  %number = extractvalue { i64, i1 } %pair, 0
  %wrapped = insertvalue { [1 x i64] } poison, i64 %number, 0, 0
  ret { [1 x i64] } %wrapped
}

define { i64, i1 } @jump({ i64, i1 } %pair, i1 %first) {
  %result = musttail call { i64, i1 } @choose({ i64, i1 } %pair, i1 %first)
  ret { i64, i1 } %result
}

define [2 x i8] @in_memory(ptr %from, ptr %to) {
  %whole = load volatile %outer, ptr %from, align 8
  %array = extractvalue %outer %whole, 1, 1
  store [2 x i32] %array, ptr %to
  ret [2 x i8] c"a\0A"
}
