//! Decides which functions are run from their start, and runs them until what lasts between calls has settled.
//!
//! The constant-time functions are roots. An unchecked function becomes one once it may come by a secret: from a
//! global that it names, from a callee, or through a pointer of unknown origin.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::SecondaryMap;
use mirl_ir::Symbol;

use super::runs::{Context, Runs};
use super::{Checker, Exits, Handover, Mode, Walked};
use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::function::Input;
use crate::lasting::Exposure;
use crate::memory::Memory;
use crate::provenance::{Object, Provenance};
use crate::range::Range;
use crate::report::Cause;
use crate::survey::Usage;
use crate::trail::Taint;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Root {
    function: Symbol,
    /// Whether it stands for calls with secrets that could not be followed, so that any parameter may be one.
    is_suspect: bool,
}

#[derive(Debug, Default)]
struct Progress {
    /// The secret that a suspect root may be given.
    suspicion: Taint,
    is_waiting: bool,
    has_run: bool,
    is_given_up: bool,
}

#[derive(Debug, Default)]
pub(super) struct Worklist {
    roots: BTreeMap<Root, Progress>,
    waiting: VecDeque<Root>,
    suspects_indirect_callees: bool,
}

impl Worklist {
    fn add(&mut self, function: Symbol, suspicion: Taint) {
        let root = Root { function, is_suspect: suspicion.is_secret() };
        if let Entry::Vacant(new) = self.roots.entry(root) {
            new.insert(Progress { suspicion, ..Progress::default() });
            self.repeat(root);
        }
    }

    fn repeat(&mut self, root: Root) {
        let progress = self.progress(root);
        if !progress.is_given_up && !std::mem::replace(&mut progress.is_waiting, true) {
            self.waiting.push_back(root);
        }
    }

    fn next(&mut self) -> Option<Root> {
        self.waiting.pop_front().inspect(|&root| self.progress(root).is_waiting = false)
    }

    fn progress(&mut self, root: Root) -> &mut Progress {
        self.roots.get_mut(&root).expect("the root has been added")
    }
}

