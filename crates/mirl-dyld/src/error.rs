//! Why an object is refused, and where.

use std::{fmt, io};

/// Why objects cannot be read, linked or loaded. What was there before the failed call stays as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file breaks a rule of ELF.
    #[error("{object}: malformed object: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The object's name.
        object: String,
        /// The broken rule.
        reason: String,
    },
    /// The file needs something that this crate lacks, or passes one of its limits.
    #[error("{object}: not supported: {what}")]
    #[non_exhaustive]
    Unsupported {
        /// The object's name.
        object: String,
        /// What it needs.
        what: String,
    },
    /// The object is for another machine than the earlier ones, or than this process.
    #[error("{object}: the object is for {found}, not for {expected}")]
    #[non_exhaustive]
    WrongTarget {
        /// The object's name.
        object: String,
        /// Its machine.
        found: &'static str,
        /// The machine that it should be for.
        expected: &'static str,
    },
    /// Two objects define a symbol, and neither definition can yield.
    #[error("{object}: `{symbol}` is already defined in {earlier}")]
    #[non_exhaustive]
    Duplicate {
        /// The later object.
        object: String,
        /// The symbol's name.
        symbol: String,
        /// The earlier object.
        earlier: String,
    },
    /// A relocation is of a type that this crate does not know.
    #[error("{site}: unknown relocation {number} for {target}, against `{}`", site.symbol)]
    #[non_exhaustive]
    UnknownRelocation {
        /// Where it applies.
        site: Box<Site>,
        /// Its `r_type`.
        number: u32,
        /// The object's machine.
        target: &'static str,
    },
    /// A relocation cannot be applied at any address.
    #[error("{site}: {relocation} against `{}` {reason}", site.symbol)]
    #[non_exhaustive]
    BadRelocation {
        /// Where it applies.
        site: Box<Site>,
        /// The name of its type.
        relocation: &'static str,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// No object defines a symbol, and the resolver does not know it.
    #[error("{site}: `{}` is not defined", site.symbol)]
    #[non_exhaustive]
    MissingSymbol {
        /// Its first use.
        site: Box<Site>,
    },
    /// A relocation's value is too large for its field, or is not aligned as the field needs.
    #[error("{site}: {relocation} does not fit, with `{}` at {address:#x}", site.symbol)]
    #[non_exhaustive]
    DoesNotFit {
        /// Where it applies.
        site: Box<Site>,
        /// The name of its type.
        relocation: &'static str,
        /// The address of its symbol.
        address: u64,
    },
    /// A section has no address, or one at which it cannot be.
    #[error("{object}: section {section} {reason}")]
    #[non_exhaustive]
    Placement {
        /// The object's name.
        object: String,
        /// The section's name.
        section: String,
        /// What is wrong with the address.
        reason: String,
    },
    /// The entry point is not a global symbol in code.
    #[error("no object defines the function `{0}`")]
    NoEntry(String),
    /// The operating system refused memory or a library.
    #[error(transparent)]
    System(io::Error),
}

/// The place of a relocation, and its symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The object's name.
    pub object: String,
    /// The section's name.
    pub section: String,
    /// The offset in the section.
    pub offset: u64,
    /// The symbol's name. That of a section symbol is the section's.
    pub symbol: String,
}

impl Site {
    pub(crate) fn new(object: &str, section: &str, offset: u64, symbol: &str) -> Box<Self> {
        let [object, section, symbol] = [object, section, symbol].map(str::to_owned);
        Box::new(Self { object, section, offset, symbol })
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}+{:#x}", self.object, self.section, self.offset)
    }
}
