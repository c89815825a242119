//! A debugger in a few lines: it rewrites a module so that, at each row of the line table, the code reports
//! the variables as the DWARF says they can be read there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

use gimli::Operation as Step;
use mirl_tests::Runner;
use wasm_encoder::{CodeSection, Encode, InstructionSink, MemArg, MemArgTarget, RawSection};
use wasmparser::{
    FuncValidator, FunctionBody, Parser, Payload, ValType, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};
use wasmtime::Linker;
use wasmtime_wasi::p1::WasiP1Ctx;

use super::reader::{Described, Steps, Variable, code_range};

/// What a module must hold to be probed.
pub(super) const PRELUDE: &str = "
import func @probe(i32, i64) import_module \"test\"
export func @keeps_probe() {
  call @probe(0, 0)
  ret
}
";

/// A line, and the name and line of a variable.
pub(super) type Question = (u64, String, u64);
/// All the values that a variable was shown to have at a line.
pub(super) type Answers = HashMap<Question, HashSet<u64>>;

const SCRATCH: [ValType; 4] = [ValType::I32, ValType::I64, ValType::F32, ValType::F64];

struct Prober<'d, 'a> {
    /// By address: the line, the variable and where it is.
    planned: BTreeMap<u64, Vec<(u64, &'d Variable<'a>, &'d Steps<'a>)>>,
    /// By the number that a probe reports: what it asks, and how many bytes count.
    asked: Vec<(Question, u64)>,
    code_start: u64,
    probe: u32,
}

/// Runs `exercise` on the probed module. Only one in `thinning` pairs of a line and a variable is looked at.
pub(super) fn observe(
    wasm: &[u8],
    thinning: u64,
    define: impl FnOnce(&mut Linker<WasiP1Ctx>),
    exercise: impl FnOnce(&mut Runner),
) -> Answers {
    let described = Described::read(wasm);
    let mut prober = Prober {
        planned: BTreeMap::new(),
        asked: Vec::new(),
        code_start: code_range(wasm).start as u64,
        probe: 0,
    };
    let rows: BTreeMap<_, _> = described.rows.iter().map(|row| (row.address, row)).collect();
    for variable in
        described.variables.iter().filter(|variable| variable.size.is_some_and(|size| size <= 8))
    {
        for (code, steps) in &variable.places {
            let is_chosen = |line| {
                BuildHasherDefault::<DefaultHasher>::new()
                    .hash_one((line, &variable.name))
                    .is_multiple_of(thinning)
            };
            // Memory is exact only at breakpoints.
            let is_exact = |is_statement| is_statement || steps.last() == Some(&Step::StackValue);
            for row in rows
                .range(code.clone())
                .map(|(_, row)| row)
                .filter(|row| is_chosen(row.line) && is_exact(row.is_statement))
            {
                prober.planned.entry(row.address).or_default().push((row.line, variable, steps));
            }
        }
    }
    let reports = Arc::new(Mutex::new(HashSet::new()));
    let sink = Arc::clone(&reports);
    exercise(&mut Runner::with_imports(&prober.rewrite(wasm), |linker, _| {
        define(linker);
        linker
            .func_wrap("test", "probe", move |number: u32, bits: u64| {
                _ = sink.lock().unwrap().insert((number, bits))
            })
            .unwrap();
    }));
    let mut answers = Answers::new();
    for &(number, bits) in reports.lock().unwrap().iter() {
        let (question, size) = &prober.asked[number as usize];
        answers.entry(question.clone()).or_default().insert(bits & u64::MAX >> (64 - 8 * size));
    }
    answers
}

