//! Strings and names: which need quotes, and how any bytes are written between them.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::error::{Cause, Parsed};

/// Each character that has a short escape, and the letter after its backslash.
const ESCAPES: [(char, char); 6] =
    [('\n', 'n'), ('\r', 'r'), ('\t', 't'), ('\0', '0'), ('\\', '\\'), ('"', '"')];

pub(super) fn is_name_char(c: char) -> bool {
    is_xid_continue(c) || c == '.' || c == '$'
}

pub(super) fn starts_word(c: char) -> bool {
    is_xid_start(c) || c == '_'
}

/// A name after its sigil, in quotes if it needs them.
pub fn name(sigil: char, name: &str) -> String {
    match !name.is_empty() && name.chars().all(is_name_char) {
        true => format!("{sigil}{name}"),
        false => format!("{sigil}{}", string(name)),
    }
}

/// The name of a block, which has no sigil.
pub(super) fn label(name: &str) -> String {
    let is_word = name.starts_with(starts_word) && name.chars().all(is_name_char);
    if is_word { name.to_owned() } else { string(name) }
}

/// `bytes` between quotes. What is visible text stands for itself.
pub(super) fn string(bytes: impl AsRef<[u8]>) -> String {
    let escape = |out: &mut String, bytes: &[u8]| {
        for byte in bytes {
            let _ = write!(out, "\\x{byte:02x}");
        }
    };
    let mut out = String::from('"');
    for chunk in bytes.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            match ESCAPES.iter().find(|(escaped, _)| *escaped == c) {
                Some(&(_, letter)) => out.extend(['\\', letter]),
                None if c == '\'' || is_xid_continue(c) || c.escape_debug().len() == 1 => {
                    out.push(c)
                }
                None => escape(&mut out, c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        escape(&mut out, chunk.invalid());
    }
    out + "\""
}

/// The bytes that a string token at `offset` stands for.
pub(super) fn unquote(token: &str, offset: usize) -> Parsed<Vec<u8>> {
    let mut rest = &token[1..token.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let backslash = offset + token.len() - escape.len() - 2;
        rest = unescape(escape, &mut bytes).ok_or_else(|| Cause::Escape.at(backslash))?;
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Reads what follows a backslash, and gives the text after it.
fn unescape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let hex =
        |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    if let Some(text) = text.strip_prefix('x') {
        let (digits, rest) = text.split_at_checked(2)?;
        bytes.push(hex(digits)? as u8);
        return Some(rest);
    }
    let (c, rest) = match text.strip_prefix("u{") {
        Some(text) => {
            let (digits, rest) = text.split_once('}')?;
            (char::from_u32(hex(digits)?)?, rest)
        }
        None => ESCAPES.iter().find_map(|&(c, letter)| Some((c, text.strip_prefix(letter)?)))?,
    };
    bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
    Some(rest)
}

/// The name that a bare or quoted `spelling` at `offset` stands for.
pub(super) fn unquote_name(spelling: &str, offset: usize) -> Parsed<Cow<'_, str>> {
    if !spelling.starts_with('"') {
        return Ok(spelling.into());
    }
    let name = String::from_utf8(unquote(spelling, offset)?);
    name.map(Cow::from).map_err(|_| Cause::NameEncoding.at(offset))
}
