//! Validates a module, and finds the least features with which it is valid.
//!
//! Validation starts with no feature. When the declarations or a body fail, the features grow and that part alone is
//! validated again. So the answer is the validator's own, and no list here says which instruction needs what.
//! Cost: one pass, and a bounded number of repeats of one part for each feature that is found.

use mirl_ir::Features;
use wasmparser::{
    BinaryReader, FuncToValidate, FuncValidatorAllocations, FunctionBody, Operator, Parser,
    ValidPayload, Validator, ValidatorResources, WasmFeatures as Wasm,
};

use crate::error::{Cause, Error, OrInvalid, Result};

/// Each supported proposal with mirl's name for it. One comes before those that it includes or builds on.
const PROPOSALS: [(Wasm, Features); 19] = [
    (Wasm::GC, Features::GC),
    (Wasm::FUNCTION_REFERENCES, Features::FUNCTION_REFERENCES),
    (Wasm::EXCEPTIONS, Features::EXCEPTION_HANDLING),
    (Wasm::MULTI_MEMORY, Features::MULTIMEMORY),
    // The type of each memory and table says this.
    (Wasm::MEMORY64, Features::empty()),
    (Wasm::RELAXED_SIMD, Features::RELAXED_SIMD),
    (Wasm::SIMD, Features::SIMD128),
    (Wasm::THREADS, Features::ATOMICS),
    (Wasm::TAIL_CALL, Features::TAIL_CALL),
    (Wasm::WIDE_ARITHMETIC, Features::WIDE_ARITHMETIC),
    (Wasm::EXTENDED_CONST, Features::EXTENDED_CONST),
    (Wasm::REFERENCE_TYPES, Features::REFERENCE_TYPES),
    (Wasm::CALL_INDIRECT_OVERLONG, Features::CALL_INDIRECT_OVERLONG),
    (Wasm::BULK_MEMORY, Features::BULK_MEMORY),
    (Wasm::BULK_MEMORY_OPT, Features::BULK_MEMORY_OPT),
    (Wasm::MULTI_VALUE, Features::MULTIVALUE),
    (Wasm::SATURATING_FLOAT_TO_INT, Features::NONTRAPPING_FPTOINT),
    (Wasm::SIGN_EXTENSION, Features::SIGN_EXT),
    (Wasm::MUTABLE_GLOBAL, Features::MUTABLE_GLOBALS),
];

pub(crate) const SUPPORTED: Wasm = Wasm::WASM3.union(Wasm::WIDE_ARITHMETIC);

type Functions<'a> = Vec<(FuncToValidate<ValidatorResources>, FunctionBody<'a>)>;

/// The features that a valid module uses.
pub(crate) fn validate(bytes: &[u8]) -> Result<Features> {
    let mut used = Wasm::MVP;
    let functions = widen(&mut used, |features| declarations(bytes, features))?;
    let mut buffers = FuncValidatorAllocations::default();
    for (FuncToValidate { resources, index, ty, .. }, body) in functions {
        widen(&mut used, |features| {
            let function = FuncToValidate { resources: &resources, index, ty, features };
            let code = BinaryReader::new_features(body.as_bytes(), body.range().start, features);
            let mut validator = function.into_validator(std::mem::take(&mut buffers));
            let verdict = validator.validate(&FunctionBody::new(code));
            buffers = validator.into_allocations();
            verdict
        })?;
        // The validator counts this tail call among the typed references alone.
        let may_lack_tail_calls =
            used.contains(Wasm::FUNCTION_REFERENCES) && !used.contains(Wasm::TAIL_CALL);
        if may_lack_tail_calls && has_return_call_ref(&body) {
            used |= Wasm::TAIL_CALL;
        }
    }
    let named = PROPOSALS.iter().filter(|&&(proposal, _)| used.contains(proposal));
    Ok(named.fold(Features::empty(), |all, &(_, features)| all.enable(features)))
}

fn has_return_call_ref(body: &FunctionBody<'_>) -> bool {
    let mut operators = body.get_operators_reader().into_iter().flatten();
    operators.any(|operator| matches!(operator, Ok(Operator::ReturnCallRef { .. })))
}

/// Validates all but the bodies.
fn declarations(bytes: &[u8], features: Wasm) -> wasmparser::Result<Functions<'_>> {
    let (mut parser, mut validator) = (Parser::new(0), Validator::new_with_features(features));
    parser.set_features(features);
    let mut functions = Vec::new();
    for payload in parser.parse_all(bytes) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            functions.push((function, body));
        }
    }
    Ok(functions)
}

/// Adds to `used` the least that lets `check` pass.
fn widen<T>(used: &mut Wasm, mut check: impl FnMut(Wasm) -> wasmparser::Result<T>) -> Result<T> {
    loop {
        let error = match check(*used) {
            Ok(passed) => return Ok(passed),
            Err(error) => error,
        };
        match error.missing_wasm_feature() {
            Some(missing) if SUPPORTED.contains(missing) && !used.contains(missing) => {
                *used |= missing;
            }
            // Not every error names the feature that would help.
            _ => break,
        }
    }
    let (mut least, mut passed) = (SUPPORTED, or_refused(check(SUPPORTED))?);
    for (position, &(proposal, _)) in PROPOSALS.iter().enumerate() {
        let later = PROPOSALS[position + 1..].iter().fold(*used, |all, &(later, _)| all | later);
        let fewer = least.difference(proposal.difference(later));
        if let Some(Ok(still_passed)) = (fewer != least).then(|| check(fewer)) {
            (least, passed) = (fewer, still_passed);
        }
    }
    *used = least;
    Ok(passed)
}

/// Refuses another proposal by its name, and all else as invalid.
pub(crate) fn or_refused<T>(result: wasmparser::Result<T>) -> Result<T> {
    let missing = |error: &wasmparser::Error| Some((error.offset(), error.missing_wasm_feature()?));
    match result.as_ref().err().and_then(missing) {
        Some((offset, Wasm::LEGACY_EXCEPTIONS)) => Err(Error::new(offset, Cause::LegacyExceptions)),
        Some((offset, missing))
            if let Some((name, _)) = missing.difference(SUPPORTED).iter_names().next() =>
        {
            let name = name.to_lowercase().replace('_', "-");
            Err(Error::unsupported(offset, format!("the proposal `{name}`")))
        }
        _ => result.or_invalid(),
    }
}
