//! Runs functions on facts, until nothing more can be learnt.
//!
//! Invariant: every run of the real code stays within the facts, if it accesses each object only within its
//! bounds. Cost: a budget of steps that is linear in the module's size. It recurses once for each call, to a
//! fixed depth.

mod access;
mod arithmetic;
mod branches;
mod budget;
mod calls;
mod declared;
mod exceptions;
mod flow;
mod foreign;
mod instruction;
mod places;
mod roots;
mod runs;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use mirl_ir::Symbol;

use self::budget::Budget;
use self::exceptions::Thrown;
use self::roots::Worklist;
use self::runs::Runs;
use crate::fact::Fact;
use crate::lasting::Lasting;
use crate::memory::Memory;
use crate::program::Program;
use crate::report::Report;
use crate::survey::Survey;
use crate::trail::{Spot, Taint, Trail};

/// The arguments or results of a function, or the payload of an exception, with the memory at that moment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Handover {
    values: Vec<Fact>,
    memory: Memory,
}

/// The ways in which a function may end.
#[derive(Clone, Debug, Default)]
struct Exits {
    /// `None` if it never returns.
    returned: Option<Handover>,
    thrown: Thrown,
}

/// Why a function is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mode {
    /// The function is checked, with the secrets that the annotations of its root state.
    Annotated,
    /// The function is checked, with what unchecked code has passed.
    Passed,
    /// The function may leak as it likes, and is run only to see where it takes secrets.
    Unchecked,
}

/// The budget is spent.
#[derive(Clone, Copy, Debug)]
struct Exhausted;

type Walked<T = ()> = Result<T, Exhausted>;

struct Checker<'a> {
    program: &'a Program<'a>,
    survey: &'a Survey,
    lasting: Lasting,
    trail: Trail,
    graphs: SecondaryMap<Symbol, Option<Rc<flow::Graph>>>,
    runs: Runs,
    worklist: Worklist,
    /// The secret that a function may hand to its caller without being given one.
    yielded: SecondaryMap<Symbol, Taint>,
    /// Whether an unchecked function has taken too many steps to be followed again.
    is_costly: SecondaryMap<Symbol, bool>,
    /// What a slot holds before it is written.
    stale: Taint,
    /// The calls that are in progress, the outermost first.
    calls: Vec<Spot>,
    budget: Budget,
}

/// Checks the constant-time functions of a program.
pub(crate) fn check(program: &Program<'_>) -> Report {
    let (survey, mut trail) = (&Survey::new(program), Trail::default());
    let lasting = Lasting::new(program, survey, &mut trail);
    let stale = trail.source("whatever an earlier call left on the stack".to_owned()).doubted();
    let (graphs, runs, worklist, yielded, is_costly, calls, budget) = Default::default();
    let mut checker = Checker {
        program,
        survey,
        lasting,
        trail,
        graphs,
        runs,
        worklist,
        yielded,
        is_costly,
        stale,
        calls,
        budget,
    };
    checker.settle();
    checker.trail.finish()
}

impl Checker<'_> {
    /// What holds for both, if there are two.
    fn either(&self, known: Option<Handover>, other: Handover) -> Handover {
        let Some(mut known) = known else { return other };
        known.values.iter_mut().zip(&other.values).for_each(|(own, other)| *own = own.join(other));
        known.memory.join(&self.lasting, &other.memory, false);
        known
    }

    fn spend(&mut self, steps: usize) -> Walked {
        self.budget.spend(steps)
    }
}

/// What it costs to copy or join `facts`, beyond a step for each.
fn pointer_count(facts: &[Fact]) -> usize {
    facts.iter().map(|fact| fact.targets.len().saturating_sub(1)).sum()
}
