//! The wasm instruction for each vector operation, on lanes of 1, 2, 4 and 8 bytes.

use mirl_ir::Opcode;
use mirl_legal::Extra;
use wasm_encoder::InstructionSink;

macro_rules! table {
    ($sink:ident, $kind:ident, $operation:ident, $bytes:ident; $($name:ident $on_1:tt $on_2:tt $on_4:tt $on_8:tt;)*) => {
        match ($operation, $bytes) {
            $(
                ($kind::$name, 1) => table!($sink $on_1),
                ($kind::$name, 2) => table!($sink $on_2),
                ($kind::$name, 4) => table!($sink $on_4),
                ($kind::$name, 8) => table!($sink $on_8),
            )*
            _ => table!($sink _),
        }
    };
    ($sink:ident _) => {
        unreachable!("the legaliser leaves only vector operations that the machine has")
    };
    ($sink:ident $instruction:ident) => {
        _ = $sink.$instruction()
    };
}

pub(super) fn plain(sink: &mut InstructionSink<'_>, opcode: Opcode, lane_bytes: u8) {
    table! { sink, Opcode, opcode, lane_bytes;
        Add         i8x16_add i16x8_add i32x4_add i64x2_add;
        Sub         i8x16_sub i16x8_sub i32x4_sub i64x2_sub;
        Mul         _ i16x8_mul i32x4_mul i64x2_mul;
        And         v128_and v128_and v128_and v128_and;
        Or          v128_or v128_or v128_or v128_or;
        Xor         v128_xor v128_xor v128_xor v128_xor;
        Bitselect   v128_bitselect v128_bitselect v128_bitselect v128_bitselect;
        Shl         i8x16_shl i16x8_shl i32x4_shl i64x2_shl;
        Lshr        i8x16_shr_u i16x8_shr_u i32x4_shr_u i64x2_shr_u;
        Ashr        i8x16_shr_s i16x8_shr_s i32x4_shr_s i64x2_shr_s;
        Abs         i8x16_abs i16x8_abs i32x4_abs i64x2_abs;
        Popcnt      i8x16_popcnt _ _ _;
        Umin        i8x16_min_u i16x8_min_u i32x4_min_u _;
        Umax        i8x16_max_u i16x8_max_u i32x4_max_u _;
        Smin        i8x16_min_s i16x8_min_s i32x4_min_s _;
        Smax        i8x16_max_s i16x8_max_s i32x4_max_s _;
        UaddSat     i8x16_add_sat_u i16x8_add_sat_u _ _;
        SaddSat     i8x16_add_sat_s i16x8_add_sat_s _ _;
        UsubSat     i8x16_sub_sat_u i16x8_sub_sat_u _ _;
        SsubSat     i8x16_sub_sat_s i16x8_sub_sat_s _ _;
        Uavg        i8x16_avgr_u i16x8_avgr_u _ _;
        SmulFixed   _ i16x8_q15mulr_sat_s _ _;
        UaddHalves  _ i16x8_extadd_pairwise_i8x16_u i32x4_extadd_pairwise_i16x8_u _;
        SaddHalves  _ i16x8_extadd_pairwise_i8x16_s i32x4_extadd_pairwise_i16x8_s _;
        DotHalves   _ _ i32x4_dot_i16x8_s _;
        Swizzle     i8x16_swizzle _ _ _;
        Eq          i8x16_eq i16x8_eq i32x4_eq i64x2_eq;
        Ne          i8x16_ne i16x8_ne i32x4_ne i64x2_ne;
        Ult         i8x16_lt_u i16x8_lt_u i32x4_lt_u _;
        Ule         i8x16_le_u i16x8_le_u i32x4_le_u _;
        Ugt         i8x16_gt_u i16x8_gt_u i32x4_gt_u _;
        Uge         i8x16_ge_u i16x8_ge_u i32x4_ge_u _;
        Slt         i8x16_lt_s i16x8_lt_s i32x4_lt_s i64x2_lt_s;
        Sle         i8x16_le_s i16x8_le_s i32x4_le_s i64x2_le_s;
        Sgt         i8x16_gt_s i16x8_gt_s i32x4_gt_s i64x2_gt_s;
        Sge         i8x16_ge_s i16x8_ge_s i32x4_ge_s i64x2_ge_s;
        Fadd        _ _ f32x4_add f64x2_add;
        Fsub        _ _ f32x4_sub f64x2_sub;
        Fmul        _ _ f32x4_mul f64x2_mul;
        Fdiv        _ _ f32x4_div f64x2_div;
        Fneg        _ _ f32x4_neg f64x2_neg;
        Fabs        _ _ f32x4_abs f64x2_abs;
        Sqrt        _ _ f32x4_sqrt f64x2_sqrt;
        Ceil        _ _ f32x4_ceil f64x2_ceil;
        Floor       _ _ f32x4_floor f64x2_floor;
        Ftrunc      _ _ f32x4_trunc f64x2_trunc;
        Nearest     _ _ f32x4_nearest f64x2_nearest;
        Fmin        _ _ f32x4_min f64x2_min;
        Fmax        _ _ f32x4_max f64x2_max;
        Foeq        _ _ f32x4_eq f64x2_eq;
        Fune        _ _ f32x4_ne f64x2_ne;
        Folt        _ _ f32x4_lt f64x2_lt;
        Fole        _ _ f32x4_le f64x2_le;
        Fogt        _ _ f32x4_gt f64x2_gt;
        Foge        _ _ f32x4_ge f64x2_ge;
        TruncSsat   i8x16_narrow_i16x8_s i16x8_narrow_i32x4_s _ _;
        TruncUsat   i8x16_narrow_i16x8_u i16x8_narrow_i32x4_u _ _;
        Fptrunc     _ _ f32x4_demote_f64x2_zero _;
        Fpext       _ _ _ f64x2_promote_low_f32x4;
        FptouiSat   _ _ i32x4_trunc_sat_f32x4_u i32x4_trunc_sat_f64x2_u_zero;
        FptosiSat   _ _ i32x4_trunc_sat_f32x4_s i32x4_trunc_sat_f64x2_s_zero;
        Uitofp      _ _ f32x4_convert_i32x4_u f64x2_convert_low_i32x4_u;
        Sitofp      _ _ f32x4_convert_i32x4_s f64x2_convert_low_i32x4_s;
    }
}

