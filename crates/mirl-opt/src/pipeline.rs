//! The passes that a function goes through, in their order, with the reason for each position.

use std::fmt;
use std::sync::Arc;

use mirl_ir::{BodyEditor, Module, Symbol};

use self::Condition::*;
use crate::pass::Pass::{self, *};
use crate::work::Goal;

/// How often a pass is repeated while it uncovers more work for itself.
const MAX_ROUNDS: u8 = 3;

/// What `-O2` and `-Os` do to each function, callees first.
const STANDARD: &[Step] = &[
    // First, so that the callees' arguments and the slots that only they used are simplified with the rest.
    once(Inline, &[]),
    // Inlining may have closed a cycle. Splitting would hide that a struct is returned as the call gave it.
    once(TailRecursion, &[NotConstantTime]),
    // Inlining has turned returns into block parameters, and a slot is promoted only if it is accessed by members.
    once(Split, &[]),
    once(Promote, &[]),
    once(Simplify, &[]),
    once(Sweep, &[]),
    // Folded addresses, and pointers that were themselves in slots, free more slots.
    repeat(Promote, MAX_ROUNDS, &[]),
    // Again once no slot is left that the call could use, and before the loop passes.
    repeat(TailRecursion, 1, &[NotConstantTime]),
    // The function's aggregate parameters have become those of a block.
    repeat(Split, 1, &[Changed(TailRecursion)]),
    repeat(Thread, MAX_ROUNDS, &[]),
    // Rotation leaves a simple loop as one block, which is what unrolling looks for.
    repeat(Rotate, 1, &[HasLoops]),
    repeat(Unroll, MAX_ROUNDS, &[HasLoops]),
    // Unrolling makes the indices of slots constant.
    repeat(Promote, MAX_ROUNDS, &[Changed(Unroll)]),
    // Moved code loses its line, which a leak must name.
    once(Hoist, &[NotConstantTime, HasLoops]),
    // Last, because numbering values moves them up.
    once(Sink, &[NotConstantTime]),
    // After all promotion, since a shared slot escapes if any of its tenants does. It would also mix secrets
    // with what is public, and the check follows what a caller of constant-time code passes.
    once(ShareSlots, &[NotConstantTime, CallsNoConstantTime]),
];

/// For a function with open queries, once nothing can inline it: removes the code that their answers rule out.
const CLOSING: &[Step] = &[
    once(CloseQueries, &[]),
    once(Simplify, &[]),
    once(Sweep, &[]),
    once(Thread, &[]),
    once(Simplify, &[]),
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
    /// Runs a pass, if all the conditions hold.
    Once(Pass, &'static [Condition]),
    /// Runs a pass and then `simplify` and `sweep`, at most so often, for as long as the pass changes something.
    Repeat(Pass, u8, &'static [Condition]),
    Custom(Arc<dyn CustomPass>),
}

const fn once(pass: Pass, conditions: &'static [Condition]) -> Step {
    Step::Once(pass, conditions)
}

const fn repeat(pass: Pass, rounds: u8, conditions: &'static [Condition]) -> Step {
    Step::Repeat(pass, rounds, conditions)
}

impl Step {
    fn runs(&self, wanted: Pass) -> bool {
        matches!(*self, Self::Once(pass, _) | Self::Repeat(pass, ..) if pass == wanted)
    }
}

/// What must hold of a function for a step to run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition {
    HasLoops,
    /// This pass has changed the function.
    Changed(Pass),
    /// The function is reachable from constant-time code.
    ConstantTime,
    NotConstantTime,
    CallsNoConstantTime,
}

/// A list of passes. Whatever the list, dead code is swept before the first and after the last.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) goal: Goal,
    pub(crate) steps: Vec<Step>,
    pub(crate) closing: &'static [Step],
    pub(crate) verify_each: bool,
}

impl Pipeline {
    /// No pass yet. `goal` steers those that are added.
    pub fn new(goal: Goal) -> Self {
        Self { goal, steps: Vec::new(), closing: &[], verify_each: false }
    }

    /// The passes of `-O2` or of `-Os`.
    pub fn standard(goal: Goal) -> Self {
        Self { steps: STANDARD.to_vec(), closing: CLOSING, ..Self::new(goal) }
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
