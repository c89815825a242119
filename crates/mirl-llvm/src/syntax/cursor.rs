//! A place in the text, and the tokens that can be taken from it. No token is ever stored.
//!
//! Invariant: between calls the cursor stands on the first byte of a token, or at the end.

use std::fmt;

use memchr::memchr;

use crate::error::{Error, ErrorKind, Result, excerpt};

/// What follows a `%`, `@`, `$` or `!`, or precedes the colon of a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'a> {
    Number(u32),
    /// As it is spelled, without quotes but with its escapes.
    Text(&'a [u8]),
}

impl Name<'_> {
    /// Whether LLVM gives a global of this name a meaning of its own.
    pub(crate) fn is_reserved(self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(b"llvm."))
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => excerpt(text).fmt(f),
        }
    }
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// The offset of the first line feed from `at` on, or of the end.
fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |distance| at + distance)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

/// Moving.
impl<'a> Cursor<'a> {
    /// A cursor on the first token from `at` on.
    pub(crate) fn new(text: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.seek(at);
        cursor
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The first byte of the next token; zero at the end.
    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// The byte `distance` after that.
    #[inline]
    pub(crate) fn peek_at(&self, distance: usize) -> u8 {
        self.byte(self.at + distance)
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// Moves to the first token from `at` on.
    #[inline]
    pub(crate) fn seek(&mut self, at: usize) {
        let at = at + usize::from(self.byte(at) == b' ');
        let byte = self.byte(at);
        self.at = if byte > b' ' && byte != b';' { at } else { self.after_blanks(at) };
    }

    #[inline(never)]
    fn after_blanks(&self, mut at: usize) -> usize {
        // LLVM pads each label with spaces, up to a comment in column 50.
        const PADDING: &[u8] = b"        ";
        while self.text.get(at..at + PADDING.len()) == Some(PADDING) {
            at += PADDING.len();
        }
        loop {
            match self.byte(at) {
                b' ' | b'\n' | b'\t' | b'\r' => at += 1,
                b';' => at = line_end(self.text, at),
                _ => return at,
            }
        }
    }

    /// Moves past a token of `length` bytes.
    #[inline]
    pub(crate) fn advance(&mut self, length: usize) {
        self.seek(self.at + length);
    }

    /// Moves to the first token of a later line.
    pub(crate) fn skip_line(&mut self) {
        self.seek(line_end(self.text, self.at));
    }
}

/// Punctuation and keywords.
impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub(crate) fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_token(&[punctuation])) }
    }

    #[inline]
    pub(crate) fn at_keyword(&self, keyword: &str) -> bool {
        self.rest().starts_with(keyword.as_bytes()) && self.word_ends_at(keyword.len())
    }

    /// Whether a word cannot go on at `distance` from here.
    #[inline]
    pub(crate) fn word_ends_at(&self, distance: usize) -> bool {
        !IS_WORD_BYTE[usize::from(self.peek_at(distance))]
    }

    #[inline]
    pub(crate) fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline]
    pub(crate) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) {
            Ok(())
        } else {
            Err(self.expected_token(keyword.as_bytes()))
        }
    }

    /// The run of letters, digits and `_.$-` that starts here. It may be empty.
    #[inline]
    pub(crate) fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !IS_WORD_BYTE[usize::from(byte)]);
        &rest[..length.unwrap_or(rest.len())]
    }

    #[inline]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Steps through a list with commas, after its opening bracket: whether an item comes before `close`.
    #[inline]
    pub(crate) fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !is_first {
            self.expect(b',')?;
        }
        Ok(true)
    }

    /// Takes a comma, unless it starts the metadata that is attached to an instruction or a global.
    #[inline]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    pub(crate) fn expect_end(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }
}

