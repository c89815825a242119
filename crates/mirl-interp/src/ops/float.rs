//! Float opcodes, in software, so that no answer depends on the machine that runs the interpreter.
//!
//! Invariant: a NaN that arithmetic gives is the positive quiet one. Only the sign operations keep a payload.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::result::Result;

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;
use num_bigint::BigUint;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round as Rounding};

use crate::{Bits, Trap};

/// Evaluates `$body` with `$format` standing for the float of `$width` bits.
macro_rules! with_format {
    ($format:ident = $width:expr, $body:expr) => {
        with_format!($format, $width, $body, 16 Half 32 Single 64 Double 128 Quad)
    };
    ($format:ident, $width:expr, $body:expr, $($bits:literal $name:ident)*) => {
        match $width {
            $($bits => {
                type $format = rustc_apfloat::ieee::$name;
                $body
            })*
            width => unreachable!("no float has {width} bits"),
        }
    };
}
pub(super) use with_format;

pub(super) fn decode<F: Float>(bits: &Bits) -> F {
    F::from_bits(bits.low_u128())
}

pub(super) fn encode<F: Float>(number: F) -> Bits {
    Bits(if number.is_nan() { F::NAN } else { number }.to_bits().into())
}

/// The nearest float of another format.
pub(super) fn reformat<F: FloatConvert<G>, G: Float>(number: F) -> G {
    number.convert(&mut false).value
}

/// The integer significand and the exponent whose product is the magnitude of a finite `number`.
pub(super) fn split<F: Float>(number: F) -> (BigUint, i32) {
    let (mut exponent, precision) = (0, F::PRECISION as i32);
    let significand = number.abs().frexp(&mut exponent).scalbn(precision).to_u128(128).value;
    (significand.into(), exponent - precision)
}

/// The float nearest to `significand` times two to the `exponent`, which is not subnormal.
pub(super) fn join<F: Float>(significand: &BigUint, exponent: i32) -> F {
    // Of the bits far below the last place, all that counts is whether any is set.
    let dropped = significand.bits().saturating_sub(F::PRECISION as u64 + 3);
    let is_inexact = significand.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let kept = Bits(significand >> dropped).low_u128() | u128::from(is_inexact);
    F::from_u128(kept).value.scalbn(exponent + dropped as i32)
}

/// An opcode whose first operand is a float of type `ty`, other than a comparison or a conversion.
pub(crate) fn apply(opcode: Opcode, ty: Type, operands: &[&Bits]) -> Result<Bits, Trap> {
    let sign_at = u64::from(ty.bits()) - 1;
    let with_sign = |negative| operands[0].with_field(sign_at, 1, &Bits::truth(negative));
    match opcode {
        Fneg => Ok(with_sign(!operands[0].0.bit(sign_at))),
        Fabs => Ok(with_sign(false)),
        Copysign => Ok(with_sign(operands[1].0.bit(sign_at))),
        FrexpExponent => Ok(with_format!(F = ty.bits(), exponent(decode::<F>(operands[0])))),
        _ => with_format!(F = ty.bits(), arithmetic::<F>(opcode, operands).map(encode))
            .ok_or(Trap::Unsupported(opcode, ty)),
    }
}

pub(super) fn test(opcode: Opcode, width: u64, a: &Bits, b: &Bits) -> bool {
    let order = with_format!(F = width, decode::<F>(a).partial_cmp(&decode(b)));
    match order {
        Some(Less) => matches!(opcode, Folt | Fole | Fone | Ford | Fult | Fule | Fune),
        Some(Equal) => matches!(opcode, Foeq | Fole | Foge | Ford | Fueq | Fule | Fuge),
        Some(Greater) => matches!(opcode, Fogt | Foge | Fone | Ford | Fugt | Fuge | Fune),
        None => matches!(opcode, Funo | Fueq | Fune | Fult | Fule | Fugt | Fuge),
    }
}

