//! What is worth knowing of a compilation that succeeded.

use std::fmt;

use mirl_ct::Finding;
use mirl_link::LinkWarning;

/// What is suspect or limited, but did not stop the compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Warning {
    /// The module has constant-time functions, and what is promised of those ends at its wasm.
    ConstantTime,
    /// A secret goes where the constant-time check cannot follow.
    Unread(Finding),
    /// The linker found something that is probably a mistake.
    Link(LinkWarning),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConstantTime => f.write_str("constant time is checked for the wasm that mirl emits, not for the engine's machine code or the processor"),
            Self::Unread(finding) => finding.fmt(f),
            Self::Link(warning) => warning.fmt(f),
        }
    }
}
