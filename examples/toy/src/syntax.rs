//! Reads S-expressions. Nothing here knows of mirl.

use std::fmt;
use std::iter::Peekable;
use std::str::Chars;

use crate::Result;

/// The later steps recurse as deep as the lists nest.
const MAX_DEPTH: usize = 100;

/// An expression with its place.
pub struct Form {
    /// What it is.
    pub kind: Kind,
    /// Its line, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
}

/// The kinds of expression.
pub enum Kind {
    /// `42`
    Number(i32),
    /// `"text"`
    Text(String),
    /// Any other word.
    Name(String),
    /// Forms between brackets.
    List(Vec<Form>),
}

/// A mistake in the program, with its place.
#[derive(Debug)]
pub struct Mistake {
    /// Its line, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Mistake {}

impl Form {
    /// An error at this place.
    pub fn fail<T>(&self, message: &str) -> Result<T> {
        Err(Mistake { line: self.line, column: self.column, message: message.to_owned() }.into())
    }

    /// The name that this must be.
    pub fn name(&self) -> Result<&str> {
        let Kind::Name(name) = &self.kind else { return self.fail("expected a name") };
        Ok(name)
    }

    /// The list that this must be.
    pub fn list(&self) -> Result<&[Form]> {
        let Kind::List(forms) = &self.kind else { return self.fail("expected a list") };
        Ok(forms)
    }

    /// The name that a list starts with, and the rest of it.
    pub fn split(&self) -> Result<(&str, &[Form])> {
        let [head, rest @ ..] = self.list()? else { return self.fail("the list is empty") };
        Ok((head.name()?, rest))
    }
}

/// The forms of a whole text.
pub fn read(source: &str) -> Result<Vec<Form>> {
    let mut reader = Reader { chars: source.chars().peekable(), line: 1, column: 1 };
    let forms = reader.forms(0)?;
    if reader.chars.peek().is_some() { reader.fail("no list is open") } else { Ok(forms) }
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    line: u32,
    column: u32,
}

impl Reader<'_> {
    /// Reads up to a closing bracket or the end.
    fn forms(&mut self, depth: usize) -> Result<Vec<Form>> {
        let mut forms = Vec::new();
        loop {
            self.take_while(char::is_whitespace);
            let (line, column) = (self.line, self.column);
            let kind = match self.chars.peek() {
                None | Some(')') => return Ok(forms),
                Some(';') => {
                    self.take_while(|c| c != '\n');
                    continue;
                }
                Some('(') if depth == MAX_DEPTH => return self.fail("the lists nest too deeply"),
                Some('(') => Kind::List(self.between('(', ')', |this| this.forms(depth + 1))?),
                Some('"') => {
                    let text = self.between('"', '"', |this| Ok(this.take_while(|c| c != '"')))?;
                    Kind::Text(text.replace("\\n", "\n"))
                }
                Some(_) => {
                    let word = self.take_while(|c| !c.is_whitespace() && !"();\"".contains(c));
                    word.parse().map_or(Kind::Name(word), Kind::Number)
                }
            };
            forms.push(Form { kind, line, column });
        }
    }

    fn between<T>(
        &mut self,
        open: char,
        close: char,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.take(|c| c == open);
        let inside = read(self)?;
        self.take(|c| c == close)
            .map_or_else(|| self.fail(&format!("expected `{close}`")), |_| Ok(inside))
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.take(&wanted)).collect()
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let taken = self.chars.next_if(|&c| wanted(c))?;
        (self.line, self.column) =
            if taken == '\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        Some(taken)
    }

    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(Mistake { line: self.line, column: self.column, message: message.to_owned() }.into())
    }
}
