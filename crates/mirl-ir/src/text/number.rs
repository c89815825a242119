//! Scalar literals: from text to bits and back, exactly.
//!
//! Bits are 64-bit words, the lowest first, as many as the type needs and with zeros above its width.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, Round, Status};
use smallvec::{SmallVec, smallvec};

use crate::Type;
use crate::notes::Notation;

/// The most characters in a float. The exact decimal form of any `f128` is shorter.
const MAX_FLOAT_LENGTH: usize = 20_000;

/// The largest binary exponent of an `f128` that is printed in decimal.
const MAX_DECIMAL_EXPONENT: i32 = 256;

pub(super) type Words = SmallVec<[u64; 2]>;

/// Why a literal has no value of a type.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Misfit {
    Form,
    Range,
}

/// The type of a literal that can have only one, or for `null` that which it has unless its place says otherwise.
pub(super) fn own_type(literal: &str) -> Option<Type> {
    match literal {
        "true" | "false" => Some(Type::I1),
        "null" => Some(Type::PTR),
        _ => None,
    }
}

/// Whether a word is a literal.
pub(super) fn is_literal_word(word: &str) -> bool {
    own_type(word).is_some() || matches!(word, "inf" | "nan") || word.starts_with("nan:")
}

pub(super) fn words_of(bits: u128) -> Words {
    smallvec![bits as u64, (bits >> 64) as u64]
}

/// The lowest 128 bits.
pub(super) fn low_bits(words: &[u64]) -> u128 {
    words.iter().take(2).rev().fold(0, |high, &word| high << 64 | u128::from(word))
}

/// The bits of `literal` as a `ty`, and how it was written.
pub(super) fn parse(literal: &str, ty: Type) -> Result<(Words, Notation), Misfit> {
    let bits = match ty {
        _ if own_type(literal) == Some(ty) => (literal == "true").into(),
        _ if literal == "null" && (ty.is_nullable() || ty == Type::ROOT) => 0,
        Type::ROOT => return parse_int(literal, ty.constant_bits()),
        Type::F16 => parse_float::<Half>(literal)?,
        Type::F32 => parse_float::<Single>(literal)?,
        Type::F64 => parse_float::<Double>(literal)?,
        Type::F128 => parse_float::<Quad>(literal)?,
        _ if ty.is_scalar() => return parse_int(literal, ty.constant_bits()),
        _ => return Err(Misfit::Form),
    };
    Ok((words_of(bits), Notation::default()))
}

/// Integers have no sign of their own, so whatever fits as signed or as unsigned will do.
fn parse_int(literal: &str, width: u32) -> Result<(Words, Notation), Misfit> {
    let (is_negative, unsigned) = split_sign(literal);
    let mut words = magnitude(unsigned, width)?;
    if is_negative {
        negate(&mut words, width);
        let fits = sign_bit(&words, width) || words.iter().all(|&word| word == 0);
        return if fits { Ok((words, Notation::Signed)) } else { Err(Misfit::Range) };
    }
    let notation = match unsigned.starts_with("0x") {
        true => Notation::Hex,
        false if sign_bit(&words, width) => Notation::Unsigned,
        false => Notation::Signed,
    };
    Ok((words, notation))
}

pub(super) fn split_sign(literal: &str) -> (bool, &str) {
    literal.strip_prefix('-').map_or((false, literal), |unsigned| (true, unsigned))
}

/// A decimal or hexadecimal number of at most `width` bits.
pub(super) fn magnitude(literal: &str, width: u32) -> Result<Words, Misfit> {
    let (radix, digits) = literal.strip_prefix("0x").map_or((10, literal), |digits| (16, digits));
    let is_number = digits.starts_with(|c: char| c.is_digit(radix))
        && digits.chars().all(|c| c == '_' || c.is_digit(radix));
    if !is_number {
        return Err(Misfit::Form);
    }
    let mut words: Words = smallvec![0; width.div_ceil(64) as usize];
    for digit in digits.chars().filter_map(|c| c.to_digit(radix)) {
        let mut carry = u128::from(digit);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            *word = carry as u64;
            carry >>= 64;
        }
        if carry != 0 || words[words.len() - 1] & !top_mask(width) != 0 {
            return Err(Misfit::Range);
        }
    }
    Ok(words)
}

/// The bits of the last word that lie within `width`.
fn top_mask(width: u32) -> u64 {
    u64::MAX >> (width.wrapping_neg() % 64)
}

