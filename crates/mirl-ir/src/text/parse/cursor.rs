//! A position among the tokens, and the small pieces of syntax that every statement is made of.

use std::borrow::Cow;

use crate::text::error::{Cause, ParseError, Parsed};
use crate::text::lexer::{Kind, Lexed, Token};
use crate::text::number::{self, Misfit};
use crate::text::quote;

/// The most characters of a token that an error repeats.
const SHOWN_LENGTH: usize = 48;

/// A name, without its sigil and quotes.
pub(super) struct Name<'a> {
    pub(super) text: Cow<'a, str>,
    /// The whole token.
    pub(super) spelling: &'a str,
    pub(super) offset: usize,
}

impl Name<'_> {
    pub(super) fn error(&self, cause: impl FnOnce(String) -> Cause) -> ParseError {
        cause(format!("`{}`", shorten(self.spelling))).at(self.offset)
    }
}

pub(super) fn shorten(token: &str) -> String {
    match token.char_indices().nth(SHOWN_LENGTH) {
        Some((end, _)) => format!("{}…", &token[..end]),
        None => token.to_owned(),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    lexed: &'a Lexed<'a>,
    position: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, lexed: &'a Lexed<'a>) -> Self {
        Self { text, lexed, position: 0 }
    }

    fn token(&self) -> Token {
        self.lexed.tokens[self.position]
    }

    pub(super) fn kind(&self) -> Kind {
        self.token().kind
    }

    pub(super) fn text(&self) -> &'a str {
        &self.text[self.offset()..self.token().end as usize]
    }

    pub(super) fn offset(&self) -> usize {
        self.token().start as usize
    }

    pub(super) fn starts_line(&self) -> bool {
        self.token().starts_line
    }

    /// The cursor `count` tokens on, or at the last one.
    pub(super) fn ahead(&self, count: usize) -> Self {
        Self { position: (self.position + count).min(self.lexed.tokens.len() - 1), ..*self }
    }

    /// Moves on, and gives the text of the token that is passed.
    pub(super) fn advance(&mut self) -> &'a str {
        std::mem::replace(self, self.ahead(1)).text()
    }

    /// Passes a keyword or punctuation, if it is there.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_there = self.text() == text;
        if is_there {
            self.advance();
        }
        is_there
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The error for the present token, where `what` should be.
    pub(super) fn expected(&self, what: &str) -> ParseError {
        let found = match (self.kind(), &self.lexed.error) {
            (Kind::Invalid, Some(error)) => return error.clone(),
            (Kind::End, _) => "the end of the text".to_owned(),
            (Kind::LineEnd, _) => "the end of the line".to_owned(),
            _ => format!("`{}`", shorten(self.text())),
        };
        Cause::Expected { expected: what.to_owned(), found }.at(self.offset())
    }

    pub(super) fn skip_line_end(&mut self) {
        if self.kind() == Kind::LineEnd {
            self.advance();
        }
    }

    pub(super) fn at_statement_end(&self) -> bool {
        matches!(self.kind(), Kind::LineEnd | Kind::End | Kind::Invalid) || self.text() == "}"
    }

    /// The cursor at the end of this statement, past all that braces enclose.
    pub(super) fn statement_end(mut self) -> Self {
        let mut depth = 0_usize;
        while !matches!(self.kind(), Kind::End | Kind::Invalid)
            && (depth > 0 || !self.at_statement_end())
        {
            match self.advance() {
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        self
    }

    /// The cursor at the start of the next statement, if there is one.
    pub(super) fn next_statement(self) -> Option<Self> {
        let end = self.statement_end();
        (!matches!(end.kind(), Kind::End | Kind::Invalid)).then(|| end.ahead(1))
    }

    pub(super) fn end_statement(&mut self) -> Parsed<()> {
        if !self.at_statement_end() {
            return Err(self.expected("the end of the line"));
        }
        self.skip_line_end();
        Ok(())
    }

    /// Whether another item follows in a list that ends with `close`. A last comma is allowed.
    pub(super) fn next_item(&mut self, is_first: bool, close: &str) -> Parsed<bool> {
        self.skip_line_end();
        if !(is_first || self.eat(",") || self.text() == close) {
            return Err(self.expected(&format!("`,` or `{close}`")));
        }
        Ok(!self.eat(close))
    }

    /// A token with a sigil.
    pub(super) fn name(&mut self, kind: Kind, what: &str) -> Parsed<Name<'a>> {
        if self.kind() != kind {
            return Err(self.expected(what));
        }
        self.take_name(1)
    }

    pub(super) fn label(&mut self) -> Parsed<Name<'a>> {
        match self.kind() {
            Kind::Word | Kind::String => self.take_name(0),
            _ => Err(self.expected("the label of a block")),
        }
    }

    fn take_name(&mut self, sigil_length: usize) -> Parsed<Name<'a>> {
        let (offset, spelling) = (self.offset(), self.advance());
        let text = quote::unquote_name(&spelling[sigil_length..], offset + sigil_length)?;
        Ok(Name { text, spelling, offset })
    }

    /// A string that holds a name.
    pub(super) fn string(&mut self) -> Parsed<String> {
        match self.kind() {
            Kind::String => Ok(self.take_name(0)?.text.into_owned()),
            _ => Err(self.expected("a string")),
        }
    }

    /// A string of any bytes.
    pub(super) fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let offset = self.offset();
        match self.kind() {
            Kind::String => quote::unquote(self.advance(), offset),
            _ => Err(self.expected("a string")),
        }
    }

    /// A whole number that fits a `T`.
    pub(super) fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        self.signed_number(false)
    }

    fn signed_number<T: TryFrom<i128>>(&mut self, is_negated: bool) -> Parsed<T> {
        let (is_negative, digits) = number::split_sign(self.text());
        let sign = if is_negative == is_negated { 1 } else { -1 };
        let number = match number::magnitude(digits, 64) {
            Ok(words) => T::try_from(sign * i128::from(words[0])).ok(),
            Err(Misfit::Range) => None,
            Err(Misfit::Form) => return Err(self.expected("a whole number")),
        };
        let (offset, text) = (self.offset(), self.advance());
        number.ok_or_else(|| Cause::Range(shorten(text)).at(offset))
    }

    pub(super) fn alignment(&mut self) -> Parsed<u32> {
        let offset = self.offset();
        let bytes: u32 = self.number()?;
        if bytes.is_power_of_two() { Ok(bytes) } else { Err(Cause::Alignment(bytes).at(offset)) }
    }

    /// The `+ 4` or `- 4` after an address, if there is one.
    pub(super) fn displacement<T: TryFrom<i128>>(&mut self) -> Parsed<Option<T>> {
        let is_negated = self.eat("-");
        let has_own_sign = self.kind() == Kind::Number && self.text().starts_with('-');
        let is_there = is_negated || has_own_sign || self.eat("+");
        is_there.then(|| self.signed_number(is_negated)).transpose()
    }
}
