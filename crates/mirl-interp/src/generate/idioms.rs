//! Runs of instructions that the back end treats as one, and that chance alone would hardly ever write.

use mirl_ir::{Opcode, Type, Value};

use super::palette::{int_of, vector_of};
use super::writer::Writer;

/// So many values, each live across as many blocks, use up the budget of a liveness analysis.
const CROWD: usize = 400;
/// An offset past this takes three bytes, and a frame of this size is checked.
const FAR: u64 = 1 << 14;

impl Writer<'_> {
    pub(super) fn idiom(&mut self) {
        let lane = self.random.pick(&[Type::I8, Type::I16, Type::I32, Type::I64]);
        let ty = vector_of(lane, 128 / lane.bits());
        let value = match self.random.below(7) {
            0 => self.and_not(ty),
            1 => self.pseudo_extremum(),
            2 => self.lane_test(ty),
            3 => self.sign_bits(ty),
            4 => self.widening_load(ty),
            5 => self.pointer_lanes(),
            _ => self.unchosen_any(ty),
        };
        self.produce(value);
    }

    fn and_not(&mut self, ty: Type) -> Value {
        let (kept, removed) = (self.value(ty), self.value(ty));
        let complement = self.with_number(Opcode::Xor, removed, -1);
        self.builder.binary(Opcode::And, kept, complement)
    }

    fn pseudo_extremum(&mut self) -> Value {
        let ty = self.random.pick(&[vector_of(Type::F32, 4), vector_of(Type::F64, 2)]);
        let (a, b) = (self.value(ty), self.value(ty));
        let order = self.builder.binary(self.random.pick(&[Opcode::Folt, Opcode::Fogt]), a, b);
        self.select(order, a, b)
    }

    fn lane_test(&mut self, ty: Type) -> Value {
        let lanes = self.value(ty);
        let is_set = self.with_number(Opcode::Ne, lanes, 0);
        self.builder.unary(self.random.pick(&[Opcode::ReduceAnd, Opcode::ReduceOr]), is_set)
    }

    fn sign_bits(&mut self, ty: Type) -> Value {
        let lanes = self.value(ty);
        let is_negative = self.with_number(Opcode::Slt, lanes, 0);
        self.builder.convert(Opcode::Bitcast, int_of(ty.lane_count().into()), is_negative)
    }

    fn widening_load(&mut self, ty: Type) -> Value {
        let narrow = ty.with_lane_type(int_of(u64::from(ty.lane_bits()) / 2));
        let half = self.load_input(narrow, |random| random.word().into());
        self.builder.convert(self.random.pick(&[Opcode::Zext, Opcode::Sext]), ty, half)
    }

    fn pointer_lanes(&mut self) -> Value {
        let offset = self.world.target.pointer_int();
        let [pointers, offsets] =
            [Type::PTR, offset].map(|lane| self.value(vector_of(lane, 128 / offset.bits())));
        self.builder.binary(Opcode::PtrAdd, pointers, offsets)
    }

    /// An arbitrary vector that is never chosen, but has to be produced.
    fn unchosen_any(&mut self, ty: Type) -> Value {
        let (lanes, unused, never) = (self.value(ty), self.builder.any(ty), self.never());
        self.select(never, unused, lanes)
    }

    /// Stores at the far end of a large slot, and reads that back.
    pub(super) fn far_access(&mut self) {
        let slot = self.builder.create_slot(Type::I32, FAR / 4 + 1, None);
        let (address, value) = (self.builder.slot_address(slot, FAR as i64), self.value(Type::I32));
        self.builder.store(address, value);
        let loaded = self.builder.load(Type::I32, address);
        self.produce(loaded);
    }

    /// Keeps very many values alive over a long row of branches.
    pub(super) fn crowd(&mut self) {
        let (seed, never) = (self.builder.get_global(self.world.sum), self.never());
        let values: Vec<_> =
            (1..=CROWD).map(|k| self.with_number(Opcode::Xor, seed, k as i64)).collect();
        let stop = self.builder.create_block();
        for _ in 0..CROWD {
            let (rest, hidden) =
                (self.builder.create_block(), self.builder.unary(Opcode::Opaque, never));
            self.builder.brif(hidden, stop, &[], rest, &[]);
            self.builder.switch_to_block(rest);
        }
        let total = values
            .into_iter()
            .fold(seed, |total, value| self.builder.binary(Opcode::Sub, value, total));
        let rest = self.builder.create_block();
        self.builder.jump(rest, &[]);
        self.builder.switch_to_block(stop);
        self.builder.instruction(Opcode::Trap, &[]);
        self.builder.switch_to_block(rest);
        self.produce(total);
    }
}
