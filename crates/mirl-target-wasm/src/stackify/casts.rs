//! Joins the test of a reference with the branch on it, so that the reference stays on the stack where the test passes.
//!
//! It is then of the tested type, which spares the unchecked cast there. After a test for null it may just spare a `local.get`.

use mirl_ir::{Block, Edge, Opcode, Type, Types, Value};
use mirl_legal::internal::Legal;

use super::{Schedule, Step, can_take_from_stack};
use crate::uses::Uses;

/// A branch on a `ref.test` or a `ref.is_null`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CastBranch {
    pub(crate) test: Value,
    pub(crate) reference: Value,
    pub(crate) tests_null: bool,
    /// The edge on which the reference has the tested type, or is not null.
    pub(crate) success: Edge,
    pub(crate) failure: Edge,
}

impl CastBranch {
    pub(crate) fn of(legal: &Legal, block: Block) -> Option<Self> {
        let (body, branch) = (&legal.body, legal.body.inst(legal.body.terminator(block)));
        let test = (branch.opcode == Opcode::BrIf).then(|| branch.operand(0))?;
        let tests_null = body.opcode(test) == Opcode::RefIsNull;
        (tests_null || body.opcode(test) == Opcode::RefTest).then(|| Self {
            test,
            reference: body.inst(test).operand(0),
            tests_null,
            success: body.edge(block, tests_null.into()),
            failure: body.edge(block, (!tests_null).into()),
        })
    }

    /// The type of the reference on success.
    pub(crate) fn narrowed_type(self, legal: &Legal) -> Type {
        match self.tests_null {
            true => legal.body.ty(self.reference).with_null(false),
            false => legal.body.inst(self.test).tested_type(),
        }
    }

    /// The branch that ends `block`, if the test is its alone and nothing else leads to where it succeeds.
    fn joinable(legal: &Legal, uses: &Uses, block: Block) -> Option<Self> {
        Self::of(legal, block).filter(|branch| {
            let to = legal.body.destination(branch.success);
            uses[branch.test].count == 1
                && uses.are_together(branch.test, legal.body.terminator(block))
                && legal.cfg.incoming(to).len() == 1
                && legal.body.params(to).is_empty()
                && can_take_from_stack(legal, to)
        })
    }
}

impl Schedule {
    /// The reference that lies on the stack when `block` starts.
    #[inline]
    pub(crate) fn narrowed(&self, block: Block) -> Option<Value> {
        self.narrowed[block].expand()
    }

    /// The branch that ends `block`, if it takes the place of its test, which is then the last of the block's steps.
    #[inline]
    pub(crate) fn cast_branch(&self, legal: &Legal, block: Block) -> Option<CastBranch> {
        let branch = legal.has_declared.then(|| CastBranch::of(legal, block))??;
        self.narrowed(legal.body.destination(branch.success)).map(|_| branch)
    }

    /// Finds the casts that a branch can give. They are not scheduled.
    pub(super) fn choose_casts(&mut self, types: &Types, legal: &Legal, uses: &mut Uses) {
        let body = &legal.body;
        for &block in legal.cfg.order() {
            let Some(branch) = CastBranch::joinable(legal, uses, block) else { continue };
            let to = body.destination(branch.success);
            let is_given = |&&value: &&Value| {
                let inst = body.inst(value);
                inst.opcode == Opcode::RefCast
                    && !inst.has_effect()
                    && uses[value].is_waiting
                    && inst.operand(0) == branch.reference
                    && types.is_subtype(branch.narrowed_type(legal), body.ty(value))
            };
            if let Some(&cast) = body.insts(to).iter().find(is_given) {
                self.narrowed[to] = cast.into();
                uses[cast].is_waiting = false;
                uses[branch.reference].count -= 1;
            }
        }
    }

    /// Takes what a branch leaves from the stack, given the steps of `block` from `start` on, the last first.
    pub(super) fn receive_narrowed(
        &mut self,
        legal: &Legal,
        uses: &Uses,
        block: Block,
        start: usize,
    ) {
        if let Some(cast) = self.narrowed(block) {
            return self.keep_results(legal, uses, block, start, [cast].into_iter());
        }
        let &[only] = legal.cfg.incoming(block) else { return };
        let Some(branch) = CastBranch::joinable(legal, uses, only.from) else { return };
        // It is too late to make room for a scope, so each way must do without one.
        let (regions, other) = (&legal.regions, legal.body.destination(branch.failure));
        let is_bare = branch.tests_null
            && branch.success == only.edge
            && !regions.is_merge_block(block)
            && legal.body.params(other).is_empty()
            && (regions.is_merge_block(other) || legal.dominators.dominates(other, only.from))
            && !regions.is_dispatched(other);
        if is_bare && self.skip_fetch(legal, block, start, branch.reference) {
            self.narrowed[block] = branch.reference.into();
            if uses[branch.reference].count == 2 {
                self.drop_last_tee(only.from, branch);
            }
        }
    }

    /// Spares the reference its local, if it is computed just before the branch, which is now its only user.
    fn drop_last_tee(&mut self, block: Block, branch: CastBranch) {
        let span = &mut self.spans[block];
        if let [.., tee, test] = &mut self.steps[span.condition()]
            && *tee == Step::Tee(branch.reference)
        {
            *tee = *test;
            (span.increments, span.end) = (span.increments - 1, span.end - 1);
        }
    }
}
