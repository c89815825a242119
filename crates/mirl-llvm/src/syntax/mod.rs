//! The pieces of LLVM's grammar that declarations and bodies share.

mod attributes;
mod cursor;
mod literals;
mod printed;
mod signatures;
mod types;

pub(crate) use self::attributes::{FeatureChanges, FunctionAttributes, Protection};
pub(crate) use self::cursor::{Cursor, Name};
pub(crate) use self::literals::{Words, unescape, unescape_text};
pub(crate) use self::printed::Printed;
