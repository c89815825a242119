//! The passes that a function goes through, in their order, with the reason for each position.

use std::fmt;
use std::sync::Arc;

use mirl_ir::{BodyEditor, Module, Symbol};

use self::Condition::*;
use crate::pass::Pass::{self, *};
use crate::work::Goal;

/// How often a pass is repeated while it uncovers more work for itself.
const MAX_ROUNDS: u8 = 3;

/// What `-O2` and `-Os` do to each function, callees first. A large one that another optimiser has had is simplified and swept
/// only once, unless it inlines something.
const STANDARD: &[Step] = &[
    // Splitting would hide that a struct is returned as the call gave it.
    once(TailRecursion, &[NotConstantTime]),
    // A slot is promoted only if it is accessed by members.
    once(Split, &[]),
    // The inliner prices a call by its arguments, which lie in slots until now.
    once(Promote, &[]),
    once(Simplify, &[Thorough]),
    once(Sweep, &[Unswept]),
    // The inliner needs direct calls, and the closure of a call may come through a parameter or a field.
    REFINE,
    SCALARISE,
    // A call that needs no handler is cheaper to inline.
    repeat(Handlers, 1, &[]),
    repeat_with(Inline, 1, &[], AFTER_INLINING),
    once(Simplify, &[Brief, Unchanged(Inline)]),
    // An inlined body has calls of its own, whose callees or arguments may now be known.
    repeat_with(Inline, MAX_ROUNDS - 1, &[Changed(Inline)], AFTER_INLINING),
    // Folded addresses, and pointers that were themselves in slots, free more slots.
    repeat_with(Promote, MAX_ROUNDS, &[], THOROUGH_CLEAN_UP),
    // Inlining and promotion empty many cleanups, and bring throws under their handlers.
    repeat(Handlers, MAX_ROUNDS, &[]),
    // Once no slot is left that the call could use. Aggregate parameters become those of a block.
    repeat_with(TailRecursion, 1, &[Thorough, NotConstantTime], SPLIT_AGAIN),
    repeat(Unpack, 1, &[Thorough]),
    repeat(LowerSwitches, 1, &[Thorough, NotConstantTime]),
    once(LowerSwitches, &[Brief, NotConstantTime]),
    repeat(Thread, 2 * MAX_ROUNDS, &[Thorough]),
    once(Thread, &[Brief, Changed(Inline)]),
    // Threading, and throws that have become jumps, take objects to where they are read. The tags of variants that then
    // become values are threaded in turn.
    REFINE,
    repeat_with(Scalarise, MAX_ROUNDS, &[HasReferences], SCALARISED_LATE),
    // After threading, which needs the branches. The loop passes need bodies of one block.
    repeat(IfConvert, MAX_ROUNDS, &[Thorough, NotConstantTime]),
    // Rotation leaves a simple loop as one block. The test that is then at its top may fail only in the first turn.
    repeat_with(Rotate, 1, &[Thorough, HasLoops], THREAD_AGAIN),
    repeat(Unroll, MAX_ROUNDS, &[HasLoops]),
    // Unrolling makes the indices of slots constant.
    repeat(Promote, MAX_ROUNDS, &[Changed(Unroll)]),
    repeat(Scalarise, 1, &[HasReferences, Changed(Unroll)]),
    // Rotation puts the checks of a loop's first turn before it.
    REFINE,
    // Moved code loses its line, which a leak must name.
    once(Hoist, &[Thorough, NotConstantTime, HasLoops]),
    once(Hoist, &[Brief, Changed(Inline), NotConstantTime, HasLoops]),
    // After hoisting, which leaves only what changes from turn to turn.
    repeat(Carry, 1, &[Thorough, NotConstantTime, HasLoops]),
    repeat(CollapseLoops, 1, &[Thorough, NotConstantTime, HasLoops]),
    // After the passes that gain from knowing which way control came. A merged tail would mix the secrets of one arm
    // with what the other leaves for constant-time code to branch on.
    repeat(MergeTails, MAX_ROUNDS, &[ForSize, NoConstantTimeCode]),
    // The calls that are left may have become direct, and the cleanups empty.
    repeat(Handlers, MAX_ROUNDS, &[Changed(Handlers)]),
    // Sinking then moves the second test behind the first.
    once(ShortCircuit, &[NotConstantTime]),
    // After all promotion, since a shared slot escapes if any of its tenants does. It would also mix secrets
    // with what is public, and the check follows what a caller of constant-time code passes.
    once(ShareSlots, &[NotConstantTime, CallsNoConstantTime]),
    once(Sweep, &[Unswept]),
    // Last, because numbering values moves them up.
    once(Sink, &[NotConstantTime]),
];