fn sign_bit(words: &[u64], width: u32) -> bool {
    words[(width as usize - 1) / 64] >> ((width - 1) % 64) & 1 == 1
}

fn negate(words: &mut [u64], width: u32) {
    let mut carry = true;
    for word in words.iter_mut() {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
    words[words.len() - 1] &= top_mask(width);
}

fn parse_float<F: Float>(literal: &str) -> Result<u128, Misfit> {
    let (is_negative, unsigned) = split_sign(literal);
    let bits = match unsigned {
        "inf" => F::INFINITY.to_bits(),
        "nan" => F::NAN.to_bits(),
        _ if let Some(payload) = unsigned.strip_prefix("nan:") => {
            match low_bits(&magnitude(payload, F::PRECISION as u32 - 1)?) {
                0 => return Err(Misfit::Range),
                payload => F::INFINITY.to_bits() | payload,
            }
        }
        _ if unsigned.len() > MAX_FLOAT_LENGTH => return Err(Misfit::Range),
        _ if unsigned.starts_with(|c: char| c.is_ascii_digit()) && unsigned.is_ascii() => {
            let rounded = F::from_str_r(&unsigned.replace('_', ""), Round::NearestTiesToEven);
            let rounded = rounded.map_err(|_| Misfit::Form)?;
            if rounded.status.contains(Status::OVERFLOW) {
                return Err(Misfit::Range);
            }
            rounded.value.to_bits()
        }
        _ => return Err(Misfit::Form),
    };
    Ok(bits | u128::from(is_negative) << (F::BITS - 1))
}

/// The literal for the bits of a scalar.
pub(super) fn print(words: &[u64], ty: Type, notation: Notation) -> String {
    let bits = low_bits(words);
    match ty {
        Type::I1 => (bits != 0).to_string(),
        Type::PTR | Type::ROOT if bits == 0 => "null".to_owned(),
        Type::F16 => print_float(Half::from_bits(bits), |finite| finite.to_string()),
        Type::F32 => {
            print_float(Single::from_bits(bits), |_| format!("{:?}", f32::from_bits(bits as u32)))
        }
        Type::F64 => {
            print_float(Double::from_bits(bits), |_| format!("{:?}", f64::from_bits(bits as u64)))
        }
        Type::F128 => print_float(Quad::from_bits(bits), print_finite_quad),
        _ => print_int(words, ty.constant_bits(), notation),
    }
}

fn print_int(words: &[u64], width: u32, notation: Notation) -> String {
    let words = &words[..width.div_ceil(64) as usize];
    let mut magnitude = Words::from_slice(words);
    let is_negative = notation == Notation::Signed && sign_bit(words, width);
    if is_negative {
        negate(&mut magnitude, width);
    }
    if notation != Notation::Hex && magnitude.iter().skip(2).all(|&word| word == 0) {
        return format!("{}{}", if is_negative { "-" } else { "" }, low_bits(&magnitude));
    }
    let digits: String = words.iter().rev().map(|word| format!("{word:016x}")).collect();
    format!("0x{:0>1}", digits.trim_start_matches('0'))
}

/// The decimal digits of a very large or small `f128` take milliseconds to find, so those are in hex.
fn print_finite_quad(number: Quad) -> String {
    if number.is_zero() || number.ilogb().abs() <= MAX_DECIMAL_EXPONENT {
        return number.to_string();
    }
    let sign = if number.is_negative() { "-" } else { "" };
    let fraction = format!("{:028x}", number.to_bits() & ((1 << (Quad::PRECISION - 1)) - 1));
    let (lead, exponent) = (u8::from(!number.is_denormal()), number.ilogb().max(Quad::MIN_EXP));
    format!("{sign}0x{lead}.{:0<1}p{exponent}", fraction.trim_end_matches('0'))
}

fn print_float<F: Float>(number: F, print_finite: impl Fn(F) -> String) -> String {
    let sign = if number.is_negative() { "-" } else { "" };
    match number.abs().to_bits() {
        _ if number.is_finite() => print_finite(number),
        bits if bits == F::INFINITY.to_bits() => format!("{sign}inf"),
        bits if bits == F::NAN.to_bits() => format!("{sign}nan"),
        bits => format!("{sign}nan:{:#x}", bits ^ F::INFINITY.to_bits()),
    }
}
