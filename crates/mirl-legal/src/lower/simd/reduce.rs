//! Reductions of packed vectors.

use mirl_ir::{Opcode, Type};

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val};
use crate::lower::vector::reduction_step;
use crate::simd::Extra;

impl Legaliser<'_> {
    /// Combines the two halves until one lane is left.
    pub(super) fn reduce_packed(&mut self, opcode: Opcode, mut val: Val) -> Option<Val> {
        if !val.is_packed() || !val.ty.lane_count().is_power_of_two() {
            return None;
        }
        if val.bits() == 1 {
            return matches!(opcode, Opcode::ReduceAnd | Opcode::ReduceOr)
                .then(|| self.test_mask(val, opcode == Opcode::ReduceAnd));
        }
        while let Some(half) = val.ty.lane_type().by(val.ty.lane_count() / 2) {
            let (sources, size) = (self.registers(val), half.bits() as usize / 8);
            let [lower, upper] =
                [0, size].map(|start| self.gather(&sources, half, |byte| start + byte));
            val = self.binary(reduction_step(opcode), lower, upper);
        }
        Some(self.packed_lane(val, 0))
    }

    fn test_mask(&mut self, mask: Val, needs_all: bool) -> Val {
        let (bytes, mut register) = self.mask_register(mask);
        if let Some(compared) = self
            .made_by(register, Opcode::Ne, bytes)
            .filter(|compared| self.is_zero_register(compared[1]))
        {
            register = compared[0];
        }
        let test = if needs_all { Extra::AllTrue } else { Extra::AnyTrue };
        Val::new(Type::I1, self.emit_simd(test, bytes, &[register], Type::I32), Upper::ZEROS)
    }
}
