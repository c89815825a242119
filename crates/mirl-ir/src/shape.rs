//! The typing rules that opcodes share. An opcode's row names one, and whoever needs to know an
//! instruction's operands or result asks the shape.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::{TerminatorKind, Type, TypeKind};

/// A set of scalar types. A vector belongs to the class of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Integers.
    Int,
    /// Floats.
    Float,
    /// Pointers.
    Ptr,
    /// Integers and pointers.
    IntOrPtr,
    /// Integers and floats.
    Number,
    /// Integers, floats and pointers.
    Scalar,
}

impl Class {
    /// Whether `ty`, or each of its lanes, is of this class.
    #[inline]
    pub fn contains(self, ty: Type) -> bool {
        match ty.lane_type().kind() {
            TypeKind::Int(_) => {
                matches!(self, Self::Int | Self::IntOrPtr | Self::Number | Self::Scalar)
            }
            TypeKind::Float(_) => matches!(self, Self::Float | Self::Number | Self::Scalar),
            TypeKind::Ptr => matches!(self, Self::Ptr | Self::IntOrPtr | Self::Scalar),
            TypeKind::Void
            | TypeKind::Vector { .. }
            | TypeKind::Aggregate
            | TypeKind::Reference { .. }
            | TypeKind::Root => false,
        }
    }
}

/// How the width of a conversion's result relates to that of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Each lane gets strictly narrower.
    Narrower,
    /// Each lane gets strictly wider.
    Wider,
    /// Each lane gets any width.
    Free,
    /// The total stays, whatever the number of lanes.
    SameTotal,
}

/// How the result of a [`Shape::Declared`] instruction gets its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// There is no result.
    Nothing,
    /// The operands determine it.
    Derived,
    /// It is stated, as that of a load is.
    Stated,
    /// It is stated, as that of a conversion is.
    Converted,
    /// It is a reference without null, to the heap type that is stated.
    Allocated,
}

/// The operands and result of an instruction. `T` is the type that the instruction is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A value that stands in no block: a constant, an address, a parameter, a later result of a call, or what a handler gets.
    Floating,
    /// `(T) -> T`, lane by lane.
    Unary(Class),
    /// `(T, T) -> T`, lane by lane.
    Binary(Class),
    /// `(T, T, T) -> T`, lane by lane.
    Ternary(Class),
    /// `(T, T) -> i1`, lane by lane.
    Test(Class),
    /// `(A) -> T` with `T` stated, from the first class to the second. Lane by lane, unless the total is kept.
    Convert(Class, Class, Width),
    /// `(float T, i32) -> T`, lane by lane; the `i32` is a vector like `T`.
    Scale,
    /// `(float T) -> i32`, lane by lane.
    Exponent,
    /// `(ptr, any integer) -> ptr`, lane by lane.
    PtrAdd,
    /// `(i1, T, T) -> T` for any `T`; for a vector `T` the condition may be a vector too.
    Select,
    /// `(vector) -> lane`.
    Reduce(Class),
    /// `(lane) -> vector T`, with `T` stated.
    Splat,
    /// `(vector, same vector, constant vector of i32) -> vector` with a lane for each index.
    Shuffle,
    /// `(members...) -> T`, with `T` stated: one operand per lane, element or field that holds a value.
    /// `T` is not a union.
    Make,
    /// `(T, index) -> member`. The index is any integer, and a constant in range unless `T` is a vector.
    Extract,
    /// `(T, index, member) -> T`, with the index as for `Extract`.
    Insert,
    /// `(ptr) -> T` for any `T`, stated. Has an alignment.
    Load,
    /// `(ptr, T)` for any `T`. Has an alignment.
    Store,
    /// `(ptr, scalar T) -> T`.
    Update(Class),
    /// `(ptr, expected T, new T) -> T` for an integer or pointer `T`.
    Exchange,
    /// `(ptr, i32 or i64, i64) -> i32`.
    Wait,
    /// `(destination ptr, source ptr, length of any integer type)`. Has an alignment, that of both pointers.
    Copy,
    /// `(ptr, i8, length of any integer type)`. Has an alignment.
    Fill,
    /// `(size of any integer type) -> ptr`. Has an alignment.
    Allocate,
    /// `() -> integer T`, stated.
    Query,
    /// `(ptr) -> T` for any `T`, stated.
    NextArgument,
    /// Exactly these operands and this result, which may be `void`.
    Fixed(&'static [Type], Type),
    /// `(operands of any type...)`.
    Consume,
    /// `() -> T`. Names a global of type `T`.
    GetGlobal,
    /// `(T)`. Names a mutable global of type `T`.
    SetGlobal,
    /// `(arguments...) -> results`. Names a function, or an alias of one.
    Call,
    /// `(arguments..., callee) -> results`. Names a signature. The callee is a `ptr`, a reference, or an index and a table.
    CallIndirect,
    /// So many operands, or a list, whose types follow from a heap type, a table, a memory or an immediate.
    /// [`Module::operand_type`](crate::Module::operand_type) has the rule of each opcode.
    Declared(Option<u8>, Gives),
    /// It ends a block, with the operands and edges that its kind states.
    Terminator(TerminatorKind),
    /// Made only by the legaliser, with this many operands, or with a list.
    Lowered(Option<u8>),
}