pub(super) fn extra(sink: &mut InstructionSink<'_>, extra: Extra, lane_bytes: u8) {
    table! { sink, Extra, extra, lane_bytes;
        Not         v128_not v128_not v128_not v128_not;
        AndNot      v128_andnot v128_andnot v128_andnot v128_andnot;
        Negate      i8x16_neg i16x8_neg i32x4_neg i64x2_neg;
        PseudoMin   _ _ f32x4_pmin f64x2_pmin;
        PseudoMax   _ _ f32x4_pmax f64x2_pmax;
        ZextLow     _ i16x8_extend_low_i8x16_u i32x4_extend_low_i16x8_u i64x2_extend_low_i32x4_u;
        ZextHigh    _ i16x8_extend_high_i8x16_u i32x4_extend_high_i16x8_u i64x2_extend_high_i32x4_u;
        SextLow     _ i16x8_extend_low_i8x16_s i32x4_extend_low_i16x8_s i64x2_extend_low_i32x4_s;
        SextHigh    _ i16x8_extend_high_i8x16_s i32x4_extend_high_i16x8_s i64x2_extend_high_i32x4_s;
        UmulLow     _ i16x8_extmul_low_i8x16_u i32x4_extmul_low_i16x8_u i64x2_extmul_low_i32x4_u;
        UmulHigh    _ i16x8_extmul_high_i8x16_u i32x4_extmul_high_i16x8_u i64x2_extmul_high_i32x4_u;
        SmulLow     _ i16x8_extmul_low_i8x16_s i32x4_extmul_low_i16x8_s i64x2_extmul_low_i32x4_s;
        SmulHigh    _ i16x8_extmul_high_i8x16_s i32x4_extmul_high_i16x8_s i64x2_extmul_high_i32x4_s;
        AnyTrue     v128_any_true v128_any_true v128_any_true v128_any_true;
        AllTrue     i8x16_all_true i16x8_all_true i32x4_all_true i64x2_all_true;
        Bitmask     i8x16_bitmask i16x8_bitmask i32x4_bitmask i64x2_bitmask;
    }
}
