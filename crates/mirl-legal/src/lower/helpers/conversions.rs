//! The conversions that neither the machine nor a library is asked for. None of them branches.

use mirl_ir::Opcode::*;
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::float::Format;
use crate::lower::val::Val;

/// How many more fraction bits an `f32` has than an `f16`.
const EXTRA_FRACTION_BITS: i64 = 13;
/// How much larger the bias of an `f32` is.
const EXTRA_BIAS: i64 = 112;

impl Legaliser<'_> {
    /// Moves the fields into place, and lets a multiplication mend the bias and normalise.
    pub(super) fn half_to_single(&mut self, half: Val) -> Val {
        let bits = self.float_bits(half);
        let bits = self.resize(bits, Type::I32, false);
        let magnitude = self.binary(And, bits, 0x7fff);
        let moved = self.binary(Shl, magnitude, EXTRA_FRACTION_BITS);
        let (tiny, scale) =
            (self.reinterpret(moved, Type::F32), self.power_of_two(Type::F32, EXTRA_BIAS));
        let finite = self.float_binary(Fmul, tiny, scale);
        let special = self.binary(Or, moved, Format::of(Type::F32).infinity() as i64);
        let special = self.reinterpret(special, Type::F32);
        let is_finite = self.compare(Ult, magnitude, Format::of(Type::F16).infinity() as i64);
        let (unsigned, sign) =
            (self.select(is_finite, finite, special), self.binary(Shl, bits, 16));
        let sign = self.reinterpret(sign, Type::F32);
        self.float_binary(Copysign, unsigned, sign)
    }

    /// Rounds by adding and subtracting a number whose last place is the result's; the rest is exact.
    pub(super) fn double_to_half(&mut self, double: Val) -> Val {
        let (from, to) = (Format::of(Type::F64), Format::of(Type::F16));
        let (magnitude, overflow) =
            (self.float_operation(Fabs, &[double]), self.power_of_two(Type::F64, to.bias + 1));
        let (clamped, least_normal) = (
            self.float_binary(Fmin, magnitude, overflow),
            self.power_of_two(Type::F64, 1 - to.bias),
        );
        let normal = self.float_binary(Fmax, clamped, least_normal);
        let normal = self.float_bits(normal);
        let exponent = self.binary(And, normal, from.infinity() as i64);
        let rounder = self.binary(
            Add,
            exponent,
            (from.fraction_bits - to.fraction_bits) << from.fraction_bits,
        );
        let rounder = self.reinterpret(rounder, Type::F64);
        let raised = self.float_binary(Fadd, clamped, rounder);
        let (rounded, scale) =
            (self.float_binary(Fsub, raised, rounder), self.power_of_two(Type::F64, -EXTRA_BIAS));
        let tiny = self.float_binary(Fmul, rounded, scale);
        let tiny = self.resize_float(tiny, Type::F32);
        let tiny = self.float_bits(tiny);
        let number = self.binary(Lshr, tiny, EXTRA_FRACTION_BITS);
        let (number, is_number) =
            (self.resize(number, Type::I16, false), self.compare_floats(Foeq, double, double));
        let (unsigned, bits) =
            (self.select(is_number, number, to.quiet_nan() as i64), self.float_bits(double));
        let top = self.binary(Lshr, bits, 48);
        let top = self.resize(top, Type::I16, false);
        let [unsigned, sign] = [unsigned, top].map(|bits| self.reinterpret(bits, Type::F16));
        self.float_binary(Copysign, unsigned, sign)
    }

    /// Shifts the significand into place. The result wraps, or is arbitrary, if it does not fit.
    pub(super) fn float_to_wide(&mut self, val: Val, to: Type) -> Val {
        let (format, bits) = (Format::of(val.ty), self.float_bits(val));
        let leading_one = self.single_bit(bits.ty, format.fraction_bits as u32);
        let fraction_mask = self.binary(Sub, leading_one, 1);
        let fraction = self.binary(And, bits, fraction_mask);
        let significand = self.binary(Or, fraction, leading_one);
        let stored = self.binary(Lshr, bits, format.fraction_bits);
        let stored = self.resize(stored, Type::I32, false);
        let stored = self.binary(And, stored, format.exponent_mask());
        let raise = self.binary(Sub, stored, format.bias + format.fraction_bits);

        let lower = self.negate(raise);
        let [lower, raise] = [lower, raise].map(|amount| self.binary(Smax, amount, 0));
        let lower = self.binary(Smin, lower, format.fraction_bits + 1);
        let (lower, raise) = (self.resize(lower, bits.ty, false), self.resize(raise, to, false));
        let whole_part = self.binary(Lshr, significand, lower);
        let whole_part = self.resize(whole_part, to, false);
        let (magnitude, is_negative) =
            (self.binary(Shl, whole_part, raise), self.is_negative(bits));
        self.negate_if(is_negative, magnitude)
    }

    /// Converts the leading bits, with the lowest set if any after them is, which rounds as the whole
    /// number would. Then scales by a power of two, which is exact.
    pub(super) fn wide_to_float(&mut self, val: Val, to: Type) -> Val {
        let (head_type, scaled_type) =
            if to == Type::F128 { (Type::I128, to) } else { (Type::I64, Type::F64) };
        let (format, tail_bits) =
            (Format::of(scaled_type), i64::from(val.bits() - head_type.bits()));
        let zeros = self.unary(Clz, val);
        let normalised = self.binary(Shl, val, zeros);
        let (head, tail) = (
            self.binary(Lshr, normalised, tail_bits),
            self.binary(Shl, normalised, i64::from(head_type.bits())),
        );
        let is_inexact = self.compare(Ne, tail, 0);
        let [head, sticky, zeros] =
            [head, is_inexact, zeros].map(|part| self.resize(part, head_type, false));
        let head = self.binary(Or, head, sticky);
        let rounded = self.int_to_float(head, to, false);

        let unshifted = self.int(head_type, tail_bits + format.bias);
        let exponent = self.binary(Sub, unshifted, zeros);
        let exponent = self.binary(Smin, exponent, 2 * format.bias);
        let scale = self.binary(Shl, exponent, format.fraction_bits);
        let (rounded, scale) =
            (self.resize_float(rounded, scaled_type), self.reinterpret(scale, scaled_type));
        let scaled = self.float_binary(Fmul, rounded, scale);
        self.resize_float(scaled, to)
    }

    pub(super) fn signed_wide_to_float(&mut self, val: Val, to: Type) -> Val {
        let magnitude = self.unary(Abs, val);
        let positive = self.int_to_float(magnitude, to, false);
        let (negative, is_negative) =
            (self.float_operation(Fneg, &[positive]), self.is_negative(val));
        self.select(is_negative, negative, positive)
    }
}
