//! Values that the engine computes when it instantiates a module.
//!
//! Invariant: an expression is flat, with each operation after its operands, so nothing recurses.

use smallvec::{SmallVec, smallvec};

use crate::{Composite, HeapType, Opcode, Symbol, Type, Types};

/// What a global, an entry of a table or an element of a segment starts as, or where a segment goes.
///
/// ```
/// use mirl_ir::{ConstExpr, ConstOp, Global, HeapDefinition, Module, Type};
///
/// let mut module = Module::new();
/// let point = module.add_heap_type("point", HeapDefinition::structure([Type::I32, Type::I32]))?;
/// let fields = [3, 4].map(|number| ConstExpr::number(Type::I32, number));
/// let global = Global::constant(point.reference(), ConstExpr::apply(ConstOp::Struct(point), fields));
/// assert_eq!(global.expression.unwrap().ops().len(), 3);
/// # Ok::<(), mirl_ir::HeapTypeError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr(SmallVec<[ConstOp; 1]>);

/// One step of a [`ConstExpr`]. It takes its operands from a stack, and leaves one value there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstOp {
    /// A scalar or a vector of up to 128 bits, the lower word first.
    Number(Type, [u64; 2]),
    /// Null, as a reference to this type.
    Null(HeapType),
    /// A reference to a function.
    Function(Symbol),
    /// The value of a global that is not mutable.
    Global(Symbol),
    /// `add`, `sub` or `mul` of two `i32`s or two `i64`s.
    Arithmetic(Opcode),
    /// `ref.i31` of an `i32`.
    I31,
    /// `ref.convert` of a reference.
    Convert,
    /// `struct.new`, with an operand for each field.
    Struct(HeapType),
    /// `array.new`, with a value and a length.
    Array(HeapType),
    /// `array.new_fixed`, with so many elements.
    FixedArray(HeapType, u32),
}

impl ConstOp {
    /// How many operands it takes.
    #[doc(hidden)]
    pub fn arity(self, types: &Types) -> usize {
        match self {
            Self::Number(..) | Self::Null(_) | Self::Function(_) | Self::Global(_) => 0,
            Self::I31 | Self::Convert => 1,
            Self::Arithmetic(_) | Self::Array(_) => 2,
            Self::FixedArray(_, length) => length as usize,
            Self::Struct(heap) => match types.definition(heap).map(|own| &own.composite) {
                Some(Composite::Struct(fields)) => fields.len(),
                Some(Composite::Array(_) | Composite::Function(_)) | None => 0,
            },
        }
    }

    /// The opcode of the instruction that does the same, unless this is a literal.
    pub fn opcode(self) -> Option<Opcode> {
        Some(match self {
            Self::Number(..) | Self::Null(_) | Self::Function(_) => return None,
            Self::Global(_) => Opcode::GlobalGet,
            Self::Arithmetic(opcode) => opcode,
            Self::I31 => Opcode::RefI31,
            Self::Convert => Opcode::RefConvert,
            Self::Struct(_) => Opcode::StructNew,
            Self::Array(_) => Opcode::ArrayNew,
            Self::FixedArray(..) => Opcode::ArrayNewFixed,
        })
    }

    /// The function or the global that the step names.
    pub fn symbol(self) -> Option<Symbol> {
        if let Self::Function(symbol) | Self::Global(symbol) = self { Some(symbol) } else { None }
    }

    /// The heap type of the object that it makes, if it makes one.
    #[doc(hidden)]
    pub fn allocated(self) -> Option<HeapType> {
        if let Self::Struct(heap) | Self::Array(heap) | Self::FixedArray(heap, _) = self {
            Some(heap)
        } else {
            None
        }
    }
}

impl From<ConstOp> for ConstExpr {
    fn from(op: ConstOp) -> Self {
        Self(smallvec![op])
    }
}

/// Takes the steps in order, each after its operands.
impl FromIterator<ConstOp> for ConstExpr {
    fn from_iter<I: IntoIterator<Item = ConstOp>>(ops: I) -> Self {
        Self(ops.into_iter().collect())
    }
}

impl ConstExpr {
    /// The lowest bits of `bits`, as a scalar or a vector.
    pub fn number(ty: Type, bits: u128) -> Self {
        let unused = 128 - ty.constant_bits().clamp(1, 128);
        let bits = bits << unused >> unused;
        ConstOp::Number(ty, [bits as u64, (bits >> 64) as u64]).into()
    }

    /// `op` with these operands.
    pub fn apply(op: ConstOp, operands: impl IntoIterator<Item = Self>) -> Self {
        operands.into_iter().flat_map(|operand| operand.0).chain([op]).collect()
    }

    /// The steps, each after its operands.
    pub fn ops(&self) -> &[ConstOp] {
        &self.0
    }

    /// The functions and the globals that the expression names.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.iter().filter_map(|op| op.symbol())
    }

    /// Replaces each symbol, and each heap type as a reference.
    pub(crate) fn map(&mut self, symbol: impl Fn(Symbol) -> Symbol, ty: impl Fn(Type) -> Type) {
        for op in &mut self.0 {
            match op {
                ConstOp::Function(named) | ConstOp::Global(named) => *named = symbol(*named),
                ConstOp::Null(heap)
                | ConstOp::Struct(heap)
                | ConstOp::Array(heap)
                | ConstOp::FixedArray(heap, _) => {
                    *heap = ty(heap.reference()).heap_type().unwrap_or(*heap);
                }
                ConstOp::Number(..) | ConstOp::Arithmetic(_) | ConstOp::I31 | ConstOp::Convert => {}
            }
        }
    }
}
