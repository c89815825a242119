//! The intrinsics behind `wasm_simd128.h` and the vectoriser, as the patterns that the legaliser knows them by.

use mirl_ir::{Immediate, Opcode, Relaxed, Type, Value};

use super::Expander;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Simd {
    /// Sixteen constant byte indices follow the two vectors.
    Shuffle,
    /// This reduction of whether each lane is not zero.
    Test(Opcode),
    Bitmask,
    /// This opcode, on each pair of lanes read as one.
    OnPairs(Opcode),
    /// This truncation of two vectors, one after the other.
    Narrow(Opcode),
    /// The second operand if it compares so to the first, else the first.
    Pseudo(Opcode),
    /// This instruction of relaxed SIMD, or the one of its name for other lanes.
    Relaxed(Relaxed),
}

pub(super) fn named(stem: &str) -> Option<Simd> {
    Some(match stem {
        "shuffle" => Simd::Shuffle,
        "anytrue" => Simd::Test(Opcode::ReduceOr),
        "alltrue" => Simd::Test(Opcode::ReduceAnd),
        "bitmask" => Simd::Bitmask,
        "dot" => Simd::OnPairs(Opcode::DotHalves),
        "extadd.pairwise.signed" => Simd::OnPairs(Opcode::SaddHalves),
        "extadd.pairwise.unsigned" => Simd::OnPairs(Opcode::UaddHalves),
        "narrow.signed" => Simd::Narrow(Opcode::TruncSsat),
        "narrow.unsigned" => Simd::Narrow(Opcode::TruncUsat),
        "pmin" => Simd::Pseudo(Opcode::Folt),
        "pmax" => Simd::Pseudo(Opcode::Fogt),
        "relaxed.swizzle" => Simd::Relaxed(Relaxed::Swizzle),
        "relaxed.trunc.signed" => Simd::Relaxed(Relaxed::TruncF32S),
        "relaxed.trunc.unsigned" => Simd::Relaxed(Relaxed::TruncF32U),
        "relaxed.trunc.signed.zero" => Simd::Relaxed(Relaxed::TruncF64S),
        "relaxed.trunc.unsigned.zero" => Simd::Relaxed(Relaxed::TruncF64U),
        "relaxed.madd" => Simd::Relaxed(Relaxed::MaddF32),
        "relaxed.nmadd" => Simd::Relaxed(Relaxed::NmaddF32),
        "relaxed.laneselect" => Simd::Relaxed(Relaxed::LaneselectI8),
        "relaxed.min" => Simd::Relaxed(Relaxed::MinF32),
        "relaxed.max" => Simd::Relaxed(Relaxed::MaxF32),
        "relaxed.q15mulr.signed" => Simd::Relaxed(Relaxed::Q15mulr),
        "relaxed.dot.i8x16.i7x16.signed" => Simd::Relaxed(Relaxed::Dot),
        "relaxed.dot.i8x16.i7x16.add.signed" => Simd::Relaxed(Relaxed::DotAdd),
        _ => return None,
    })
}

