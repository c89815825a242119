//! Each vector instruction comes back as itself.

use mirl_tests::LEVELS;
use wasm_encoder::ValType::{self, F32, F64, I32, I64, V128};
use wasm_encoder::{
    CodeSection, Encode, ExportKind, ExportSection, Function, FunctionSection, MemorySection,
    MemoryType, Module, TypeSection,
};
use wasmparser::{BinaryReader, Operator, OperatorsReader, Validator};

use super::{bodies, rewritten};

const PARAMS: [&[ValType]; 13] = [
    &[],
    &[I32],
    &[I64],
    &[F32],
    &[F64],
    &[V128],
    &[I32, V128],
    &[V128, I32],
    &[V128, I64],
    &[V128, F32],
    &[V128, F64],
    &[V128, V128],
    &[V128, V128, V128],
];
const RESULTS: [&[ValType]; 6] = [&[V128], &[I32], &[I64], &[F32], &[F64], &[]];

/// The instruction with this number, if there is one, with immediates that are not the simplest.
fn instruction(number: u32) -> Option<Vec<u8>> {
    let lanes = [1, 17, 3, 9, 30, 4, 4, 0, 22, 13, 7, 8, 31, 2, 5, 6];
    [&[][..], &[1], &[0, 8], &[0, 8, 1], &lanes].into_iter().find_map(|immediates| {
        let mut bytes = vec![0xfd];
        number.encode(&mut bytes);
        bytes.extend(immediates);
        OperatorsReader::new(BinaryReader::new(&bytes, 0)).read().ok()?;
        Some(bytes)
    })
}

/// A module whose one function applies `instruction` to its parameters.
fn module(instruction: &[u8], params: &[ValType], results: &[ValType]) -> Vec<u8> {
    let (mut types, mut body) = (TypeSection::new(), Function::new([]));
    types.ty().function(params.to_vec(), results.to_vec());
    (0..params.len() as u32).for_each(|local| _ = body.instructions().local_get(local));
    body.raw(instruction.to_vec()).instructions().end();
    let memory = MemoryType {
        minimum: 1,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let mut module = Module::new();
    module.section(&types).section(FunctionSection::new().function(0));
    module.section(MemorySection::new().memory(memory));
    module.section(ExportSection::new().export("f", ExportKind::Func, 0).export(
        "m",
        ExportKind::Memory,
        0,
    ));
    module.section(CodeSection::new().function(&body));
    module.finish()
}

fn operators(module: &[u8]) -> Vec<Operator<'_>> {
    bodies(module)[0].get_operators_reader().unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn each_vector_instruction_comes_back_as_itself() {
    let (mut count, mut changed) = (0, Vec::new());
    for instruction in (0..0x114).filter_map(instruction) {
        let signatures = PARAMS.iter().flat_map(|params| RESULTS.map(|results| (params, results)));
        let mut modules = signatures.map(|(params, results)| module(&instruction, params, results));
        let before = modules.find(|module| Validator::new().validate_all(module).is_ok()).unwrap();
        for level in LEVELS {
            let after = rewritten(&before, level);
            let [before, after] = [&before, &after].map(|module| operators(module));
            // The operands of a load into a lane are in the order of no generic operation, so it is a load and a replacement.
            let is_split = matches!(instruction[1], 84..=87) && after.len() == before.len() + 1;
            if before != after && !is_split {
                changed.push(format!("{level:?}: {:?} became {after:?}", before[before.len() - 2]));
            }
        }
        count += 1;
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
    assert_eq!(count, 236 + 20);
}
