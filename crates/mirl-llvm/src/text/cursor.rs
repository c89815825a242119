//! A place in the text, and the tokens that can be taken from it. No token is ever stored.
//!
//! Invariant: between calls the cursor stands on the first byte of a token, or at the end.

use memchr::memchr;

use crate::error::{Cause, Error, Result, excerpt};
use crate::name::Name;

/// All beyond ASCII counts as a letter, so a name in any script needs no quotes.
static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

/// `text` from its first line feed on.
fn line_end(text: &[u8]) -> &[u8] {
    &text[mirl_text::line_length(text)..]
}

/// `text` from its first token on. The gaps that LLVM prints within a line are tested in place.
#[inline(always)]
fn next_token(text: &[u8]) -> &[u8] {
    let starts_token = |byte: u8| byte > b' ' && byte != b';';
    match *text {
        [b' ', next, ..] if starts_token(next) => &text[1..],
        [next, ..] if starts_token(next) => text,
        _ => after_blanks(text),
    }
}

#[inline(never)]
fn after_blanks(mut text: &[u8]) -> &[u8] {
    if let [b'\n', b' ', b' ', b'%' | b'a'..=b'z', ..] = text {
        return &text[3..];
    }
    if let [b'\n', b'\n', b'0'..=b'9', ..] = text {
        return &text[2..];
    }
    // LLVM pads each label with spaces, up to a comment in column 50.
    while let Some(rest) = text.strip_prefix(b"        ") {
        text = rest;
    }
    loop {
        text = match text {
            [b' ' | b'\n' | b'\t' | b'\r', rest @ ..] => rest,
            [b';', ..] => line_end(text),
            _ => return text,
        };
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    /// The end of `text` that is unread. As a slice it needs fewer bounds checks than an offset would.
    rest: &'a [u8],
}

/// Moving.
impl<'a> Cursor<'a> {
    /// A cursor on the first token from `at` on.
    pub(crate) fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, rest: next_token(&text[at..]) }
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub(crate) fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// The first byte of the next token; zero at the end.
    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    /// The byte `distance` after that.
    #[inline]
    pub(crate) fn peek_at(&self, distance: usize) -> u8 {
        self.rest.get(distance).copied().unwrap_or(0)
    }

    /// A cursor on the same text, at the offset `at`.
    pub(crate) fn moved_to(&self, at: usize) -> Self {
        Self::new(self.text, at)
    }

    /// Moves past a token of `length` bytes.
    #[inline(always)]
    pub(crate) fn advance(&mut self, length: usize) {
        self.rest = next_token(&self.rest[length..]);
    }

    /// Moves to `rest`, an end of the same text that starts with a token.
    #[inline(always)]
    pub(crate) fn resume(&mut self, rest: &'a [u8]) {
        self.rest = rest;
    }

    /// Moves to the first token of a later line.
    pub(crate) fn skip_line(&mut self) {
        self.rest = after_blanks(line_end(self.rest));
    }
}

