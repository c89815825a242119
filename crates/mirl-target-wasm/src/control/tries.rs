//! Puts a `try_table` round each call and throw that has handlers. Neighbours with the same handlers share one.
//!
//! A `try_table` spans a *run* of items in one scope. It may hold whole scopes, and anything else that lets no
//! exception out: code that cannot throw, and a `try_table` that catches all. A run that is all that a scope lets out
//! moves to the scope around it, unless it branches to that very scope. So a loop is entered with its handlers in place.
//!
//! Cost: one sweep over the items and their steps, and a sort of the runs.

use std::ops::Range;

use mirl_ir::Catch;
use mirl_ir::internal::Body;

use super::{Item, Kind, Label, Outline, Results, Scope};
use crate::stackify::Schedule;
use crate::terminator::may_throw;

/// Items that start with an empty stack, and in which all that may throw has the same handlers.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) items: Range<usize>,
    pub(super) clauses: Range<usize>,
    /// What the items leave on the stack.
    pub(super) results: Results,
    /// Whether control comes to their end.
    pub(super) returns: bool,
}

/// A scope that the sweep is in.
#[derive(Default)]
struct Level {
    opened_at: usize,
    /// The run that may still grow.
    run: Option<Site>,
    /// That of the first arm of an `if`, once the second has begun.
    first_arm: Option<Site>,
    /// Whether anything else in the scope lets an exception out.
    leaks: bool,
}

struct Sweep<'a> {
    body: &'a Body,
    schedule: &'a Schedule,
    out: &'a Outline,
    level: Level,
    outer: Vec<Level>,
    runs: Vec<Site>,
}

pub(super) fn place(body: &Body, schedule: &Schedule, out: &mut Outline) {
    let mut sweep =
        Sweep { body, schedule, out, level: Level::default(), outer: Vec::new(), runs: Vec::new() };
    let mut sites = out.sites.iter().peekable();
    for (position, item) in out.items.iter().enumerate() {
        match *item {
            Item::Open(_) => sweep.enter(position),
            Item::Else(..) => sweep.level.first_arm = sweep.level.run.take(),
            Item::End(label, is_reached) => sweep.leave(label, position, is_reached),
            Item::Run(_) => match sites.next_if(|site| site.items.contains(&position)) {
                Some(site) => sweep.add(site.clone()),
                None => sweep.leak(),
            },
            Item::Statements(block) => sweep.pass(schedule.spans[block].statements()),
            Item::Steps(ref steps) | Item::NegatedSteps(ref steps) => sweep.pass(steps.clone()),
            Item::Fetch(..)
            | Item::Copies(_)
            | Item::Receive(_)
            | Item::SetSelector(_)
            | Item::GetSelector
            | Item::Br(_)
            | Item::BrIf(_)
            | Item::BrOnCast { .. }
            | Item::Drop
            | Item::BrTable(_)
            | Item::Epilogue
            | Item::Trap => {}
        }
    }
    sweep.end_run();
    let runs = sweep.runs;
    insert_scopes(out, runs);
}

impl Sweep<'_> {
    fn enter(&mut self, position: usize) {
        let inner = Level { opened_at: position, ..Level::default() };
        self.outer.push(std::mem::replace(&mut self.level, inner));
    }

    fn add(&mut self, site: Site) {
        match self.level.run.take() {
            Some(run) if self.agree(&run, &site) => {
                self.level.run = Some(Site { items: run.items.start..site.items.end, ..site });
            }
            run => {
                self.level.leaks |= self.finish(run);
                self.level.run = Some(site);
            }
        }
    }

    /// Passes some steps, among which is no terminator.
    fn pass(&mut self, steps: Range<usize>) {
        let mut insts = self.schedule.steps[steps].iter().filter_map(|step| step.instruction());
        if insts.any(|inst| may_throw(self.body, inst)) {
            self.leak();
        }
    }

    /// Notes something that throws past the handlers of this scope's run.
    fn leak(&mut self) {
        self.end_run();
        self.level.leaks = true;
    }

    fn end_run(&mut self) {
        let run = self.level.run.take();
        self.level.leaks |= self.finish(run);
    }

    /// Gives `run` its `try_table`, and says whether exceptions may still get out of that.
    fn finish(&mut self, run: Option<Site>) -> bool {
        let leaks = run.as_ref().is_some_and(|run| !self.catches_all(run));
        self.runs.extend(run);
        leaks
    }

    fn leave(&mut self, label: Label, position: usize, is_reached: bool) {
        let outer = self.outer.pop().expect("the scope was opened");
        let inner = std::mem::replace(&mut self.level, outer);
        let scope = self.out.scopes[label];
        if let Some(run) = self.moving_run(&inner, label) {
            let returns =
                is_reached || scope.kind == Kind::If || scope.is_target && scope.kind != Kind::Loop;
            let items = inner.opened_at..position + 1;
            return self.add(Site {
                items,
                clauses: run.clauses.clone(),
                results: scope.results,
                returns,
            });
        }
        if inner.leaks | self.finish(inner.first_arm) | self.finish(inner.run) {
            self.leak();
        }
    }

    /// The run of the scope that has just ended, if it can span the whole of that, and gains by it.
    fn moving_run<'l>(&self, inner: &'l Level, label: Label) -> Option<&'l Site> {
        let run = inner.run.as_ref().or(inner.first_arm.as_ref()).filter(|_| !inner.leaks)?;
        let is_alone = inner.first_arm.as_ref().is_none_or(|first| self.agree(first, run));
        let leaves_scope =
            self.out.clauses[run.clauses.clone()].iter().all(|clause| clause.label != label);
        let fits = match &self.level.run {
            Some(outer) if self.agree(outer, run) => true,
            // The condition of an `if` is on the stack already, so no run can start there.
            _ if self.out.scopes[label].kind == Kind::If => false,
            Some(_) => !self.catches_all(run),
            None => true,
        };
        (is_alone && leaves_scope && fits).then_some(run)
    }

    fn agree(&self, first: &Site, second: &Site) -> bool {
        self.out.clauses[first.clauses.clone()] == self.out.clauses[second.clauses.clone()]
    }

    fn catches_all(&self, site: &Site) -> bool {
        self.out.clauses[site.clauses.end - 1].catch == Catch::All
    }
}

fn insert_scopes(out: &mut Outline, runs: Vec<Site>) {
    let mut added = Vec::new();
    for Site { items, clauses, results, returns } in runs {
        let kind = Kind::Try(clauses.start as u32, clauses.end as u32);
        let label = out.scopes.push(Scope { kind, results, is_target: false });
        added.extend([(items.start, Item::Open(label)), (items.end, Item::End(label, returns))]);
    }
    added.sort_by_key(|(position, item)| (*position, matches!(item, Item::Open(_))));
    let mut added = added.into_iter().peekable();
    for (position, item) in std::mem::take(&mut out.items).into_iter().enumerate() {
        while let Some((_, before)) = added.next_if(|&(at, _)| at == position) {
            out.items.push(before);
        }
        out.items.push(item);
    }
    out.items.extend(added.map(|(_, last)| last));
}
