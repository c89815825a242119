//! The instructions of relaxed SIMD, which share one opcode.

use crate::Type;

const I8X16: Type = Type::I8.by(16).unwrap();
const I16X8: Type = Type::I16.by(8).unwrap();
const I32X4: Type = Type::I32.by(4).unwrap();
const I64X2: Type = Type::I64.by(2).unwrap();
const F32X4: Type = Type::F32.by(4).unwrap();
const F64X2: Type = Type::F64.by(2).unwrap();

macro_rules! relaxed {
    ($($variant:ident $name:literal ($($operand:ident),+) -> $result:ident;)*) => {
        /// What a [`relaxed`](crate::Opcode::Relaxed) instruction does. These are WebAssembly's, in the order of their
        /// encodings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Relaxed {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        const ROWS: &[(Relaxed, &str, &[Type], Type)] = &[$((Relaxed::$variant, $name, &[$($operand),+], $result)),*];
    };
}

relaxed! {
    Swizzle "i8x16.swizzle" (I8X16, I8X16) -> I8X16;
    TruncF32S "i32x4.trunc_f32x4_s" (F32X4) -> I32X4;
    TruncF32U "i32x4.trunc_f32x4_u" (F32X4) -> I32X4;
    TruncF64S "i32x4.trunc_f64x2_s_zero" (F64X2) -> I32X4;
    TruncF64U "i32x4.trunc_f64x2_u_zero" (F64X2) -> I32X4;
    MaddF32 "f32x4.madd" (F32X4, F32X4, F32X4) -> F32X4;
    NmaddF32 "f32x4.nmadd" (F32X4, F32X4, F32X4) -> F32X4;
    MaddF64 "f64x2.madd" (F64X2, F64X2, F64X2) -> F64X2;
    NmaddF64 "f64x2.nmadd" (F64X2, F64X2, F64X2) -> F64X2;
    LaneselectI8 "i8x16.laneselect" (I8X16, I8X16, I8X16) -> I8X16;
    LaneselectI16 "i16x8.laneselect" (I16X8, I16X8, I16X8) -> I16X8;
    LaneselectI32 "i32x4.laneselect" (I32X4, I32X4, I32X4) -> I32X4;
    LaneselectI64 "i64x2.laneselect" (I64X2, I64X2, I64X2) -> I64X2;
    MinF32 "f32x4.min" (F32X4, F32X4) -> F32X4;
    MaxF32 "f32x4.max" (F32X4, F32X4) -> F32X4;
    MinF64 "f64x2.min" (F64X2, F64X2) -> F64X2;
    MaxF64 "f64x2.max" (F64X2, F64X2) -> F64X2;
    Q15mulr "i16x8.q15mulr_s" (I16X8, I16X8) -> I16X8;
    Dot "i16x8.dot_i8x16_i7x16_s" (I8X16, I8X16) -> I16X8;
    DotAdd "i32x4.dot_i8x16_i7x16_add_s" (I8X16, I8X16, I32X4) -> I32X4;
}

impl Relaxed {
    /// Every instruction of relaxed SIMD, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        ROWS.iter().map(|row| row.0)
    }

    /// The name in the text form: WebAssembly's, without `relaxed_`.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].1
    }

    /// The types of the operands.
    pub fn operands(self) -> &'static [Type] {
        ROWS[self as usize].2
    }

    /// The type of the result.
    pub fn result(self) -> Type {
        ROWS[self as usize].3
    }
}
