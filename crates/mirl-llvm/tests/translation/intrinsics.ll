; Intrinsics that become more than one opcode, or none.
define i1 @integers(i32 %a, i32 %b, ptr %p) {
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %b)
  %funnel = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 3)
  %zeros = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %clamped = call i32 @llvm.sshl.sat.i32(i32 %a, i32 %b)
  %aligned = call ptr @llvm.ptrmask.p0.i32(ptr %p, i32 -16)
  %size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %likely = call i32 @llvm.expect.i32(i32 %size, i32 1)
  %checked = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %a, i32 %likely)
  %overflow = extractvalue { i32, i1 } %checked, 1
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i32 4) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  ret i1 %overflow
}

define i1 @floats(float %x, <2 x float> %pair) {
  %sum = call fast float @llvm.fmuladd.f32(float %x, float 2.0, float 0x7FF0000000000000)
  %parts = call { float, float } @llvm.modf.f32(float %x)
  %whole = call i64 @llvm.llround.i64.f32(float %x)
  %same = call float @llvm.canonicalize.f32(float %x)
  %powers = call <2 x float> @llvm.powi.v2f32.i16(<2 x float> %pair, i16 3)
  %total = call float @llvm.vector.reduce.fadd.v2f32(float -0.0, <2 x float> %pair)
  %nan_or_negative_finite = call i1 @llvm.is.fpclass.f32(float %x, i32 59)
  ret i1 %nan_or_negative_finite
}

define i32 @memory(ptr %to, ptr %from, ...) {
  call void @llvm.memcpy.p0.p0.i32(ptr align 8 %to, ptr align 2 %from, i32 9, i1 true)
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 0, i64 9, i1 false)
  call void @llvm.va_start.p0(ptr %from)
  call void @llvm.va_copy.p0(ptr %to, ptr %from)
  %pages = va_arg ptr %to, i32
  call void @llvm.va_end.p0(ptr %to)
  %old = call i32 @llvm.wasm.memory.grow.i32(i32 0, i32 %pages)
  call void @llvm.trap()
  ret i32 %old
}

declare void @llvm.experimental.noalias.scope.decl(metadata)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)

!3 = !{}
