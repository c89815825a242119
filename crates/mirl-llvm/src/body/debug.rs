//! The locations and debug records of a body.
//!
//! Invariant: no value is made here, so the code is the same whether these are read or skipped.

use mirl_ir::debug::{InlinedCall, Location, Part};
use mirl_ir::internal::{
    Base, Binding, Body, BodyDebugInfo, Origin, Site, StackLocation, ValueLocation,
};
use mirl_ir::{Block, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locals::Locals;
use crate::debug::{Expression, Field, Meaning, Metadata, Node};
use crate::error::Result;
use crate::syntax::{Cursor, Name};

/// What a record's operand is, before the names of the body are known.
#[derive(Clone, Copy, Debug)]
enum Operand<'a> {
    Local(Name<'a>),
    Constant(u64),
}

/// An operand, what is added to it, and whether the sum is an address.
type Sum<'a> = Option<(Operand<'a>, (i64, bool))>;

#[derive(Clone, Copy, Debug)]
enum Statement<'a> {
    Value(Sum<'a>),
    Declare(Sum<'a>),
    /// A value is given to the variable, and is stored at an address if an instruction carries this id.
    Assign {
        value: Sum<'a>,
        id: Option<usize>,
        address: Sum<'a>,
    },
}

#[derive(Debug)]
struct Record<'a> {
    block: Block,
    since: u32,
    part: Part,
    statement: Statement<'a>,
}

#[derive(Debug)]
pub(super) struct Describer<'a> {
    metadata: &'a Metadata<'a>,
    debug_info: Box<BodyDebugInfo>,
    /// By the position of its node. `None` if a call has no usable location.
    calls: FxHashMap<usize, Option<InlinedCall>>,
    records: Vec<Record<'a>>,
    /// The ids of assignments that instructions carry, and whether the instruction is an `alloca`.
    assignments: FxHashMap<usize, bool>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(metadata: &'a Metadata<'a>) -> Self {
        let (debug_info, calls, records, assignments) = Default::default();
        Self { metadata, debug_info, calls, records, assignments }
    }

    /// Reads what is attached to the instruction that starts at `start`.
    pub(super) fn attachments(
        &mut self,
        cursor: &mut Cursor<'a>,
        start: usize,
        is_alloca: bool,
    ) -> Result<()> {
        let mut location = None;
        while cursor.eat(b',') {
            let (name, attached) = cursor.attachment()?;
            match name {
                b"dbg" => location = self.location(attached)?,
                b"DIAssignID" => self
                    .assignments
                    .extend(self.metadata.position(attached).map(|id| (id, is_alloca))),
                _ => {}
            }
        }
        self.debug_info.add_site(Site { text: Origin::at(start), location });
        Ok(())
    }

    fn location(&mut self, field: Field<'a>) -> Result<Option<Location>> {
        let node = self.metadata.node(field)?;
        let (mut missing, mut outer) = (Vec::new(), node.get("inlinedAt"));
        while let Some(position) =
            self.metadata.position(outer).filter(|position| !self.calls.contains_key(position))
        {
            self.calls.insert(position, None);
            let call = self.metadata.node(outer)?;
            outer = call.get("inlinedAt");
            missing.push((position, call));
        }
        for (position, call) in missing.into_iter().rev() {
            let call =
                self.in_known_call(&call).map(|location| self.debug_info.calls.push(location));
            self.calls.insert(position, call);
        }
        Ok(self.in_known_call(&node))
    }

    fn in_known_call(&self, node: &Node<'a>) -> Option<Location> {
        let Meaning::Scope(scope, file) = self.metadata.meaning(node.get("scope")) else {
            return None;
        };
        let mut location = Location::new(scope, node.small("line"), node.small("column"));
        location.file = file;
        location.inlined_at = match node.get("inlinedAt") {
            Field::Absent => None,
            call => Some(self.calls[&self.metadata.position(call)?]?),
        };
        Some(location)
    }

    /// Reads the brackets after `#name`.
    pub(super) fn record(
        &mut self,
        cursor: &mut Cursor<'a>,
        name: Name<'a>,
        block: Block,
    ) -> Result<()> {
        let mut fields = SmallVec::<[_; 7]>::new();
        cursor.expect(b'(')?;
        while cursor.next_item(fields.is_empty(), b')')? {
            fields.push((*cursor, Field::read(cursor)?));
        }
        let [(first, _), (_, variable), (_, expression), ref between @ .., (_, location)] =
            fields[..]
        else {
            return Ok(());
        };
        let (Meaning::Variable(variable), Some(location)) =
            (self.metadata.meaning(variable), self.location(location)?)
        else {
            return Ok(());
        };
        let expression = Expression::of(&self.metadata.node(expression)?);
        let value = || operand(first).zip(expression.on_value());
        let statement = match (name, between) {
            (Name::Text(b"dbg_value"), []) => Statement::Value(value()),
            (Name::Text(b"dbg_declare"), []) => {
                Statement::Declare(operand(first).zip(expression.on_address()))
            }
            (Name::Text(b"dbg_assign"), &[(_, id), (address, _), (_, step)]) => {
                let address =
                    operand(address).zip(Expression::of(&self.metadata.node(step)?).on_address());
                Statement::Assign { value: value(), id: self.metadata.position(id), address }
            }
            _ => Statement::Value(None),
        };
        let mut part = Part::from(variable);
        (part.inlined_at, part.bytes) = (location.inlined_at, expression.bytes);
        self.records.push(Record {
            block,
            since: self.debug_info.sites.len() as u32,
            part,
            statement,
        });
        Ok(())
    }

    /// Gives the debug_info to the complete body.
    pub(super) fn finish(mut self, body: &mut Body, locals: &mut Locals<'a>) {
        let variable = |part: Part| (part.inlined_at, part.variable);
        let is_stored = |id: Option<usize>| id.and_then(|id| self.assignments.get(&id)).copied();
        // A variable whose every assignment is stored never leaves its slot.
        let leaves_memory = |record: &&Record<'_>| !matches!(record.statement, Statement::Assign { id, address: Some(_), .. } if is_stored(id).is_some());
        let leaving: FxHashSet<_> =
            self.records.iter().filter(leaves_memory).map(|record| variable(record.part)).collect();
        let mut staying = FxHashSet::default();
        for &Record { block, since, part, statement } in &self.records {
            let (sum, may_be_home) = match statement {
                Statement::Value(sum) => (sum, false),
                Statement::Declare(sum) => (sum, true),
                Statement::Assign { value, id, address } => {
                    match is_stored(id).filter(|_| address.is_some()) {
                        Some(false) if staying.contains(&variable(part)) => continue,
                        Some(is_alloca) => (address, is_alloca),
                        None => (value, false),
                    }
                }
            };
            match value_location(body, locals, sum) {
                Some(ValueLocation { base: Base::Slot(slot), offset, .. }) if may_be_home => {
                    self.debug_info.stack_locations.push(StackLocation { part, slot, offset });
                    staying.extend(Some(variable(part)).filter(|own| !leaving.contains(own)));
                }
                location => self.debug_info.bindings[block].push(Binding { since, part, location }),
            }
        }
        body.adopt_debug_info(self.debug_info);
    }
}

