//! Reads the LLVM IR text that clang and rustc write for WebAssembly, as mirl IR.
//!
//! [`read`] indexes a file and declares its symbols. Bodies are read later, each on its own, so a
//! compiler can read, compile and drop them one at a time on any number of threads.
//!
//! ```
//! let text = "define i32 @twice(i32 %x) {
//!               %sum = add i32 %x, %x
//!               ret i32 %sum
//!             }";
//! let module = mirl_llvm::read(text.as_bytes())?.into_module()?;
//! assert!(module.find("twice").is_some());
//! # Ok::<(), mirl_llvm::Error>(())
//! ```
//!
//! The reader checks what it needs in order to translate. Dominance and the typing rules of opcodes
//! are left to mirl's verifier.

mod body;
mod debug;
mod error;
mod index;
mod limits;
mod syntax;
mod types;
mod vocabulary;

use std::fmt;

use mirl_ir::{BodyReader, Module, ModuleSource};

use crate::body::Translator;
pub use crate::error::{Error, ErrorKind};
use crate::index::Index;

/// Indexes a file of LLVM IR text and reads everything but the bodies of its functions.
///
/// # Errors
/// If the text is not LLVM IR for WebAssembly, or uses something that mirl lacks. A fault inside a
/// body shows only when that body is read.
pub fn read(text: &[u8]) -> Result<LlvmModule<'_>, Error> {
    Index::new(text, false).map(|index| LlvmModule { index })
}

/// The same as [`read`], and the file's debug metadata becomes the module's [debug info](mirl_ir::debug).
///
/// # Errors
/// As for `read`, or if a node of that metadata is malformed.
pub fn read_with_debug(text: &[u8]) -> Result<LlvmModule<'_>, Error> {
    Index::new(text, true).map(|index| LlvmModule { index })
}

/// An indexed file, whose bodies are read on demand.
pub struct LlvmModule<'a> {
    index: Index<'a>,
}

impl LlvmModule<'_> {
    /// Whether the file has debug metadata, even if that was not read.
    pub fn has_debug_info(&self) -> bool {
        self.index.has_debug_info
    }

    /// Reads every body, and gives a module that no longer needs the text.
    ///
    /// # Errors
    /// The first fault in any body.
    pub fn into_module(self) -> Result<Module, Error> {
        let mut translator = Translator::new(&self.index);
        let mut bodies = Vec::new();
        for symbol in self.index.module.symbols() {
            if let Some(body) = translator.read(symbol)? {
                bodies.push((symbol, body.to_body()));
            }
        }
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
        Translator::new(&self.index)
    }
}

impl fmt::Debug for LlvmModule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LlvmModule").field("module", &self.index.module).finish_non_exhaustive()
    }
}
