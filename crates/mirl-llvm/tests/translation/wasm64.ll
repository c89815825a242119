; Wide pointers, vectors and atomics.
target datalayout = "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm64-unknown-unknown"

@pair = global { i8, ptr } { i8 1, ptr getelementptr (ptr, ptr @pair, i64 1073741824) }

define i1 @atomics(ptr %base, i32 %i) {
  %place = getelementptr ptr, ptr %base, i32 %i
  %seen = load atomic i32, ptr %place acquire, align 4
  store atomic volatile i32 %seen, ptr %place syncscope("singlethread") release, align 4
  %old = atomicrmw umax ptr %place, i32 1 seq_cst, align 4
  fence acq_rel
  fence syncscope("singlethread") acquire
  %woken = call i32 @llvm.wasm.memory.atomic.wait32(ptr %place, i32 %old, i64 -1)
  %outcome = cmpxchg weak ptr %place, ptr null, ptr %base acq_rel monotonic, align 8
  %stored = extractvalue { ptr, i1 } %outcome, 1
  ret i1 %stored
}

define i16 @vectors(<4 x i16> %v, i16 %x) {
  %set = insertelement <4 x i16> %v, i16 %x, i64 1
  %low = shufflevector <4 x i16> %set, <4 x i16> poison, <2 x i32> <i32 1, i32 poison>
  %less = icmp samesign ult <2 x i16> %low, splat (i16 -2)
  %chosen = select <2 x i1> %less, <2 x i16> %low, <2 x i16> <i16 1, i16 ptrtoint (ptr @pair to i16)>
  %sum = call i16 @llvm.vector.reduce.add.v2i16(<2 x i16> %chosen)
  ret i16 %sum
}
