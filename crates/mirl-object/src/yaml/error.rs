//! Why a text is not a file, and why a file has no text.

/// Why a text does not describe a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {fault}", position.line, position.column)]
pub struct YamlError {
    position: Position,
    fault: Box<Fault>,
}

impl YamlError {
    /// The line of the fault, counted from 1.
    pub fn line(&self) -> usize {
        self.position.line
    }

    /// The column of the fault, counted from 1, in characters of the line with its macros replaced.
    pub fn column(&self) -> usize {
        self.position.column
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &impl std::fmt::Display {
        &self.fault
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
}

impl Position {
    pub(super) fn error(self, fault: Fault) -> YamlError {
        YamlError { position: self, fault: Box::new(fault) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}")]
    Syntax(String),
    #[error("YAML forbids tabs in indentation; indent with spaces")]
    Tab,
    #[error("there is no document {wanted}, as the text has {count}")]
    NoDocument { wanted: usize, count: usize },
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("expected a whole number from {min} to {max}")]
    Number { min: i128, max: i128 },
    #[error("unknown {what} `{word}`; the known ones are {known}")]
    Unknown { what: &'static str, word: String, known: String },
    #[error("unknown key `{0}`")]
    UnknownKey(String),
    #[error("the key `{0}` comes twice")]
    DuplicateKey(String),
    #[error("the key `{0}` is missing")]
    MissingKey(&'static str),
    #[error("index {found} is out of sequence; expected {expected}")]
    Index { found: u32, expected: u32 },
    #[error("section `{0}` is out of order")]
    OutOfOrder(String),
    #[error("the size of this section takes from {least} to 5 bytes")]
    SizeWidth { least: usize },
}

/// A file holds something that the YAML form has no words for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the YAML form cannot express {0}")]
pub struct YamlWriteError(pub(super) &'static str);
