//! How code outside mirl reads a legal function, without seeing how it is stored.

use std::borrow::Cow;

use mirl_ir::{BodyView, Signature, Symbol};

use crate::legal::Legal;
use crate::{Context, Helper};

/// Which function a legal body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionId {
    /// A function of the module.
    Symbol(Symbol),
    /// A helper that the legaliser builds.
    Helper(Helper),
}

/// Reads a function as the legaliser leaves it.
#[derive(Clone, Copy, Debug)]
pub struct LegalFunction<'a> {
    cx: &'a Context<'a>,
    id: FunctionId,
    storage: &'a Legal,
}

impl<'a> LegalFunction<'a> {
    #[doc(hidden)]
    pub fn new(cx: &'a Context<'a>, id: FunctionId, storage: &'a Legal) -> Self {
        Self { cx, id, storage }
    }

    /// The module and the row that the function is legal for.
    pub fn context(self) -> &'a Context<'a> {
        self.cx
    }

    /// Which function it is.
    pub fn id(self) -> FunctionId {
        self.id
    }

    /// The name of the function's symbol.
    pub fn name(self) -> Cow<'a, str> {
        match self.id {
            FunctionId::Symbol(symbol) => self.cx.module.name(symbol).into(),
            FunctionId::Helper(helper) => helper.name().into(),
        }
    }

    /// The function's machine type.
    pub fn signature(self) -> Signature {
        match self.id {
            FunctionId::Symbol(symbol) => {
                self.cx.abi.lower(self.cx.module.signature(symbol).expect("it is a function"))
            }
            FunctionId::Helper(helper) => self.cx.abi.lower(&helper.signature()),
        }
    }

    /// The instructions.
    pub fn body(self) -> BodyView<'a> {
        (&self.storage.body).into()
    }

    #[doc(hidden)]
    #[inline]
    pub fn storage(self) -> &'a Legal {
        self.storage
    }
}
