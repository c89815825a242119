//! Writes a branch that takes the place of a test: `br_on_null`, `br_on_non_null`, `br_on_cast` or `br_on_cast_fail`.

use mirl_abi::MachineType;
use mirl_ir::{Block, Edge};

use super::{Item, Kind, Label, Next, Results, Task, Writer};
use crate::stackify::CastBranch;
use crate::types::heap_of;

impl Writer<'_> {
    /// Branches to a label that an edge has anyway. Otherwise the lighter arm goes into a new scope, and the other after it.
    pub(super) fn cast_branch(&mut self, block: Block, branch: CastBranch, next: Next) {
        let CastBranch { success, failure, tests_null, .. } = branch;
        if let Some(label) = self.bare_label_of(failure).filter(|_| tests_null) {
            self.branch_on(block, false, label);
            self.follow(success, next);
        } else if let Some(label) = self.label_of(success) {
            self.leave_on_success(block, branch, label, next);
        } else if self.weight(failure) <= self.weight(success) {
            let narrowed = self.schedule.narrowed(self.legal.body.destination(success));
            let results = self.results_of(narrowed.as_slice());
            let label = self.open(Kind::Block, results);
            self.out.tasks.extend([Task::Edge(success, next), Task::Close(label, None)]);
            self.leave_on_success(block, branch, label, None);
        } else {
            let top = self.types.top(heap_of(self.legal.body.ty(branch.reference)));
            let (results, rest) = match tests_null {
                true => (Results::None, Task::Edge(failure, next)),
                false => (
                    Results::One(MachineType::Reference(top.nullable())),
                    Task::FailedCast(failure, next),
                ),
            };
            let label = self.open(Kind::Block, results);
            self.out.tasks.extend([rest, Task::Close(label, None)]);
            self.branch_on(block, false, label);
            self.follow(success, None);
        }
    }

    pub(super) fn failed_cast(&mut self, edge: Edge, next: Next) {
        self.add(Item::Drop);
        self.edge(edge, next);
    }

    fn leave_on_success(&mut self, block: Block, branch: CastBranch, label: Label, next: Next) {
        self.branch_on(block, true, label);
        if branch.tests_null {
            self.edge(branch.failure, next)
        } else {
            self.failed_cast(branch.failure, next)
        }
    }

    fn branch_on(&mut self, block: Block, on_success: bool, label: Label) {
        let condition = self.schedule.spans[block].condition();
        let (step, label) = (condition.end - 1, self.target(label));
        self.add(Item::Steps(condition.start..step));
        self.add(Item::BrOnCast { step, on_success, label });
    }
}
