//! The values that fit on one line: numbers, words, names, bytes, sets of flags, and lists of those.

use std::borrow::Cow;
use std::fmt::Write;

use super::Scalar;
use super::error::{Fault, YamlError};
use super::tree::Node;
use crate::coded::Coded;

/// A leading zero means octal, as it does to LLVM.
pub(super) fn integer(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |text| (-1, text));
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Scalar for $number {
            fn parse(node: Node<'_>) -> Result<Self, YamlError> {
                let number = integer(node.text()?).and_then(|number| number.try_into().ok());
                let (min, max) = (Self::MIN.into(), Self::MAX.into());
                number.ok_or_else(|| node.error(Fault::Number { min, max }))
            }

            fn print(&self, text: &mut String) {
                _ = write!(text, "{self}");
            }
        }
    )*};
}
numbers!(u8, u32, u64, i32, i64);

pub(super) fn hex(number: impl Into<u64>) -> impl FnOnce(&mut String) {
    move |text| _ = write!(text, "{:#X}", number.into())
}

const TRUE: [&str; 4] = ["true", "yes", "on", "y"];
const FALSE: [&str; 4] = ["false", "no", "off", "n"];

fn is_among(words: &[&str], text: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

impl Scalar for bool {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        match node.text()? {
            text if is_among(&TRUE, text) => Ok(true),
            text if is_among(&FALSE, text) => Ok(false),
            _ => Err(node.error(Fault::Expected("true or false"))),
        }
    }

    fn print(&self, text: &mut String) {
        _ = write!(text, "{self}");
    }
}

impl<T: Coded> Scalar for T {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        let word = node.text()?;
        let by_number = || T::from_code(integer(word)?.try_into().ok()?);
        let value = T::ROWS.iter().find(|row| row.2 == word).map(|row| row.0).or_else(by_number);
        value.ok_or_else(|| unknown(node, T::WHAT, T::ROWS.iter().map(|row| row.2)))
    }

    fn print(&self, text: &mut String) {
        text.push_str(self.word());
    }
}

pub(super) fn unknown(
    node: Node<'_>,
    what: &'static str,
    known: impl Iterator<Item = &'static str>,
) -> YamlError {
    let word = node.scalar().unwrap_or_default().to_owned();
    node.error(Fault::Unknown { what, word, known: known.collect::<Vec<_>>().join(", ") })
}

impl Scalar for Cow<'_, str> {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        Ok(node.text()?.to_owned().into())
    }

    fn print(&self, text: &mut String) {
        if is_plain(self) {
            return text.push_str(self);
        }
        text.push('"');
        for c in self.chars() {
            match c {
                // Two brackets would open a macro.
                '[' | '"' | '\\' => _ = write!(text, "\\x{:02X}", u32::from(c)),
                ' '..='~' => text.push(c),
                _ if c.is_alphanumeric() => text.push(c),
                _ => _ = write!(text, "\\U{:08X}", u32::from(c)),
            }
        }
        text.push('"');
    }
}

/// Whether every reader of YAML takes `name` for that string even without quotes.
fn is_plain(name: &str) -> bool {
    let is_inner = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-$/+".contains(&byte);
    matches!(name.as_bytes(), [b'.', first, ..] | [first, ..] if first.is_ascii_alphabetic() || *first == b'_')
        && name.bytes().all(is_inner)
        && ![&TRUE[..], &FALSE, &["null", ".inf", ".nan"]].iter().any(|words| is_among(words, name))
}

impl Scalar for Cow<'_, [u8]> {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let (pairs, odd) = node.text()?.as_bytes().as_chunks();
        let bytes = pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8));
        let bytes = bytes.collect::<Option<Vec<_>>>().filter(|_| odd.is_empty());
        bytes
            .map(Into::into)
            .ok_or_else(|| node.error(Fault::Expected("pairs of hexadecimal digits")))
    }

    fn print(&self, text: &mut String) {
        let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
        let digits = self.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]);
        let looks_like_number = digits.clone().all(|digit| digit.is_ascii_digit() || digit == 'E');
        let quote = looks_like_number.then_some('\'');
        text.reserve(2 * self.len());
        text.extend(quote.into_iter().chain(digits).chain(quote));
    }
}

impl<T: Scalar> Scalar for Vec<T> {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        node.items()?.map(T::parse).collect()
    }

    fn print(&self, text: &mut String) {
        print_list(text, self, T::print);
    }
}

pub(super) fn print_list<T>(
    text: &mut String,
    items: impl IntoIterator<Item = T>,
    print: impl Fn(T, &mut String),
) {
    text.push('[');
    for (index, item) in items.into_iter().enumerate() {
        text.push_str(if index == 0 { " " } else { ", " });
        print(item, text);
    }
    text.push_str(if text.ends_with('[') { "]" } else { " ]" });
}

/// The words for the bits of a set of flags. A bit without one is a number.
pub(super) struct FlagWords(pub(super) &'static [(u32, &'static str)]);

impl FlagWords {
    pub(super) fn parse(&self, node: Node<'_>) -> Result<u32, YamlError> {
        node.items()?.try_fold(0, |flags, item| {
            let word = item.text()?;
            let bit = self
                .0
                .iter()
                .find(|row| row.1 == word)
                .map(|row| row.0)
                .or_else(|| u32::parse(item).ok());
            Ok(flags | bit.ok_or_else(|| unknown(item, "flag", self.0.iter().map(|row| row.1)))?)
        })
    }

    pub(super) fn show(&self, flags: u32) -> impl FnOnce(&mut String) {
        let bits = (0..u32::BITS).map(|shift| 1 << shift).filter(move |bit| flags & bit != 0);
        move |text| {
            print_list(text, bits, |bit, text| match self.0.iter().find(|row| row.0 == bit) {
                Some((_, word)) => text.push_str(word),
                None => hex(bit)(text),
            });
        }
    }
}
