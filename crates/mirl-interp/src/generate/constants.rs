//! Random bits that favour the edges: the limits of ranges, carries between words, and ties in rounding.

use mirl_ir::Type;
use num_bigint::BigInt;

use super::palette::WIDTHS;
use super::random::Random;
use crate::Bits;

/// The exponents at which a narrower float overflows, becomes subnormal, or vanishes.
const FORMAT_LIMITS: [i64; 14] =
    [15, 16, -14, -15, -24, -25, 127, 128, -126, -149, -150, 1023, -1022, -1075];

/// A scalar of type `ty`, which has `width` bits.
pub(super) fn scalar(random: &mut Random, ty: Type, width: u64) -> Bits {
    if ty.is_float() { float(random, width) } else { int(random, width) }
}

pub(super) fn noise(random: &mut Random, width: u64) -> Bits {
    Bits::pack((0..width.div_ceil(64)).map(|_| random.word().into()), 64).field(0, width)
}

pub(super) fn int(random: &mut Random, width: u64) -> Bits {
    let power = |exponent: u64| BigInt::from(1) << exponent;
    let (nudge, place) = (random.pick(&[-1, 0, 0, 1]), random.below(width));
    let number = match random.below(12) {
        0 => BigInt::from(nudge),
        1 => power(width - 1) + nudge,
        2 => random.below(10).into(),
        3 => BigInt::from(random.pick(&[width, width / 2, place, 32, 64])) + nudge,
        4 => power(place) + nudge,
        5 => power(random.pick(&WIDTHS).into()) / 2 + nudge,
        // Half way between two floats.
        6 => power(place) + power(place.saturating_sub(random.pick(&[11, 24, 53, 113]))) + nudge,
        7 => {
            let halves =
                (0..width.div_ceil(32)).map(|_| random.pick(&[0, 1, 1 << 31, 0xffff_ffff]).into());
            Bits::pack(halves, 32).unsigned()
        }
        8 | 9 => noise(random, place + 1).unsigned(),
        _ => noise(random, width).unsigned(),
    };
    Bits::wrap(if random.one_in(4) { -number } else { number }, width)
}

fn float(random: &mut Random, width: u64) -> Bits {
    let exponent_bits = match width {
        16 => 5,
        32 => 8,
        64 => 11,
        _ => 15,
    };
    let (fraction_bits, bias) = (width - 1 - exponent_bits, (1 << (exponent_bits - 1)) - 1);
    let exponent = match random.below(12) {
        0 => random.pick(&[-bias, -bias, 1 - bias]),
        1 => random.pick(&[bias, bias + 1, bias + 1]),
        2 => random.pick(&FORMAT_LIMITS),
        3..6 => i64::from(random.pick(&WIDTHS)) - random.below(3) as i64,
        6 => random.below(2 * bias as u64) as i64 - bias,
        _ => random.below(12) as i64 - 3,
    };
    let upper_bits = random.pick(&[1, 3, 11, 24, 53]).min(fraction_bits);
    let fraction = match random.below(6) {
        0 | 1 => BigInt::from(random.pick(&[0, 0, 0, 1, -1])),
        2 | 3 => {
            (noise(random, upper_bits).unsigned() << (fraction_bits - upper_bits))
                + random.pick(&[0, 0, 1])
        }
        _ => noise(random, fraction_bits).unsigned(),
    };
    let biased = (exponent + bias).clamp(0, 2 * bias + 1) as u64;
    Bits::wrap(fraction, fraction_bits)
        .with_field(fraction_bits, exponent_bits, &biased.into())
        .with_field(width - 1, 1, &Bits::truth(random.one_in(3)))
}
