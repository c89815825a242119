target triple = "wasm32-unknown-unknown"

@objects = internal addrspace(1) global [0 x ptr addrspace(10)] zeroinitializer
@functions = external addrspace(1) global [0 x ptr addrspace(20)]
@saved = hidden addrspace(1) global ptr addrspace(10) undef
@kept = hidden global ptr addrspace(10) null

define ptr addrspace(10) @variable(i1 %c, ptr addrspace(10) %r) {
entry:
  %slot = alloca ptr addrspace(10)
  %null = call ptr addrspace(10) @llvm.wasm.ref.null.extern()
  store ptr addrspace(10) %null, ptr %slot
  br i1 %c, label %set, label %done
set:
  store ptr addrspace(10) %r, ptr %slot
  br label %done
done:
  %value = load ptr addrspace(10), ptr %slot
  ret ptr addrspace(10) %value
}

define i32 @tables(i32 %i) {
  %r = load ptr addrspace(10), ptr addrspace(1) @saved
  store ptr addrspace(10) %r, ptr @kept
  %old = call i32 @llvm.wasm.table.grow.externref(ptr addrspace(1) @objects, ptr addrspace(10) %r, i32 3)
  call void @llvm.wasm.table.fill.externref(ptr addrspace(1) @objects, i32 0, ptr addrspace(10) null, i32 2)
  call void @llvm.wasm.table.copy(ptr addrspace(1) @objects, ptr addrspace(1) @objects, i32 0, i32 1, i32 2)
  %entry = getelementptr [0 x ptr addrspace(10)], ptr addrspace(1) @objects, i32 0, i32 %i
  store ptr addrspace(10) %r, ptr addrspace(1) %entry
  %second = load ptr addrspace(10), ptr addrspace(1) getelementptr ([0 x ptr addrspace(10)], ptr addrspace(1) @objects, i32 0, i32 1)
  store ptr addrspace(10) %second, ptr addrspace(1) @objects
  %is_null = call i32 @llvm.wasm.ref.is_null.extern(ptr addrspace(10) %second)
  ret i32 %is_null
}

define i32 @apply(i32 %i) {
  %f = call ptr addrspace(20) @llvm.wasm.table.get.funcref(ptr addrspace(1) @functions, i32 %i)
  %size = call i32 @llvm.wasm.table.size(ptr addrspace(1) @functions)
  %result = tail call addrspace(20) i32 %f(i32 %size)
  ret i32 %result
}

define <4 x i32> @relaxed(<2 x double> %a, <16 x i8> %b, <4 x i32> %c) #0 {
  %sum = call <2 x double> @llvm.wasm.relaxed.madd.v2f64(<2 x double> %a, <2 x double> %a, <2 x double> %a)
  %whole = call <4 x i32> @llvm.wasm.relaxed.trunc.signed.zero(<2 x double> %sum)
  %dot = call <4 x i32> @llvm.wasm.relaxed.dot.i8x16.i7x16.add.signed(<16 x i8> %b, <16 x i8> %b, <4 x i32> %whole)
  %either = call <4 x i32> @llvm.wasm.relaxed.laneselect.v4i32(<4 x i32> %dot, <4 x i32> %whole, <4 x i32> %c)
  ret <4 x i32> %either
}

attributes #0 = { "target-features"="+reference-types,+relaxed-simd,+simd128" }
