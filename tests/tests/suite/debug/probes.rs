//! A debugger in a few lines: it rewrites a module so that, at each row of the line table, the code reports
//! the variables as the DWARF says they can be read there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use gimli::Operation as Step;
use mirl_tests::Runner;
use wasm_encoder::{InstructionSink, MemArg, MemArgTarget};

use super::reader::{Described, Steps, Variable, code_range};
use crate::instrument::{self, Gap};

/// A line, and the name and line of a variable.
pub(super) type Question = (u64, String, u64);
/// All the values that a variable was shown to have at a line.
pub(super) type Answers = HashMap<Question, HashSet<u64>>;
/// By address: the line, the variable and where it is.
type Plan<'d, 'a> = HashMap<u64, Vec<(u64, &'d Variable<'a>, &'d Steps<'a>)>>;

/// Runs `exercise` on the probed module. Only one in `thinning` pairs of a line and a variable is looked at.
pub(super) fn observe(wasm: &[u8], thinning: u64, exercise: impl FnOnce(&mut Runner)) -> Answers {
    let (described, code_start, mut asked) =
        (Described::read(wasm), code_range(wasm).start as u64, Vec::new());
    let plan = plan(&described, thinning);
    let (mut runner, reports) = instrument::start(&instrument::rewrite(wasm, |gap, out| {
        for &(line, variable, steps) in plan.get(&(gap.offset - code_start)).into_iter().flatten() {
            let mut code = Vec::new();
            if report(&mut InstructionSink::new(&mut code), gap, asked.len(), variable, steps)
                .is_some()
            {
                asked.push((line, variable));
                out.extend(code);
            }
        }
    }));
    exercise(&mut runner);
    let mut answers = Answers::new();
    for &(number, bits) in reports.lock().unwrap().iter().collect::<HashSet<_>>() {
        let (line, variable) = asked[number as usize];
        answers
            .entry((line, variable.name.clone(), variable.line))
            .or_default()
            .insert(bits & u64::MAX >> (64 - 8 * variable.size.unwrap()));
    }
    answers
}

fn plan<'d, 'a>(described: &'d Described<'a>, thinning: u64) -> Plan<'d, 'a> {
    let (rows, mut plan) = (
        described.rows.iter().map(|row| (row.address, row)).collect::<BTreeMap<_, _>>(),
        Plan::new(),
    );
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
                plan.entry(row.address).or_default().push((row.line, variable, steps));
            }
        }
    }
    plan
}

/// Writes the code that reports a variable. Pieces, and stack entries far below the top, are not read.
fn report(
    out: &mut InstructionSink<'_>,
    gap: &Gap<'_>,
    number: usize,
    variable: &Variable<'_>,
    mut steps: &[Step<gimli::EndianSlice<'_, gimli::LittleEndian>>],
) -> Option<()> {
    let (local, mut offset) = match *steps.split_off_first()? {
        Step::WasmLocal { index } => (Some(index), 0),
        Step::FrameOffset { offset }
            if let [Step::WasmLocal { index }, ..] = variable.frame_base[..] =>
        {
            (Some(index), offset)
        }
        Step::UnsignedConstant { value } => (None, value as i64),
        Step::WasmStack { index }
            if let count @ 1..=3 = gap.validator.operand_stack_height() - index =>
        {
            (gap.copy_operands(out, count)?.pop(), 0)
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
    out.i32_const(number as i32).i64_const(offset);
    if let Some(local) = local {
        gap.push_bits(out, local);
        out.i64_add();
    }
    let memory = MemArg { offset: 0, align: 0, target: MemArgTarget::Memory(0), ordering: None };
    match steps {
        [] => _ = out.i32_wrap_i64().i64_load(memory),
        [Step::Deref { .. }] => _ = out.i32_wrap_i64().i32_load(memory).i64_load(memory),
        [Step::StackValue] => {}
        _ => return None,
    }
    out.call(gap.probe);
    Some(())
}
