//! Addresses and sizes on a command line.

use std::num::ParseIntError;

/// A number in decimal, or after `0x` in hexadecimal.
pub(super) fn parse(text: &str) -> Result<u64, ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}
