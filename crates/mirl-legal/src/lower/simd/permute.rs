//! Moves bytes between registers. Shuffles, truncation and byte reversal are all one gathering of bytes.

use mirl_abi::Pieces;
use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use super::REGISTER;
use super::packing::{int_lanes, usual_lane_bytes};
use crate::lower::Legaliser;
use crate::lower::val::{Val, Values};

impl Legaliser<'_> {
    pub(super) fn shuffle_packed(
        &mut self,
        ty: Type,
        first: Val,
        second: Val,
        indices: Val,
    ) -> Option<Val> {
        if !first.is_packed() || !self.is_packed(ty) {
            return None;
        }
        let (count, indices) = (first.ty.lane_count() as usize, self.shuffle_indices(indices));
        let is_known =
            |&index: &usize| self.known_lanes(if index < count { first } else { second }).is_some();
        if indices.iter().all(is_known) {
            return None;
        }
        let bytes = usize::from(first.lane_bytes());
        let (mut sources, second) =
            (self.registers(first), self.with_lane_bytes(second, first.lane_bytes()));
        let second_start = sources.len() * REGISTER;
        sources.extend(self.registers(second));
        let start = |index: usize| {
            if index < count { index * bytes } else { second_start + (index - count) * bytes }
        };
        let shape = int_lanes(ty, first.lane_bytes());
        let gathered =
            self.gather(&sources, shape, |byte| start(indices[byte / bytes]) + byte % bytes);
        Some(self.repack(gathered, ty))
    }

    pub(super) fn reverse_bytes(&mut self, val: Val) -> Val {
        let last = usize::from(val.lane_bytes()) - 1;
        self.gather(&self.registers(val), val.ty, |byte| byte ^ last)
    }

    /// The vector whose every byte is the one that `source_of` names, counting through all of `sources`.
    pub(super) fn gather(
        &mut self,
        sources: &[Value],
        ty: Type,
        source_of: impl Fn(usize) -> usize,
    ) -> Val {
        let size = ty.bits() as usize / 8;
        let register = |start| {
            self.gather_register(sources, (start..size.min(start + REGISTER)).map(&source_of))
        };
        let registers: Values = (0..size).step_by(REGISTER).map(register).collect();
        self.pack_registers(ty, usual_lane_bytes(ty), &registers)
    }

    /// A register that starts with the bytes `wanted`. The first shuffle reads two sources, each later one another.
    pub(super) fn gather_register(
        &mut self,
        sources: &[Value],
        wanted: impl Iterator<Item = usize>,
    ) -> Value {
        let mut wanted: SmallVec<[(Value, u8); REGISTER]> =
            wanted.map(|byte| (sources[byte / REGISTER], (byte % REGISTER) as u8)).collect();
        loop {
            let first = wanted[0].0;
            let other = wanted.iter().map(|&(source, _)| source).find(|&source| source != first);
            if other.is_none()
                && wanted.iter().zip(0..).all(|(&(_, byte), position)| byte == position)
            {
                return first;
            }
            let (second, mut indices) = (other.unwrap_or(first), [0; REGISTER]);
            for (index, &(source, byte)) in indices.iter_mut().zip(&wanted) {
                *index = if source == first { byte } else { byte + REGISTER as u8 };
            }
            let indices = self.register_constant(u128::from_le_bytes(indices));
            let shuffled = self.emit(
                Inst::new(Opcode::ByteShuffle, &[first, second]).with_immediate(indices.as_bits()),
                Pieces::V128,
            );
            for (entry, position) in
                wanted.iter_mut().zip(0..).filter(|(entry, _)| [first, second].contains(&entry.0))
            {
                *entry = (shuffled, position);
            }
        }
    }

    /// The register whose upper half was moved down to give the first `size` bytes of this one.
    pub(super) fn moved_down(&self, register: Value, size: usize) -> Option<Value> {
        let (body, inst) = (&self.out.body, self.out.body.inst(register));
        let indices = (inst.opcode == Opcode::ByteShuffle && size <= 8)
            .then(|| self.out.displacement(register))?;
        let is_upper_half = body.constant_word(indices, 0).to_le_bytes()[..size]
            .iter()
            .copied()
            .eq(8..8 + size as u8);
        is_upper_half.then(|| inst.operand(0))
    }
}