/// Names and strings.
impl<'a> Cursor<'a> {
    /// The name after `sigil`.
    #[inline]
    pub(crate) fn name(&mut self, sigil: u8) -> Result<Name<'a>> {
        if self.peek() != sigil {
            return Err(self.expected_token(&[sigil]));
        }
        self.at += 1;
        self.bare_name()
    }

    /// A name with no sigil.
    #[inline]
    pub(crate) fn bare_name(&mut self) -> Result<Name<'a>> {
        let (number, length) = self.peek_digits(0);
        match u32::try_from(number) {
            Ok(number) if length > 0 && self.word_ends_at(length) => {
                self.advance(length);
                Ok(Name::Number(number))
            }
            _ => self.spelled_name().map(Name::Text),
        }
    }

    fn spelled_name(&mut self) -> Result<&'a [u8]> {
        match self.peek() {
            b'"' => self.string(),
            _ if self.word_ends_at(0) => Err(self.expected("a name")),
            _ => Ok(self.word()),
        }
    }

    /// The value and length of the digits at `distance`. It stops before a `u64` could overflow.
    #[inline]
    pub(crate) fn peek_digits(&self, distance: usize) -> (u64, usize) {
        let (mut value, mut length) = (0, 0);
        while length < u64::MAX.ilog10() as usize {
            let digit = self.peek_at(distance + length).wrapping_sub(b'0');
            if digit > 9 {
                break;
            }
            value = value * 10 + u64::from(digit);
            length += 1;
        }
        (value, length)
    }

    /// The function and the label in the brackets after `blockaddress`.
    pub(crate) fn block_address(&mut self) -> Result<(Name<'a>, Name<'a>)> {
        self.expect(b'(')?;
        let function = self.name(b'@')?;
        self.expect(b',')?;
        let label = self.name(b'%')?;
        self.expect(b')')?;
        Ok((function, label))
    }

    /// What stands between two quotes, escapes and all.
    pub(crate) fn string(&mut self) -> Result<&'a [u8]> {
        let [b'"', rest @ ..] = self.rest() else { return Err(self.expected("a string")) };
        let length = memchr(b'"', rest).ok_or_else(|| self.invalid("this string never ends"))?;
        self.advance(length + 2);
        Ok(&rest[..length])
    }
}

/// Skipping what no later step needs.
impl Cursor<'_> {
    /// Skips a word, a string or a byte of punctuation.
    pub(crate) fn skip_token(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.at_end() => return Err(self.expected("more")),
            b'"' => _ = self.string()?,
            _ => self.advance(self.peek_word().len().max(1)),
        }
        Ok(())
    }

    /// Skips from an opening bracket past its partner. Does nothing elsewhere.
    #[inline]
    pub(crate) fn skip_brackets(&mut self, open: u8, close: u8) -> Result<()> {
        if self.peek() == open { self.skip_to_partner(open, close) } else { Ok(()) }
    }

    fn skip_to_partner(&mut self, open: u8, close: u8) -> Result<()> {
        let (mut depth, mut quoted, mut commented) = (0usize, false, false);
        for (distance, &byte) in self.rest().iter().enumerate() {
            match byte {
                _ if commented => commented = byte != b'\n',
                b'"' => quoted = !quoted,
                _ if quoted => {}
                b';' => commented = true,
                _ if byte == open => depth += 1,
                _ if byte == close && depth > 1 => depth -= 1,
                _ if byte == close => {
                    self.advance(distance + 1);
                    return Ok(());
                }
                _ => {}
            }
        }
        Err(self.invalid("this bracket is never closed"))
    }

    /// Skips one attachment, such as `!tbaa !7`.
    pub(crate) fn skip_attachment(&mut self) -> Result<()> {
        self.expect(b'!')?;
        self.word();
        self.expect(b'!')?;
        if self.peek() == b'{' {
            return self.skip_brackets(b'{', b'}');
        }
        self.bare_name()?;
        self.skip_brackets(b'(', b')')
    }

    /// Skips the attachments that end an instruction or a global.
    #[inline]
    pub(crate) fn skip_attachments(&mut self) -> Result<()> {
        while self.eat(b',') {
            self.skip_attachment()?;
        }
        Ok(())
    }
}

/// Errors at the cursor.
impl Cursor<'_> {
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Error {
        let found = match self.rest() {
            [] => "nothing more".to_owned(),
            rest => {
                let sigil = usize::from(self.word_ends_at(0));
                let word = Self { at: self.at + sigil, ..*self }.peek_word();
                format!("`{}`", excerpt(&rest[..sigil + word.len()]))
            }
        };
        Error::new(self.at, ErrorKind::Syntax { expected: what.to_owned(), found })
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    #[cold]
    pub(crate) fn invalid(&self, rule: &'static str) -> Error {
        Error::invalid(self.at, rule)
    }

    /// Refuses the word that stands here, as one of `class`.
    #[cold]
    pub(crate) fn unsupported(&self, class: &str) -> Error {
        Error::unsupported_word(self.at, class, self.peek_word())
    }
}
