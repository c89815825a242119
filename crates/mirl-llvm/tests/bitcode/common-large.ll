; What `clang -fcommon` makes of `int table[100];`.
target triple = "wasm32-unknown-unknown"

@table = common hidden global [100 x i32] zeroinitializer, align 16