const SIMPLIFY: Step = once(Simplify, &[]);
const SWEEP: Step = once(Sweep, &[]);
const REFINE: Step = repeat(Refine, MAX_ROUNDS, &[HasReferences]);
/// The fields of an object may be objects too, and have more exact types than the fields declare.
const SCALARISE: Step = repeat_with(Scalarise, MAX_ROUNDS, &[HasReferences], SCALARISED);
const SCALARISED: &[Step] = &[SIMPLIFY, SWEEP, REFINE];
const SCALARISED_LATE: &[Step] = &[SIMPLIFY, SWEEP, repeat(Thread, MAX_ROUNDS, &[]), REFINE];
const CLEAN_UP: &[Step] = &[SIMPLIFY, SWEEP];
const THOROUGH_CLEAN_UP: &[Step] = &[once(Simplify, &[Thorough]), once(Sweep, &[Thorough])];
const SPLIT_AGAIN: &[Step] = &[once(Split, &[]), SIMPLIFY, SWEEP];
const THREAD_AGAIN: &[Step] = &[SIMPLIFY, SWEEP, repeat(Thread, MAX_ROUNDS, &[])];
const SINK_AGAIN: &[Step] = &[SIMPLIFY, SWEEP, once(Sink, &[])];

/// Inlining may close a cycle, turns returns into block parameters, and shows how the slots that were passed are used.
const AFTER_INLINING: &[Step] = &[
    once(TailRecursion, &[NotConstantTime]),
    once(Split, &[]),
    SIMPLIFY,
    SWEEP,
    repeat_with(Promote, 1, &[], THOROUGH_CLEAN_UP),
    REFINE,
    SCALARISE,
];

/// What is left for the time when nothing can inline a function any more.
const CLOSING: &[Step] = &[
    // Removes the code that the answers rule out.
    repeat_with(CloseQueries, 1, &[], THREAD_AGAIN),
    // An unrolled loop would make its function too large to inline, or be unrolled again in the caller.
    repeat_with(Widen, 1, &[NotConstantTime, HasLoops], SINK_AGAIN),
];

/// What `-O0` does. The constant-time check bounds a loop's counter only once it has left its slot.
const MINIMAL: &[Step] = &[once(Promote, &[ConstantTime])];
const MINIMAL_CLOSING: &[Step] = &[once(CloseQueries, &[])];

/// A pass from outside mirl. It is given each function in turn, perhaps on several threads at once.
///
/// Callees are optimised before they are inlined, so a pass meets its own output again in their callers. One that
/// must see each instruction once, as metering must, goes into a pipeline of its own that runs after all inlining.
pub trait CustomPass: Send + Sync {
    /// What messages call the pass.
    fn name(&self) -> &str;

    /// Changes one function, whose body has no dead code. What the pass leaves is always verified.
    fn run(&self, editor: &mut BodyEditor<'_>);
}

impl fmt::Debug for dyn CustomPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Runs a pass at most `rounds` times, for as long as all the conditions hold and it changes something. Each change
    /// is followed by the steps of `clean_up`.
    Pass {
        pass: Pass,
        rounds: u8,
        conditions: &'static [Condition],
        clean_up: &'static [Step],
    },
    Custom(Arc<dyn CustomPass>),
}

const fn once(pass: Pass, conditions: &'static [Condition]) -> Step {
    repeat_with(pass, 1, conditions, &[])
}

