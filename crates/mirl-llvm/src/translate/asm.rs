//! Inline assembly with no instructions, which programs use to hide a value or to order memory.

use mirl_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::error::{Error, Result};
use crate::types::Ty;

const MISFIT: &str = "the constraints do not fit the type of the call";

#[derive(Clone, Copy)]
enum Output {
    /// The leaf of the result at this position.
    Result(usize),
    /// Written through this address.
    Memory(Value),
}

/// Refuses the `template` of inline assembly at `at`, if it has an instruction.
pub(crate) fn admit_assembly(template: &[u8], at: usize) -> Result<()> {
    let is_blank = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..]);
    if template.split(|&byte| byte == b'\n').all(is_blank) {
        Ok(())
    } else {
        Err(Error::unsupported(at, "inline assembly that is not empty"))
    }
}

/// An output that is tied to an input gets that input, opaquely; any other is arbitrary. A barrier
/// takes the other operands.
pub(super) fn translate(code: &mut Emitter<'_>, constraints: &[u8], result: Ty) -> Result<()> {
    let leaves = code.leaves(result)?;
    let mut results: SmallVec<[Value; 4]> =
        leaves.iter().map(|leaf| code.body.any(leaf.ty)).collect();
    let mut arguments = code.stack.drain(..).collect::<SmallVec<[Value; 4]>>().into_iter();
    let mut outputs = SmallVec::<[Output; 4]>::new();
    let mut positions = 0..results.len();
    let (mut hides_value, mut clobbers) = (false, false);
    for constraint in constraints.split(|&byte| byte == b',') {
        match constraint {
            [] => {}
            [b'~', ..] => clobbers = true,
            [b'=', ..] if !constraint.contains(&b'*') => {
                outputs.push(Output::Result(positions.next().ok_or_else(|| code.invalid(MISFIT))?));
            }
            _ => {
                let argument = arguments.next().ok_or_else(|| code.invalid(MISFIT))?;
                if let Some(tied) = tied_output(constraint) {
                    let output = *outputs.get(tied).ok_or_else(|| code.invalid(MISFIT))?;
                    pass_through(code, argument, output, &mut results)?;
                    hides_value = true;
                    continue;
                }
                outputs.extend((constraint[0] == b'=').then_some(Output::Memory(argument)));
                code.stack.push(argument);
            }
        }
    }
    if arguments.next().is_some() {
        return Err(code.invalid(MISFIT));
    }
    if clobbers || !hides_value || !code.stack.is_empty() {
        code.effect_of_stack(Opcode::Barrier);
    }
    code.stack.extend(results);
    Ok(())
}

fn pass_through(
    code: &mut Emitter<'_>,
    input: Value,
    output: Output,
    results: &mut [Value],
) -> Result<()> {
    let hidden = code.unary(Opcode::Opaque, input);
    match output {
        Output::Memory(address) => code.effect(Opcode::Store, &[address, hidden]),
        Output::Result(position) => {
            let (from, to) = (code.body.ty(input), code.body.ty(results[position]));
            results[position] = match (from, to) {
                _ if from == to => hidden,
                _ if from.is_int() && to.is_int() => code.resize(hidden, to, Opcode::Zext),
                (Type::PTR, _) if to.is_int() => code.convert(Opcode::PtrToInt, hidden, to),
                (_, Type::PTR) if from.is_int() => code.convert(Opcode::IntToPtr, hidden, to),
                _ if from.bits() == to.bits() => code.convert(Opcode::Bitcast, hidden, to),
                _ => return Err(code.invalid(MISFIT)),
            };
        }
    }
    Ok(())
}

/// The number in a constraint such as `0` or `%1|r`.
fn tied_output(constraint: &[u8]) -> Option<usize> {
    let first_choice = constraint.split(|&byte| byte == b'|').next()?;
    std::str::from_utf8(first_choice).ok()?.trim_start_matches('%').parse().ok()
}
