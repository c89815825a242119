//! The table of vector operators. [`lanes`](super::lanes) says what each kind becomes.

use mirl_ir::Opcode::*;
use mirl_ir::{Relaxed, Type};
use wasmparser::MemArg;
use wasmparser::Operator::{self, *};

use super::Translator;
use super::code::Code;
use super::lanes::Half::{High, Low};
use super::lanes::half;
use crate::types::V128;

const I8X16: Type = Type::I8.by(16).unwrap();
const I16X8: Type = Type::I16.by(8).unwrap();
const I32X4: Type = Type::I32.by(4).unwrap();
const I64X2: Type = Type::I64.by(2).unwrap();
const F32X4: Type = Type::F32.by(4).unwrap();
const F64X2: Type = Type::F64.by(2).unwrap();

impl Translator<'_, '_> {
    /// The operators that access memory.
    pub(super) fn simd_access(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            V128Load { memarg } => self.push_load(memarg, V128),
            V128Store { memarg } => self.pop_store(memarg, V128),
            V128Load8x8S { memarg } => self.load_and(memarg, half(I8X16), Sext, I16X8),
            V128Load8x8U { memarg } => self.load_and(memarg, half(I8X16), Zext, I16X8),
            V128Load16x4S { memarg } => self.load_and(memarg, half(I16X8), Sext, I32X4),
            V128Load16x4U { memarg } => self.load_and(memarg, half(I16X8), Zext, I32X4),
            V128Load32x2S { memarg } => self.load_and(memarg, half(I32X4), Sext, I64X2),
            V128Load32x2U { memarg } => self.load_and(memarg, half(I32X4), Zext, I64X2),
            V128Load8Splat { memarg } => self.load_and(memarg, Type::I8, Splat, I8X16),
            V128Load16Splat { memarg } => self.load_and(memarg, Type::I16, Splat, I16X8),
            V128Load32Splat { memarg } => self.load_and(memarg, Type::I32, Splat, I32X4),
            V128Load64Splat { memarg } => self.load_and(memarg, Type::I64, Splat, I64X2),
            V128Load32Zero { memarg } => self.load_zero(memarg, I32X4),
            V128Load64Zero { memarg } => self.load_zero(memarg, I64X2),
            V128Load8Lane { memarg, lane } => self.load_lane(memarg, I8X16, lane),
            V128Load16Lane { memarg, lane } => self.load_lane(memarg, I16X8, lane),
            V128Load32Lane { memarg, lane } => self.load_lane(memarg, I32X4, lane),
            V128Load64Lane { memarg, lane } => self.load_lane(memarg, I64X2, lane),
            V128Store8Lane { memarg, lane } => self.store_lane(memarg, I8X16, lane),
            V128Store16Lane { memarg, lane } => self.store_lane(memarg, I16X8, lane),
            V128Store32Lane { memarg, lane } => self.store_lane(memarg, I32X4, lane),
            V128Store64Lane { memarg, lane } => self.store_lane(memarg, I64X2, lane),
            _ => return false,
        }
        true
    }

    fn load_zero(&mut self, memarg: MemArg, ty: Type) {
        self.load_and(memarg, ty.lane_type(), Splat, ty);
        self.code.stack.push(self.code.body.constant(ty, u64::MAX >> (64 - ty.lane_bits())));
        self.code.lanewise(And, ty);
    }

    fn load_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        let vector = self.code.pop_as(ty);
        let scalar = self.load(memarg, ty.lane_type());
        self.code.insert(vector, lane, scalar);
    }

    fn store_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        let scalar = self.code.pop_lane(ty, lane);
        self.store(memarg, scalar);
    }
}

