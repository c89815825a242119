//! A module whose bodies are read one at a time, on any thread.

use std::convert::Infallible;

use super::original::OriginalCode;
use crate::{BodyView, Module, Symbol};

/// Declarations, and a way to get at each defined function's body. Every reader is one, and so is a [`Module`].
///
/// A body may be asked for more than once, and must be the same each time.
pub trait ModuleSource: Sync {
    /// Why a body cannot be read.
    type Error: std::error::Error + Send + Sync + 'static;

    /// The declarations. Bodies need not be stored in it.
    fn module(&self) -> &Module;

    /// A reader for one thread, with that thread's buffers.
    fn reader(&self) -> impl BodyReader<Error = Self::Error> + Send;

    /// The code that the body of `function` is read from, if that is WebAssembly.
    #[doc(hidden)]
    fn original_code(&self, _function: Symbol) -> Option<OriginalCode<'_>> {
        None
    }
}

/// Gives one body at a time.
pub trait BodyReader {
    /// Why a body cannot be read.
    type Error;

    /// The body of a function whose linkage says that it is defined; `None` if it was never given one.
    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>, Self::Error>;
}

impl ModuleSource for Module {
    type Error = Infallible;

    fn module(&self) -> &Module {
        self
    }

    fn reader(&self) -> impl BodyReader<Error = Infallible> + Send {
        self
    }
}

impl BodyReader for &Module {
    type Error = Infallible;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>, Infallible> {
        Ok(self.body(function))
    }
}
