//! Float arithmetic and comparison.
//!
//! The machine does the basic operations on `f32` and `f64`. The rest, and all of `f128`, goes to the usual
//! library names. `f16` is computed in a wider type, which is wide enough for the second rounding to be harmless.

mod convert;
mod format;

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

pub(super) use self::format::Format;
use super::Legaliser;
use super::val::{Upper, Val, Vals};

impl Legaliser<'_> {
    /// An operation whose result has the float type of its first operand.
    pub(super) fn float_operation(&mut self, opcode: Opcode, args: &[Val]) -> Val {
        let ty = args[0].ty;
        if args[0].is_packed()
            && let Some(result) = self.packed_float_operation(opcode, args)
        {
            return result;
        }
        let is_machine = matches!(ty, Type::F32 | Type::F64);
        match opcode {
            Fadd | Fsub | Fmul | Fdiv | Fmin | Fmax | Copysign if is_machine => {
                Val::whole(ty, self.emit_plain(opcode, &[args[0].value(), args[1].value()], ty))
            }
            Fneg | Fabs | Sqrt | Ceil | Floor | Ftrunc | Nearest if is_machine => {
                Val::whole(ty, self.emit_plain(opcode, &[args[0].value()], ty))
            }
            Fneg | Fabs | Copysign => self.change_sign(opcode, args),
            FrexpFraction => self.frexp(args[0]).0,
            _ if ty == Type::F16 => {
                let wider = if opcode == Fma { Type::F64 } else { Type::F32 };
                let widen =
                    |&arg: &Val| if arg.ty == ty { self.resize_float(arg, wider) } else { arg };
                let args: Vals = args.iter().map(widen).collect();
                let result = self.float_operation(opcode, &args);
                self.resize_float(result, ty)
            }
            Powi => self.call_helper(opcode, args, ty),
            FminNum | FmaxNum if ty != Type::F128 => {
                self.skipping_nan(if opcode == FminNum { Fmin } else { Fmax }, args)
            }
            Fmin | Fmax => self.passing_nan(if opcode == Fmin { FminNum } else { FmaxNum }, args),
            _ => self.call_library(opcode, ty, args, ty),
        }
    }

    pub(super) fn float_binary(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        self.float_operation(opcode, &[a, b])
    }

    /// The fraction and the exponent.
    pub(super) fn frexp(&mut self, val: Val) -> (Val, Val) {
        let wider = if val.ty == Type::F16 { self.resize_float(val, Type::F32) } else { val };
        let slot = self.add_slot(4, 4);
        let address = self.slot_address(slot, 0);
        let fraction = self.call_library(FrexpFraction, wider.ty, &[wider, address], wider.ty);
        (
            self.resize_float(fraction, val.ty),
            self.load(self.natural(address, Type::I32), Type::I32),
        )
    }

    fn change_sign(&mut self, opcode: Opcode, args: &[Val]) -> Val {
        let bits = self.float_bits(args[0]);
        let sign_bit = self.single_bit(bits.ty, bits.bits() - 1);
        let changed = if opcode == Fneg {
            self.binary(Xor, bits, sign_bit)
        } else {
            let others = self.binary(Xor, sign_bit, -1);
            let magnitude = self.binary(And, bits, others);
            let donor =
                if opcode == Copysign { self.float_bits(args[1]) } else { self.int(bits.ty, 0) };
            let sign = self.binary(And, donor, sign_bit);
            self.binary(Or, magnitude, sign)
        };
        self.reinterpret(changed, args[0].ty)
    }

    pub(super) fn float_bits(&mut self, val: Val) -> Val {
        self.reinterpret(val, val.ty.with_lane_type(Type::working_int(val.bits())))
    }

    /// Puts the other operand in the place of a NaN, so that only two NaNs give one.
    fn skipping_nan(&mut self, opcode: Opcode, args: &[Val]) -> Val {
        let [a, b] = [(args[0], args[1]), (args[1], args[0])].map(|(own, other)| {
            let is_number = self.compare_floats(Foeq, own, own);
            self.select(is_number, own, other)
        });
        self.float_binary(opcode, a, b)
    }

    fn passing_nan(&mut self, opcode: Opcode, args: &[Val]) -> Val {
        let number = self.float_operation(opcode, args);
        let has_nan = self.compare_floats(Funo, args[0], args[1]);
        let nan = self.float_constant(args[0].ty, Format::of(args[0].ty).quiet_nan());
        self.select(has_nan, nan, number)
    }

    pub(super) fn compare_floats(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        match (opcode, a.ty) {
            (_, Type::F16) => {
                let [a, b] = [a, b].map(|val| self.resize_float(val, Type::F32));
                self.compare_floats(opcode, a, b)
            }
            (Foeq | Fune | Folt | Fole | Fogt | Foge | Funo, Type::F128) => {
                self.compare_quads(opcode, a, b)
            }
            (Foeq | Fune | Folt | Fole | Fogt | Foge, _) if a.is_packed() => {
                self.packed_compare(opcode, a, b)
            }
            (Foeq | Fune | Folt | Fole | Fogt | Foge, _) => Val::new(
                Type::I1,
                self.emit_plain(opcode, &[a.value(), b.value()], Type::I32),
                Upper::ZEROS,
            ),
            (Fone, _) => {
                let [is_less, is_greater] =
                    [Folt, Fogt].map(|order| self.compare_floats(order, a, b));
                self.binary(Or, is_less, is_greater)
            }
            (Funo, _) => {
                let [first, second] = [a, b].map(|val| self.is_nan(val));
                self.binary(Or, first, second)
            }
            _ => {
                let opposite =
                    self.compare_floats(opcode.negated().expect("this is a comparison"), a, b);
                self.not(opposite)
            }
        }
    }

    pub(super) fn is_nan(&mut self, val: Val) -> Val {
        let format = Format::of(val.ty);
        match self.as_constant(val) {
            Some(bits) => {
                self.int(val.ty.with_lane_type(Type::I1), format.is_nan(bits.into()).into())
            }
            None => self.compare_floats(Fune, val, val),
        }
    }

    /// Each routine gives a number that relates to zero as `a` does to `b`, and fails that test for a NaN.
    fn compare_quads(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let test = match opcode {
            Foeq => Eq,
            Folt => Slt,
            Fole => Sle,
            Fogt => Sgt,
            Foge => Sge,
            _ => Ne,
        };
        // The result is a C `long`, which is as wide as a pointer.
        let order = self.call_library(opcode, Type::F128, &[a, b], self.pointer);
        self.compare(test, order, 0)
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Val {
        self.constant(ty, &[bits as u64, (bits >> 64) as u64])
    }

    /// Two to the power of `exponent`, or infinity if that is too large.
    pub(super) fn power_of_two(&mut self, ty: Type, exponent: i64) -> Val {
        self.float_constant(ty, Format::of(ty).power_of_two(exponent))
    }
}
