//! Calling conventions. WebAssembly passes arguments in the same way under all that it has, but Swift's adds some.
//!
//! Swift calls a function with a context or a place for an error that the function may not declare, and
//! `call_indirect` would trap on that. So, as with llc, a `swiftcc` function or call that lacks a `swiftself` or a
//! `swifterror` parameter gets an unused pointer for each, after its own.

use mirl_ir::{Param, Signature, Type};

use crate::error::{Error, Result};

bitflags::bitflags! {
    /// A set of the parameters that Swift's convention demands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct SwiftParams: u8 {
        /// `swiftself`
        const SELF = 1;
        /// `swifterror`
        const ERROR = 2;
    }
}

/// The convention of one function or call, whose parameters are being decoded.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Convention {
    is_swift: bool,
    seen: SwiftParams,
}

impl Convention {
    #[inline]
    pub(crate) fn named(word: &[u8], at: usize) -> Result<Self> {
        match word {
            b"ccc" | b"fastcc" | b"coldcc" | b"preserve_mostcc" | b"preserve_allcc"
            | b"cxx_fast_tlscc" => Ok(Self::default()),
            b"swiftcc" => Ok(Self { is_swift: true, ..Self::default() }),
            _ => Err(Error::unsupported_word(at, "the calling convention", word)),
        }
    }

    /// Takes note of a parameter, whose attributes say that it is `role`.
    #[inline]
    pub(crate) fn add_param(&mut self, role: SwiftParams) {
        self.seen |= role;
    }

    /// Adds to `signature` the pointers that the convention demands and that it lacks. Returns how many they are.
    #[inline]
    pub(crate) fn pad(self, signature: &mut Signature, at: usize) -> Result<usize> {
        if !self.is_swift {
            return Ok(0);
        }
        // llc's callers and callees disagree on where such a function has its arguments.
        if signature.variadic {
            return Err(Error::unsupported(at, "`swiftcc` with variadic arguments"));
        }
        let missing = self.seen.complement().iter().count();
        signature.params.extend(std::iter::repeat_n(Param::from(Type::PTR), missing));
        Ok(missing)
    }
}
