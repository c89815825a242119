//! What each `%name` of a function stands for.
//!
//! Numbered names index a vector, and only spelled ones are hashed. A value that is used before its
//! definition gets a placeholder. Its definition may be no instruction at all, as with `freeze`, so
//! placeholders are replaced at the end: always on edges, and in operands only if one got there.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::{Error, ErrorKind, Result};
use crate::syntax::Name;

type Few<T> = SmallVec<[T; 4]>;

/// A run of leaves in the [`Pool`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(u32);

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
pub(super) enum Held {
    One(Value),
    Leaves(Span),
}

#[derive(Clone, Copy, Debug, Default)]
enum Local {
    #[default]
    Unseen,
    /// Used, as these placeholders, and not yet defined.
    Awaited(Span),
    One(Value),
    Leaves(Span),
    Label(Block),
}

#[derive(Debug)]
struct Placeholder<'a> {
    name: Name<'a>,
    first_use: usize,
    meaning: Option<Value>,
}

#[derive(Debug, Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Local>,
    /// Numbers may leave gaps. From this one on they are hashed, so that a large one costs no memory.
    dense_limit: usize,
    hashed: FxHashMap<Name<'a>, Local>,
    /// The name of the next value or block that states none.
    next_number: u64,
    pool: Pool,
    placeholders: Vec<Placeholder<'a>>,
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
        Some((found, &expected)) => Err(Error::new(at, ErrorKind::Mismatch { expected, found })),
        None => Ok(()),
    }
}

impl<'a> Locals<'a> {
    /// Starts a body of `length` bytes.
    pub(super) fn reset(&mut self, length: usize) {
        self.numbered.clear();
        self.dense_limit = length;
        self.hashed.clear();
        // Clearing costs the capacity, which one large function must not leave to many small ones.
        self.hashed.shrink_to(length.max(4096));
        self.next_number = 0;
        self.pool.values.clear();
        self.pool.ends.clear();
        self.placeholders.clear();
        self.operands_wait = false;
    }

    #[inline(always)]
    fn entry(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.numbered.len() as u64 => {
                &mut self.numbered[number as usize]
            }
            _ => self.new_or_hashed_entry(name),
        }
    }

    #[inline(never)]
    fn new_or_hashed_entry(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.dense_limit as u64 => {
                let length = (number as usize + 64).min(self.dense_limit);
                self.numbered.resize(length, Local::Unseen);
                &mut self.numbered[number as usize]
            }
            _ => self.hashed.entry(name).or_default(),
        }
    }

    /// Keeps the leaves of a value.
    #[inline]
    pub(super) fn hold(&mut self, leaves: &[Value]) -> Held {
        match *leaves {
            [value] => Held::One(value),
            _ => Held::Leaves(self.pool.add(leaves.iter().copied())),
        }
    }
}

/// Uses.
impl<'a> Locals<'a> {
    /// The scalar or vector that `name` stands for.
    #[inline(always)]
    pub(super) fn value(
        &mut self,
        name: Name<'a>,
        ty: Type,
        body: &mut Body,
        at: usize,
    ) -> Result<Value> {
        match *self.entry(name) {
            Local::One(value) if body.ty(value) == ty => Ok(value),
            _ => Ok(self.leaves(name, &[ty], body, at)?[0]),
        }
    }

    /// The values that `name` stands for, one of each of `types`.
    #[inline(never)]
    pub(super) fn leaves(
        &mut self,
        name: Name<'a>,
        types: &[Type],
        body: &mut Body,
        at: usize,
    ) -> Result<&[Value]> {
        let span = match *self.entry(name) {
            Local::Label(_) => return Err(Error::invalid(at, "a label is used as a value")),
            Local::Leaves(span) => span,
            Local::One(value) => self.pool.add([value]),
            Local::Awaited(span) => {
                self.operands_wait = true;
                span
            }
            Local::Unseen => {
                let span = self.pool.add(types.iter().map(|&ty| {
                    self.placeholders.push(Placeholder { name, first_use: at, meaning: None });
                    let number = self.placeholders.len() as u32;
                    body.make(Inst::new(Opcode::Any, &[]).with_immediate(number), ty)
                }));
                *self.entry(name) = Local::Awaited(span);
                self.operands_wait = true;
                span
            }
        };
        check_types(body, self.pool.get(span), types, at)?;
        Ok(self.pool.get(span))
    }

    /// The scalar or vector that `name` stands for once all are read, if it does.
    pub(super) fn defined(&mut self, body: &Body, name: Name<'a>) -> Option<Value> {
        let Local::One(value) = *self.entry(name) else { return None };
        Some(self.meaning(body, value))
    }

    /// The block that `name` stands for, once all are read.
    #[inline]
    pub(super) fn block(&mut self, name: Name<'a>, at: usize) -> Result<Block> {
        match *self.entry(name) {
            Local::Label(block) => Ok(block),
            Local::Unseen => Err(Error::undefined(at, '%', name)),
            _ => Err(Error::invalid(at, "a value is used as a label")),
        }
    }
}

/// The short way, for names that are small numbers.
impl Locals<'_> {
    /// The scalar or vector that is defined under `number`.
    #[inline(always)]
    pub(super) fn numbered_value(&self, number: u32) -> Option<Value> {
        let &Local::One(value) = self.numbered.get(number as usize)? else { return None };
        Some(value)
    }

    /// Whether there is room for `number`, and nothing has used or defined it.
    #[inline(always)]
    pub(super) fn is_new(&self, number: u32) -> bool {
        matches!(self.numbered.get(number as usize), Some(Local::Unseen))
    }

    #[inline(always)]
    pub(super) fn define_new(&mut self, number: u32, value: Value) {
        self.numbered[number as usize] = Local::One(value);
        self.next_number = u64::from(number) + 1;
    }
}

/// Definitions.
impl<'a> Locals<'a> {
    #[inline]
    fn name_or_next(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    #[inline(always)]
    pub(super) fn define(
        &mut self,
        name: Option<Name<'a>>,
        held: Held,
        body: &mut Body,
        at: usize,
    ) -> Result<()> {
        let name = self.name_or_next(name);
        let local = match held {
            Held::One(value) => Local::One(value),
            Held::Leaves(span) => Local::Leaves(span),
        };
        match std::mem::replace(self.entry(name), local) {
            Local::Unseen => Ok(()),
            Local::Awaited(placeholders) => self.fulfil(placeholders, held, body, at),
            _ => Err(Error::redefined(at, '%', name)),
        }
    }

    pub(super) fn define_label(
        &mut self,
        name: Option<Name<'a>>,
        block: Block,
        at: usize,
    ) -> Result<()> {
        let name = self.name_or_next(name);
        match std::mem::replace(self.entry(name), Local::Label(block)) {
            Local::Unseen => Ok(()),
            Local::Awaited(_) => Err(Error::invalid(at, "a label is used as a value")),
            _ => Err(Error::redefined(at, '%', name)),
        }
    }

    #[inline(never)]
    fn fulfil(&mut self, placeholders: Span, held: Held, body: &mut Body, at: usize) -> Result<()> {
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

    /// Checks that every value that was used is defined, and takes the placeholders out of instructions.
    pub(super) fn settle(&mut self, body: &mut Body) -> Result<()> {
        if let Some(missing) = self.placeholders.iter().find(|used| used.meaning.is_none()) {
            return Err(Error::undefined(missing.first_use, '%', missing.name));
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
