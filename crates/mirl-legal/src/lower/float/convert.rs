//! Conversions between floats, and between floats and integers of every width.

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Type};

use super::Format;
use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, container, spare_bits};

impl Legaliser<'_> {
    pub(in crate::lower) fn resize_float(&mut self, val: Val, to: Type) -> Val {
        match (val.ty, to) {
            (from, _) if from == to => val,
            (Type::F16, _) => {
                let single = self.call_helper(Fpext, &[val], Type::F32);
                self.resize_float(single, to)
            }
            (Type::F128, _) => self.call_library(Fptrunc, to, &[val], to),
            (from, Type::F128) => self.call_library(Fpext, from, &[val], to),
            (_, Type::F16) => {
                let double = self.resize_float(val, Type::F64);
                self.call_helper(Fptrunc, &[double], to)
            }
            _ => Val::whole(
                to,
                self.emit_plain(if to == Type::F64 { Fpext } else { Fptrunc }, &[val.value()], to),
            ),
        }
    }

    pub(in crate::lower) fn int_to_float(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let (whole, opcode) = (self.widen(val, signed), if signed { Sitofp } else { Uitofp });
        match to {
            // Every integer that stays finite as an `f16` is exact as an `f32`.
            Type::F16 => {
                let single = self.int_to_float(whole, Type::F32, signed);
                self.resize_float(single, to)
            }
            Type::F128 if whole.bits() <= 128 => self.call_library(opcode, whole.ty, &[whole], to),
            _ if whole.is_wide() => self.call_helper(opcode, &[whole], to),
            _ => Val::whole(to, self.emit_plain(opcode, &[whole.value()], to)),
        }
    }

    /// A conversion that gives an arbitrary value, and never traps, if the number does not fit.
    pub(in crate::lower) fn float_to_int(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let (val, whole) = (self.at_least_single(val), container(to));
        let converted = if val.ty == Type::F128 && whole.bits() <= 128 {
            self.call_library(if signed { Fptosi } else { Fptoui }, whole, &[val], whole)
        } else if whole.bits() > 64 {
            // The helper wraps, so it serves both signs.
            let val = if val.ty == Type::F32 { self.resize_float(val, Type::F64) } else { val };
            self.call_helper(Fptosi, &[val], whole)
        } else if self.features.contains(Features::NONTRAPPING_FPTOINT) {
            self.saturate_to_int(val, whole, signed)
        } else {
            let fits = self.fits(val, whole, signed);
            let zero = self.float_constant(val.ty, 0);
            let safe = self.select(fits, val, zero);
            self.trapping_conversion(safe, whole, signed, Flags::UNCHECKED)
        };
        converted.retyped(to, Upper::UNKNOWN)
    }

    pub(in crate::lower) fn checked_to_int(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let val = self.at_least_single(val);
        if is_machine_conversion(val, to) {
            return self.trapping_conversion(val, to, signed, Flags::empty());
        }
        let fits = self.fits(val, to, signed);
        let is_outside = self.not(fits);
        self.trap_if(is_outside);
        self.float_to_int(val, to, signed)
    }

    pub(in crate::lower) fn saturate_to_int(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let val = self.at_least_single(val);
        if is_machine_conversion(val, to) && self.features.contains(Features::NONTRAPPING_FPTOINT) {
            return Val::whole(
                to,
                self.emit_plain(if signed { FptosiSat } else { FptouiSat }, &[val.value()], to),
            );
        }
        let mut result = self.float_to_int(val, to, signed);
        let (floor, ceiling) = self.bounds(val.ty, to, signed);
        let least = if signed { self.single_bit(to, to.bits() - 1) } else { self.int(to, 0) };
        let (greatest, zero) = (self.binary(Xor, least, -1), self.int(to, 0));
        for (order, bound, clamped) in
            [(Fole, floor, least), (Foge, ceiling, greatest), (Fune, val, zero)]
        {
            let is_beyond = self.compare_floats(order, val, bound);
            result = self.select(is_beyond, clamped, result);
        }
        result
    }

    fn at_least_single(&mut self, val: Val) -> Val {
        if val.ty == Type::F16 { self.resize_float(val, Type::F32) } else { val }
    }

    fn trapping_conversion(&mut self, val: Val, to: Type, signed: bool, flags: Flags) -> Val {
        let inst =
            Inst::new(if signed { Fptosi } else { Fptoui }, &[val.value()]).with_flags(flags);
        Val::whole(to, self.emit(inst, to))
    }

    /// The least integer of type `to`, and the one after the greatest. Both are exact or infinite.
    fn bounds(&mut self, ty: Type, to: Type, signed: bool) -> (Val, Val) {
        let format = Format::of(ty);
        let ceiling = format.power_of_two(i64::from(to.bits()) - i64::from(signed));
        let floor = if signed { ceiling | format.sign_bit() } else { 0 };
        (self.float_constant(ty, floor), self.float_constant(ty, ceiling))
    }

    /// Whether a float, rounded toward zero, is an integer of type `to`.
    fn fits(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let (floor, ceiling) = self.bounds(val.ty, to, signed);
        // `floor - 1` may have no float, but a difference that is near 1 is exact.
        let shortfall = self.float_binary(Fsub, floor, val);
        let one = self.power_of_two(val.ty, 0);
        let is_high_enough = self.compare_floats(Folt, shortfall, one);
        let is_low_enough = self.compare_floats(Folt, val, ceiling);
        self.binary(And, is_high_enough, is_low_enough)
    }
}

fn is_machine_conversion(val: Val, to: Type) -> bool {
    !val.is_wide() && to.bits() <= 64 && spare_bits(to) == 0
}
