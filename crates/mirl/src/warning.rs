//! What is worth knowing of a compilation that succeeded.

use std::fmt;

use mirl_ct::Finding;
use mirl_ir::{Item, Module, Symbol};
use mirl_link::LinkWarning;

/// What is suspect or limited, but did not stop the compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Warning {
    /// The module has constant-time functions, and what is promised of those ends at its wasm.
    ConstantTime,
    /// A secret goes where the constant-time check cannot follow.
    Unread(Finding),
    /// A function that has a [`call_warning`](mirl_ir::Function::call_warning) is called.
    #[non_exhaustive]
    DiscouragedCall {
        /// The function that makes the call.
        caller: String,
        /// The function that is called.
        callee: String,
        /// What that says of itself.
        message: String,
    },
    /// The linker found something that is probably a mistake.
    Link(LinkWarning),
    /// Something in the custom sections of a [rewritten](crate::rewrite) module is not in the output.
    #[cfg(feature = "wasm")]
    Dropped(mirl_wasm::Dropped),
}

impl Warning {
    /// The warning that `callee` asks for where it is called, if any.
    pub(crate) fn of_call(module: &Module, caller: Symbol, callee: Symbol) -> Option<Self> {
        let Item::Function(function) = &module.declaration(callee).item else { return None };
        let [caller, callee] = [caller, callee].map(|symbol| module.name(symbol).to_owned());
        Some(Self::DiscouragedCall { caller, callee, message: function.call_warning.clone()? })
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConstantTime => f.write_str("constant time is checked for the wasm that mirl emits, not for the engine's machine code or the processor"),
            Self::Unread(finding) => finding.fmt(f),
            Self::DiscouragedCall { caller, callee, message } => {
                write!(f, "`{caller}` calls `{callee}`, which should not be called: {message}")
            }
            Self::Link(warning) => warning.fmt(f),
            #[cfg(feature = "wasm")]
            Self::Dropped(dropped) => dropped.fmt(f),
        }
    }
}
