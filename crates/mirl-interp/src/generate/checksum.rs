//! Folds values of every type into the checksum, so that any wrong bit shows in the entry's result.

use mirl_ir::{Opcode, Type, Value};

use super::palette::int_of;
use super::writer::Writer;
use crate::Bits;

impl Writer<'_> {
    /// Adds every pending value to the checksum.
    pub(super) fn observe_pending(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let mut sum = match self.own_sum {
            Some(variable) => self.builder.use_var(variable),
            None => self.builder.get_global(self.world.sum),
        };
        while let Some(value) = self.pending.pop() {
            sum = self.fold(sum, value);
        }
        match self.own_sum {
            Some(variable) => self.builder.def_var(variable, sum),
            None => self.builder.set_global(self.world.sum, sum),
        }
    }

    /// Leaves all that the function has computed in the module's checksum.
    pub(super) fn commit_sum(&mut self) {
        self.observe_pending();
        if let Some(variable) = self.own_sum {
            let (shared, own) =
                (self.builder.get_global(self.world.sum), self.builder.use_var(variable));
            let sum = self.mix(shared, own);
            self.builder.set_global(self.world.sum, sum);
        }
    }

    /// `value`, with one NaN in the place of any whose bits are arbitrary.
    pub(super) fn determined(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if !ty.lane_type().is_float() || self.exact.contains(&value) || !self.can_compute(ty) {
            return value;
        }
        let is_nan = self.builder.binary(Opcode::Funo, value, value);
        let nan = Bits::wrap(-1, ty.lane_bits().into());
        let nan = self.lanes(ty, |_| nan.clone());
        self.select(is_nan, nan, value)
    }

    /// Whether there may be arithmetic on `ty`. Without it an `f128` is only moved, and so stays exact.
    pub(super) fn can_compute(&self, ty: Type) -> bool {
        ty.lane_type() != Type::F128 || self.world.palette.has_library
    }

    fn fold(&mut self, sum: Value, value: Value) -> Value {
        let ty = self.ty(value);
        let by_members = ty.is_vector() && ty.lane_count() <= 8 && self.random.one_in(2);
        if ty.is_aggregate() || by_members {
            return self.members(ty).into_iter().fold(sum, |sum, (index, _)| {
                let index = self.number(Type::I32, index as i64);
                let member = self.builder.binary(Opcode::Extract, value, index);
                self.fold(sum, member)
            });
        }
        let converted = if ty.lane_type() == Type::PTR {
            self.builder.convert(Opcode::PtrToInt, ty.with_lane_type(Type::I64), value)
        } else if !ty.is_int() {
            let value = self.determined(value);
            self.builder.convert(Opcode::Bitcast, int_of(ty.bits().into()), value)
        } else {
            return self.fold_int(sum, value);
        };
        self.fold(sum, converted)
    }

    fn fold_int(&mut self, sum: Value, value: Value) -> Value {
        (0..self.ty(value).bits()).step_by(64).fold(sum, |sum, start| {
            let rest = if start == 0 {
                value
            } else {
                self.with_number(Opcode::Lshr, value, start.into())
            };
            let word = self.resize(rest, Type::I64);
            self.mix(sum, word)
        })
    }

    /// An integer as one of type `to`, with either extension.
    pub(super) fn resize(&mut self, value: Value, to: Type) -> Value {
        let opcode = match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.random.pick(&[Opcode::Zext, Opcode::Sext]),
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Opcode::Trunc,
        };
        self.builder.convert(opcode, to, value)
    }

    fn mix(&mut self, sum: Value, word: Value) -> Value {
        let turned = self.with_number(Opcode::Rotl, sum, 7);
        self.builder.binary(Opcode::Add, turned, word)
    }
}