impl Code {
    /// All other operators.
    pub(super) fn simd(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            V128Const { value } => {
                let bits = value.i128().cast_unsigned();
                self.stack
                    .push(self.body.constant_from_words(V128, &[bits as u64, (bits >> 64) as u64]));
            }
            V128Not => self.complement(),
            V128And => self.lanewise(And, V128),
            V128Or => self.lanewise(Or, V128),
            V128Xor => self.lanewise(Xor, V128),
            V128AndNot => {
                self.complement();
                self.lanewise(And, V128);
            }
            V128Bitselect => self.lanewise(Bitselect, V128),
            V128AnyTrue => self.test_lanes(ReduceOr, I8X16),
            I8x16Shuffle { lanes } => {
                let operands = self.pop_vectors(I8X16, 2);
                let shuffled = self.shuffle(operands[0], operands[1], lanes.map(u32::from));
                self.push(shuffled);
            }

            I8x16Splat => self.splat(I8X16),
            I8x16ExtractLaneS { lane } => self.extract_narrow(I8X16, lane, Sext),
            I8x16ExtractLaneU { lane } => self.extract_narrow(I8X16, lane, Zext),
            I8x16ReplaceLane { lane } => self.replace(I8X16, lane),
            I8x16Eq => self.compare_lanes(Eq, I8X16),
            I8x16Ne => self.compare_lanes(Ne, I8X16),
            I8x16LtS => self.compare_lanes(Slt, I8X16),
            I8x16GtS => self.compare_lanes(Sgt, I8X16),
            I8x16LeS => self.compare_lanes(Sle, I8X16),
            I8x16GeS => self.compare_lanes(Sge, I8X16),
            I8x16LtU => self.compare_lanes(Ult, I8X16),
            I8x16GtU => self.compare_lanes(Ugt, I8X16),
            I8x16LeU => self.compare_lanes(Ule, I8X16),
            I8x16GeU => self.compare_lanes(Uge, I8X16),
            I8x16AllTrue => self.test_lanes(ReduceAnd, I8X16),
            I8x16Bitmask => self.bitmask(I8X16),
            I8x16Neg => self.negate(I8X16),
            I8x16Shl => self.shift(Shl, I8X16),
            I8x16ShrS => self.shift(Ashr, I8X16),
            I8x16ShrU => self.shift(Lshr, I8X16),
            I8x16Abs => self.lanewise(Abs, I8X16),
            I8x16Add => self.lanewise(Add, I8X16),
            I8x16Sub => self.lanewise(Sub, I8X16),
            I8x16Popcnt => self.lanewise(Popcnt, I8X16),
            I8x16Swizzle => self.lanewise(Swizzle, I8X16),
            I8x16MinS => self.lanewise(Smin, I8X16),
            I8x16MinU => self.lanewise(Umin, I8X16),
            I8x16MaxS => self.lanewise(Smax, I8X16),
            I8x16MaxU => self.lanewise(Umax, I8X16),
            I8x16AddSatS => self.lanewise(SaddSat, I8X16),
            I8x16AddSatU => self.lanewise(UaddSat, I8X16),
            I8x16SubSatS => self.lanewise(SsubSat, I8X16),
            I8x16SubSatU => self.lanewise(UsubSat, I8X16),
            I8x16AvgrU => self.lanewise(Uavg, I8X16),
            I8x16NarrowI16x8S => self.narrow(TruncSsat, I16X8, I8X16),
            I8x16NarrowI16x8U => self.narrow(TruncUsat, I16X8, I8X16),

            I16x8Splat => self.splat(I16X8),
            I16x8ExtractLaneS { lane } => self.extract_narrow(I16X8, lane, Sext),
            I16x8ExtractLaneU { lane } => self.extract_narrow(I16X8, lane, Zext),
            I16x8ReplaceLane { lane } => self.replace(I16X8, lane),
            I16x8Eq => self.compare_lanes(Eq, I16X8),
            I16x8Ne => self.compare_lanes(Ne, I16X8),
            I16x8LtS => self.compare_lanes(Slt, I16X8),
            I16x8GtS => self.compare_lanes(Sgt, I16X8),
            I16x8LeS => self.compare_lanes(Sle, I16X8),
            I16x8GeS => self.compare_lanes(Sge, I16X8),
            I16x8LtU => self.compare_lanes(Ult, I16X8),
            I16x8GtU => self.compare_lanes(Ugt, I16X8),
            I16x8LeU => self.compare_lanes(Ule, I16X8),
            I16x8GeU => self.compare_lanes(Uge, I16X8),
            I16x8AllTrue => self.test_lanes(ReduceAnd, I16X8),
            I16x8Bitmask => self.bitmask(I16X8),
            I16x8Neg => self.negate(I16X8),
            I16x8Shl => self.shift(Shl, I16X8),
            I16x8ShrS => self.shift(Ashr, I16X8),
            I16x8ShrU => self.shift(Lshr, I16X8),
            I16x8Abs => self.lanewise(Abs, I16X8),
            I16x8Add => self.lanewise(Add, I16X8),
            I16x8Sub => self.lanewise(Sub, I16X8),
            I16x8Mul => self.lanewise(Mul, I16X8),
            I16x8MinS => self.lanewise(Smin, I16X8),
            I16x8MinU => self.lanewise(Umin, I16X8),
            I16x8MaxS => self.lanewise(Smax, I16X8),
            I16x8MaxU => self.lanewise(Umax, I16X8),
            I16x8AddSatS => self.lanewise(SaddSat, I16X8),
            I16x8AddSatU => self.lanewise(UaddSat, I16X8),
            I16x8SubSatS => self.lanewise(SsubSat, I16X8),
            I16x8SubSatU => self.lanewise(UsubSat, I16X8),
            I16x8AvgrU => self.lanewise(Uavg, I16X8),
            I16x8Q15MulrSatS => self.lanewise(SmulFixed, I16X8),
            I16x8NarrowI32x4S => self.narrow(TruncSsat, I32X4, I16X8),
            I16x8NarrowI32x4U => self.narrow(TruncUsat, I32X4, I16X8),
            I16x8ExtAddPairwiseI8x16S => self.lanewise(SaddHalves, I16X8),
            I16x8ExtAddPairwiseI8x16U => self.lanewise(UaddHalves, I16X8),
            I16x8ExtendLowI8x16S => self.widen(Sext, Low, I8X16, I16X8),
            I16x8ExtendLowI8x16U => self.widen(Zext, Low, I8X16, I16X8),
            I16x8ExtendHighI8x16S => self.widen(Sext, High, I8X16, I16X8),
            I16x8ExtendHighI8x16U => self.widen(Zext, High, I8X16, I16X8),
            I16x8ExtMulLowI8x16S => self.widening_product(Sext, Low, I8X16, I16X8),
            I16x8ExtMulLowI8x16U => self.widening_product(Zext, Low, I8X16, I16X8),
            I16x8ExtMulHighI8x16S => self.widening_product(Sext, High, I8X16, I16X8),
            I16x8ExtMulHighI8x16U => self.widening_product(Zext, High, I8X16, I16X8),

            I32x4Splat => self.splat(I32X4),
            I32x4ExtractLane { lane } => self.extract(I32X4, lane),
            I32x4ReplaceLane { lane } => self.replace(I32X4, lane),
            I32x4Eq => self.compare_lanes(Eq, I32X4),
            I32x4Ne => self.compare_lanes(Ne, I32X4),
            I32x4LtS => self.compare_lanes(Slt, I32X4),
            I32x4GtS => self.compare_lanes(Sgt, I32X4),
            I32x4LeS => self.compare_lanes(Sle, I32X4),
            I32x4GeS => self.compare_lanes(Sge, I32X4),
            I32x4LtU => self.compare_lanes(Ult, I32X4),
            I32x4GtU => self.compare_lanes(Ugt, I32X4),
            I32x4LeU => self.compare_lanes(Ule, I32X4),
            I32x4GeU => self.compare_lanes(Uge, I32X4),
            I32x4AllTrue => self.test_lanes(ReduceAnd, I32X4),
            I32x4Bitmask => self.bitmask(I32X4),
            I32x4Neg => self.negate(I32X4),
            I32x4Shl => self.shift(Shl, I32X4),
            I32x4ShrS => self.shift(Ashr, I32X4),
            I32x4ShrU => self.shift(Lshr, I32X4),
            I32x4Abs => self.lanewise(Abs, I32X4),
            I32x4Add => self.lanewise(Add, I32X4),
            I32x4Sub => self.lanewise(Sub, I32X4),
            I32x4Mul => self.lanewise(Mul, I32X4),
            I32x4MinS => self.lanewise(Smin, I32X4),
            I32x4MinU => self.lanewise(Umin, I32X4),
            I32x4MaxS => self.lanewise(Smax, I32X4),
            I32x4MaxU => self.lanewise(Umax, I32X4),
            I32x4DotI16x8S => self.lanewise(DotHalves, I32X4),
            I32x4ExtAddPairwiseI16x8S => self.lanewise(SaddHalves, I32X4),
            I32x4ExtAddPairwiseI16x8U => self.lanewise(UaddHalves, I32X4),
            I32x4ExtendLowI16x8S => self.widen(Sext, Low, I16X8, I32X4),
            I32x4ExtendLowI16x8U => self.widen(Zext, Low, I16X8, I32X4),
            I32x4ExtendHighI16x8S => self.widen(Sext, High, I16X8, I32X4),
            I32x4ExtendHighI16x8U => self.widen(Zext, High, I16X8, I32X4),
            I32x4ExtMulLowI16x8S => self.widening_product(Sext, Low, I16X8, I32X4),
            I32x4ExtMulLowI16x8U => self.widening_product(Zext, Low, I16X8, I32X4),
            I32x4ExtMulHighI16x8S => self.widening_product(Sext, High, I16X8, I32X4),
            I32x4ExtMulHighI16x8U => self.widening_product(Zext, High, I16X8, I32X4),

            I64x2Splat => self.splat(I64X2),
            I64x2ExtractLane { lane } => self.extract(I64X2, lane),
            I64x2ReplaceLane { lane } => self.replace(I64X2, lane),
            I64x2Eq => self.compare_lanes(Eq, I64X2),
            I64x2Ne => self.compare_lanes(Ne, I64X2),
            I64x2LtS => self.compare_lanes(Slt, I64X2),
            I64x2GtS => self.compare_lanes(Sgt, I64X2),
            I64x2LeS => self.compare_lanes(Sle, I64X2),
            I64x2GeS => self.compare_lanes(Sge, I64X2),
            I64x2AllTrue => self.test_lanes(ReduceAnd, I64X2),
            I64x2Bitmask => self.bitmask(I64X2),
            I64x2Neg => self.negate(I64X2),
            I64x2Shl => self.shift(Shl, I64X2),
            I64x2ShrS => self.shift(Ashr, I64X2),
            I64x2ShrU => self.shift(Lshr, I64X2),
            I64x2Abs => self.lanewise(Abs, I64X2),
            I64x2Add => self.lanewise(Add, I64X2),
            I64x2Sub => self.lanewise(Sub, I64X2),
            I64x2Mul => self.lanewise(Mul, I64X2),
            I64x2ExtendLowI32x4S => self.widen(Sext, Low, I32X4, I64X2),
            I64x2ExtendLowI32x4U => self.widen(Zext, Low, I32X4, I64X2),
            I64x2ExtendHighI32x4S => self.widen(Sext, High, I32X4, I64X2),
            I64x2ExtendHighI32x4U => self.widen(Zext, High, I32X4, I64X2),
            I64x2ExtMulLowI32x4S => self.widening_product(Sext, Low, I32X4, I64X2),
            I64x2ExtMulLowI32x4U => self.widening_product(Zext, Low, I32X4, I64X2),
            I64x2ExtMulHighI32x4S => self.widening_product(Sext, High, I32X4, I64X2),
            I64x2ExtMulHighI32x4U => self.widening_product(Zext, High, I32X4, I64X2),

            F32x4Splat => self.splat(F32X4),
            F32x4ExtractLane { lane } => self.extract(F32X4, lane),
            F32x4ReplaceLane { lane } => self.replace(F32X4, lane),
            F32x4Eq => self.compare_lanes(Foeq, F32X4),
            F32x4Ne => self.compare_lanes(Fune, F32X4),
            F32x4Lt => self.compare_lanes(Folt, F32X4),
            F32x4Gt => self.compare_lanes(Fogt, F32X4),
            F32x4Le => self.compare_lanes(Fole, F32X4),
            F32x4Ge => self.compare_lanes(Foge, F32X4),
            F32x4Abs => self.lanewise(Fabs, F32X4),
            F32x4Neg => self.lanewise(Fneg, F32X4),
            F32x4Ceil => self.lanewise(Ceil, F32X4),
            F32x4Floor => self.lanewise(Floor, F32X4),
            F32x4Trunc => self.lanewise(Ftrunc, F32X4),
            F32x4Nearest => self.lanewise(Nearest, F32X4),
            F32x4Sqrt => self.lanewise(Sqrt, F32X4),
            F32x4Add => self.lanewise(Fadd, F32X4),
            F32x4Sub => self.lanewise(Fsub, F32X4),
            F32x4Mul => self.lanewise(Fmul, F32X4),
            F32x4Div => self.lanewise(Fdiv, F32X4),
            F32x4Min => self.lanewise(Fmin, F32X4),
            F32x4Max => self.lanewise(Fmax, F32X4),
            F32x4PMin => self.second_if(Folt, F32X4),
            F32x4PMax => self.second_if(Fogt, F32X4),

            F64x2Splat => self.splat(F64X2),
            F64x2ExtractLane { lane } => self.extract(F64X2, lane),
            F64x2ReplaceLane { lane } => self.replace(F64X2, lane),
            F64x2Eq => self.compare_lanes(Foeq, F64X2),
            F64x2Ne => self.compare_lanes(Fune, F64X2),
            F64x2Lt => self.compare_lanes(Folt, F64X2),
            F64x2Gt => self.compare_lanes(Fogt, F64X2),
            F64x2Le => self.compare_lanes(Fole, F64X2),
            F64x2Ge => self.compare_lanes(Foge, F64X2),
            F64x2Abs => self.lanewise(Fabs, F64X2),
            F64x2Neg => self.lanewise(Fneg, F64X2),
            F64x2Ceil => self.lanewise(Ceil, F64X2),
            F64x2Floor => self.lanewise(Floor, F64X2),
            F64x2Trunc => self.lanewise(Ftrunc, F64X2),
            F64x2Nearest => self.lanewise(Nearest, F64X2),
            F64x2Sqrt => self.lanewise(Sqrt, F64X2),
            F64x2Add => self.lanewise(Fadd, F64X2),
            F64x2Sub => self.lanewise(Fsub, F64X2),
            F64x2Mul => self.lanewise(Fmul, F64X2),
            F64x2Div => self.lanewise(Fdiv, F64X2),
            F64x2Min => self.lanewise(Fmin, F64X2),
            F64x2Max => self.lanewise(Fmax, F64X2),
            F64x2PMin => self.second_if(Folt, F64X2),
            F64x2PMax => self.second_if(Fogt, F64X2),

            I32x4TruncSatF32x4S => self.convert_lanes(FptosiSat, F32X4, I32X4),
            I32x4TruncSatF64x2SZero => self.convert_to_low(FptosiSat, I32X4),
            F32x4ConvertI32x4S => self.convert_lanes(Sitofp, I32X4, F32X4),
            F64x2ConvertLowI32x4S => self.widen(Sitofp, Low, I32X4, F64X2),
            I32x4TruncSatF32x4U => self.convert_lanes(FptouiSat, F32X4, I32X4),
            I32x4TruncSatF64x2UZero => self.convert_to_low(FptouiSat, I32X4),
            F32x4ConvertI32x4U => self.convert_lanes(Uitofp, I32X4, F32X4),
            F64x2ConvertLowI32x4U => self.widen(Uitofp, Low, I32X4, F64X2),
            F32x4DemoteF64x2Zero => self.convert_to_low(Fptrunc, F32X4),
            F64x2PromoteLowF32x4 => self.widen(Fpext, Low, F32X4, F64X2),

            I8x16RelaxedSwizzle => self.relaxed(Relaxed::Swizzle),
            I32x4RelaxedTruncF32x4S => self.relaxed(Relaxed::TruncF32S),
            I32x4RelaxedTruncF32x4U => self.relaxed(Relaxed::TruncF32U),
            I32x4RelaxedTruncF64x2SZero => self.relaxed(Relaxed::TruncF64S),
            I32x4RelaxedTruncF64x2UZero => self.relaxed(Relaxed::TruncF64U),
            F32x4RelaxedMadd => self.relaxed(Relaxed::MaddF32),
            F32x4RelaxedNmadd => self.relaxed(Relaxed::NmaddF32),
            F64x2RelaxedMadd => self.relaxed(Relaxed::MaddF64),
            F64x2RelaxedNmadd => self.relaxed(Relaxed::NmaddF64),
            I8x16RelaxedLaneselect => self.relaxed(Relaxed::LaneselectI8),
            I16x8RelaxedLaneselect => self.relaxed(Relaxed::LaneselectI16),
            I32x4RelaxedLaneselect => self.relaxed(Relaxed::LaneselectI32),
            I64x2RelaxedLaneselect => self.relaxed(Relaxed::LaneselectI64),
            F32x4RelaxedMin => self.relaxed(Relaxed::MinF32),
            F32x4RelaxedMax => self.relaxed(Relaxed::MaxF32),
            F64x2RelaxedMin => self.relaxed(Relaxed::MinF64),
            F64x2RelaxedMax => self.relaxed(Relaxed::MaxF64),
            I16x8RelaxedQ15mulrS => self.relaxed(Relaxed::Q15mulr),
            I16x8RelaxedDotI8x16I7x16S => self.relaxed(Relaxed::Dot),
            I32x4RelaxedDotI8x16I7x16AddS => self.relaxed(Relaxed::DotAdd),
            _ => return false,
        }
        true
    }
}
