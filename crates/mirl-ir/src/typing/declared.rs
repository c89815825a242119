//! The types in an instruction on references, tables or declared memories, which follow from what the module declares.
//!
//! Invariant: each rule still holds when an operand is replaced with one of a subtype. So an access through a reference
//! to a bottom type, which always traps, takes and gives anything.

use crate::body::{Body, Immediate, Inst};
use crate::{HeapField, HeapType, Module, Opcode, Symbol, Type, Value};

/// One instruction of the shape `Declared`, whose operands are values of the body. It may be wrong in any other way.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    module: &'a Module,
    body: &'a Body,
    pub(crate) inst: &'a Inst,
    /// The type of the result, which is final only if it is stated.
    stated: Type,
    pub(crate) operands: &'a [Value],
}

impl<'a> Declared<'a> {
    pub(crate) fn new(module: &'a Module, body: &'a Body, value: Value) -> Self {
        Self {
            module,
            body,
            inst: body.inst(value),
            stated: body.ty(value),
            operands: body.operands(value),
        }
    }

    /// The type that the operand at `position` has; `void` if there is none.
    pub(crate) fn found(self, position: usize) -> Type {
        self.operands.get(position).map_or(Type::VOID, |&operand| self.body.ty(operand))
    }

    pub(crate) fn entity(self, position: usize) -> Option<Symbol> {
        self.body.as_entity(*self.operands.get(position)?)
    }

    /// The type of an index into the table or the memory at `position`.
    fn index(self, position: usize) -> Option<Type> {
        Some(self.module.limits(self.entity(position)?)?.index)
    }

    /// The type of an entry of the table at `position`.
    pub(crate) fn entry(self, position: usize) -> Option<Type> {
        Some(self.module.table(self.entity(position)?)?.element)
    }

    /// An element of the array at `position`.
    pub(crate) fn element(self, position: usize) -> Option<&'a HeapField> {
        self.module.types().heap_element(self.found(position))
    }

    /// The field that a `struct.get` or a `struct.set` accesses.
    pub(crate) fn field(self) -> Option<&'a HeapField> {
        self.module.types().heap_field(self.found(0), self.inst.immediate())
    }

    /// How many operands there must be, if that is fixed and can be told.
    pub(crate) fn operand_count(self) -> Option<usize> {
        match (self.inst.opcode, self.inst.typed_immediate()) {
            (Opcode::StructNew, _) => {
                Some(self.module.types().definition(self.stated.heap_type()?)?.fields().len())
            }
            (Opcode::ArrayNewFixed, _) => None,
            (_, Some(Immediate::Atomic(Opcode::AtomicCas | Opcode::AtomicWait))) => Some(4),
            (_, Some(Immediate::Relaxed(operation))) => Some(operation.operands().len()),
            (opcode, _) => Some(opcode.operand_names().len()),
        }
    }

    /// The type that the operand at `position` must have, or be a subtype of. It depends on earlier operands alone.
    ///
    /// `None` for an entity, for an operand whose type is its own choice, and where an earlier one is wrong.
    pub(crate) fn operand_type(self, position: usize) -> Option<Type> {
        use Opcode::*;
        let (types, word) = (self.module.types(), Some(Type::I32));
        match (self.inst.opcode, position) {
            (RefI31, _) => word,
            (I31GetS | I31GetU, _) => Some(HeapType::I31.nullable()),
            (RefTest, _) => Some(types.top(self.inst.tested_type().heap_type()?).nullable()),
            (RefCast, _) => Some(types.top(self.stated.heap_type()?).nullable()),
            (RefConvert, _) => Some(Type::reference(
                converted(self.stated.heap_type()?)?,
                self.stated.is_nullable(),
            )),

            (StructNew, _) => Some(types.heap_field(self.stated, position as u32)?.ty),
            (StructSet, 1) => Some(self.field()?.ty),
            (ArrayNew, 0) | (ArrayNewFixed, _) => Some(types.heap_element(self.stated)?.ty),
            (ArrayLen, _) => Some(HeapType::Array.nullable()),
            (ArraySet | ArrayFill, 2) => Some(self.element(0)?.ty),
            (ArrayCopy, 2) => None,
            (ArrayNew | ArrayNewSegment | ArrayGet | ArraySet | ArrayFill | ArrayCopy, 1..)
            | (ArrayInit, 2..) => word,

            (TableSet | TableFill, 2) | (TableGrow, 1) => self.entry(0),
            (MemoryFill, 2) | (TableInit | MemoryInit, 3..) => word,
            (TableCopy | MemoryCopy, 3) => self.index(1),
            (TableCopy | MemoryCopy, 4) => {
                self.index(1).filter(|&ty| ty == Type::I32).or(self.index(0))
            }
            (TableGet | TableSet | TableGrow | TableFill | MemoryGrowBy | MemoryFill, 1..)
            | (TableCopy | TableInit | MemoryCopy | MemoryInit, 2)
            | (MemoryLoad | MemoryStore | MemoryAtomic, 1) => self.index(0),

            (MemoryAtomic | Relaxed, _) => match (self.inst.typed_immediate()?, position) {
                (Immediate::Atomic(AtomicNotify), 2) => word,
                (Immediate::Atomic(AtomicWait), 3) => Some(Type::I64),
                (Immediate::Atomic(AtomicCas), 3) => Some(self.found(2)),
                (Immediate::Relaxed(operation), _) => operation.operands().get(position).copied(),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type of a result that is derived, if it can be told.
    pub(crate) fn result_type(self) -> Option<Type> {
        use Opcode::*;
        match (self.inst.opcode, self.inst.typed_immediate()) {
            (RefIsNull | RefEq | RefTest, _) => Some(Type::I1),
            (RefI31, _) => Some(HeapType::I31.reference()),
            (I31GetS | I31GetU | ArrayLen, _) => Some(Type::I32),
            (StructGet, _) => Some(self.field()?.ty),
            (ArrayGet, _) => Some(self.element(0)?.ty),
            (TableGet, _) => self.entry(0),
            (TableSize | TableGrow | MemorySizeOf | MemoryGrowBy, _) => self.index(0),
            (_, Some(Immediate::Atomic(AtomicWait | AtomicNotify))) => Some(Type::I32),
            (_, Some(Immediate::Atomic(_))) => Some(self.found(2)),
            (_, Some(Immediate::Relaxed(operation))) => Some(operation.result()),
            _ => None,
        }
    }
}

/// The top that `ref.convert` turns into `top`, and makes of it.
pub(crate) fn converted(top: HeapType) -> Option<HeapType> {
    match top {
        HeapType::Any => Some(HeapType::Extern),
        HeapType::Extern => Some(HeapType::Any),
        _ => None,
    }
}

impl Module {
    /// The type that the operand at `position` of `inst` must have or be a subtype of, if `inst` works on references,
    /// tables or declared memories and leaves that operand no choice.
    #[doc(hidden)]
    pub fn operand_type(&self, body: &Body, inst: Value, position: usize) -> Option<Type> {
        Declared::new(self, body, inst).operand_type(position)
    }
}
