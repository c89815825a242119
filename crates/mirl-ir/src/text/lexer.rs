//! Cuts a text into tokens, and sets its comments and blank lines aside.
//!
//! A line's end is a token, except within `(` or `[` and after `,` or `=`, where a statement goes on.
//! Invariant: the last token is `End` or `Invalid`, and no other is.

use super::error::{Cause, ParseError};
use super::quote::{is_name_char, starts_word};
use crate::notes::Remark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, an opcode, a type or a label.
    Word,
    Number,
    String,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    TypeName,
    /// `!name`
    DebugEntry,
    Punctuation,
    LineEnd,
    End,
    /// The place from which the text cannot be cut. It is an error only once the parser gets there,
    /// so that a text of a newer version is refused as such.
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) starts_line: bool,
    pub(super) start: u32,
    pub(super) end: u32,
}

#[derive(Default)]
pub(super) struct Lexed<'a> {
    pub(super) tokens: Vec<Token>,
    pub(super) remarks: Vec<Remark<'a>>,
    /// Why the last token is `Invalid`.
    pub(super) error: Option<ParseError>,
}

/// Cuts a text that is shorter than 4 GiB.
pub(super) fn lex(text: &str) -> Lexed<'_> {
    let at = mirl_text::start(text.as_bytes());
    let mut lexer = Lexer { text, at, depth: 0, line: Line::Blank, out: Lexed::default() };
    let last = match lexer.run() {
        Ok(()) => Kind::End,
        Err(error) => {
            lexer.out.error = Some(error);
            Kind::Invalid
        }
    };
    lexer.push(last, lexer.at);
    lexer.out
}

/// What the present line has held so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Blank,
    Comment,
    Code,
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// How many `(` and `[` are open.
    depth: usize,
    line: Line,
    out: Lexed<'a>,
}

impl<'a> Lexer<'a> {
    fn run(&mut self) -> Result<(), ParseError> {
        while let Some(first) = self.rest().chars().next() {
            let start = self.at;
            match first {
                '\n' | '\r' => self.end_line(),
                ';' => self.comment(),
                _ if first.is_whitespace() => self.at += first.len_utf8(),
                _ => {
                    let kind = self.token(first)?;
                    self.push(kind, start);
                    self.line = Line::Code;
                }
            }
        }
        Ok(())
    }

    fn token(&mut self, first: char) -> Result<Kind, ParseError> {
        if self.eat("->") || self.eat("...") {
            return Ok(Kind::Punctuation);
        }
        let start = self.at;
        self.at += first.len_utf8();
        Ok(match first {
            '%' => self.name(first).map(|()| Kind::Local)?,
            '@' => self.name(first).map(|()| Kind::Global)?,
            '$' => self.name(first).map(|()| Kind::TypeName)?,
            '!' => self.name(first).map(|()| Kind::DebugEntry)?,
            '"' => self.string().map(|()| Kind::String)?,
            '0'..='9' => self.word(start, Kind::Number),
            '-' if self.rest().starts_with(is_name_char) => self.word(start, Kind::Number),
            '(' | '[' => {
                self.depth += 1;
                Kind::Punctuation
            }
            ')' | ']' => {
                self.depth = self.depth.saturating_sub(1);
                Kind::Punctuation
            }
            '{' | '}' | '<' | '>' | ',' | ':' | '=' | '+' | '-' | '*' => Kind::Punctuation,
            _ if starts_word(first) => self.word(start, Kind::Word),
            _ => return Err(Cause::Character(first).at(start)),
        })
    }

    /// The rest of a word or number, with the sign of an exponent or the payload of a NaN.
    fn word(&mut self, start: usize, kind: Kind) -> Kind {
        self.skip_while(is_name_char);
        let so_far = self.text[start..self.at].trim_start_matches('-');
        let exponent = if so_far.starts_with("0x") { ['p', 'P'] } else { ['e', 'E'] };
        let awaits_sign = kind == Kind::Number && so_far.ends_with(exponent);
        if awaits_sign && (self.eat("+") || self.eat("-")) || so_far == "nan" && self.eat(":0x") {
            self.skip_while(is_name_char);
        }
        kind
    }

    fn name(&mut self, sigil: char) -> Result<(), ParseError> {
        if self.eat("\"") {
            return self.string();
        }
        match self.skip_while(is_name_char) {
            "" => Err(Cause::NoName(sigil).at(self.at - 1)),
            _ => Ok(()),
        }
    }

    /// The rest of a string, after its opening quote.
    fn string(&mut self) -> Result<(), ParseError> {
        let start = self.at - 1;
        loop {
            self.skip_while(|c| !matches!(c, '"' | '\\' | '\n' | '\r'));
            if self.eat("\"") {
                return Ok(());
            }
            if !(self.eat("\\\"") || self.eat("\\\\") || self.eat("\\")) {
                return Err(Cause::OpenString.at(start));
            }
        }
    }

    fn comment(&mut self) {
        let offset = self.at;
        let text = self.skip_while(|c| !matches!(c, '\n' | '\r')).trim_end();
        let follows_code = self.line == Line::Code;
        self.out.remarks.push(Remark { offset, text, follows_code });
        if !follows_code {
            self.line = Line::Comment;
        }
    }

    fn end_line(&mut self) {
        let offset = self.at;
        let last =
            self.out.tokens.last().map(|last| &self.text[last.start as usize..last.end as usize]);
        match self.line {
            Line::Blank => self.out.remarks.push(Remark { offset, text: "", follows_code: false }),
            Line::Code if self.depth == 0 && !matches!(last, Some("," | "=")) => {
                self.push(Kind::LineEnd, offset);
            }
            _ => {}
        }
        if !self.eat("\r\n") {
            self.at += 1;
        }
        self.line = Line::Blank;
    }

    fn push(&mut self, kind: Kind, start: usize) {
        let starts_line = self.line != Line::Code;
        self.out.tokens.push(Token { kind, starts_line, start: start as u32, end: self.at as u32 });
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        if is_there {
            self.at += prefix.len();
        }
        is_there
    }

    fn skip_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }
}
