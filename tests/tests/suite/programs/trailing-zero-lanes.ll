; run: first_set(0) = 4
; run: first_set(0x00ff0000) = 2
; run: first_set(0x01000001) = 0
target triple = "wasm32-unknown-unknown"

declare i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1>, i1)

define i64 @first_set(i32 %bytes) "target-features"="+simd128" {
  %lanes = bitcast i32 %bytes to <4 x i8>
  %is_set = icmp ne <4 x i8> %lanes, zeroinitializer
  %count = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %is_set, i1 false)
  ret i64 %count
}
