//! The intrinsics on numbers that have no opcode of their own.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Type, Value};

use super::{Expander, Intrinsic};

/// The bits that set a float format apart.
struct Format {
    /// The integer of the same width and lanes.
    int: Type,
    sign: u128,
    least_normal: u128,
    infinity: u128,
}

impl Format {
    fn of(ty: Type) -> Option<Self> {
        let fraction_bits = match ty.lane_type() {
            Type::F16 => 10,
            Type::F32 => 23,
            Type::F64 => 52,
            Type::F128 => 112,
            _ => return None,
        };
        let (sign, least_normal) = (1 << (ty.lane_bits() - 1), 1 << fraction_bits);
        let int = ty.with_lane_type(Type::int(ty.lane_bits())?);
        Some(Self { int, sign, least_normal, infinity: sign - least_normal })
    }

    fn one(&self) -> u128 {
        self.infinity >> 1 & self.infinity
    }

    /// The classes by rising magnitude: where each ends, and its bits in the mask of `llvm.is.fpclass` for a
    /// positive and a negative number. They are zero, subnormal, normal, infinite, signalling NaN and quiet NaN.
    fn classes(&self) -> [(u128, [u32; 2]); 6] {
        [
            (1, [6, 5]),
            (self.least_normal, [7, 4]),
            (self.infinity, [8, 3]),
            (self.infinity + 1, [9, 2]),
            (self.infinity + self.least_normal / 2, [0, 0]),
            (self.sign, [1, 1]),
        ]
    }
}

impl Expander<'_, '_> {
    pub(super) fn numeric_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        ty: Type,
    ) -> Option<Value> {
        Some(match (intrinsic, args) {
            (Intrinsic::Funnel(_, rotation), &[high, low, amount]) if high == low => {
                self.code.binary(rotation, high, amount)
            }
            (Intrinsic::Funnel(shift, _), _) => self.direct(shift, args, ty)?,
            (Intrinsic::ThreeWay(less), &[left, right]) => {
                let [above, below] = [(right, left), (left, right)].map(|(a, b)| {
                    let is_less = self.code.test(less, a, b);
                    self.code.convert(Zext, is_less, ty)
                });
                self.code.binary(Sub, above, below)
            }
            (Intrinsic::ShiftSaturating(undo), &[value, amount]) => {
                self.shift_saturating(undo, value, amount)
            }
            (Intrinsic::MultiplyAdd, &[left, right, addend]) => {
                let product = self.code.binary(Fmul, left, right);
                self.code.binary(Fadd, product, addend)
            }
            (Intrinsic::Canonicalize, &[number]) => {
                let one = self.code.uniform(ty, Format::of(ty)?.one());
                self.code.binary(Fmul, number, one)
            }
            (Intrinsic::Scale(opcode), &[number, exponent])
                if self.code.body.ty(exponent).lane_bits() <= 32 =>
            {
                let exponent = self.code.resize(exponent, Type::I32, Sext);
                let exponent = self.code.spread(exponent, ty);
                self.code.binary(opcode, number, exponent)
            }
            (Intrinsic::RoundToInteger(rounding), &[number]) => {
                let rounded = self.code.unary(rounding, number);
                self.code.convert(Fptosi, rounded, ty)
            }
            (Intrinsic::ReduceFloats(opcode), &[vector]) => {
                self.reduce_floats(opcode, None, vector)?
            }
            (Intrinsic::ReduceFloats(opcode), &[start, vector]) => {
                self.reduce_floats(opcode, Some(start), vector)?
            }
            (Intrinsic::IsFloatClass, &[number, mask]) => {
                self.is_float_class(number, self.code.body.as_constant(mask)?)?
            }
            _ => return None,
        })
    }

    /// A shift overflowed if undoing it does not give the value back.
    fn shift_saturating(&mut self, undo: Opcode, value: Value, amount: Value) -> Value {
        let ty = self.code.body.ty(value);
        let shifted = self.code.binary(Shl, value, amount);
        let undone = self.code.binary(undo, shifted, amount);
        let fits = self.code.test(Eq, undone, value);
        let bound = if undo == Lshr {
            self.code.ones(ty, ty.lane_bits())
        } else {
            let top = ty.lane_bits().saturating_sub(1);
            let (greatest, top) = (self.code.ones(ty, top), self.code.uniform(ty, top.into()));
            let sign = self.code.binary(Ashr, value, top);
            self.code.binary(Xor, sign, greatest)
        };
        self.code.select(fits, shifted, bound)
    }

    fn reduce_floats(
        &mut self,
        opcode: Opcode,
        mut total: Option<Value>,
        vector: Value,
    ) -> Option<Value> {
        let ty = self.code.body.ty(vector);
        for lane in 0..ty.lane_count() {
            let lane = self.code.body.constant(Type::I32, lane.into());
            let number = self.code.operation(Extract, &[vector, lane], ty.lane_type());
            total = Some(total.map_or(number, |total| self.code.binary(opcode, total, number)));
        }
        total
    }

    /// The fraction and the whole part, both with the sign of `number`. An infinity has no fraction.
    pub(super) fn split_fraction(&mut self, number: Value) -> [Value; 2] {
        let whole = self.code.unary(Ftrunc, number);
        let is_whole = self.code.test(Foeq, number, whole);
        let zero = self.code.uniform(self.code.body.ty(number), 0);
        let difference = self.code.binary(Fsub, number, whole);
        let fraction = self.code.select(is_whole, zero, difference);
        [self.code.binary(Copysign, fraction, number), whole]
    }

    /// Each run of chosen classes is one range of bit patterns, and so one unsigned comparison.
    fn is_float_class(&mut self, number: Value, mask: u64) -> Option<Value> {
        let format = Format::of(self.code.body.ty(number))?;
        let bits = self.code.convert(Bitcast, number, format.int);
        let without_sign = self.code.uniform(format.int, format.sign - 1);
        let magnitude = self.code.binary(And, bits, without_sign);
        let classes =
            format.classes().map(|(end, signs)| (end, signs.map(|bit| mask >> bit & 1 == 1)));
        let mut answer = None;
        let mut start = 0;
        for run in classes.chunk_by(|a, b| a.1 == b.1) {
            let (end, signs) = run[run.len() - 1];
            let tested = match signs {
                [true, true] => Some((magnitude, start)),
                [true, false] => Some((bits, start)),
                [false, true] => Some((bits, format.sign | start)),
                [false, false] => None,
            };
            if let Some((pattern, first)) = tested {
                let (first, count) = (
                    self.code.uniform(format.int, first),
                    self.code.uniform(format.int, end - start),
                );
                let distance = self.code.binary(Sub, pattern, first);
                let inside = self.code.test(Ult, distance, count);
                answer = Some(answer.map_or(inside, |answer| self.code.binary(Or, answer, inside)));
            }
            start = end;
        }
        Some(answer.unwrap_or_else(|| self.code.uniform(format.int.with_lane_type(Type::I1), 0)))
    }
}
