//! Chooses the shortest form of each terminator.

use mirl_ir::{Block, Edge, Flags, TerminatorKind, Value};
use smallvec::SmallVec;

use super::shortcuts::Destination;
use super::{Item, Kind, Label, Next, Results, Route, Task, Writer};
use crate::terminator::terminator_kind;

/// One way out of a two-way branch.
#[derive(Clone, Copy, Debug)]
struct Arm {
    edge: Edge,
    /// Whether the arm is taken when the condition is true.
    is_true: bool,
    /// The label, if a branch there is all that the edge takes.
    label: Option<Label>,
}

impl Writer<'_> {
    pub(super) fn code(&mut self, block: Block, outer: Next) {
        let (body, span) = (&self.legal.body, self.schedule.spans[block]);
        self.add(Item::Statements(block));
        let next = self.open_merge_blocks(self.legal.regions.merge_blocks(block), outer);
        match terminator_kind(body, block) {
            TerminatorKind::Branch => match self.schedule.cast_branch(self.legal, block) {
                Some(branch) => self.cast_branch(block, branch, next),
                None => self.two_way(block, next, next != outer),
            },
            TerminatorKind::Table => self.table(block, next),
            TerminatorKind::Jump => {
                self.add(Item::Steps(span.terminator_operands()));
                self.take(body.edge(block, 0), next);
            }
            TerminatorKind::Return => {
                self.add(Item::Steps(span.terminator_operands()));
                self.add(Item::Epilogue);
                self.jump(Label::EXIT, next);
            }
            TerminatorKind::Trap | TerminatorKind::Unreachable => {
                let is_tail_call = |&inst: &Value| body.inst(inst).flags.contains(Flags::MUST_TAIL);
                if body.insts(block).iter().any(is_tail_call) {
                    self.is_reachable = false;
                } else {
                    self.add_last(Item::Trap);
                }
            }
            TerminatorKind::Invoke => {
                let next = self.protected(block, next);
                self.take(body.edge(block, 0), next);
            }
            TerminatorKind::Throw => {
                self.protected(block, next);
                self.is_reachable = false;
            }
            TerminatorKind::Switch => unreachable!("the legaliser leaves no `switch`"),
        }
    }

    /// Takes an edge of a branch that has several.
    pub(super) fn edge(&mut self, edge: Edge, next: Next) {
        let param = self.schedule.result(self.legal.body.destination(edge));
        if let Some((carried, param)) = self.schedule.carried(&self.legal.body, edge).zip(param) {
            self.add(Item::Fetch(carried, param));
        }
        self.take(edge, next);
    }

    fn take(&mut self, edge: Edge, next: Next) {
        if self.has_copies(edge) {
            self.add(Item::Copies(edge));
        }
        self.follow(edge, next);
    }

    /// Goes where `edge` leads, once its arguments are in place.
    pub(super) fn follow(&mut self, edge: Edge, next: Next) {
        match self.route(edge) {
            Route::Inline => {
                self.out.tasks.push(Task::Region(self.legal.body.destination(edge), next))
            }
            Route::Label(label) => self.jump(label, next),
            Route::Dispatch(label, number) => {
                self.add(Item::SetSelector(number));
                self.jump(label, next);
            }
        }
    }

    fn jump(&mut self, label: Label, next: Next) {
        if Some(label) != next || label == Label::EXIT && self.has_several_results {
            let label = self.target(label);
            self.add_last(Item::Br(label));
        }
    }

    fn route(&self, edge: Edge) -> Route {
        match self.out.shortcuts.destination(self.legal.body.destination(edge)) {
            Destination::Block(block) => self.out.routes[block],
            Destination::Return => Route::Label(Label::EXIT),
        }
    }

    #[inline(always)]
    pub(super) fn has_copies(&self, edge: Edge) -> bool {
        !self.legal.body.args(edge).is_empty()
            && self.locals.copies(&self.legal.body, self.schedule, edge).next().is_some()
            && !self.out.is_copied[edge]
    }

    /// The label that an edge goes to with nothing on the stack and nothing in the selector.
    pub(super) fn label_of(&self, edge: Edge) -> Option<Label> {
        match self.route(edge) {
            Route::Label(label) if self.schedule.carried(&self.legal.body, edge).is_none() => {
                Some(label)
            }
            Route::Label(_) | Route::Inline | Route::Dispatch(..) => None,
        }
    }

    pub(super) fn bare_label_of(&self, edge: Edge) -> Option<Label> {
        self.label_of(edge).filter(|_| !self.has_copies(edge))
    }

    /// `has_own_scope` says that the scope of `next` was opened just now.
    fn two_way(&mut self, block: Block, next: Next, has_own_scope: bool) {
        let mut arms = [0, 1].map(|position| {
            let edge = self.legal.body.edge(block, position);
            Arm { edge, is_true: position == 0, label: self.bare_label_of(edge) }
        });
        let early = self.copy_early(block, &mut arms, next);
        let leaves = |arm: &Arm| arm.label.is_some() && arm.label != next;
        let repeats =
            |arm: &Arm| arm.label.is_some_and(|label| self.out.scopes[label].kind == Kind::Loop);
        let is_free = self.negates_for_free(block);

        // A branch is shorter than an `if`, unless the `if` replaces a scope or saves a negation.
        let branches = |arm: &Arm| {
            leaves(arm) || arm.label.is_some() && !has_own_scope && (arm.is_true || is_free)
        };
        let [yes, no] = arms;
        let preference =
            |arm: &Arm| (branches(arm), leaves(arm), Some(arm.edge) == early, repeats(arm));
        let (taken, other) = if preference(&no) > preference(&yes) { (no, yes) } else { (yes, no) };
        if let Some(label) = taken.label.filter(|_| branches(&taken)) {
            self.condition(block, taken, early);
            let label = self.target(label);
            self.add(Item::BrIf(label));
            return match other.label {
                Some(label) => self.jump(label, next),
                None => self.edge(other.edge, next),
            };
        }

        let swaps = yes.label.is_some()
            || no.label.is_none() && is_free && self.weight(no.edge) < self.weight(yes.edge);
        let (first, second) = if swaps { (no, yes) } else { (yes, no) };
        let own_scope = next.filter(|_| has_own_scope);
        if own_scope.is_some() {
            self.out.items.pop();
        }
        self.condition(block, first, early);
        let label = match own_scope {
            Some(label) => {
                self.out.scopes[label].kind = Kind::If;
                self.add(Item::Open(label));
                label
            }
            None => self.open(Kind::If, Results::None),
        };
        self.out.tasks.push(Task::SecondArm(
            label,
            second.label.is_none().then_some(second.edge),
            next,
        ));
        if first.label.is_none() {
            self.edge(first.edge, next);
        }
    }

    /// Lets one edge make its copies before the branch, which then needs no `if` around them. That costs
    /// time when the other edge is taken, so it is done for a loop's way back, or for a single copy that
    /// does not leave a loop. The other edge need not repeat what has then been done.
    fn copy_early(&mut self, block: Block, arms: &mut [Arm; 2], next: Next) -> Option<Edge> {
        let (body, loops) = (&self.legal.body, &self.legal.loops);
        let position = (0..2).find(|&position| {
            let (arm, other) = (arms[position], arms[1 - position]);
            let Some(label) = self.label_of(arm.edge).filter(|_| arm.label.is_none()) else {
                return false;
            };
            let is_single = self.locals.copies(body, self.schedule, arm.edge).nth(1).is_none();
            let stays = loops.depth(body.destination(arm.edge)) >= loops.depth(block);
            let runs_on = Some(label) == next && other.label.is_some();
            (self.out.scopes[label].kind == Kind::Loop && stays || is_single && stays && !runs_on)
                && self.locals.can_copy_early(body, self.schedule, arm.edge, other.edge)
        })?;
        let (early, other) = (arms[position].edge, arms[1 - position].edge);
        arms[position].label = self.label_of(early);
        if self.locals.repeats_copies(body, self.schedule, other, early) {
            self.out.is_copied[other] = true;
            arms[1 - position].label = self.label_of(other);
        }
        Some(early)
    }

    /// Leaves on the stack whether `arm` is taken.
    fn condition(&mut self, block: Block, arm: Arm, early: Option<Edge>) {
        let span = self.schedule.spans[block];
        if arm.is_true {
            self.add(Item::Steps(span.terminator_operands()));
        } else {
            self.add(Item::NegatedSteps(span.condition()));
            self.add(Item::Steps(span.increments()));
        }
        self.out.items.extend(early.map(Item::Copies));
    }

    fn negates_for_free(&self, block: Block) -> bool {
        let steps = &self.schedule.steps[self.schedule.spans[block].condition()];
        steps.last().is_some_and(|test| test.opposite(&self.legal.body).is_some())
    }

    /// How many blocks stand inline at an edge. The lighter arm goes inside an `if`, to keep nesting shallow.
    pub(super) fn weight(&self, edge: Edge) -> u32 {
        match self.route(edge) {
            Route::Inline => self.legal.dominators.subtree_size(self.legal.body.destination(edge)),
            Route::Label(_) | Route::Dispatch(..) => 0,
        }
    }

    pub(super) fn second_arm(&mut self, label: Label, edge: Option<Edge>, next: Next) {
        let is_own_scope = Some(label) == next;
        match edge {
            // The first arm never ends, so the second need not be nested.
            Some(edge) if !self.is_reachable && !is_own_scope => {
                self.close(label, None);
                self.is_reachable = true;
                self.edge(edge, next);
            }
            Some(edge) => {
                self.add(Item::Else(label, self.is_reachable));
                if self.is_reachable {
                    self.target(label);
                }
                self.is_reachable = true;
                self.out.tasks.extend((!is_own_scope).then_some(Task::Close(label, next)));
                self.edge(edge, next);
            }
            None => {
                self.target(label);
                self.out.tasks.extend((!is_own_scope).then_some(Task::Close(label, next)));
            }
        }
    }

    /// An edge that needs more than a branch gets a scope of its own, with the rest after it.
    fn table(&mut self, block: Block, mut next: Next) {
        let body = &self.legal.body;
        let mut labels = SmallVec::<[Label; 16]>::new();
        for edge in body.edges(block) {
            let label = self.bare_label_of(edge).unwrap_or_else(|| {
                let label = self.open(Kind::Block, Results::None);
                self.out.tasks.extend([Task::Edge(edge, next), Task::Close(label, None)]);
                next = Some(label);
                label
            });
            labels.push(self.target(label));
        }
        let (start, entries) =
            (self.out.table_labels.len(), self.legal.table(body.terminator(block)));
        self.out
            .table_labels
            .extend(entries.iter().chain(&[0]).map(|&position| labels[position as usize]));
        self.add(Item::Steps(self.schedule.spans[block].terminator_operands()));
        self.add_last(Item::BrTable(start..self.out.table_labels.len()));
    }
}
