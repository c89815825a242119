//! The type that a literal takes from its place. The parser gives it that type, and the printer leaves
//! out a type that it would get anyway.
//!
//! A literal that is one too many for its list, or follows a wrong operand, is an `i32`, so that the verifier can say what is wrong.

use crate::body::Body;
use crate::shape::{Class, Shape};
use crate::{Block, HeapType, Module, Opcode, Symbol, TerminatorKind, Type, Value, typing};

/// The place of the operands of one instruction.
pub(super) struct Context<'a> {
    module: &'a Module,
    inst: Value,
    /// The types that a signature or an aggregate gives to the first operands.
    listed: Vec<Type>,
    is_variadic: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(module: &'a Module, function: Symbol, body: &Body, inst: Value) -> Self {
        let callee = typing::callee(module, body, body.inst(inst));
        let count = body.operands(inst).len();
        let listed = match body.opcode(inst).shape() {
            Shape::Make => typing::members(module, body.ty(inst))
                .map(|(_, members)| members.take(count).collect()),
            Shape::Terminator(TerminatorKind::Return) => (module.signature(function))
                .map(|own| own.results.iter().take(count).map(|result| result.ty).collect()),
            Shape::Terminator(TerminatorKind::Throw) => match body.inst(inst).named_symbol() {
                Some(tag) => module.tag(tag).map(|tag| tag.payload.clone()),
                None => Some(vec![Type::EXN]),
            },
            _ => callee
                .map(|callee| callee.params.iter().take(count).map(|param| param.ty).collect()),
        };
        let is_variadic = callee.is_some_and(|callee| callee.variadic);
        Self { module, inst, listed: listed.unwrap_or_default(), is_variadic }
    }

    /// The type for a literal at `index`. `is_evident` tells which operands show their own types;
    /// those and all earlier ones are values of `body`.
    pub(super) fn operand(
        &self,
        body: &Body,
        index: usize,
        is_evident: impl Fn(usize) -> bool,
    ) -> Option<Type> {
        use Shape::*;
        use TerminatorKind::{Branch, Invoke, Return, Switch, Throw};
        let (inst, operands) = (body.inst(self.inst), body.operands(self.inst));
        let like = |mut others: std::ops::Range<usize>| {
            others
                .find(|&other| other != index && is_evident(other))
                .map(|other| body.ty(operands[other]))
        };
        let first = || body.ty(operands[0]);
        match (inst.opcode.shape(), index) {
            (Binary(_) | Ternary(_) | Test(_), _) => like(0..operands.len()),
            (Select | Exchange, 1..) => like(1..3),
            (Shuffle, 0 | 1) => like(0..2),
            (Terminator(Switch), 1..) => Some(first()),
            (Select | Terminator(Branch), _) => Some(Type::I1),
            (
                Load | NextArgument | Store | PtrAdd | Update(_) | Exchange | Wait | Copy | Fill,
                0,
            )
            | (Copy, 1)
            | (Convert(Class::Ptr, ..), _) => Some(Type::PTR),
            (Fill, 1) => Some(Type::I8),
            (Wait, 2) => Some(Type::I64),
            (Scale | PtrAdd, 1) => Some(first().with_lane_type(Type::I32)),
            (Extract | Insert, 1) | (Copy | Fill | Shuffle, 2) | (Allocate, _) => Some(Type::I32),
            (Insert, 2) => typing::member_type(self.module, body, first(), operands[1]),
            (Splat, _) => Some(body.ty(self.inst).lane_type()),
            (SetGlobal, _) => typing::global_type(self.module, inst),
            (Fixed(types, _), _) => types.get(index).copied(),
            (Declared(..), _) if inst.opcode == Opcode::RefEq => {
                Some(like(0..2).filter(|&ty| ty == Type::ROOT).unwrap_or(HeapType::Eq.nullable()))
            }
            (Declared(..), _) => {
                let is_stored =
                    matches!(inst.opcode, Opcode::MemoryStore | Opcode::MemoryAtomic) && index == 2;
                self.module
                    .operand_type(body, self.inst, index)
                    .or((!is_stored).then_some(Type::I32))
            }
            (CallIndirect | Terminator(Invoke), _)
                if index + 2 == operands.len()
                    && let Some(table) = body.as_entity(operands[index + 1]) =>
            {
                Some(self.module.limits(table)?.index)
            }
            (CallIndirect | Terminator(Invoke), _)
                if inst.direct_callee().is_none() && index + 1 == operands.len() =>
            {
                Some(Type::PTR)
            }
            (Make | Terminator(Return | Invoke | Throw) | Call | CallIndirect, _) => {
                self.listed.get(index).copied().or((!self.is_variadic).then_some(Type::I32))
            }
            _ => None,
        }
    }
}

/// The type for a literal at `index` among the arguments of a branch to `block`.
pub(super) fn argument(body: &Body, block: Block, index: usize) -> Type {
    body.params(block).get(index).map_or(Type::I32, |&param| body.ty(param))
}

/// The type of a `null` that shows none, in a place that suggests one.
pub(super) fn null_type(suggested: Option<Type>) -> Type {
    suggested
        .filter(|&ty| ty.is_reference() || ty == Type::ROOT)
        .map_or(Type::PTR, |ty| ty.with_null(true))
}

/// The position of the first field called `name`, in the struct that `reference` refers to.
pub(super) fn field_position(module: &Module, reference: Type, name: &str) -> Option<u32> {
    let fields = module.types().definition(reference.heap_type()?)?.fields();
    fields
        .iter()
        .position(|field| field.name.as_deref() == Some(name))
        .map(|position| position as u32)
}
