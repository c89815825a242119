; run: from_bits(0x3e00) = 1.5
; run: to_bits(1.5) = 0x3e00
; run: total(1) = 36
define double @from_bits(i32 %bits) {
  %half = trunc i32 %bits to i16
  %r = call double @llvm.convert.from.fp16.f64(i16 %half)
  ret double %r
}

define i32 @to_bits(float %x) {
  %half = call i16 @llvm.convert.to.fp16.f32(float %x)
  %r = zext i16 %half to i32
  ret i32 %r
}

define i32 @total(i32 %x) {
  %lanes = insertelement <6 x i32> <i32 0, i32 2, i32 3, i32 4, i32 5, i32 6>, i32 %x, i32 0
  %sums = call <3 x i32> @llvm.vector.partial.reduce.add.v3i32.v6i32(<3 x i32> splat (i32 5), <6 x i32> %lanes)
  %r = call i32 @llvm.vector.reduce.add.v3i32(<3 x i32> %sums)
  ret i32 %r
}
