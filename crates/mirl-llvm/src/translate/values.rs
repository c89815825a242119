//! What LLVM's values stand for. A decoder keeps a [`Local`] under each name or number, and this says what is in it.
//!
//! A value that is used before its definition gets a placeholder. Its definition may be no instruction at all, as
//! with `freeze`, so placeholders are replaced at the end: always on edges, and in operands only if one got there.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::error::{Cause, Error, Result};
use crate::types::Ty;

type Few<T> = SmallVec<[T; 4]>;

/// A run of leaves in the [`Pool`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(u32);

/// The leaves of aggregates, and placeholders.
#[derive(Debug, Default)]
struct Pool {
    values: Vec<Value>,
    ends: Vec<usize>,
}

impl Pool {
    fn add(&mut self, values: impl IntoIterator<Item = Value>) -> Span {
        self.values.extend(values);
        self.ends.push(self.values.len());
        Span(self.ends.len() as u32 - 1)
    }

    fn get(&self, Span(span): Span) -> &[Value] {
        let start = span.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.values[start..self.ends[span as usize]]
    }
}

/// The values that make up one of LLVM's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Held {
    One(Value),
    Leaves(Span),
}

/// What is known of one of LLVM's values so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Local {
    #[default]
    Unseen,
    /// Used, as these placeholders, and not yet defined.
    Awaited(Span),
    One(Value),
    Leaves(Span),
}

impl From<Held> for Local {
    #[inline(always)]
    fn from(held: Held) -> Self {
        match held {
            Held::One(value) => Self::One(value),
            Held::Leaves(span) => Self::Leaves(span),
        }
    }
}

#[derive(Debug)]
struct Placeholder {
    first_use: usize,
    meaning: Option<Value>,
}

#[derive(Debug, Default)]
pub(crate) struct Values {
    pool: Pool,
    placeholders: Vec<Placeholder>,
    /// Whether a placeholder may have become the operand of an instruction.
    pub(super) operands_wait: bool,
}

/// Whether `value` is a literal `undef` or `poison`.
pub(super) fn is_undefined(body: &Body, value: Value) -> bool {
    body.opcode(value) == Opcode::Any && placeholder_index(body, value).is_none()
}

/// A placeholder is an `any` whose immediate counts from 1.
#[inline]
fn placeholder_index(body: &Body, value: Value) -> Option<usize> {
    let inst = body.inst(value);
    if inst.opcode == Opcode::Any { (inst.immediate() as usize).checked_sub(1) } else { None }
}

/// Checks that `values` are of the `expected` types.
fn check_types(body: &Body, values: &[Value], expected: &[Type], at: usize) -> Result<()> {
    if values.len() != expected.len() {
        return Err(Error::invalid(at, "a value is used as another type than its own"));
    }
    let mut pairs = values.iter().map(|&value| body.ty(value)).zip(expected);
    match pairs.find(|(found, expected)| found != *expected) {
        Some((found, &expected)) => Err(Error::new(at, Cause::Mismatch { expected, found })),
        None => Ok(()),
    }
}

impl Values {
    pub(super) fn clear(&mut self) {
        self.pool.values.clear();
        self.pool.ends.clear();
        self.placeholders.clear();
        self.operands_wait = false;
    }

    /// Keeps the leaves of a value.
    #[inline]
    pub(super) fn hold(&mut self, leaves: &[Value]) -> Held {
        match *leaves {
            [value] => Held::One(value),
            _ => Held::Leaves(self.pool.add(leaves.iter().copied())),
        }
    }

    /// The scalar or vector that `local` stands for, which is used as `ty` at `at`.
    #[inline(never)]
    pub(crate) fn value(
        &mut self,
        local: &mut Local,
        ty: Type,
        body: &mut Body,
        at: usize,
    ) -> Result<Value> {
        Ok(self.leaves(local, &[ty], body, at)?[0])
    }

    /// Pushes the leaves that `local` stands for, which is used as `ty` at `at`.
    pub(crate) fn push(
        &mut self,
        local: &mut Local,
        ty: Ty,
        code: &mut Emitter<'_>,
        at: usize,
    ) -> Result<()> {
        let types: Few<Type> = code.leaves(ty)?.iter().map(|leaf| leaf.ty).collect();
        code.stack.extend_from_slice(self.leaves(local, &types, &mut code.body, at)?);
        Ok(())
    }

    fn leaves(
        &mut self,
        local: &mut Local,
        types: &[Type],
        body: &mut Body,
        at: usize,
    ) -> Result<&[Value]> {
        let span = match *local {
            Local::Leaves(span) => span,
            Local::One(value) => self.pool.add([value]),
            Local::Awaited(span) => {
                self.operands_wait = true;
                span
            }
            Local::Unseen => {
                let span = self.pool.add(types.iter().map(|&ty| {
                    self.placeholders.push(Placeholder { first_use: at, meaning: None });
                    let number = self.placeholders.len() as u32;
                    body.make(Inst::new(Opcode::Any, &[]).with_immediate(number), ty)
                }));
                *local = Local::Awaited(span);
                self.operands_wait = true;
                span
            }
        };
        check_types(body, self.pool.get(span), types, at)?;
        Ok(self.pool.get(span))
    }

    /// Says that the `placeholders` of an awaited value stand for `held`, which is defined at `at`.
    #[inline(never)]
    pub(crate) fn fulfil(
        &mut self,
        placeholders: Span,
        held: Held,
        body: &mut Body,
        at: usize,
    ) -> Result<()> {
        let values = match held {
            Held::One(value) => Few::from_slice(&[value]),
            Held::Leaves(span) => Few::from_slice(self.pool.get(span)),
        };
        let placeholders = Few::from_slice(self.pool.get(placeholders));
        let expected: Few<Type> = placeholders.iter().map(|&value| body.ty(value)).collect();
        check_types(body, &values, &expected, at)?;
        for (placeholder, value) in placeholders.into_iter().zip(values) {
            let value = self.meaning(body, value);
            // In unreachable code a value may be defined as itself.
            let value = if value == placeholder { body.any(body.ty(value)) } else { value };
            let index =
                placeholder_index(body, placeholder).expect("awaited values are placeholders");
            self.placeholders[index].meaning = Some(value);
        }
        Ok(())
    }

    /// What `value` stands for, as far as that is known. Chains are cut short as they are walked.
    #[inline]
    pub(super) fn meaning(&mut self, body: &Body, value: Value) -> Value {
        let mut last = value;
        while let Some(next) =
            placeholder_index(body, last).and_then(|at| self.placeholders[at].meaning)
        {
            last = next;
        }
        let mut step = value;
        while step != last
            && let Some(index) = placeholder_index(body, step)
        {
            step = self.placeholders[index].meaning.replace(last).unwrap_or(last);
        }
        last
    }

    /// Takes the placeholders out of instructions. It fails with the first use of a value that is never defined.
    pub(crate) fn settle(&mut self, body: &mut Body) -> std::result::Result<(), usize> {
        if let Some(missing) = self.placeholders.iter().find(|used| used.meaning.is_none()) {
            return Err(missing.first_use);
        }
        if self.operands_wait {
            for inst in (0..body.value_count() as u32).map(Value::from_bits) {
                for position in 0..body.operands(inst).len() {
                    let operand = self.meaning(body, body.operands(inst)[position]);
                    body.operands_mut(inst)[position] = operand;
                }
            }
        }
        Ok(())
    }
}
