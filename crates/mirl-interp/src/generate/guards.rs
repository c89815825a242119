//! Keeps operands in range, right up to its edges, so that few programs trap and no promise is broken.

use mirl_ir::internal::Class;
use mirl_ir::{Flags, Opcode, Type, Value};
use num_bigint::BigInt;

use super::random::Random;
use super::writer::Writer;
use super::{constants, palette};
use crate::Bits;
use crate::ops::convert;

impl Writer<'_> {
    /// Whether to leave out a guard.
    pub(super) fn takes_risk(&mut self) -> bool {
        self.world.is_risky && self.random.one_in(3)
    }

    /// A number below `limit`, of some integer type, that is known only at run time.
    pub(super) fn bounded(&mut self, limit: u64) -> Value {
        let ty = self.scalar_of(Class::Int);
        // With its sign bit clear, it means the same however it is extended.
        let ty = if ty.bits() > 1 + limit.ilog2() { ty } else { Type::I32 };
        let number = self.value(ty);
        self.with_number(Opcode::Urem, number, limit as i64)
    }

    /// A truth value that is false, though the compiler cannot tell.
    pub(super) fn never(&mut self) -> Value {
        self.input_from(Type::I1, |_| Bits::default())
    }

    /// An input that is the same in every lane.
    fn uniform_input(&mut self, ty: Type, cell: impl FnMut(&mut Random) -> Bits) -> Value {
        let lane = self.input_from(ty.lane_type(), cell);
        if ty.is_vector() {
            self.builder.typed_instruction(Opcode::Splat, ty, &[lane])
        } else {
            lane
        }
    }

    pub(super) fn guard_division(&mut self, opcode: Opcode, operands: &mut [Value]) -> Flags {
        let (ty, [dividend, divisor]) = (self.ty(operands[0]), operands) else {
            return Flags::empty();
        };
        let width = self.lane_width(ty);
        let min = Bits::wrap(BigInt::from(1) << (width - 1), width);
        if self.takes_risk() {
            *dividend = self
                .uniform_input(ty, |random| Bits::wrap(min.unsigned() + random.below(2), width));
            *divisor = self
                .uniform_input(ty, |random| Bits::wrap(random.pick(&[-2, -1, -1, 0, 1]), width));
            return Flags::empty();
        }
        *divisor = if self.random.one_in(4) {
            self.constant_from(ty, |random| Bits(constants::int(random, width).0.max(1u8.into())))
        } else {
            let (is_zero, one) = (self.with_number(Opcode::Eq, *divisor, 0), self.number(ty, 1));
            self.select(is_zero, one, *divisor)
        };
        if matches!(opcode, Opcode::Sdiv | Opcode::Srem) {
            let min = self.lanes(ty, |_| min.clone());
            let is_min = self.builder.binary(Opcode::Eq, *dividend, min);
            let negates = self.with_number(Opcode::Eq, *divisor, -1);
            let (overflows, zero) =
                (self.builder.binary(Opcode::And, is_min, negates), self.number(ty, 0));
            *dividend = self.select(overflows, zero, *dividend);
        }
        self.sometimes(2, Flags::UNCHECKED)
    }

    /// Makes the operands so small that the unsigned result does not wrap, and promises so.
    pub(super) fn prevent_wrap(&mut self, opcode: Opcode, operands: &mut [Value]) -> Flags {
        let (ty, [first, second]) = (self.ty(operands[0]), operands) else { return Flags::empty() };
        let width = self.lane_width(ty);
        let mut keep = |value: Value, bits| {
            let mask = self.lanes(ty, |_| Bits::wrap(-1, bits));
            self.builder.binary(Opcode::And, value, mask)
        };
        (*first, *second) = match opcode {
            Opcode::Add => (keep(*first, width - 1), keep(*second, width - 1)),
            Opcode::Mul => (keep(*first, width / 2), keep(*second, width - width / 2)),
            _ => (keep(*first, width / 2), keep(*second, (width / 2 + 1).ilog2().into())),
        };
        Flags::NOWRAP
    }

    /// Sometimes brings the amount of the next shift into range, and may then promise so.
    pub(super) fn vary_shift(&mut self, amount: &mut Value) -> Flags {
        let ty = self.ty(*amount);
        let width = self.lane_width(ty);
        *amount = match self.random.below(6) {
            0 => self.constant_from(ty, |random| random.below(width).into()),
            1 => self.with_number(Opcode::Urem, *amount, width as i64),
            2 | 3 => self.uniform_input(ty, |random| random.below(width).into()),
            _ => return Flags::empty(),
        };
        self.sometimes(2, Flags::UNCHECKED)
    }

    /// Converts `number` if the integer type `to` holds it, and else gives zero.
    pub(super) fn guarded_conversion(&mut self, opcode: Opcode, number: Value, to: Type) -> Value {
        let fits = self.fits(opcode, number, to);
        if self.random.one_in(3) {
            // An arbitrary value that is not chosen does no harm.
            let converted = self.builder.with_flags(Flags::UNCHECKED).convert(opcode, to, number);
            let zero = self.number(to, 0);
            return self.select(fits, converted, zero);
        }
        let zero = self.number(self.ty(number), 0);
        let safe = self.select(fits, number, zero);
        let flags = self.sometimes(3, Flags::UNCHECKED);
        self.builder.with_flags(flags).convert(opcode, to, safe)
    }

    fn fits(&mut self, opcode: Opcode, number: Value, to: Type) -> Value {
        let (ty, is_signed) = (self.ty(number), opcode == Opcode::Fptosi);
        let magnitude = u64::from(to.lane_bits()) - u64::from(is_signed);
        let power = Bits::wrap(BigInt::from(1) << magnitude, magnitude + 1);
        let limit = convert::apply(Opcode::Uitofp, &power, magnitude + 1, ty.lane_bits().into());
        let limit = limit.expect("every integer has a nearest float");
        let (ceiling, zero) = (self.lanes(ty, |_| limit.clone()), self.number(ty, 0));
        let floor = if is_signed { self.builder.unary(Opcode::Fneg, ceiling) } else { zero };
        let whole = self.builder.unary(Opcode::Ftrunc, number);
        // The limits may be infinite. An infinity less itself is a NaN, and fails both tests.
        let nothing = self.builder.binary(Opcode::Fsub, whole, whole);
        let whole = self.builder.binary(Opcode::Fadd, whole, nothing);
        let is_high_enough = self.builder.binary(Opcode::Foge, whole, floor);
        let is_low_enough = self.builder.binary(Opcode::Folt, whole, ceiling);
        self.builder.binary(Opcode::And, is_high_enough, is_low_enough)
    }

    /// An integer type that holds every number up to `most` with its sign bit clear.
    pub(super) fn type_for(&mut self, most: u64) -> Type {
        let ty = palette::int(self.random);
        if ty.bits() > 1 + most.max(1).ilog2() { ty } else { Type::I32 }
    }
}