fn arithmetic<F>(opcode: Opcode, operands: &[&Bits]) -> Option<F>
where
    F: FloatConvert<Single> + FloatConvert<Double>,
    Single: FloatConvert<F>,
    Double: FloatConvert<F>,
{
    let (a, last) = (decode::<F>(operands[0]), operands[operands.len() - 1]);
    let (b, count) = (decode::<F>(last), last.low_u64() as i32);
    let to_integer = |rounding| a.round_to_integral(rounding).value;
    Some(match opcode {
        Fadd => (a + b).value,
        Fsub => (a - b).value,
        Fmul => (a * b).value,
        Fdiv => (a / b).value,
        Fma => a.mul_add(decode(operands[1]), b).value,
        Frem => a.c_fmod(b).value,
        Sqrt => square_root(a),
        Ceil => to_integer(Rounding::TowardPositive),
        Floor => to_integer(Rounding::TowardNegative),
        Ftrunc => to_integer(Rounding::TowardZero),
        Nearest => to_integer(Rounding::NearestTiesToEven),
        Round => to_integer(Rounding::NearestTiesToAway),
        FminNum | FmaxNum if a.is_nan() => b,
        FminNum | FmaxNum if b.is_nan() => a,
        Fmin | FminNum => a.minimum(b),
        Fmax | FmaxNum => a.maximum(b),
        Ldexp => a.scalbn(count),
        FrexpFraction => a.frexp(&mut 0),
        // A library has no functions for `f16`, and uses those for `f32`.
        Powi if F::BITS == 16 => reformat(power::<Single>(reformat(a), count)),
        Powi => power(a, count),
        _ if F::BITS <= 32 => {
            let [a, b] = [a, b].map(|x| f32::from_bits(reformat::<F, Single>(x).to_bits() as u32));
            reformat(Single::from_bits(library(opcode).0(a, b).to_bits().into()))
        }
        _ if F::BITS == 64 => {
            let [a, b] = [a, b].map(|x| f64::from_bits(x.to_bits() as u64));
            F::from_bits(library(opcode).1(a, b).to_bits().into())
        }
        _ => return None,
    })
}

type Libcall<T> = fn(T, T) -> T;

/// The library functions for `f32` and `f64`. One that takes a single operand ignores the second.
fn library(opcode: Opcode) -> (Libcall<f32>, Libcall<f64>) {
    macro_rules! unary {
        ($name:ident) => {
            (|x, _| libm::Libm::<f32>::$name(x), |x, _| libm::Libm::<f64>::$name(x))
        };
    }
    match opcode {
        Sin => unary!(sin),
        Cos => unary!(cos),
        Tan => unary!(tan),
        Asin => unary!(asin),
        Acos => unary!(acos),
        Atan => unary!(atan),
        Sinh => unary!(sinh),
        Cosh => unary!(cosh),
        Tanh => unary!(tanh),
        Exp => unary!(exp),
        Exp2 => unary!(exp2),
        Exp10 => unary!(exp10),
        Log => unary!(log),
        Log2 => unary!(log2),
        Log10 => unary!(log10),
        Atan2 => (libm::atan2f, libm::atan2),
        Pow => (libm::powf, libm::pow),
        _ => unreachable!("{opcode} is no float operation"),
    }
}

fn exponent<F: Float>(number: F) -> Bits {
    Bits::wrap(if number.is_finite_non_zero() { number.ilogb() + 1 } else { 0 }, 32)
}

fn square_root<F: Float>(number: F) -> F {
    if number.is_negative() && !number.is_zero() {
        return F::NAN;
    } else if !number.is_finite_non_zero() {
        return number;
    }
    // Scaled so that the exponent is even and the integer root has bits to spare.
    let (significand, exponent) = split(number);
    let scale = 2 * F::PRECISION as i32 + (exponent & 1);
    let square = significand << scale;
    let root = square.sqrt();
    let is_inexact = &root * &root != square;
    join(&(root | BigUint::from(is_inexact)), (exponent - scale) / 2)
}

fn power<F: Float>(mut base: F, exponent: i32) -> F {
    let one = F::from_u128(1).value;
    let mut product = one;
    for bit in 0..32 {
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            product = (product * base).value;
        }
        base = (base * base).value;
    }
    if exponent < 0 { (one / product).value } else { product }
}