const fn repeat(pass: Pass, rounds: u8, conditions: &'static [Condition]) -> Step {
    repeat_with(pass, rounds, conditions, CLEAN_UP)
}

const fn repeat_with(
    pass: Pass,
    rounds: u8,
    conditions: &'static [Condition],
    clean_up: &'static [Step],
) -> Step {
    Step::Pass { pass, rounds, conditions, clean_up }
}

impl Step {
    fn runs(&self, wanted: Pass) -> bool {
        matches!(*self, Self::Pass { pass, .. } if pass == wanted)
    }
}

/// What must hold of a function for a step to run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition {
    ForSize,
    HasLoops,
    HasReferences,
    /// This pass has changed the function.
    Changed(Pass),
    Unchanged(Pass),
    /// A pass may have left dead code since the last sweep.
    Unswept,
    /// The function gets every pass: it is [naive](crate::work::Work::is_naive), or so small that they cost little.
    Thorough,
    Brief,
    /// The function is reachable from constant-time code.
    ConstantTime,
    NotConstantTime,
    CallsNoConstantTime,
    /// The module has none at all.
    NoConstantTimeCode,
}

/// A list of passes. Whatever the list, dead code is swept before the first and after the last.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) goal: Goal,
    pub(crate) steps: Vec<Step>,
    pub(crate) closing: &'static [Step],
    pub(crate) changes_signatures: bool,
    pub(crate) verify_each: bool,
}

impl Pipeline {
    /// No pass yet. `goal` steers those that are added.
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            steps: Vec::new(),
            closing: &[],
            changes_signatures: false,
            verify_each: false,
        }
    }

    /// The passes of `-O2` or of `-Os`.
    pub fn standard(goal: Goal) -> Self {
        Self {
            steps: STANDARD.to_vec(),
            closing: CLOSING,
            changes_signatures: true,
            ..Self::new(goal)
        }
    }

    /// The passes of `-O0`: only what the constant-time check needs.
    pub fn minimal() -> Self {
        Self { steps: MINIMAL.to_vec(), closing: MINIMAL_CLOSING, ..Self::new(Goal::Speed) }
    }

    /// The pipeline called `speed`, `size` or `minimal`.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "speed" => Some(Self::standard(Goal::Speed)),
            "size" => Some(Self::standard(Goal::Size)),
            "minimal" => Some(Self::minimal()),
            _ => None,
        }
    }

    /// The same pipeline, with `passes` at its end.
    #[must_use]
    pub fn then(mut self, passes: impl IntoIterator<Item = Pass>) -> Self {
        self.steps.extend(passes.into_iter().map(|pass| once(pass, &[])));
        self
    }

    /// The same pipeline, with a pass of one's own at its end.
    #[must_use]
    pub fn then_custom(mut self, custom: impl CustomPass + 'static) -> Self {
        self.steps.push(Step::Custom(Arc::new(custom)));
        self
    }

    /// The same pipeline, with a pass of one's own after the first place of `pass`, or else at its end.
    #[must_use]
    pub fn insert_after(mut self, pass: Pass, custom: impl CustomPass + 'static) -> Self {
        let first = self.steps.iter().position(|step| step.runs(pass));
        let position = first.map_or(self.steps.len(), |first| first + 1);
        self.steps.insert(position, Step::Custom(Arc::new(custom)));
        self
    }

    /// The same pipeline, with or without a check after each of mirl's own passes: that the function still verifies,
    /// and that the pass has not changed it in silence. A build with debug assertions always checks.
    #[must_use]
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self { verify_each, ..self }
    }

    /// What the passes aim for.
    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The functions whose bodies the passes need. An `inline_only` import is among them if anything inlines.
    #[doc(hidden)]
    pub fn functions(&self, module: &Module) -> Vec<Symbol> {
        let inlines = self.steps.iter().any(|step| step.runs(Inline));
        module
            .defined_functions()
            .chain(module.inline_only_functions().filter(|_| inlines))
            .collect()
    }

    pub(crate) fn has_custom_pass(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Custom(_)))
    }
}
