//! A [`ModuleSource`] with its type erased.
//!
//! A generic pipeline would be built again for each kind of source, in the user's crate. This way it is built once,
//! for the price of one indirect call per body.

use mirl_ir::internal::OriginalCode;
use mirl_ir::{BodyReader, BodyView, Module, ModuleSource, Symbol};

use crate::error::Error;

/// The methods of [`ModuleSource`], in a form that allows `dyn`.
pub(crate) trait Source: Sync {
    fn declarations(&self) -> &Module;
    fn bodies(&self) -> Bodies<'_>;
    fn original(&self, function: Symbol) -> Option<OriginalCode<'_>>;
}

/// The reader of one thread. Its errors are [`Error::Read`].
pub(crate) type Bodies<'s> = Box<dyn BodyReader<Error = Error> + Send + 's>;

impl<S: ModuleSource> Source for S {
    fn declarations(&self) -> &Module {
        self.module()
    }

    fn bodies(&self) -> Bodies<'_> {
        Box::new(Erased(self.reader()))
    }

    fn original(&self, function: Symbol) -> Option<OriginalCode<'_>> {
        self.original_code(function)
    }
}

struct Erased<R>(R);

impl<R: BodyReader<Error: std::error::Error + Send + Sync + 'static>> BodyReader for Erased<R> {
    type Error = Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>, Error> {
        self.0.read(function).map_err(|error| Error::Read(error.into()))
    }
}
