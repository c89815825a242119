//! The scopes of loops, merge blocks and dispatches.

use std::ops::Range;

use mirl_ir::Block;
use mirl_legal::internal::MergeBlock;

use super::{Item, Kind, Label, Next, Results, Route, Scope, Task, Writer};

impl Writer<'_> {
    pub(super) fn region(&mut self, block: Block, next: Next) {
        if !self.legal.loops.is_header(block) {
            return self.code(block, next);
        }
        let next = self.open_merge_blocks(self.legal.regions.exits(block), next);
        let label = self.open(Kind::Loop, Results::None);
        let from_outside = std::mem::replace(&mut self.out.routes[block], Route::Label(label));
        self.out.tasks.extend([
            Task::SetRoute(block, from_outside),
            Task::Close(label, next),
            Task::Code(block, next),
        ]);
    }

    /// Opens a scope for each merge block, the first innermost, and plans their code. Returns the label of the first.
    pub(super) fn open_merge_blocks(
        &mut self,
        merge_blocks: &[MergeBlock],
        mut next: Next,
    ) -> Next {
        for (position, &MergeBlock { block, dispatch_length, .. }) in
            merge_blocks.iter().enumerate().rev()
        {
            if dispatch_length > 0 {
                next = Some(
                    self.open_dispatch(&merge_blocks[position..][..dispatch_length as usize], next),
                );
            } else if !self.legal.regions.is_dispatched(block) && !self.out.shortcuts.skips(block) {
                let results = match self.schedule.result(block).or(self.schedule.narrowed(block)) {
                    Some(param) => self.results_of(&[param]),
                    None => self.results_of(self.schedule.landed(&self.legal.body, block)),
                };
                let label = self.open(Kind::Block, results);
                self.out.routes[block] = Route::Label(label);
                self.out.tasks.extend([Task::Region(block, next), Task::Close(label, None)]);
                next = Some(label);
            }
        }
        next
    }

    /// Opens the scope that ends where a dispatch starts.
    fn open_dispatch(&mut self, members: &[MergeBlock], next: Next) -> Label {
        let (label, start) =
            (self.open(Kind::Block, Results::None), self.out.dispatch_members.len());
        for (member, number) in members.iter().zip(0..) {
            self.out.routes[member.block] = Route::Dispatch(label, number);
            self.out.dispatch_members.push(member.block);
        }
        self.out
            .tasks
            .extend([Task::Dispatch(start, start + members.len(), next), Task::Close(label, None)]);
        label
    }

    /// A member that still lies ahead is reached directly, and one that has begun through the dispatch.
    pub(super) fn dispatch(&mut self, members: Range<usize>, mut next: Next) {
        let (again, start) = (self.open(Kind::Loop, Results::None), self.out.table_labels.len());
        self.out.tasks.push(Task::Close(again, next));
        self.out.widest_dispatch = self.out.widest_dispatch.max(members.len());
        for (number, member) in members.enumerate().rev() {
            let (block, label) =
                (self.out.dispatch_members[member], self.open(Kind::Block, Results::None));
            self.out.routes[block] = Route::Label(self.target(label));
            self.out.table_labels.push(label);
            let begun = Task::SetRoute(block, Route::Dispatch(again, number as u32));
            self.out.tasks.extend([Task::Region(block, next), begun, Task::Close(label, None)]);
            next = Some(label);
        }
        self.out.table_labels[start..].reverse();
        self.add(Item::GetSelector);
        self.add_last(Item::BrTable(start..self.out.table_labels.len()));
    }

    pub(super) fn open(&mut self, kind: Kind, results: Results) -> Label {
        let label = self.out.scopes.push(Scope { kind, results, is_target: false });
        self.add(Item::Open(label));
        label
    }

    /// Ends a scope. If control runs on from there to `next`, the scope has to pass on what that takes.
    pub(super) fn close(&mut self, label: Label, next: Next) {
        self.add(Item::End(label, self.is_reachable));
        let Scope { kind, is_target, .. } = self.out.scopes[label];
        self.is_reachable |= is_target && kind != Kind::Loop;
        if let Some(next) = next.filter(|_| self.is_reachable) {
            self.out.scopes[label].results = self.out.scopes[next].results;
        }
    }

    /// Ends the function's own scope, which takes any number of results, and so needs no `return` just before it.
    pub(super) fn close_function(&mut self) {
        let is_written = |item: &Item| !matches!(*item, Item::End(label, _) if !self.out.scopes[label].is_needed());
        if let Some(last) = self.out.items.iter().rposition(is_written)
            && matches!(self.out.items[last], Item::Br(Label::EXIT))
        {
            self.out.items.remove(last);
            self.is_reachable = true;
        }
        self.close(Label::EXIT, None);
    }
}
