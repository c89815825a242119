//! Reads and compiles an input.

use mirl::{Compiled, Error, Module, Options};
use serde::Deserialize;

use crate::front_ends::FrontEnds;

/// What messages and line tables call the input.
pub(crate) const NAME: &str = "input";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Mirl,
    Llvm,
    Toy,
    /// LLVM bitcode or a WebAssembly module, as its first bytes tell.
    Binary,
}

pub(crate) struct Input {
    pub(crate) language: Language,
    pub(crate) bytes: Vec<u8>,
    pub(crate) front_ends: FrontEnds,
}

impl Input {
    pub(crate) fn is_wasm(&self) -> bool {
        self.language == Language::Binary && mirl::wasm::is_wasm(&self.bytes)
    }

    pub(crate) fn text(&self) -> Result<&str, Error> {
        str::from_utf8(&self.bytes).map_err(unreadable)
    }

    pub(crate) fn compile(&self, options: &Options) -> Result<Compiled, Error> {
        (self.front_ends.compile)(self, options)
    }

    /// The module with all its bodies.
    pub(crate) fn module(&self) -> Result<Module, Error> {
        (self.front_ends.read)(self)
    }

    /// The module with debug info that names the lines of this very text, whatever other source that states.
    pub(crate) fn module_with_own_lines(&self) -> Option<Module> {
        match self.language {
            Language::Binary => None,
            Language::Toy => self.module().ok(),
            Language::Mirl | Language::Llvm => {
                let mut module = self.module().ok()?;
                *module.debug_mut() = mirl::debug::Info::default();
                module.describe_by_text(NAME, self.text().ok()?);
                Some(module)
            }
        }
    }
}

pub(crate) fn unreadable(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Read(error.into())
}
