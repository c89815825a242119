; What front ends seldom write.
target triple = "wasm32-unknown-unknown"

@cell = global i64 0
@halves = constant [2 x half] [half 1.0, half 0xH7C00]
@wide = constant { i128, fp128, <2 x double> } { i128 -18446744073709551617, fp128 0xL00000000000000003FFF000000000000, <2 x double> <double 1.0, double -0.0> }

declare i32 @personality(...)
declare { i32, float } @two(i8 signext, ...)

define i64 @atomics(i64 %x) {
  store atomic i64 %x, ptr @cell release, align 8
  %old = atomicrmw umax ptr @cell, i64 %x monotonic, align 8
  %pair = cmpxchg weak ptr @cell, i64 %old, i64 3 acq_rel monotonic, align 8
  fence syncscope("singlethread") seq_cst
  fence acquire
  %seen = extractvalue { i64, i1 } %pair, 0
  %now = load atomic volatile i64, ptr @cell acquire, align 8
  %sum = or disjoint i64 %seen, %now
  ret i64 %sum
}

define float @unwinds(ptr %list, i1 %choice) personality ptr @personality {
  %both = invoke { i32, float } (i8, ...) @two(i8 signext -1, i16 signext -2) to label %done unwind label %pad
done:
  %either = select i1 %choice, { i32, float } %both, { i32, float } { i32 1, float 2.0 }
  %float = extractvalue { i32, float } %either, 1
  %next = va_arg ptr %list, i32
  %hidden = call i32 asm "", "=r,0"(i32 %next)
  %always = fcmp true float %float, 0.0
  %negated = fneg fast float %float
  %chosen = select i1 %always, float %negated, float 1.0
  ret float %chosen
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
