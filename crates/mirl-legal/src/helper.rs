//! The libcalls whose bodies the legaliser builds, for whichever width is asked.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{Opcode, Signature, Type};

/// One operation whose expansion is too long to repeat at each use. [`Legaliser::helper`](crate::Legaliser::helper) builds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    pub(crate) kind: HelperKind,
    /// The type of the first operand.
    pub(crate) operand: Type,
    pub(crate) result: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HelperKind {
    Quotient,
    Remainder,
    Power,
    HalfToSingle,
    DoubleToHalf,
    FloatToWide,
    UnsignedWideToFloat,
    SignedWideToFloat,
    Move,
    Fill,
}

impl Helper {
    /// The helper's symbol.
    pub fn name(self) -> String {
        let (opcode, Self { operand, result, .. }) = (self.opcode(), self);
        if result == operand || result == Type::VOID {
            format!("__mirl.{opcode}.{operand}")
        } else {
            format!("__mirl.{opcode}.{operand}.{result}")
        }
    }

    /// The operation that the helper carries out.
    pub fn opcode(self) -> Opcode {
        match self.kind {
            HelperKind::Quotient => Opcode::Udiv,
            HelperKind::Remainder => Opcode::Urem,
            HelperKind::Power => Opcode::Powi,
            HelperKind::HalfToSingle => Opcode::Fpext,
            HelperKind::DoubleToHalf => Opcode::Fptrunc,
            HelperKind::FloatToWide => Opcode::Fptosi,
            HelperKind::UnsignedWideToFloat => Opcode::Uitofp,
            HelperKind::SignedWideToFloat => Opcode::Sitofp,
            HelperKind::Move => Opcode::MemMove,
            HelperKind::Fill => Opcode::MemFill,
        }
    }

    /// The signature before the ABI is applied.
    pub(crate) fn signature(self) -> Signature {
        let Self { kind, operand, result } = self;
        let params = match kind {
            HelperKind::Quotient | HelperKind::Remainder => vec![operand; 2],
            HelperKind::Power => vec![operand, Type::I32],
            HelperKind::HalfToSingle
            | HelperKind::DoubleToHalf
            | HelperKind::FloatToWide
            | HelperKind::UnsignedWideToFloat
            | HelperKind::SignedWideToFloat => vec![operand],
            HelperKind::Move => vec![operand; 3],
            HelperKind::Fill => vec![operand, Type::I8, operand],
        };
        Signature::new(params, (result != Type::VOID).then_some(result))
    }
}