/// Punctuation and keywords.
impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_token(&[punctuation])) }
    }

    /// Takes several tokens at once, if they are spelled as LLVM prints them. `spelling` ends with a space.
    #[inline(always)]
    pub(crate) fn eat_printed(&mut self, spelling: &str) -> bool {
        let found = self.rest().starts_with(spelling.as_bytes());
        if found {
            self.advance(spelling.len() - 1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn at_keyword(&self, keyword: &str) -> bool {
        self.rest().starts_with(keyword.as_bytes()) && self.word_ends_at(keyword.len())
    }

    /// Whether a word cannot go on at `distance` from here.
    #[inline]
    pub(crate) fn word_ends_at(&self, distance: usize) -> bool {
        !is_word_byte(self.peek_at(distance))
    }

    #[inline(always)]
    pub(crate) fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) {
            Ok(())
        } else {
            Err(self.expected_token(keyword.as_bytes()))
        }
    }

    /// The run of letters, digits and `_.$-` that starts here. It may be empty.
    #[inline(always)]
    pub(crate) fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline(always)]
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
    #[inline(always)]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        let before = self.rest;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.rest = before;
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
    #[inline(always)]
    pub(crate) fn name(&mut self, sigil: u8) -> Result<Name<'a>> {
        if self.peek() != sigil {
            return Err(self.expected_token(&[sigil]));
        }
        if let Some(number) = self.eat_short_number(1) {
            return Ok(Name::Number(number));
        }
        self.rest = &self.rest[1..];
        self.bare_name()
    }

    /// A name with no sigil.
    pub(crate) fn bare_name(&mut self) -> Result<Name<'a>> {
        if self.peek() == b'"' {
            return self.string().map(Name::Text);
        }
        if let Some(number) = self.eat_short_number(0) {
            return Ok(Name::Number(number));
        }
        let word = self.peek_word();
        let name = match word.first() {
            None => return Err(self.expected("a name")),
            Some(b'0'..=b'9')
                if let (number, length) = self.peek_digits(0)
                    && length == word.len() =>
            {
                Name::Number(number)
            }
            Some(_) => Name::Text(word),
        };
        self.advance(word.len());
        Ok(name)
    }

    /// The value and length of the digits at `distance`. It stops before a `u64` could overflow.
    pub(crate) fn peek_digits(&self, distance: usize) -> (u64, usize) {
        let rest = self.rest().get(distance..).unwrap_or_default();
        let digits =
            rest.iter().take(u64::MAX.ilog10() as usize).take_while(|byte| byte.is_ascii_digit());
        digits.fold((0, 0), |(value, length), digit| {
            (value * 10 + u64::from(digit - b'0'), length + 1)
        })
    }

    /// Takes a number of up to seven digits that stands at `distance`. Most tokens in a file are such numbers.
    #[inline(always)]
    pub(crate) fn eat_short_number(&mut self, distance: usize) -> Option<u64> {
        let rest = self.rest.get(distance..)?;
        let mut number = 0;
        for (length, &byte) in rest.first_chunk::<8>()?.iter().enumerate() {
            match u64::from(byte).wrapping_sub(b'0'.into()) {
                digit @ 0..=9 => number = number * 10 + digit,
                _ if length == 0 || is_word_byte(byte) => break,
                _ => {
                    self.rest = next_token(&rest[length..]);
                    return Some(number);
                }
            }
        }
        None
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
                _ if commented => commented = !matches!(byte, b'\n' | b'\r'),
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

    /// Skips the rest of an item of a list, up to its comma or the list's end.
    pub(crate) fn skip_item(&mut self) -> Result<()> {
        loop {
            match self.peek() {
                b',' | b')' | b'}' => return Ok(()),
                b'(' => self.skip_to_partner(b'(', b')')?,
                b'[' => self.skip_to_partner(b'[', b']')?,
                b'{' => self.skip_to_partner(b'{', b'}')?,
                b'<' => self.skip_to_partner(b'<', b'>')?,
                _ => self.skip_token()?,
            }
        }
    }

    /// Skips one attachment, such as `!tbaa !7`.
    pub(crate) fn skip_attachment(&mut self) -> Result<()> {
        if !self.eat_printed("!tbaa ") && !self.eat_printed("!dbg ") {
            self.expect(b'!')?;
            self.word();
        }
        if self.peek() == b'!' && self.eat_short_number(1).is_some() {
            return Ok(());
        }
        self.expect(b'!')?;
        if self.peek() == b'{' {
            return self.skip_brackets(b'{', b'}');
        }
        self.bare_name()?;
        self.skip_brackets(b'(', b')')
    }

    /// Skips the attachments that end an instruction or a global.
    #[inline(always)]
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
                let word = Self { rest: &rest[sigil..], ..*self }.peek_word();
                format!("`{}`", excerpt(&rest[..sigil + word.len()]))
            }
        };
        Error::new(self.offset(), Cause::Syntax { expected: what.to_owned(), found })
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    #[cold]
    pub(crate) fn invalid(&self, rule: &'static str) -> Error {
        Error::invalid(self.offset(), rule)
    }

    /// Refuses the word that stands here, as one of `class`.
    #[cold]
    pub(crate) fn unsupported(&self, class: &str) -> Error {
        Error::unsupported_word(self.offset(), class, self.peek_word())
    }
}
