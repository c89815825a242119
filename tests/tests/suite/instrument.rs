//! Rewrites a module so that its code reports what a test wants to see, to an imported function.

use std::sync::{Arc, Mutex};

use mirl_tests::Runner;
use wasm_encoder::{CodeSection, Encode, InstructionSink, RawSection};
use wasmparser::{
    FuncValidator, FunctionBody, Operator, Parser, Payload, ValType, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};

/// What a module must hold to be instrumented.
pub(crate) const PRELUDE: &str = "
import func @probe(i32, i64) import_module \"test\"
export func @keeps_probe() {
  call @probe(0, 0)
  ret
}
";

/// Each function gets `DEPTH` further locals of each of these types.
const SCRATCH: [(ValType, u8); 5] = [
    (ValType::I32, 0x7f),
    (ValType::I64, 0x7e),
    (ValType::F32, 0x7d),
    (ValType::F64, 0x7c),
    (ValType::V128, 0x7b),
];
const DEPTH: u32 = 3;

/// The place before an instruction, where a test may add code.
pub(crate) struct Gap<'g> {
    /// Where the instruction is in the module's file.
    pub(crate) offset: u64,
    pub(crate) next: &'g Operator<'g>,
    pub(crate) validator: &'g FuncValidator<ValidatorResources>,
    /// The function to call with an `i32` and an `i64`.
    pub(crate) probe: u32,
}

impl Gap<'_> {
    /// Copies the top operands into locals, and gives those, the topmost first.
    pub(crate) fn copy_operands(
        &self,
        out: &mut InstructionSink<'_>,
        count: u32,
    ) -> Option<Vec<u32>> {
        let local = |depth: u32| {
            let ty = self.validator.get_operand_type(depth as usize)??;
            Some(
                self.validator.len_locals()
                    + SCRATCH.iter().position(|&(own, _)| own == ty)? as u32 * DEPTH
                    + depth,
            )
        };
        let locals = (0..count).map(local).collect::<Option<Vec<_>>>()?;
        locals.iter().for_each(|&local| _ = out.local_set(local));
        locals.iter().rev().for_each(|&local| _ = out.local_get(local));
        Some(locals)
    }

    /// Pushes the lowest bits of a local as an `i64`.
    pub(crate) fn push_bits(&self, out: &mut InstructionSink<'_>, local: u32) {
        let scratch = || SCRATCH[((local - self.validator.len_locals()) / DEPTH) as usize].0;
        out.local_get(local);
        match self.validator.get_local_type(local).unwrap_or_else(scratch) {
            ValType::I32 => out.i64_extend_i32_u(),
            ValType::F32 => out.i32_reinterpret_f32().i64_extend_i32_u(),
            ValType::F64 => out.i64_reinterpret_f64(),
            ValType::V128 => out.i64x2_extract_lane(0),
            _ => out,
        };
    }
}

/// The module with what `fill` appends at each gap, and without its custom sections.
pub(crate) fn rewrite(wasm: &[u8], mut fill: impl FnMut(&Gap<'_>, &mut Vec<u8>)) -> Vec<u8> {
    let (mut module, mut code, mut count, mut probe) =
        (wasm_encoder::Module::new(), CodeSection::new(), 0, 0);
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    for payload in Parser::new(0).parse_all(wasm).map(Result::unwrap) {
        if let Payload::ImportSection(imports) = &payload {
            probe = imports
                .clone()
                .into_imports()
                .position(|import| import.unwrap().name == "probe")
                .unwrap() as u32;
        }
        match (validator.payload(&payload).unwrap(), payload.as_section(), &payload) {
            (ValidPayload::Func(function, body), ..) => {
                code.raw(&rewrite_body(
                    function.into_validator(Default::default()),
                    &body,
                    probe,
                    &mut fill,
                ));
                if code.len() == count {
                    module.section(&code);
                }
            }
            (.., Payload::CodeSectionStart { count: own, .. }) => count = *own,
            (_, Some((id @ 1.., range)), _) => {
                _ = module.section(&RawSection {
                    id,
                    data: &wasm[range.start as usize..range.end as usize],
                })
            }
            _ => {}
        }
    }
    module.finish()
}

fn rewrite_body(
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
    probe: u32,
    fill: &mut impl FnMut(&Gap<'_>, &mut Vec<u8>),
) -> Vec<u8> {
    let (bytes, start, mut out) = (body.as_bytes(), body.range().start, Vec::new());
    let between = |from, to| &bytes[(from - start) as usize..(to - start) as usize];
    let (locals, mut operators) =
        (body.get_locals_reader().unwrap(), body.get_operators_reader().unwrap());
    validator.read_locals(&mut body.get_binary_reader()).unwrap();
    (locals.get_count() + SCRATCH.len() as u32).encode(&mut out);
    out.extend(between(locals.original_position(), operators.original_position()));
    out.extend(SCRATCH.iter().flat_map(|&(_, code)| [DEPTH as u8, code]));
    while !operators.eof() {
        let (next, offset) = operators.read_with_offset().unwrap();
        fill(&Gap { offset, next: &next, validator: &validator, probe }, &mut out);
        validator.op(offset, &next).unwrap();
        out.extend(between(offset, operators.original_position()));
    }
    out
}

/// What the probe has been given, in order.
pub(crate) type Reports = Arc<Mutex<Vec<(u32, u64)>>>;

/// An instance of an instrumented module.
pub(crate) fn start(wasm: &[u8]) -> (Runner, Reports) {
    let reports = Reports::default();
    let sink = Arc::clone(&reports);
    let runner = Runner::with_imports(wasm, |linker, _| {
        linker
            .func_wrap("test", "probe", move |number: u32, bits: u64| {
                sink.lock().unwrap().push((number, bits))
            })
            .unwrap();
    });
    (runner, reports)
}
