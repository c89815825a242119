; What `clang -fcommon` makes of `int table[1];`.
target triple = "wasm32-unknown-unknown"

@table = common hidden global [1 x i32] zeroinitializer, align 16