impl Checker<'_> {
    pub(super) fn settle(&mut self) {
        for (function, _) in self.program.module.constant_time_functions() {
            if self.program.has_body(function) {
                self.worklist.add(function, Taint::PUBLIC);
            }
        }
        let (mut exposure, mut users_are_roots) = (Exposure::default(), Default::default());
        loop {
            self.spread_growth(&mut users_are_roots);
            if std::mem::replace(&mut exposure, self.lasting.exposure) != exposure {
                self.spread_exposure();
            }
            let Some(root) = self.worklist.next() else { return };
            if self.run_root(root).is_err() {
                self.give_up(root);
            }
        }
    }

    /// Has `function` run with `taint` in all that it is given.
    pub(super) fn suspect(&mut self, function: Symbol, taint: Taint) {
        if taint.is_secret() && self.program.has_body(function) {
            self.worklist.add(function, taint.doubted());
        }
    }

    /// Has each function that may be called through a pointer run with `taint` in all that it is given.
    pub(super) fn suspect_indirect_callees(&mut self, taint: Taint) {
        if taint.is_secret()
            && !std::mem::replace(&mut self.worklist.suspects_indirect_callees, true)
        {
            let symbols = self.survey.symbols.iter().filter(|(_, usage)| usage.is_address_taken);
            symbols.for_each(|(function, _)| self.suspect(function, taint));
        }
    }

    /// Schedules the runs that the globals which have grown bear on.
    fn spread_growth(&mut self, users_are_roots: &mut SecondaryMap<Symbol, bool>) {
        for global in std::mem::take(&mut self.lasting.grown) {
            self.invalidate(global);
            if self.lasting.of(Object::Symbol(global)).taint().is_secret()
                && !std::mem::replace(&mut users_are_roots[global], true)
            {
                self.add_users(global);
            }
        }
    }

    /// Any run may depend on the exposure. Each of its few parts changes only once.
    fn spread_exposure(&mut self) {
        self.runs = Runs::default();
        Vec::from_iter(self.worklist.roots.keys().copied())
            .into_iter()
            .for_each(|root| self.worklist.repeat(root));
        let Exposure { escaped, from_indirect_call, .. } = self.lasting.exposure;
        let may_get_secret = |usage: &Usage| {
            escaped.is_secret() || from_indirect_call.is_secret() && usage.calls_indirectly
        };
        for (function, usage) in self.survey.symbols.iter() {
            if usage.runs_unchecked && may_get_secret(usage) {
                self.worklist.add(function, Taint::PUBLIC);
            }
        }
    }

    fn invalidate(&mut self, symbol: Symbol) {
        self.runs.invalidate(symbol).into_iter().for_each(|root| self.worklist.repeat(root));
    }

    fn add_users(&mut self, symbol: Symbol) {
        for &user in &self.survey.symbols[symbol].users {
            if self.survey.symbols[user].runs_unchecked {
                self.worklist.add(user, Taint::PUBLIC);
            }
        }
    }

    fn give_up(&mut self, root: Root) {
        self.worklist.progress(root).is_given_up = true;
        let body = self.program.body(root.function);
        let start = (root.function, body.insts(body.entry())[0]);
        self.trail.report(self.program, Cause::TooLarge, start, Taint::PUBLIC, &[]);
    }

    fn run_root(&mut self, root: Root) -> Walked {
        let Root { function, is_suspect } = root;
        let mode = match (self.program.is_constant_time(function), is_suspect) {
            (true, false) => Mode::Annotated,
            (true, true) => Mode::Passed,
            (false, _) => Mode::Unchecked,
        };
        let progress = self.worklist.progress(root);
        let (suspicion, has_run) =
            (progress.suspicion, std::mem::replace(&mut progress.has_run, true));
        self.budget
            .start(mode, if has_run { 0 } else { self.program.body(function).value_count() });
        self.calls.clear();

        let mut memory = Memory::default();
        let inputs = self.program.function(function).inputs.iter().zip(0..);
        let values = inputs
            .map(|(input, index)| {
                self.input(function, index, input, &mut memory).tainted(suspicion)
            })
            .collect();
        let run = self.runs.start(Some(root));
        let context = Context { function, mode, given: Handover { values, memory } };
        let Exits { returned, thrown } = self.enter(run, context)?;
        let mut outcomes = returned.into_iter().chain(thrown.into_values());
        outcomes.try_for_each(|outcome| self.leave_root(root, outcome))
    }

    /// Notes what a root leaves behind when it returns or throws.
    fn leave_root(&mut self, Root { function, is_suspect }: Root, mut outcome: Handover) -> Walked {
        // A pointer that is left in a pointee is still there for the next call.
        for pointee in Vec::from_iter(outcome.memory.pointees()) {
            let held =
                outcome.memory.objects[&pointee].facts().flat_map(|fact| fact.targets.iter());
            let others =
                held.copied().filter(|&other| other.is_local() && other != pointee).collect();
            outcome.memory.escaped = outcome.memory.escaped.union(&others);
        }
        self.publish(&mut outcome.memory)?;
        let results = outcome.values.iter().map(|result| result.taint).collect();
        let yielded =
            outcome.memory.secret_in(&self.lasting, outcome.memory.pointees()).or(results);
        if !is_suspect && yielded.is_secret() {
            self.note_yield(function, yielded);
        }
        Ok(())
    }

    fn note_yield(&mut self, function: Symbol, taint: Taint) {
        if !self.yielded[function].is_secret() {
            self.yielded[function] = taint.doubted();
            self.invalidate(function);
            self.add_users(function);
            if self.survey.symbols[function].is_address_taken {
                self.lasting.exposure.from_indirect_call.add(taint.doubted());
            }
        }
    }

    /// The fact of a root's parameter. What it points to is added to `memory`.
    fn input(&mut self, function: Symbol, index: u32, input: &Input, memory: &mut Memory) -> Fact {
        let (of_value, of_pointee) = self.sources(function, input);
        let Some(secrets) = &input.pointee else {
            return if input.is_secret { Fact::secret(of_value) } else { Fact::foreign() };
        };
        let public = Fact::default().leading_to(Provenance::found_in(index));
        let mut contents = Contents::spread(ALL, &public);
        for bytes in secrets {
            // A pointer to an object that is all secret need not point to its start.
            let end = if bytes.end == u64::MAX { ALL.end } else { bytes.end.into() };
            let bytes =
                if (bytes.start, end) == (0, ALL.end) { ALL } else { bytes.start.into()..end };
            contents.replace(&bytes, Contents::spread(bytes.clone(), &Fact::secret(of_pointee)));
        }
        memory.objects.insert(Object::Pointee(index), contents.into());
        Fact::pointer(Object::Pointee(index), Range::just(0)).tainted(of_value)
    }

    /// The secrets that the secret annotations of `function` declare in the value of a parameter, and in what it points to.
    pub(super) fn sources(&mut self, function: Symbol, input: &Input) -> (Taint, Taint) {
        let words =
            format!("parameter {} of `{}`", input.position, self.program.module.name(function));
        let of_pointee = self.trail.source(format!("what {words} points to"));
        (if input.is_secret { self.trail.source(words) } else { Taint::PUBLIC }, of_pointee)
    }
}
