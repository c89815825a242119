//! The builder's mistakes, and where each was made: in the front end's source, and in the front end itself.

use std::panic::Location as Caller;

use cranelift_entity::PrimaryMap;

use super::FunctionBuilder;
use super::tag::Tagged;
use crate::{Block, Type, Value, VerifyCause, VerifyError, VerifyErrors};

/// The call that made each block and each instruction.
#[derive(Debug, Default)]
pub(super) struct Callers {
    pub(super) blocks: PrimaryMap<Block, &'static Caller<'static>>,
    /// By rising value.
    pub(super) instructions: Vec<(Value, &'static Caller<'static>)>,
}

impl Callers {
    /// An error of the whole function goes to the call that made its entry.
    fn of(&self, error: &VerifyError) -> Option<&'static Caller<'static>> {
        let made = |inst| self.instructions.binary_search_by_key(&inst, |&(own, _)| own).ok();
        match error.instruction().and_then(made) {
            Some(position) => Some(self.instructions[position].1),
            None => self.blocks.get(error.block().unwrap_or(Block::from_bits(0))).copied(),
        }
    }
}

impl FunctionBuilder<'_> {
    /// Remembers a mistake in the current block.
    #[cold]
    #[track_caller]
    pub(super) fn fail(&mut self, cause: VerifyCause, inst: Option<Value>) {
        self.fail_at(Caller::caller(), cause, inst);
    }

    #[cold]
    pub(super) fn fail_at(
        &mut self,
        caller: &'static Caller<'static>,
        cause: VerifyCause,
        inst: Option<Value>,
    ) {
        let inst = inst.map(|inst| (inst, self.body.insts(self.block).len()));
        let error = VerifyError::of_symbol(self.module, self.function, cause);
        let mut error = error.in_body(self.module, &self.body, Some(self.block), inst);
        error.position = self.location.and_then(|at| self.module.debug().source_position(&at));
        error.caller = Some(caller);
        self.errors.push(error);
    }

    #[cold]
    #[track_caller]
    pub(super) fn invalid_type(&mut self, what: &'static str, ty: Type) {
        self.fail(VerifyCause::InvalidType { what, found: self.module.type_name(ty) }, None);
    }

    /// The id in the body for `id`, if it is among this builder's `count`. If not, that is remembered.
    #[inline]
    #[track_caller]
    pub(super) fn own<T: Tagged>(&mut self, id: T, count: usize) -> Option<T> {
        let own = self.tag.take(id, count);
        if own.is_none() {
            self.fail(foreign(id), None);
        }
        own
    }

    /// What `finish` gives for `errors`.
    #[cold]
    pub(super) fn report(self, errors: impl IntoIterator<Item = VerifyError>) -> VerifyErrors {
        let complete = |mut error: VerifyError| {
            error.caller = error.caller.or_else(|| self.callers.of(&error));
            error.block.iter_mut().for_each(|(block, _)| *block = self.tag.put(*block));
            error.instruction.iter_mut().for_each(|(inst, _)| *inst = self.tag.put(*inst));
            error
        };
        let errors = VerifyErrors::from(errors.into_iter().map(complete).collect::<Vec<_>>());
        errors.with_listing(self.module, self.function, self.body)
    }
}

#[cold]
pub(super) fn foreign(id: impl Tagged) -> VerifyCause {
    VerifyCause::Foreign(id.to_string())
}
