//! Flags and an alignment for one instruction.
//!
//! Invariant: they are pending only while a [`Flagged`] lives, so they cannot reach a later instruction.

use std::ops::{Deref, DerefMut};
use std::panic::Location as Caller;

use super::FunctionBuilder;
use crate::{Flags, VerifyCause};

/// What the next instruction states besides its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Pending {
    pub(super) flags: Flags,
    pub(super) align: Option<u32>,
}

/// A builder whose next instruction gets flags or an alignment. It is a mistake to make none.
#[derive(Debug)]
#[must_use = "this applies only to an instruction that is made on it, as in `builder.with_flags(flags).load(ty, address)`"]
pub struct Flagged<'b, 'a> {
    builder: &'b mut FunctionBuilder<'a>,
    method: &'static str,
    caller: &'static Caller<'static>,
}

impl<'a> FunctionBuilder<'a> {
    /// Gives `flags` to one instruction, as in `builder.with_flags(Flags::VOLATILE).load(ty, address)`.
    #[track_caller]
    pub fn with_flags(&mut self, flags: Flags) -> Flagged<'_, 'a> {
        self.pending.flags = self.pending.flags | flags;
        Flagged { builder: self, method: "with_flags", caller: Caller::caller() }
    }

    /// Has one instruction, an access to memory or a `stack.alloc`, state an alignment, if there is one.
    #[track_caller]
    pub fn with_align(&mut self, bytes: impl Into<Option<u32>>) -> Flagged<'_, 'a> {
        self.pending.align = bytes.into().or(self.pending.align);
        Flagged { builder: self, method: "with_align", caller: Caller::caller() }
    }
}

impl<'a> Deref for Flagged<'_, 'a> {
    type Target = FunctionBuilder<'a>;

    fn deref(&self) -> &Self::Target {
        self.builder
    }
}

impl DerefMut for Flagged<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.builder
    }
}

impl Drop for Flagged<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        if std::mem::take(&mut self.builder.pending) != Pending::default() {
            self.builder.fail_at(self.caller, VerifyCause::Unapplied(self.method), None);
        }
    }
}
