//! The locations and debug records of a body.
//!
//! Invariant: no value is made here, so the code is the same whether these are read or skipped.

use mirl_ir::debug::{InlinedCall, Location, Part};
use mirl_ir::internal::{
    Base, Binding, Body, BodyDebugInfo, Origin, Site, StackLocation, ValueLocation,
};
use mirl_ir::{Block, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::debug::{Expression, Field, Meaning, Metadata, Node};
use crate::error::Result;

/// What a record's operand is, before the names of the body are known.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DebugOperand {
    /// The decoder's number for a parameter or a result.
    Local(u32),
    Constant(u64),
}

impl DebugOperand {
    /// The constant of type `ty` whose lowest bits are `bits`, unless it has more than those.
    pub(crate) fn constant(ty: Type, bits: u64) -> Option<Self> {
        let width = Some(ty.constant_bits()).filter(|width| (1..=64).contains(width))?;
        Some(Self::Constant(bits & u64::MAX >> (64 - width)))
    }
}

/// The fields of a `DILocation`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SourcePlace<'a> {
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) scope: Field<'a>,
    pub(crate) inlined_at: Field<'a>,
}

impl<'a> SourcePlace<'a> {
    fn of(node: &Node<'a>) -> Self {
        let (line, column) = (node.small("line"), node.small("column"));
        Self { line, column, scope: node.get("scope"), inlined_at: node.get("inlinedAt") }
    }
}

/// A debug record. An operand is `None` if mirl cannot follow it.
pub(crate) struct DebugRecord<'a> {
    pub(crate) kind: RecordKind<'a>,
    pub(crate) operand: Option<DebugOperand>,
    pub(crate) variable: Field<'a>,
    pub(crate) expression: Field<'a>,
    pub(crate) place: SourcePlace<'a>,
}

pub(crate) enum RecordKind<'a> {
    Value,
    Declare,
    Assign {
        id: Field<'a>,
        address: Option<DebugOperand>,
        expression: Field<'a>,
    },
    /// Any other, after which the variable is unknown.
    Other,
}

/// An operand, what is added to it, and whether the sum is an address.
type Sum = Option<(DebugOperand, (i64, bool))>;

#[derive(Clone, Copy, Debug)]
enum Statement {
    Value(Sum),
    Declare(Sum),
    /// A value is given to the variable, and is stored at an address if an instruction carries this id.
    Assign {
        value: Sum,
        id: Option<usize>,
        address: Sum,
    },
}

#[derive(Debug)]
struct Record {
    block: Block,
    since: u32,
    part: Part,
    statement: Statement,
}

