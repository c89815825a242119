//! The instructions on 128-bit vectors.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{Opcode, Type, Value};

use super::Checker;
use super::error::{Rule, require};
use crate::emit::V128;
use crate::{Extra, Simd};

impl Checker<'_> {
    pub(super) fn simd(&self, inst: Value) -> Result<(), Rule> {
        let bytes = self.body.inst(inst).part_bytes();
        require(matches!(bytes, 1 | 2 | 4 | 8), Rule::Operation)?;
        let has_lane = |lane: u8, scalar: Type| {
            let is_lane_type =
                scalar == Type::I32 && bytes < 4 || scalar.bits() == u32::from(bytes) * 8;
            require(is_lane_type && lane < 16 / bytes, Rule::Operation)
        };
        let [first, second] = [0, 1].map(|index| self.operand_type(inst, index));
        match self.function.simd(inst).ok_or(Rule::Operation)? {
            Simd::Plain(opcode) => {
                require(Simd::exists(opcode, bytes), Rule::Operation)?;
                self.is(inst, operands_of(opcode), V128)
            }
            Simd::Extra(extra) => {
                let (least_bytes, operands, result) = rule_of(extra);
                require(bytes >= least_bytes, Rule::Operation).and(self.is(inst, operands, result))
            }
            Simd::Splat => has_lane(0, first).and(self.is(inst, &[first], V128)),
            Simd::Extract(lane) => {
                let scalar = self.body.ty(inst);
                has_lane(lane, scalar).and(self.is(inst, &[V128], scalar))
            }
            Simd::Replace(lane) => has_lane(lane, second).and(self.is(inst, &[V128, second], V128)),
        }
    }

    pub(super) fn byte_shuffle(&self, inst: Value) -> Result<(), Rule> {
        let indices = self.function.storage().displacement(inst);
        self.exists(indices)?;
        let is_constant =
            self.body.opcode(indices) == Opcode::Const && self.body.ty(indices) == V128;
        require(is_constant, Rule::Reference("constant"))?;
        let are_in_range =
            self.function.shuffle_indices(inst).iter().flatten().all(|&index| index < 32);
        require(are_in_range, Rule::Operation).and(self.is(inst, &[V128; 2], V128))
    }
}

/// As for scalars, but a shift takes one amount for all lanes, and a saturating truncation two vectors.
fn operands_of(opcode: Opcode) -> &'static [Type] {
    if matches!(opcode, Opcode::Shl | Opcode::Lshr | Opcode::Ashr) {
        return &[V128, Type::I32];
    }
    let is_narrowing = matches!(opcode, Opcode::TruncSsat | Opcode::TruncUsat);
    &[V128; 3][..if is_narrowing { 2 } else { opcode.arity().map_or(0, usize::from) }]
}

/// The fewest bytes in a lane, the operands, and the result.
fn rule_of(extra: Extra) -> (u8, &'static [Type], Type) {
    match extra {
        Extra::Not | Extra::Negate => (1, &[V128], V128),
        Extra::AndNot => (1, &[V128; 2], V128),
        Extra::PseudoMin | Extra::PseudoMax => (4, &[V128; 2], V128),
        Extra::ZextLow | Extra::ZextHigh | Extra::SextLow | Extra::SextHigh => (2, &[V128], V128),
        Extra::UmulLow | Extra::UmulHigh | Extra::SmulLow | Extra::SmulHigh => {
            (2, &[V128; 2], V128)
        }
        Extra::AnyTrue | Extra::AllTrue | Extra::Bitmask => (1, &[V128], Type::I32),
    }
}