impl Prober<'_, '_> {
    fn rewrite(&mut self, wasm: &[u8]) -> Vec<u8> {
        let (mut module, mut code, mut count) =
            (wasm_encoder::Module::new(), CodeSection::new(), 0);
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        for payload in Parser::new(0).parse_all(wasm).map(Result::unwrap) {
            if let Payload::ImportSection(imports) = &payload {
                self.probe = imports
                    .clone()
                    .into_imports()
                    .position(|import| import.unwrap().name == "probe")
                    .unwrap() as u32;
            }
            match (validator.payload(&payload).unwrap(), payload.as_section(), &payload) {
                (ValidPayload::Func(function, body), ..) => {
                    code.raw(&self.body(function.into_validator(Default::default()), &body));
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

    fn body(
        &mut self,
        mut validator: FuncValidator<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Vec<u8> {
        let (bytes, start, mut out) = (body.as_bytes(), body.range().start, Vec::new());
        let between = |from, to| &bytes[(from - start) as usize..(to - start) as usize];
        let (locals, mut operators) =
            (body.get_locals_reader().unwrap(), body.get_operators_reader().unwrap());
        validator.read_locals(&mut body.get_binary_reader()).unwrap();
        (locals.get_count() + 4).encode(&mut out);
        out.extend(between(locals.original_position(), operators.original_position()));
        out.extend([1, 0x7f, 1, 0x7e, 1, 0x7d, 1, 0x7c]);
        while !operators.eof() {
            let (operator, offset) = operators.read_with_offset().unwrap();
            for (line, variable, steps) in
                self.planned.remove(&(offset - self.code_start)).unwrap_or_default()
            {
                let mut probe = Vec::new();
                if self
                    .read(&mut InstructionSink::new(&mut probe), &validator, variable, steps)
                    .is_some()
                {
                    self.asked.push((
                        (line, variable.name.clone(), variable.line),
                        variable.size.unwrap(),
                    ));
                    out.extend(probe);
                }
            }
            validator.op(offset, &operator).unwrap();
            out.extend(between(offset, operators.original_position()));
        }
        out
    }

    /// Writes the code that reports a variable. Pieces, and stack entries below the top, are not read.
    fn read(
        &self,
        out: &mut InstructionSink<'_>,
        validator: &FuncValidator<ValidatorResources>,
        variable: &Variable<'_>,
        steps: &Steps<'_>,
    ) -> Option<()> {
        let mut steps = &steps[..];
        let (local, mut offset) = match *steps.split_off_first()? {
            Step::WasmLocal { index } => (Some(index), 0),
            Step::FrameOffset { offset }
                if let [Step::WasmLocal { index }, ..] = variable.frame_base[..] =>
            {
                (Some(index), offset)
            }
            Step::UnsignedConstant { value } => (None, value as i64),
            Step::WasmStack { index } if index + 1 == validator.operand_stack_height() => {
                let ty = validator.get_operand_type(0)??;
                let scratch =
                    validator.len_locals() + SCRATCH.iter().position(|&own| own == ty)? as u32;
                out.local_tee(scratch);
                (Some(scratch), 0)
            }
            _ => return None,
        };
        loop {
            (offset, steps) = match steps {
                [Step::PlusConstant { value }, rest @ ..] => {
                    (offset.wrapping_add_unsigned(*value), rest)
                }
                [Step::UnsignedConstant { value }, Step::Minus, rest @ ..] => {
                    (offset.wrapping_sub_unsigned(*value), rest)
                }
                _ => break,
            };
        }
        out.i32_const(self.asked.len() as i32).i64_const(offset);
        if let Some(local) = local {
            out.local_get(local);
            match validator
                .get_local_type(local)
                .unwrap_or_else(|| SCRATCH[(local - validator.len_locals()) as usize])
            {
                ValType::I32 => out.i64_extend_i32_u(),
                ValType::F32 => out.i32_reinterpret_f32().i64_extend_i32_u(),
                ValType::F64 => out.i64_reinterpret_f64(),
                _ => out,
            }
            .i64_add();
        }
        match steps {
            [] => {
                _ = out.i32_wrap_i64().i64_load(MemArg {
                    offset: 0,
                    align: 0,
                    target: MemArgTarget::Memory(0),
                    ordering: None,
                })
            }
            [Step::StackValue] => {}
            _ => return None,
        }
        out.call(self.probe);
        Some(())
    }
}
