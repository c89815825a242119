//! Constant expressions: the first values of globals, tables and elements, and the offsets of segments.

use crate::types::HeapType;

/// A constant expression: its instructions in postfix order, without the `end`.
///
/// One [`ConstOp`], and an array or a `Vec` of them, convert [`into`](Into::into) an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstExpr(pub(crate) Vec<ConstOp>);

impl ConstExpr {
    /// The instructions. Each takes its operands from those before it.
    pub fn ops(&self) -> &[ConstOp] {
        &self.0
    }
}

impl From<ConstOp> for ConstExpr {
    fn from(op: ConstOp) -> Self {
        Self(vec![op])
    }
}

impl From<Vec<ConstOp>> for ConstExpr {
    fn from(ops: Vec<ConstOp>) -> Self {
        Self(ops)
    }
}

impl<const N: usize> From<[ConstOp; N]> for ConstExpr {
    fn from(ops: [ConstOp; N]) -> Self {
        Self(ops.into())
    }
}

/// An instruction of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstOp {
    /// `i32.const`.
    I32(i32),
    /// `i64.const`.
    I64(i64),
    /// `f32.const` with these bits.
    F32(u32),
    /// `f64.const` with these bits.
    F64(u64),
    /// `v128.const` with these bytes, the lowest first.
    V128([u8; 16]),
    /// `global.get` of the immutable global that the symbol of this index names.
    Global(u32),
    /// `ref.null`.
    Null(HeapType),
    /// `ref.func` of the function that the symbol of this index names.
    Function(u32),
    /// `i32.add`.
    I32Add,
    /// `i32.sub`.
    I32Sub,
    /// `i32.mul`.
    I32Mul,
    /// `i64.add`.
    I64Add,
    /// `i64.sub`.
    I64Sub,
    /// `i64.mul`.
    I64Mul,
    /// `ref.i31`.
    RefI31,
    /// `struct.new` of the type of this index, from a value for each field.
    StructNew(u32),
    /// `struct.new_default` of the type of this index.
    StructNewDefault(u32),
    /// `array.new` of the type of this index, from a value and a length.
    ArrayNew(u32),
    /// `array.new_default` of the type of this index, from a length.
    ArrayNewDefault(u32),
    /// `array.new_fixed`, from a value for each element.
    ArrayNewFixed {
        /// The index of the array's type.
        ty: u32,
        /// The number of elements.
        length: u32,
    },
    /// `any.convert_extern`.
    AnyConvertExtern,
    /// `extern.convert_any`.
    ExternConvertAny,
}