impl Expander<'_, '_> {
    pub(super) fn simd_intrinsic(&mut self, simd: Simd, args: &[Value], ty: Type) -> Option<Value> {
        let vector = Some(self.code.body.ty(*args.first()?))
            .filter(|ty| ty.is_vector() && ty.bits() == 128)?;
        let mask = vector.with_lane_type(Type::I1);
        Some(match (simd, args) {
            (Simd::Shuffle, &[a, b, ref indices @ ..]) if indices.len() == 16 => {
                // An index that is `undef` may be any.
                let indices = indices
                    .iter()
                    .map(|&index| self.code.body.as_constant(index).unwrap_or(0) % 32);
                let indices = self.lane_indices(&indices.collect::<Vec<_>>())?;
                self.code.operation(Opcode::Shuffle, &[a, b, indices], ty)
            }
            (Simd::Test(reduction), &[lanes]) => {
                let zero = self.code.uniform(vector, 0);
                let is_set = self.code.operation(Opcode::Ne, &[lanes, zero], mask);
                let verdict = self.code.operation(reduction, &[is_set], Type::I1);
                self.code.operation(Opcode::Zext, &[verdict], ty)
            }
            (Simd::Bitmask, &[lanes]) => {
                let zero = self.code.uniform(vector, 0);
                let is_negative = self.code.operation(Opcode::Slt, &[lanes, zero], mask);
                let bits = self.code.operation(
                    Opcode::Bitcast,
                    &[is_negative],
                    Type::int(vector.lane_count())?,
                );
                self.code.operation(Opcode::Zext, &[bits], ty)
            }
            (Simd::OnPairs(opcode), _) => {
                let pairs: Vec<_> = args
                    .iter()
                    .map(|&arg| self.code.operation(Opcode::Bitcast, &[arg], ty))
                    .collect();
                self.direct(opcode, &pairs, ty)?
            }
            (Simd::Narrow(truncation), &[a, b]) => {
                let count = 2 * vector.lane_count();
                let indices = self.lane_indices(&(0..count.into()).collect::<Vec<_>>())?;
                let both = self.code.operation(
                    Opcode::Shuffle,
                    &[a, b, indices],
                    vector.lane_type().by(count)?,
                );
                self.code.operation(truncation, &[both], ty)
            }
            (Simd::Relaxed(like), _) => {
                let stem = |own: Relaxed| own.name().split_once('.').map(|(_, stem)| stem);
                let operation =
                    Relaxed::all().find(|&own| stem(own) == stem(like) && own.result() == ty)?;
                let inst = self.code.body.list(Opcode::Relaxed, args.iter().copied());
                self.code.emit(inst.with_immediate(Immediate::Relaxed(operation).bits()), ty)
            }
            (Simd::Pseudo(order), &[a, b]) => {
                let takes_second = self.code.operation(order, &[b, a], mask);
                self.code.operation(Opcode::Select, &[takes_second, b, a], ty)
            }
            _ => return None,
        })
    }

    pub(super) fn trailing_zero_lanes(&mut self, mut lanes: Value, ty: Type) -> Option<Value> {
        let vector =
            Some(self.code.body.ty(lanes)).filter(|vector| vector.is_vector() && ty.is_int())?;
        if vector.lane_type() != Type::I1 {
            let zero = self.code.uniform(vector, 0);
            lanes = self.code.test(Opcode::Ne, lanes, zero);
        }
        let bits = self.code.operation(Opcode::Bitcast, &[lanes], Type::int(vector.lane_count())?);
        let count = self.code.unary(Opcode::Ctz, bits);
        Some(self.code.resize(count, ty, Opcode::Zext))
    }

    /// LLVM leaves open which lanes go into which sum, so the longer vector is cut into runs.
    pub(super) fn partial_reduction(
        &mut self,
        sum: Opcode,
        start: Value,
        lanes: Value,
    ) -> Option<Value> {
        let (ty, count) = (self.code.body.ty(start), self.code.body.ty(lanes).lane_count());
        if !ty.is_vector() || !count.is_multiple_of(ty.lane_count()) {
            return None;
        }
        let indices: Vec<u64> = (0..count.into()).collect();
        indices.chunks(ty.lane_count() as usize).try_fold(start, |total, run| {
            let run = self.lane_indices(run)?;
            let part = self.code.operation(Opcode::Shuffle, &[lanes, lanes, run], ty);
            Some(self.code.binary(sum, total, part))
        })
    }

    /// The constant of a shuffle.
    fn lane_indices(&mut self, indices: &[u64]) -> Option<Value> {
        let words: Vec<_> =
            indices.chunks(2).map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 32).collect();
        Some(self.code.body.constant_from_words(Type::I32.by(indices.len() as u32)?, &words))
    }
}