/// Gathers the debug info of one body.
pub(crate) struct Describer<'a> {
    metadata: Metadata<'a>,
    debug_info: Box<BodyDebugInfo>,
    /// By the position of its node. `None` if a call has no usable location.
    calls: FxHashMap<usize, Option<InlinedCall>>,
    records: Vec<Record>,
    /// The ids of assignments that instructions carry, and whether the instruction is an `alloca`.
    assignments: FxHashMap<usize, bool>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(metadata: Metadata<'a>) -> Self {
        let (debug_info, calls, records, assignments) = Default::default();
        Self { metadata, debug_info, calls, records, assignments }
    }

    /// The fields of the location that `field` names.
    pub(crate) fn place(&self, field: Field<'a>) -> Result<SourcePlace<'a>> {
        self.metadata.node(field).map(|node| SourcePlace::of(&node))
    }

    /// Adds the instruction that starts at `at`. Every instruction is added, in order.
    pub(crate) fn instruction(&mut self, at: usize, place: SourcePlace<'a>) -> Result<()> {
        let location = self.location(place)?;
        self.debug_info.add_site(Site { text: Origin::at(at), location });
        Ok(())
    }

    /// Notes that an instruction carries the `DIAssignID` that `id` names.
    pub(crate) fn assignment(&mut self, id: Field<'a>, is_alloca: bool) {
        self.assignments.extend(self.metadata.position(id).map(|id| (id, is_alloca)));
    }

    fn location(&mut self, place: SourcePlace<'a>) -> Result<Option<Location>> {
        let (mut missing, mut outer) = (Vec::new(), place.inlined_at);
        while let Some(position) =
            self.metadata.position(outer).filter(|position| !self.calls.contains_key(position))
        {
            self.calls.insert(position, None);
            let call = self.place(outer)?;
            outer = call.inlined_at;
            missing.push((position, call));
        }
        for (position, call) in missing.into_iter().rev() {
            let call =
                self.in_known_call(call).map(|location| self.debug_info.calls.push(location));
            self.calls.insert(position, call);
        }
        Ok(self.in_known_call(place))
    }

    fn in_known_call(&self, place: SourcePlace<'a>) -> Option<Location> {
        let Meaning::Scope(scope, file) = self.metadata.meaning(place.scope) else { return None };
        let mut location = Location::new(scope, place.line, place.column);
        location.file = file;
        location.inlined_at = match place.inlined_at {
            Field::Absent => None,
            call => Some(self.calls[&self.metadata.position(call)?]?),
        };
        Some(location)
    }

    /// Adds a record of `block`, which stands before the instruction that is added next.
    pub(crate) fn record(&mut self, block: Block, record: DebugRecord<'a>) -> Result<()> {
        let (Meaning::Variable(variable), Some(location)) =
            (self.metadata.meaning(record.variable), self.location(record.place)?)
        else {
            return Ok(());
        };
        let expression = Expression::of(&self.metadata.node(record.expression)?);
        let value = record.operand.zip(expression.on_value());
        let statement = match record.kind {
            RecordKind::Value => Statement::Value(value),
            RecordKind::Declare => Statement::Declare(record.operand.zip(expression.on_address())),
            RecordKind::Assign { id, address, expression } => {
                let address =
                    address.zip(Expression::of(&self.metadata.node(expression)?).on_address());
                Statement::Assign { value, id: self.metadata.position(id), address }
            }
            RecordKind::Other => Statement::Value(None),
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

    /// Gives the debug info to the complete body. `defined` tells the value of a [`DebugOperand::Local`].
    pub(super) fn finish(
        mut self,
        body: &mut Body,
        mut defined: impl FnMut(&Body, u32) -> Option<Value>,
    ) {
        let variable = |part: Part| (part.inlined_at, part.variable);
        let is_stored = |id: Option<usize>| id.and_then(|id| self.assignments.get(&id)).copied();
        // A variable whose every assignment is stored never leaves its slot.
        let leaves_memory = |record: &&Record| !matches!(record.statement, Statement::Assign { id, address: Some(_), .. } if is_stored(id).is_some());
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
            match value_location(body, &mut defined, sum) {
                Some(ValueLocation { base: Base::Slot(slot), offset, .. }) if may_be_home => {
                    self.debug_info.stack_locations.push(StackLocation { part, slot, offset });
                    staying.extend(Some(variable(part)).filter(|own| !leaving.contains(own)));
                }
                location => self.debug_info.bindings[block].push(Binding { since, part, location }),
            }
        }
        // In LLVM a record is no use, and a front end that does not optimise keeps its variables in `alloca`s.
        self.debug_info.only_observes = true;
        body.adopt_debug_info(self.debug_info);
    }
}

fn value_location(
    body: &Body,
    defined: &mut impl FnMut(&Body, u32) -> Option<Value>,
    sum: Sum,
) -> Option<ValueLocation> {
    let (operand, (offset, is_address)) = sum?;
    let location = ValueLocation { base: Base::Zero, offset, is_address };
    match operand {
        DebugOperand::Constant(bits) => {
            Some(ValueLocation { offset: offset.wrapping_add_unsigned(bits), ..location })
        }
        DebugOperand::Local(id) => {
            // A debugger adds at the width of an address.
            let adds_exactly = |ty: Type| {
                offset == 0
                    || ty == Type::PTR
                    || ty.is_int() && ty.bits() <= 32 && ty.bits().is_multiple_of(8)
            };
            location
                .based_on(body, defined(body, id).filter(|&value| adds_exactly(body.ty(value)))?)
        }
    }
}
