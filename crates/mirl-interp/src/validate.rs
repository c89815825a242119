//! Validates a module with exactly the features that it was compiled with.

use mirl_ir::{Features, Target};
use wasmparser::{Validator, WasmFeatures};

const PROPOSALS: [(Features, WasmFeatures); 18] = [
    (Features::ATOMICS, WasmFeatures::THREADS),
    (Features::BULK_MEMORY, WasmFeatures::BULK_MEMORY),
    (Features::BULK_MEMORY_OPT, WasmFeatures::BULK_MEMORY_OPT),
    (Features::CALL_INDIRECT_OVERLONG, WasmFeatures::CALL_INDIRECT_OVERLONG),
    (Features::EXCEPTION_HANDLING, WasmFeatures::EXCEPTIONS),
    (Features::EXTENDED_CONST, WasmFeatures::EXTENDED_CONST),
    (Features::FUNCTION_REFERENCES, WasmFeatures::FUNCTION_REFERENCES),
    (Features::GC, WasmFeatures::GC),
    (Features::MULTIMEMORY, WasmFeatures::MULTI_MEMORY),
    (Features::MULTIVALUE, WasmFeatures::MULTI_VALUE),
    (Features::MUTABLE_GLOBALS, WasmFeatures::MUTABLE_GLOBAL),
    (Features::NONTRAPPING_FPTOINT, WasmFeatures::SATURATING_FLOAT_TO_INT),
    (Features::REFERENCE_TYPES, WasmFeatures::REFERENCE_TYPES),
    (Features::RELAXED_SIMD, WasmFeatures::RELAXED_SIMD),
    (Features::SIGN_EXT, WasmFeatures::SIGN_EXTENSION),
    (Features::SIMD128, WasmFeatures::SIMD),
    (Features::TAIL_CALL, WasmFeatures::TAIL_CALL),
    (Features::WIDE_ARITHMETIC, WasmFeatures::WIDE_ARITHMETIC),
];

/// Checks that `bytes` is a module that uses nothing beyond wasm 1.0 and the features of `target`.
pub fn validate(bytes: &[u8], target: &Target) -> Result<(), wasmparser::BinaryReaderError> {
    let mut allowed = WasmFeatures::MVP;
    // A table or a memory that the module declares states its own width.
    let may_declare = [Features::REFERENCE_TYPES, Features::MULTIMEMORY]
        .iter()
        .any(|&it| target.features().contains(it));
    allowed.set(WasmFeatures::MEMORY64, target.pointer_bits() == 64 || may_declare);
    for (_, proposal) in
        PROPOSALS.iter().filter(|(feature, _)| target.features().contains(*feature))
    {
        allowed |= *proposal;
    }
    Validator::new_with_features(allowed).validate_all(bytes).map(drop)
}
