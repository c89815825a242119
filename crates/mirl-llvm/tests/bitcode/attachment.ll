; A kind of metadata that mirl refuses, on an instruction.
target triple = "wasm32-unknown-unknown"

define void @f() {
  ret void, !pcsections !0
}

!0 = !{!"section"}
