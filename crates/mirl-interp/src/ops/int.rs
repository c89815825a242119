//! Integer opcodes, at any width: each is computed on unbounded numbers, then wrapped or clamped.

use std::ops::RangeInclusive;
use std::result::Result;

use mirl_ir::Opcode::{self, *};
use num_bigint::BigInt;

use crate::bits::ones;
use crate::{Bits, Trap};

/// The numbers that an unsigned integer of `width` bits holds.
pub(super) fn unsigned_range(width: u64) -> RangeInclusive<BigInt> {
    BigInt::ZERO..=ones(width).into()
}

/// The numbers that a signed integer of `width` bits holds.
pub(super) fn signed_range(width: u64) -> RangeInclusive<BigInt> {
    let max = BigInt::from(ones(width - 1));
    !&max..=max
}

pub(super) fn clamp(number: BigInt, range: RangeInclusive<BigInt>) -> BigInt {
    let (min, max) = range.into_inner();
    number.clamp(min, max)
}

/// An opcode whose operands and result all have `width` bits.
pub(crate) fn apply(opcode: Opcode, width: u64, operands: &[&Bits]) -> Result<Bits, Trap> {
    let u = |index: usize| operands[index].unsigned();
    let s = |index: usize| operands[index].signed(width);
    let amount = || Bits(&operands[operands.len() - 1].0 % width).low_u64();
    let joined = |high, low| u(high) << width | u(low);
    let half = |index: usize, which| operands[index].field(which * width / 2, width / 2);
    let signed_half = |index, which| half(index, which).signed(width / 2);
    let a = &operands[0].0;
    let number = match opcode {
        Udiv | Urem | Sdiv | Srem | SremWrapping if u(1) == BigInt::ZERO => {
            return Err(Trap::DivisionByZero);
        }
        Sdiv | Srem if !signed_range(width).contains(&(s(0) / s(1))) => {
            return Err(Trap::DivisionOverflow);
        }
        Add => u(0) + u(1),
        Sub => u(0) - u(1),
        Mul => u(0) * u(1),
        Udiv => u(0) / u(1),
        Sdiv => s(0) / s(1),
        Urem => u(0) % u(1),
        Srem | SremWrapping => s(0) % s(1),
        And => u(0) & u(1),
        Or => u(0) | u(1),
        Xor => u(0) ^ u(1),
        Shl => u(0) << amount(),
        Lshr => u(0) >> amount(),
        Ashr => s(0) >> amount(),
        Rotl => joined(0, 0) << amount() >> width,
        Rotr => joined(0, 0) >> amount(),
        Fshl => joined(0, 1) << amount() >> width,
        Fshr => joined(0, 1) >> amount(),
        Clz => (width - a.bits()).into(),
        Ctz => a.trailing_zeros().unwrap_or(width).into(),
        Popcnt => a.count_ones().into(),
        Bswap => reverse(operands[0], width, 8),
        Bitrev => reverse(operands[0], width, 1),
        Abs => s(0).into_parts().1.into(),
        Umin => u(0).min(u(1)),
        Umax => u(0).max(u(1)),
        Smin => s(0).min(s(1)),
        Smax => s(0).max(s(1)),
        UaddSat => clamp(u(0) + u(1), unsigned_range(width)),
        SaddSat => clamp(s(0) + s(1), signed_range(width)),
        UsubSat => clamp(u(0) - u(1), unsigned_range(width)),
        SsubSat => clamp(s(0) - s(1), signed_range(width)),
        Uavg => (u(0) + u(1) + 1) >> 1,
        // Doubled, so that the half which rounds it is an integer at width 1 too.
        SmulFixed => {
            let half = BigInt::from(1) << (width - 1);
            clamp((s(0) * s(1) * 2 + half) >> width, signed_range(width))
        }
        UaddHalves => half(0, 0).unsigned() + half(0, 1).unsigned(),
        SaddHalves => signed_half(0, 0) + signed_half(0, 1),
        DotHalves => signed_half(0, 0) * signed_half(1, 0) + signed_half(0, 1) * signed_half(1, 1),
        Bitselect => u(0) & u(2) | u(1) & !u(2),
        _ => unreachable!("{opcode} is no integer operation"),
    };
    Ok(Bits::wrap(number, width))
}

/// A comparison or a test for overflow.
pub(super) fn test(opcode: Opcode, width: u64, a: &Bits, b: &Bits) -> bool {
    let (ua, ub, sa, sb) = (a.unsigned(), b.unsigned(), a.signed(width), b.signed(width));
    match opcode {
        Eq => ua == ub,
        Ne => ua != ub,
        Ult => ua < ub,
        Ule => ua <= ub,
        Ugt => ua > ub,
        Uge => ua >= ub,
        Slt => sa < sb,
        Sle => sa <= sb,
        Sgt => sa > sb,
        Sge => sa >= sb,
        UaddOverflow => !unsigned_range(width).contains(&(ua + ub)),
        UsubOverflow => !unsigned_range(width).contains(&(ua - ub)),
        UmulOverflow => !unsigned_range(width).contains(&(ua * ub)),
        SaddOverflow => !signed_range(width).contains(&(sa + sb)),
        SsubOverflow => !signed_range(width).contains(&(sa - sb)),
        SmulOverflow => !signed_range(width).contains(&(sa * sb)),
        _ => unreachable!("{opcode} is no test of integers"),
    }
}

/// The pieces of `unit` bits in reverse order.
fn reverse(value: &Bits, width: u64, unit: u64) -> BigInt {
    let pieces = (0..width / unit).rev().map(|index| value.field(index * unit, unit));
    Bits::pack(pieces, unit).unsigned()
}
