#![doc = include_str!("../README.md")]
//!
//! # The source
//!
//! Two decoders, `text/` and `bitcode/`, know the formats and nothing else. They hand declarations to `index/`,
//! instructions to `translate/` and metadata to `debug/`, which know what those mean and nothing of a format.

mod attributes;
mod bitcode;
mod convention;
mod debug;
mod decoder;
mod error;
mod index;
mod limits;
mod name;
mod text;
mod translate;
mod types;
mod vocabulary;

use std::fmt;

use mirl_ir::{BodyReader, Features, Module, ModuleSource};

pub use crate::bitcode::is_bitcode;
use crate::decoder::{File, Reader};
pub use crate::error::{Cause, Error};
use crate::index::Index;

/// Indexes a file of LLVM IR, which may be text or bitcode, and reads everything but the bodies of its functions.
///
/// # Errors
/// If the file is not LLVM IR for WebAssembly, or uses something that mirl lacks. A fault inside a
/// body shows only when that body is read.
pub fn read(bytes: &[u8]) -> Result<LlvmModule<'_>, Error> {
    ReadOptions::new().read(bytes)
}

/// How a file is read, if not as by [`read`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    debug: bool,
    enabled: Features,
}

impl ReadOptions {
    /// The options of [`read`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the file's debug metadata becomes the module's [debug info](mirl_ir::debug).
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// Says that the code will be compiled with `features`, whether or not the file states them. With
    /// `exception-handling`, an `invoke` has handlers, and `setjmp` and `longjmp` are lowered.
    #[must_use]
    pub fn enable(self, features: Features) -> Self {
        Self { enabled: self.enabled.enable(features), ..self }
    }

    /// Indexes a file.
    ///
    /// # Errors
    /// As for [`read`], or if a node of the debug metadata that is read is malformed.
    pub fn read(self, bytes: &[u8]) -> Result<LlvmModule<'_>, Error> {
        File::read(bytes, self).map(|(file, index)| LlvmModule { file, index })
    }
}

/// An indexed file, whose bodies are read on demand.
pub struct LlvmModule<'a> {
    file: File<'a>,
    index: Index,
}

impl LlvmModule<'_> {
    /// Reads every body, and gives a module that no longer needs the file.
    ///
    /// # Errors
    /// The first fault in any body.
    pub fn into_module(self) -> Result<Module, Error> {
        let mut reader = self.reader();
        let mut bodies = Vec::new();
        for symbol in self.index.module.symbols() {
            if let Some(body) = reader.read(symbol)? {
                bodies.push((symbol, body.to_body()));
            }
        }
        drop(reader);
        let mut module = self.index.module;
        for (symbol, body) in bodies {
            module.set_body(symbol, body);
        }
        Ok(module)
    }
}

impl ModuleSource for LlvmModule<'_> {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.index.module
    }

    fn reader(&self) -> impl BodyReader<Error = Error> + Send {
        Reader::new(&self.file, &self.index)
    }
}

impl fmt::Debug for LlvmModule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LlvmModule").field("module", &self.index.module).finish_non_exhaustive()
    }
}
