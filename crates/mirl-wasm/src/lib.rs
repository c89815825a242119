#![doc = include_str!("../README.md")]

mod body;
mod constant;
mod custom;
mod declare;
mod error;
mod index;
mod lines;
mod names;
mod original;
mod sections;
mod types;
mod validate;

use std::fmt;

use mirl_ir::internal::OriginalCode;
use mirl_ir::{BodyReader, Module, ModuleSource, Symbol};

use crate::body::Translator;
pub use crate::custom::Dropped;
pub use crate::error::{Cause, Error};
use crate::index::Index;

/// Whether `bytes` start as a module, an object or a component does.
pub fn is_wasm(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0asm")
}

/// Validates a module, and reads everything but the bodies of its functions.
///
/// # Errors
/// If the module is malformed or invalid, is a component or a relocatable object, or uses a proposal that mirl lacks.
pub fn read(bytes: &[u8]) -> Result<WasmModule<'_>, Error> {
    ReadOptions::new().read(bytes)
}

/// How a module is read, if not as by [`read`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    debug: bool,
}

impl ReadOptions {
    /// The options of [`read`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the line tables of the module's DWARF become [debug info](mirl_ir::debug).
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug }
    }

    /// Validates a module, and declares its symbols.
    ///
    /// # Errors
    /// As for [`read`].
    pub fn read(self, bytes: &[u8]) -> Result<WasmModule<'_>, Error> {
        Index::new(bytes, self.debug).map(WasmModule)
    }
}

/// A valid module, whose bodies are translated on demand.
pub struct WasmModule<'a>(Index<'a>);

impl WasmModule<'_> {
    /// What the module's custom sections hold and the IR does not. A user should be told.
    pub fn dropped(&self) -> &[Dropped] {
        &self.0.dropped
    }

    /// Translates every body, and gives a module that no longer needs the bytes.
    ///
    /// # Errors
    /// If a body exceeds a [limit](Cause::Limit).
    pub fn into_module(self) -> Result<Module, Error> {
        let mut reader = self.reader();
        let mut bodies = Vec::new();
        for function in self.0.module.defined_functions() {
            bodies.extend(reader.read(function)?.map(|body| (function, body.to_body())));
        }
        drop(reader);
        let mut module = self.0.module;
        for (function, body) in bodies {
            module.set_body(function, body);
        }
        Ok(module)
    }
}

impl ModuleSource for WasmModule<'_> {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.0.module
    }

    fn reader(&self) -> impl BodyReader<Error = Error> + Send {
        Translator::new(&self.0)
    }

    fn original_code(&self, function: Symbol) -> Option<OriginalCode<'_>> {
        original::copy(&self.0, function)
    }
}

impl fmt::Debug for WasmModule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WasmModule").field("module", &self.0.module).finish_non_exhaustive()
    }
}
