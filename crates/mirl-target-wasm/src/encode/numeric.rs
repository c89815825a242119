//! The wasm instruction for each legal operation on numbers.

use mirl_abi::MachineType;
use mirl_ir::{Opcode, Type};
use wasm_encoder::InstructionSink;

/// An operation whose operands have the type `ty`.
#[inline]
pub(super) fn operation(sink: &mut InstructionSink<'_>, opcode: Opcode, ty: Type) {
    macro_rules! table {
        ($($opcode:ident $on_32_bits:ident $on_64_bits:ident;)*) => {
            match (opcode, ty.bits()) {
                $(
                    (Opcode::$opcode, 32) => sink.$on_32_bits(),
                    (Opcode::$opcode, 64) => sink.$on_64_bits(),
                )*
                _ => unreachable!("the legaliser leaves no `{opcode}` of {ty}"),
            }
        };
    }
    table! {
        Add      i32_add      i64_add;
        Sub      i32_sub      i64_sub;
        Mul      i32_mul      i64_mul;
        Udiv     i32_div_u    i64_div_u;
        Sdiv     i32_div_s    i64_div_s;
        Urem     i32_rem_u    i64_rem_u;
        Srem     i32_rem_s    i64_rem_s;
        And      i32_and      i64_and;
        Or       i32_or       i64_or;
        Xor      i32_xor      i64_xor;
        Shl      i32_shl      i64_shl;
        Lshr     i32_shr_u    i64_shr_u;
        Ashr     i32_shr_s    i64_shr_s;
        Rotl     i32_rotl     i64_rotl;
        Rotr     i32_rotr     i64_rotr;
        Clz      i32_clz      i64_clz;
        Ctz      i32_ctz      i64_ctz;
        Popcnt   i32_popcnt   i64_popcnt;
        IsZero   i32_eqz      i64_eqz;
        Eq       i32_eq       i64_eq;
        Ne       i32_ne       i64_ne;
        Ult      i32_lt_u     i64_lt_u;
        Ule      i32_le_u     i64_le_u;
        Ugt      i32_gt_u     i64_gt_u;
        Uge      i32_ge_u     i64_ge_u;
        Slt      i32_lt_s     i64_lt_s;
        Sle      i32_le_s     i64_le_s;
        Sgt      i32_gt_s     i64_gt_s;
        Sge      i32_ge_s     i64_ge_s;
        Fadd     f32_add      f64_add;
        Fsub     f32_sub      f64_sub;
        Fmul     f32_mul      f64_mul;
        Fdiv     f32_div      f64_div;
        Fneg     f32_neg      f64_neg;
        Fabs     f32_abs      f64_abs;
        Copysign f32_copysign f64_copysign;
        Sqrt     f32_sqrt     f64_sqrt;
        Ceil     f32_ceil     f64_ceil;
        Floor    f32_floor    f64_floor;
        Ftrunc   f32_trunc    f64_trunc;
        Nearest  f32_nearest  f64_nearest;
        Fmin     f32_min      f64_min;
        Fmax     f32_max      f64_max;
        Foeq     f32_eq       f64_eq;
        Fune     f32_ne       f64_ne;
        Folt     f32_lt       f64_lt;
        Fole     f32_le       f64_le;
        Fogt     f32_gt       f64_gt;
        Foge     f32_ge       f64_ge;
    };
}

pub(super) fn conversion(sink: &mut InstructionSink<'_>, opcode: Opcode, from: Type, to: Type) {
    macro_rules! table {
        ($($opcode:ident $from:ident $to:ident $instruction:ident;)*) => {
            match (opcode, from, to) {
                $((Opcode::$opcode, Type::$from, Type::$to) => sink.$instruction(),)*
                _ => unreachable!("the legaliser leaves no `{opcode}` from {from} to {to}"),
            }
        };
    }
    table! {
        Trunc     I64 I32 i32_wrap_i64;
        Zext      I32 I64 i64_extend_i32_u;
        Sext      I32 I64 i64_extend_i32_s;
        Fptrunc   F64 F32 f32_demote_f64;
        Fpext     F32 F64 f64_promote_f32;
        Bitcast   I32 F32 f32_reinterpret_i32;
        Bitcast   F32 I32 i32_reinterpret_f32;
        Bitcast   I64 F64 f64_reinterpret_i64;
        Bitcast   F64 I64 i64_reinterpret_f64;
        Fptoui    F32 I32 i32_trunc_f32_u;
        Fptoui    F32 I64 i64_trunc_f32_u;
        Fptoui    F64 I32 i32_trunc_f64_u;
        Fptoui    F64 I64 i64_trunc_f64_u;
        Fptosi    F32 I32 i32_trunc_f32_s;
        Fptosi    F32 I64 i64_trunc_f32_s;
        Fptosi    F64 I32 i32_trunc_f64_s;
        Fptosi    F64 I64 i64_trunc_f64_s;
        FptouiSat F32 I32 i32_trunc_sat_f32_u;
        FptouiSat F32 I64 i64_trunc_sat_f32_u;
        FptouiSat F64 I32 i32_trunc_sat_f64_u;
        FptouiSat F64 I64 i64_trunc_sat_f64_u;
        FptosiSat F32 I32 i32_trunc_sat_f32_s;
        FptosiSat F32 I64 i64_trunc_sat_f32_s;
        FptosiSat F64 I32 i32_trunc_sat_f64_s;
        FptosiSat F64 I64 i64_trunc_sat_f64_s;
        Uitofp    I32 F32 f32_convert_i32_u;
        Uitofp    I32 F64 f64_convert_i32_u;
        Uitofp    I64 F32 f32_convert_i64_u;
        Uitofp    I64 F64 f64_convert_i64_u;
        Sitofp    I32 F32 f32_convert_i32_s;
        Sitofp    I32 F64 f64_convert_i32_s;
        Sitofp    I64 F32 f32_convert_i64_s;
        Sitofp    I64 F64 f64_convert_i64_s;
    };
}

/// Extends the sign of the lowest `bytes` of an integer.
pub(super) fn extend_part(sink: &mut InstructionSink<'_>, ty: MachineType, bytes: u8) {
    match (ty, bytes) {
        (MachineType::I32, 1) => sink.i32_extend8_s(),
        (MachineType::I32, 2) => sink.i32_extend16_s(),
        (MachineType::I64, 1) => sink.i64_extend8_s(),
        (MachineType::I64, 2) => sink.i64_extend16_s(),
        (MachineType::I64, 4) => sink.i64_extend32_s(),
        _ => unreachable!("the legaliser leaves no extension of {bytes} bytes to {ty}"),
    };
}
