//! Inline assembly with no instructions, which programs use to hide a value or to order memory.

use mirl_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use super::Translator;
use super::locals::Held;
use crate::error::{Error, Result};
use crate::syntax::unescape;
use crate::types::Ty;

const MISFIT: &str = "the constraints do not fit the type of the call";

#[derive(Clone, Copy)]
enum Output {
    /// The leaf of the result at this position.
    Result(usize),
    /// Written through this address.
    Memory(Value),
}

impl<'m> Translator<'m> {
    /// Reads from after `asm` up to the arguments.
    pub(super) fn assembly_constraints(&mut self) -> Result<&'m [u8]> {
        while let b"sideeffect" | b"alignstack" | b"inteldialect" | b"unwind" =
            self.cursor.peek_word()
        {
            self.cursor.word();
        }
        let at = self.cursor.offset();
        let template = unescape(self.cursor.string()?);
        let is_blank = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..]);
        if !template.split(|&byte| byte == b'\n').all(is_blank) {
            return Err(Error::unsupported(at, "inline assembly that is not empty"));
        }
        self.cursor.expect(b',')?;
        self.cursor.string()
    }

    /// An output that is tied to an input gets that input, opaquely; any other is arbitrary. A barrier
    /// takes the other operands.
    pub(super) fn assembly(&mut self, constraints: &[u8], result: Ty) -> Result<Held> {
        let leaves = self.leaves(result)?;
        let mut results: SmallVec<[Value; 4]> =
            leaves.iter().map(|leaf| self.body.any(leaf.ty)).collect();
        let mut arguments = self.stack.drain(..).collect::<SmallVec<[Value; 4]>>().into_iter();
        let mut outputs = SmallVec::<[Output; 4]>::new();
        let mut positions = 0..results.len();
        let (mut hides_value, mut clobbers) = (false, false);
        for constraint in constraints.split(|&byte| byte == b',') {
            match constraint {
                [] => {}
                [b'~', ..] => clobbers = true,
                [b'=', ..] if !constraint.contains(&b'*') => {
                    outputs.push(Output::Result(
                        positions.next().ok_or_else(|| self.invalid(MISFIT))?,
                    ));
                }
                _ => {
                    let argument = arguments.next().ok_or_else(|| self.invalid(MISFIT))?;
                    if let Some(tied) = tied_output(constraint) {
                        let output = *outputs.get(tied).ok_or_else(|| self.invalid(MISFIT))?;
                        self.pass_through(argument, output, &mut results)?;
                        hides_value = true;
                        continue;
                    }
                    outputs.extend((constraint[0] == b'=').then_some(Output::Memory(argument)));
                    self.stack.push(argument);
                }
            }
        }
        if arguments.next().is_some() {
            return Err(self.invalid(MISFIT));
        }
        if clobbers || !hides_value || !self.stack.is_empty() {
            self.effect_of_stack(Opcode::Barrier);
        }
        Ok(self.locals.hold(&results))
    }

    fn pass_through(&mut self, input: Value, output: Output, results: &mut [Value]) -> Result<()> {
        let hidden = self.unary(Opcode::Opaque, input);
        match output {
            Output::Memory(address) => self.effect(Opcode::Store, &[address, hidden]),
            Output::Result(position) => {
                let (from, to) = (self.body.ty(input), self.body.ty(results[position]));
                results[position] = match (from, to) {
                    _ if from == to => hidden,
                    _ if from.is_int() && to.is_int() => self.resize(hidden, to, Opcode::Zext),
                    (Type::PTR, _) if to.is_int() => self.convert(Opcode::PtrToInt, hidden, to),
                    (_, Type::PTR) if from.is_int() => self.convert(Opcode::IntToPtr, hidden, to),
                    _ if from.bits() == to.bits() => self.convert(Opcode::Bitcast, hidden, to),
                    _ => return Err(self.invalid(MISFIT)),
                };
            }
        }
        Ok(())
    }
}

/// The number in a constraint such as `0` or `%1|r`.
fn tied_output(constraint: &[u8]) -> Option<usize> {
    let first_choice = constraint.split(|&byte| byte == b'|').next()?;
    std::str::from_utf8(first_choice).ok()?.trim_start_matches('%').parse().ok()
}
