//! The text form: a module as lines that people write and read. `docs/ir.md` gives its syntax.
//!
//! Invariant: what is printed from a valid module parses, and prints as the same text again.
//! Instructions are read and written by their opcode's shape, so a new row needs no work here.

mod context;
mod error;
mod lexer;
mod number;
mod parse;
mod print;
mod quote;

use std::fmt;

pub use self::error::ParseError;
pub(crate) use self::print::literal;
pub use self::quote::name as quote_name;
use crate::body::Body;
use crate::body::SlotRole;
use crate::debug::{Encoding, Language};
use crate::{BodyView, Linkage, Module, Symbol, Type};

/// The version of the text form that is printed, and the newest that is read.
const VERSION: u64 = 1;

/// The words that state each linkage. A declaration with none of them is local.
const LINKAGES: [(&[&str], Linkage); 5] = [
    (&["weak", "import"], Linkage::WeakImport),
    (&["import"], Linkage::Import),
    (&["export"], Linkage::Export),
    (&["weak"], Linkage::Weak),
    (&["shared"], Linkage::LinkOnce),
];

const SLOT_ROLES: [(&str, SlotRole); 2] =
    [("buffer", SlotRole::Buffer), ("canary", SlotRole::Canary)];

const LANGUAGES: [(&str, Language); 3] =
    [("c", Language::C), ("cpp", Language::Cpp), ("rust", Language::Rust)];

const ENCODINGS: [(&str, Encoding); 8] = [
    ("signed", Encoding::Signed),
    ("unsigned", Encoding::Unsigned),
    ("float", Encoding::Float),
    ("complex", Encoding::Complex),
    ("boolean", Encoding::Boolean),
    ("signed_char", Encoding::SignedChar),
    ("unsigned_char", Encoding::UnsignedChar),
    ("unicode", Encoding::Unicode),
];

/// The priority of a constructor that states none.
const DEFAULT_PRIORITY: u32 = 65535;

impl Module {
    /// Reads the text form. The module keeps the text's names and comments, and is not yet
    /// [verified](Self::verify).
    ///
    /// ```
    /// let text = "\
    /// mirl 1
    ///
    /// export func @double(%x: i32) -> i32 {
    /// entry:
    ///   %twice = shl %x, 1
    ///   ret %twice
    /// }
    /// ";
    /// let module = mirl_ir::Module::parse(text)?;
    /// assert!(module.verify().is_ok());
    /// assert_eq!(module.to_string(), text);
    /// # Ok::<(), mirl_ir::ParseError>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        parse::module(text)
    }

    /// The text of `function` with `body` in place of its own. The body need not verify.
    pub fn display_function<'a>(&self, function: Symbol, body: impl Into<BodyView<'a>>) -> String {
        print::function(self, function, body.into().storage())
    }

    /// The label and the text of each block of `body`, which is one of `function`.
    #[doc(hidden)]
    pub fn display_blocks(&self, function: Symbol, body: &Body) -> Vec<(String, String)> {
        print::blocks(self, function, body)
    }

    /// The text of a type, by its name if it has one.
    pub fn display_type(&self, ty: Type) -> String {
        print::ty(self, ty)
    }
}

/// Prints the text form.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print::module(self))
    }
}
