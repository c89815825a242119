//! Conversions between scalars. Those between floats and integers go through exact, unbounded numbers.

use std::ops::RangeInclusive;
use std::result::Result;

use mirl_ir::Opcode::{self, *};
use num_bigint::{BigInt, Sign};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

use super::float::{decode, encode, join, reformat, split, with_format};
use super::int::{clamp, signed_range, unsigned_range};
use crate::{Bits, Trap};

/// Converts a value of `from` bits to one of `to` bits.
pub(crate) fn apply(opcode: Opcode, value: &Bits, from: u64, to: u64) -> Result<Bits, Trap> {
    let float = || with_format!(F = from, reformat::<F, Quad>(decode(value)));
    let nearest = |number: BigInt| with_format!(F = to, encode(to_float::<F>(&number)));
    Ok(match opcode {
        Trunc | Zext | PtrToInt | IntToPtr => value.field(0, to),
        Sext => Bits::wrap(value.signed(from), to),
        TruncSsat => Bits::wrap(clamp(value.signed(from), signed_range(to)), to),
        TruncUsat => Bits::wrap(clamp(value.signed(from), unsigned_range(to)), to),
        Fptrunc | Fpext => with_format!(F = to, encode(reformat::<Quad, F>(float()))),
        Uitofp => nearest(value.unsigned()),
        Sitofp => nearest(value.signed(from)),
        Fptoui => Bits::wrap(checked(float(), unsigned_range(to))?, to),
        Fptosi => Bits::wrap(checked(float(), signed_range(to))?, to),
        FptouiSat => Bits::wrap(saturated(float(), unsigned_range(to)), to),
        FptosiSat => Bits::wrap(saturated(float(), signed_range(to)), to),
        _ => unreachable!("{opcode} is no conversion of scalars"),
    })
}

fn to_float<F: Float>(number: &BigInt) -> F {
    let magnitude = join::<F>(number.magnitude(), 0);
    if number.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// The integer part. An infinity counts as the largest float, which is beyond every integer type.
fn to_integer(number: Quad) -> Option<BigInt> {
    if number.is_nan() {
        return None;
    }
    let (significand, exponent) = split(if number.is_finite() { number } else { Quad::largest() });
    let magnitude = if exponent < 0 { significand >> -exponent } else { significand << exponent };
    Some(BigInt::from_biguint(
        if number.is_negative() { Sign::Minus } else { Sign::Plus },
        magnitude,
    ))
}

fn checked(number: Quad, range: RangeInclusive<BigInt>) -> Result<BigInt, Trap> {
    to_integer(number).filter(|integer| range.contains(integer)).ok_or(Trap::Conversion)
}

fn saturated(number: Quad, range: RangeInclusive<BigInt>) -> BigInt {
    clamp(to_integer(number).unwrap_or_default(), range)
}
