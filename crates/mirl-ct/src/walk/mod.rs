//! Runs each constant-time function on facts, until nothing more can be learnt.
//!
//! Invariant: every run of the real code stays within the facts, if it accesses each object only within its
//! bounds. Cost: a fixed budget of steps for each such function. It recurses once for each call, to a fixed depth.

mod access;
mod arithmetic;
mod branches;
mod calls;
mod flow;
mod instruction;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use mirl_ir::Symbol;

use rustc_hash::FxHashMap;

use crate::contents::{ALL, Contents};
use crate::fact::{Fact, Object};
use crate::memory::{Initial, Memory};
use crate::program::{Input, Program};
use crate::range::Range;
use crate::report::{Cause, Report};
use crate::trail::{Spot, Taint, Trail};

/// How many instructions may be run, and cells of memory passed on, for one constant-time function.
const MAX_STEPS: usize = 50_000_000;

/// The arguments or results of a function, with the memory at that moment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Handover {
    values: Vec<Fact>,
    memory: Memory,
}

/// The budget is spent.
#[derive(Clone, Copy, Debug)]
struct Exhausted;

type Walked<T = ()> = Result<T, Exhausted>;

struct Checker<'a> {
    program: &'a Program<'a>,
    initial: Initial,
    trail: Trail,
    graphs: SecondaryMap<Symbol, Option<Rc<flow::Graph>>>,
    /// What each function gives in each context that it was run in; `None` if it never returns.
    outcomes: FxHashMap<(Symbol, Handover), Option<Handover>>,
    /// The calls that are in progress, the outermost first.
    calls: Vec<Spot>,
    budget: usize,
}

/// Checks the functions `roots`, each with its inputs.
pub fn check(program: &Program<'_>, roots: &[(Symbol, Vec<Input>)]) -> Report {
    let mut trail = Trail::default();
    let initial = Initial::new(program, &mut trail);
    let (graphs, outcomes, calls) = Default::default();
    let mut checker = Checker { program, initial, trail, graphs, outcomes, calls, budget: 0 };
    // A secret that one call leaves in a global is there for the next.
    let (mut lasting, mut budgets, mut is_settled) =
        (Memory::default(), vec![Some(MAX_STEPS); roots.len()], false);
    while !std::mem::replace(&mut is_settled, true) {
        for ((function, inputs), budget) in roots.iter().zip(&mut budgets) {
            let Some(left) = *budget else { continue };
            checker.budget = left;
            let outcome = checker.root(*function, inputs, &mut lasting);
            *budget = outcome.ok().map(|_| checker.budget);
            is_settled &= outcome.unwrap_or(true);
        }
    }
    checker.trail.finish()
}

impl Checker<'_> {
    /// Adds to `lasting` the secrets that the function leaves in globals, and says whether all were there already.
    fn root(&mut self, function: Symbol, inputs: &[Input], lasting: &mut Memory) -> Walked<bool> {
        let mut memory = lasting.clone();
        let values = inputs
            .iter()
            .enumerate()
            .map(|(index, input)| self.input(function, Object::Pointee(index), input, &mut memory))
            .collect();
        self.calls.clear();
        let outcome = self.enter(function, Handover { values, memory }).inspect_err(|_| {
            let body = self.program.body(function);
            self.trail.report(
                self.program,
                Cause::TooLarge,
                (function, body.insts(body.entry())[0]),
                Taint::PUBLIC,
                &[],
            );
        })?;
        let mut left = lasting.clone();
        for (&object, contents) in outcome
            .iter()
            .flat_map(|outcome| &outcome.memory.0)
            .filter(|(object, _)| matches!(object, Object::Symbol(_)))
        {
            if contents.facts().any(|fact| fact.taint.is_secret()) {
                left.0.insert(object, Rc::new(contents.secrets()));
            }
        }
        Ok(!lasting.join(&self.initial, &left, true))
    }

    fn input(
        &mut self,
        function: Symbol,
        object: Object,
        input: &Input,
        memory: &mut Memory,
    ) -> Fact {
        let words =
            format!("parameter {} of `{}`", input.position, self.program.module.name(function));
        let taint = if input.is_secret { self.trail.source(words.clone()) } else { Taint::PUBLIC };
        let Some(secrets) = &input.pointee else { return Fact::default().tainted(taint) };
        let secret = Fact::default().tainted(self.trail.source(format!("what {words} points to")));
        for bytes in secrets {
            // A pointer to an object that is all secret need not point to its start.
            let end = if bytes.end == u64::MAX { ALL.end } else { bytes.end.into() };
            let bytes =
                if (bytes.start, end) == (0, ALL.end) { ALL } else { bytes.start.into()..end };
            memory
                .get_mut(&self.initial, object)
                .replace(&bytes, Contents::spread(bytes.clone(), &secret));
        }
        Fact::pointer(object, Range::just(0)).tainted(taint)
    }

    /// What holds for both, if there are two.
    fn either(&self, known: Option<Handover>, other: Handover) -> Handover {
        let Some(mut known) = known else { return other };
        known.values.iter_mut().zip(&other.values).for_each(|(own, other)| *own = own.join(other));
        known.memory.join(&self.initial, &other.memory, false);
        known
    }

    fn spend(&mut self, steps: usize) -> Walked {
        self.budget = self.budget.checked_sub(steps).ok_or(Exhausted)?;
        Ok(())
    }
}
