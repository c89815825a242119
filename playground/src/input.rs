//! Reads an input in any of the languages.

use mirl::wasm::WasmModule;
use mirl::{Compiled, Error, Module, Options};
use mirl_llvm::LlvmModule;
use serde::Deserialize;

/// What messages and line tables call the input.
const NAME: &str = "input";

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
}

/// The declarations of an input. As in `mirl emit`, bodies are read only as they are compiled.
pub(crate) enum Source<'a> {
    Whole(Box<Module>),
    Llvm(Box<LlvmModule<'a>>),
    Wasm(Box<WasmModule<'a>>),
}

impl Input {
    pub(crate) fn is_wasm(&self) -> bool {
        self.language == Language::Binary && mirl::wasm::is_wasm(&self.bytes)
    }

    pub(crate) fn text(&self) -> Result<&str, Error> {
        str::from_utf8(&self.bytes).map_err(unreadable)
    }

    pub(crate) fn read(&self) -> Result<Source<'_>, Error> {
        Ok(match self.language {
            Language::Mirl => {
                let mut module = Module::parse(self.text()?).map_err(unreadable)?;
                // A leak is reported, and allowed, by its line.
                if module.constant_time_functions().next().is_some() {
                    module.verify()?;
                    module.describe_by_text(NAME, self.text()?);
                }
                Source::Whole(module.into())
            }
            Language::Toy => {
                let translated = toy::translate(NAME, self.text()?);
                Source::Whole(translated.map_err(toy_error)?.into())
            }
            Language::Binary if self.is_wasm() => {
                Source::Wasm(mirl::wasm::read(&self.bytes).map_err(unreadable)?.into())
            }
            Language::Binary if !mirl_llvm::is_bitcode(&self.bytes) => {
                return Err(unreadable("this is neither LLVM bitcode nor WebAssembly"));
            }
            Language::Llvm | Language::Binary => {
                Source::Llvm(mirl_llvm::read(&self.bytes).map_err(unreadable)?.into())
            }
        })
    }

    /// The module with all its bodies.
    pub(crate) fn module(&self) -> Result<Module, Error> {
        match self.read()? {
            Source::Whole(module) => Ok(*module),
            Source::Llvm(source) => source.into_module().map_err(unreadable),
            Source::Wasm(source) => source.into_module().map_err(unreadable),
        }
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

impl Source<'_> {
    pub(crate) fn compile(&self, options: &Options) -> Result<Compiled, Error> {
        match self {
            Self::Whole(module) => mirl::compile(module, options),
            Self::Llvm(source) => mirl::compile_source(&**source, options),
            Self::Wasm(source) => mirl::compile_source(&**source, options),
        }
    }
}

fn unreadable(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Read(error.into())
}

fn toy_error(error: Box<dyn std::error::Error>) -> Error {
    match error.downcast::<toy::syntax::Mistake>() {
        Ok(mistake) => unreadable(*mistake),
        Err(other) => unreadable(other.to_string()),
    }
}