fn operand(mut cursor: Cursor<'_>) -> Option<Operand<'_>> {
    let ty = cursor.peek().is_ascii_lowercase().then(|| cursor.leaf_type().ok())??;
    let width = Some(ty.constant_bits()).filter(|&width| width <= 64);
    let bits = match (cursor.peek(), cursor.peek_word()) {
        (b'%', _) => return cursor.name(b'%').ok().map(Operand::Local),
        (_, b"null" | b"false") => 0,
        (_, b"true") => 1,
        (b'0'..=b'9' | b'-', _) if ty.is_int() => cursor.integer().ok()?,
        (b'0'..=b'9' | b'-', _) if ty.is_float() => cursor.float(ty).ok()? as u64,
        _ => return None,
    };
    Some(Operand::Constant(bits & u64::MAX >> (64 - width?)))
}

fn value_location<'a>(body: &Body, locals: &mut Locals<'a>, sum: Sum<'a>) -> Option<ValueLocation> {
    let (operand, (offset, is_address)) = sum?;
    let location = ValueLocation { base: Base::Zero, offset, is_address };
    match operand {
        Operand::Constant(bits) => {
            Some(ValueLocation { offset: offset.wrapping_add_unsigned(bits), ..location })
        }
        Operand::Local(name) => {
            // A debugger adds at the width of an address.
            let adds_exactly = |ty: Type| {
                offset == 0
                    || ty == Type::PTR
                    || ty.is_int() && ty.bits() <= 32 && ty.bits().is_multiple_of(8)
            };
            location.based_on(
                body,
                locals.defined(body, name).filter(|&value| adds_exactly(body.ty(value)))?,
            )
        }
    }
}