impl Shape {
    /// How many operands there are; `None` for a list of any length.
    pub const fn arity(self) -> Option<u8> {
        use Shape::*;
        use TerminatorKind::*;
        match self {
            Floating | Query | GetGlobal | Terminator(Jump | Trap | Unreachable) => Some(0),
            Unary(_) | Convert(..) | Exponent | Reduce(_) | Splat | Load | Allocate => Some(1),
            NextArgument | SetGlobal | Terminator(Branch | Table) => Some(1),
            Binary(_) | Test(_) | Scale | PtrAdd | Extract | Store | Update(_) => Some(2),
            Ternary(_) | Select | Shuffle | Insert | Exchange | Wait | Copy | Fill => Some(3),
            Fixed(operands, _) => Some(operands.len() as u8),
            Make | Consume | Call | CallIndirect => None,
            Terminator(Switch | Return | Invoke | Throw) => None,
            Declared(arity, _) | Lowered(arity) => arity,
        }
    }

    /// What the operands are called, unless a row says otherwise. `Fixed`, `Declared` and `Lowered` leave it to the row.
    pub(crate) const fn operand_names(self) -> &'static [&'static str] {
        use Shape::*;
        use TerminatorKind::*;
        match self {
            Floating | Query | GetGlobal | Fixed(..) | Declared(..) | Lowered(_) => &[],
            Unary(_) | Convert(..) | Exponent | Splat | SetGlobal => &["value"],
            Binary(_) | Test(_) => &["a", "b"],
            Ternary(_) => &["a", "b", "c"],
            Scale => &["value", "exponent"],
            PtrAdd => &["address", "offset"],
            Select => &["condition", "if_true", "if_false"],
            Reduce(_) => &["vector"],
            Shuffle => &["a", "b", "indices"],
            Make => &["members"],
            Extract => &["whole", "index"],
            Insert => &["whole", "index", "member"],
            Load | NextArgument => &["address"],
            Store | Update(_) => &["address", "value"],
            Exchange => &["address", "expected", "new"],
            Wait => &["address", "expected", "timeout"],
            Copy => &["destination", "source", "length"],
            Fill => &["destination", "byte", "length"],
            Allocate => &["size"],
            Consume => &["values"],
            Call | Terminator(Invoke) => &["arguments"],
            CallIndirect => &["arguments", "callee"],
            Terminator(Jump | Trap | Unreachable) => &[],
            Terminator(Branch) => &["condition"],
            Terminator(Switch) => &["selector", "cases"],
            Terminator(Table) => &["index"],
            Terminator(Return) => &["results"],
            Terminator(Throw) => &["payload"],
        }
    }

    /// Whether the text form puts the result's type after the operand.
    pub const fn converts(self) -> bool {
        matches!(self, Self::Convert(..) | Self::Declared(_, Gives::Converted))
    }

    /// Whether the instruction makes a float from floats.
    pub const fn is_on_floats(self) -> bool {
        matches!(
            self,
            Self::Unary(Class::Float)
                | Self::Binary(Class::Float)
                | Self::Ternary(Class::Float)
                | Self::Scale
        )
    }

    /// Whether the instruction states the alignment of an address.
    pub(crate) const fn has_alignment(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Copy | Self::Fill | Self::Allocate)
    }
}
