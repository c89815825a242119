//! The values of integer, float and string literals.

use std::borrow::Cow;

use memchr::memchr;
use mirl_ir::Type;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};
use smallvec::smallvec;

use super::Cursor;
use crate::attributes::{known_alignment, required_alignment};
use crate::error::Result;
use crate::translate::Words;

impl Cursor<'_> {
    /// A count, an index or an alignment.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Result<u64> {
        match self.eat_short_number(0) {
            Some(number) => Ok(number),
            None => self.long_number(),
        }
    }

    fn long_number(&mut self) -> Result<u64> {
        let (value, length) = self.peek_digits(0);
        if length == 0 || !self.word_ends_at(length) {
            return Err(self.expected("a number"));
        }
        self.advance(length);
        Ok(value)
    }

    /// The number after `align`, as a promise about an address: a smaller one is as true.
    #[inline(always)]
    pub(crate) fn known_alignment(&mut self) -> Result<u32> {
        let at = self.offset();
        known_alignment(self.number()?, at)
    }

    /// The number after `align`, as a demand.
    pub(crate) fn required_alignment(&mut self) -> Result<u32> {
        let at = self.offset();
        required_alignment(self.number()?, at)
    }

    /// An integer, modulo 2 to the 64.
    #[inline(always)]
    pub(crate) fn integer(&mut self) -> Result<u64> {
        match self.eat_short_number(0) {
            Some(number) => Ok(number),
            None => self.long_integer(),
        }
    }

    fn long_integer(&mut self) -> Result<u64> {
        let sign = usize::from(self.peek() == b'-');
        let (magnitude, length) = self.peek_digits(sign);
        if length == 0 || !self.word_ends_at(sign + length) {
            return Ok(self.wide_integer(u64::BITS)?[0]);
        }
        self.advance(sign + length);
        Ok(if sign == 1 { magnitude.wrapping_neg() } else { magnitude })
    }

    /// An integer in two's complement, in enough words for `bits`.
    pub(crate) fn wide_integer(&mut self, bits: u32) -> Result<Words> {
        let word = self.peek_word();
        let digits = word.strip_prefix(b"-").unwrap_or(word);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return Err(self.expected("an integer"));
        }
        let mut words: Words = smallvec![0; bits.div_ceil(64) as usize];
        for digit in digits {
            multiply_add(&mut words, 10, (digit - b'0').into());
        }
        if digits.len() < word.len() {
            words.iter_mut().for_each(|word| *word = !*word);
            multiply_add(&mut words, 1, 1);
        }
        self.advance(word.len());
        Ok(words)
    }

    /// The bits of a float of type `ty`.
    pub(crate) fn float(&mut self, ty: Type) -> Result<u128> {
        let rest = self.rest();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let token = &rest[..rest.iter().take_while(is_part).count()];
        let bits = std::str::from_utf8(token).ok().and_then(|token| float_bits(token, ty));
        let bits = bits.ok_or_else(|| self.expected(&format!("a constant that {ty} can hold")))?;
        self.advance(token.len());
        Ok(bits)
    }
}

fn multiply_add(words: &mut [u64], factor: u64, mut carry: u64) {
    for word in words {
        (*word, carry) = word.carrying_mul(factor, carry);
    }
}

fn float_bits(token: &str, ty: Type) -> Option<u128> {
    if let Some(digits) = token.strip_prefix("0xH") {
        return u16::from_str_radix(digits, 16).ok().filter(|_| ty == Type::F16).map(u128::from);
    }
    if let Some(digits) = token.strip_prefix("0xL") {
        // The lower word is written first.
        let swapped = u128::from_str_radix(digits, 16).ok()?;
        return (ty == Type::F128 && digits.len() == 32).then_some(swapped.rotate_left(64));
    }
    // Every other literal is a double, whatever its type.
    let double = match token.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => token.parse::<f64>().ok()?.to_bits(),
    };
    match ty {
        Type::F16 => exactly::<Half>(double),
        Type::F32 => narrowed(f64::from_bits(double)).or_else(|| exactly::<Single>(double)),
        Type::F64 => Some(double.into()),
        _ => exactly::<Quad>(double),
    }
}

/// The quick way to a `float`, for all but NaNs.
fn narrowed(double: f64) -> Option<u128> {
    (f64::from(double as f32) == double).then(|| (double as f32).to_bits().into())
}

/// The bits of the same number in another format, if it has one.
fn exactly<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    let mut loses_information = false;
    let converted = double.convert(&mut loses_information).value.to_bits();
    // Converting sets the quiet bit, which a literal must not gain.
    let quiet_bit = u128::from(double.is_signaling()) << (F::PRECISION - 2);
    (!loses_information).then_some(converted & !quiet_bit)
}

/// The bytes that a string stands for: `\\` is a backslash and `\41` an `A`.
pub(crate) fn unescape(mut spelling: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', spelling).is_none() {
        return Cow::Borrowed(spelling);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(spelling.len());
    loop {
        let (byte, length) = match *spelling {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match (digit(high), digit(low)) {
                (Some(high), Some(low)) => ((high << 4 | low) as u8, 3),
                _ => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        spelling = &spelling[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_bits() {
        assert_eq!(float_bits("-1.500000e+00", Type::F32), Some(0xBFC0_0000));
        assert_eq!(float_bits("0x7FF4000000000000", Type::F32), Some(0x7FA0_0000));
        assert_eq!(float_bits("0x7FF8000020000000", Type::F32), Some(0x7FC0_0001));
        assert_eq!(float_bits("0x36A0000000000000", Type::F32), Some(1));
        assert_eq!(float_bits("1.0", Type::F16), float_bits("0xH3C00", Type::F16));
        let one = float_bits("0xL00000000000000003FFF000000000000", Type::F128);
        assert_eq!(one, Some(0x3FFF << 112));
        assert_eq!(float_bits("0.1", Type::F32), None);
    }

    #[test]
    fn integers_wrap_at_their_width() {
        let wide = |text: &str| Cursor::new(text.as_bytes(), 0).wide_integer(128).unwrap().to_vec();
        assert_eq!(wide("18446744073709551617"), [1, 1]);
        assert_eq!(wide("-18446744073709551616"), [0, u64::MAX]);
        assert_eq!(Cursor::new(b"18446744073709551615", 0).integer(), Ok(u64::MAX));
        assert_eq!(Cursor::new(b"-9223372036854775808", 0).integer(), Ok(1 << 63));
    }

    #[test]
    fn a_stray_backslash_stands_for_itself() {
        assert_eq!(*unescape(br"a\00\\41\zz\"), *b"a\0\\41\\zz\\");
    }
}
