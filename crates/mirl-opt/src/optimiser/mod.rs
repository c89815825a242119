//! Takes one function through the steps of a pipeline, and holds each pass to its contract.

use std::cell::RefCell;

use mirl_ir::internal::Body;
use mirl_ir::{BodyEditor, Linkage, Symbol, Type, Verified, Verifier, VerifyErrors};

use crate::error::OptError;
use crate::fingerprint::fingerprint;
use crate::function::{Function, SMALL_COST, disown_unused_params};
use crate::interprocedural::Interprocedural;
use crate::loops::{rotate, widen};
use crate::module::{Batch, Outcome};
use crate::pass::{Buffers, Pass};
use crate::pipeline::{Condition, CustomPass, Pipeline, Step};
use crate::work::{Context, Goal, Known, Work, has_heap_types, is_telling};

/// Optimises the functions of one module, one after another, in buffers that it keeps.
#[derive(Debug)]
pub struct Optimiser<'m> {
    cx: &'m Context<'m>,
    work: Work,
    buffers: Buffers,
    /// The passes that have changed the function in hand.
    changed_by: Vec<Pass>,
    /// Whether no pass has touched it since the last sweep.
    is_swept: bool,
    has_seen_loops: bool,
    checker: Option<Checker>,
    watched: &'m [Pass],
    snapshots: Vec<(Pass, Body)>,
}

/// What `verify_each` keeps between passes.
#[derive(Debug)]
struct Checker {
    verifier: Verifier,
    fingerprint: u64,
}

impl<'m> Optimiser<'m> {
    /// An optimiser with empty buffers. It keeps a copy of the body after each run of a `watched` pass.
    pub fn new(cx: &'m Context<'m>, pipeline: &Pipeline, watched: &'m [Pass]) -> Self {
        let checker = (pipeline.verify_each || cfg!(debug_assertions))
            .then(|| Checker { verifier: Verifier::of_reachable_code(), fingerprint: 0 });
        let (work, buffers, changed_by, snapshots) = Default::default();
        Self {
            cx,
            work,
            buffers,
            changed_by,
            is_swept: false,
            has_seen_loops: false,
            checker,
            watched,
            snapshots,
        }
    }

    /// The copies that were kept since the last call.
    pub fn take_snapshots(&mut self) -> Vec<(Pass, Body)> {
        std::mem::take(&mut self.snapshots)
    }

    /// Sweeps a body, to be kept until its turn comes.
    pub fn admit(&mut self, verified: Verified<'_>) -> Function {
        let (body, cfg) = (verified.body().storage(), verified.cfg());
        self.buffers.sweep.copy(body, cfg, &mut self.work.body, |_| false);
        Function::new(self.cx, &self.work.body, |_| None)
    }

    /// Optimises one function of a batch.
    pub fn optimise(&mut self, batch: Batch<'_>, own: Symbol) -> Result<Outcome, OptError> {
        let asked = RefCell::default();
        let ipo = Interprocedural {
            own,
            functions: batch.functions,
            summary: batch.summary,
            asked: &asked,
        };
        self.start(batch.functions[own].as_ref().expect("it was admitted").body.clone());
        self.changed_by.clear();
        self.work.has_references = ipo.admitted().has_references;
        // Code for a collector comes straight from a front end, though its variables never lie in slots.
        let has_collector = || self.cx.root_frames.is_some() || has_heap_types(self.cx.module);
        self.work.is_naive = ipo.admitted().is_naive || self.work.has_references && has_collector();
        // Its admission was a sweep.
        self.check(Pass::Sweep, own, true)?;
        (self.is_swept, self.has_seen_loops) = (true, false);
        self.steps(batch.steps, ipo)?;
        if !self.is_swept {
            self.apply(Pass::Sweep, ipo)?;
        }
        Ok(Outcome { function: self.summarise(ipo).into(), asked: asked.into_inner() })
    }

    fn summarise(&mut self, ipo: Interprocedural<'_>) -> Function {
        let (cx, work) = (self.cx, &mut self.work);
        let is_private = cx.module.declaration(ipo.own).linkage == Linkage::Local;
        let unused_params = if is_private { disown_unused_params(&mut work.body) } else { 0 };
        let mut function = Function::new(cx, &work.body, |callee| ipo.callee(cx, callee));
        (function.is_naive, function.unused_params) = (work.is_naive, unused_params);
        let params = work.body.params(work.body.entry());
        if !function.is_settled() && params.iter().any(|&param| work.body.ty(param) == Type::PTR) {
            work.trace_pointers(cx, ipo, true);
            function.uncaptured_params = work.provenance.uncaptured_params();
        }
        function.is_pure &= cx
            .attributes(ipo.own)
            .is_some_and(|it| !it.diagnoses_calls() && it.constant_time.is_none());
        function.has_loop_to_unroll = work.is_naive
            && !function.headers.is_empty()
            && !ipo.summary.is_constant_time_reachable(ipo.own)
            && widen::has_work(cx, work);
        function
    }

    fn start(&mut self, body: Body) {
        self.work.body = body;
        self.work.graph_changed();
    }

    fn steps(&mut self, steps: &[Step], ipo: Interprocedural<'_>) -> Result<(), OptError> {
        for step in steps {
            match *step {
                Step::Pass { pass, rounds, conditions, clean_up } => {
                    for _ in 0..rounds {
                        if !self.all_hold(conditions, ipo) || !self.run(pass, ipo)? {
                            break;
                        }
                        self.steps(clean_up, ipo)?;
                    }
                }
                Step::Custom(ref custom) => self.run_custom(&**custom, ipo)?,
            }
        }
        Ok(())
    }

    fn all_hold(&mut self, conditions: &[Condition], ipo: Interprocedural<'_>) -> bool {
        let is_constant_time = |function| ipo.summary.is_constant_time_reachable(function);
        let is_small = ipo.admitted().cost <= SMALL_COST;
        conditions.iter().all(|condition| match *condition {
            Condition::ForSize => self.cx.goal == Goal::Size,
            Condition::HasLoops => self.work.has_cycle(),
            Condition::HasReferences => self.work.has_references,
            Condition::Changed(pass) => self.changed_by.contains(&pass),
            Condition::Unchanged(pass) => !self.changed_by.contains(&pass),
            Condition::Unswept => !self.is_swept,
            Condition::Thorough => self.is_naive() || is_small,
            Condition::Brief => !self.is_naive() && !is_small,
            Condition::ConstantTime => is_constant_time(ipo.own),
            Condition::NotConstantTime => !is_constant_time(ipo.own),
            Condition::NoConstantTimeCode => !ipo.summary.has_constant_time_code(),
            Condition::CallsNoConstantTime => {
                let body = &self.work.body;
                let mut callees =
                    body.values().filter_map(|value| body.inst(value).direct_callee());
                !ipo.summary.has_constant_time_code() || !callees.any(is_constant_time)
            }
        })
    }

    /// Looks at the loops when it is first asked.
    fn is_naive(&mut self) -> bool {
        let work = &mut self.work;
        if !std::mem::replace(&mut self.has_seen_loops, true) && !work.is_naive && work.has_cycle()
        {
            work.analyse(Known::Loops);
            work.is_naive = rotate::is_often_due(self.cx, work);
        }
        work.is_naive
    }

    /// Runs a pass of the pipeline, and says whether it changed anything.
    fn run(&mut self, pass: Pass, ipo: Interprocedural<'_>) -> Result<bool, OptError> {
        let outcome = self.apply(pass, ipo);
        if self.watched.contains(&pass) {
            self.snapshots.push((pass, self.work.body.clone()));
        }
        outcome
    }

    fn apply(&mut self, pass: Pass, ipo: Interprocedural<'_>) -> Result<bool, OptError> {
        let weighs_slots =
            pass == Pass::Promote && !self.work.is_naive && !self.work.body.slots.is_empty();
        let before = weighs_slots.then(|| instruction_count(&self.work.body));
        let has_changed = pass.run(&mut self.buffers, self.cx, ipo, &mut self.work);
        self.changed_by.extend(has_changed.then_some(pass));
        self.work.is_naive |= has_changed
            && match before {
                Some(before) => {
                    is_telling(before.abs_diff(instruction_count(&self.work.body)), before)
                }
                None => matches!(pass, Pass::Split | Pass::Rotate | Pass::TailRecursion),
            };
        // Without a change to the code, `simplify` may still leave literals that nothing uses.
        self.is_swept = match pass {
            Pass::Sweep => true,
            Pass::Simplify => false,
            Pass::Sink => self.is_swept,
            _ => self.is_swept && !has_changed,
        };
        self.check(pass, ipo.own, has_changed)?;
        Ok(has_changed)
    }

    fn run_custom(
        &mut self,
        custom: &dyn CustomPass,
        ipo: Interprocedural<'_>,
    ) -> Result<(), OptError> {
        self.apply(Pass::Sweep, ipo)?;
        self.work.analyse(Known::Cfg);
        let (body, cfg) = (&self.work.body, &self.work.cfg);
        let mut editor = BodyEditor::new(Verified::assume(self.cx.module, ipo.own, body, cfg));
        custom.run(&mut editor);
        let edited = editor.finish().map_err(|errors| broken_by(custom.name(), errors))?;
        self.start(edited.into_storage());
        // The inliner and the count of uses take each value of a body to be in use.
        self.buffers.sweep.run(&mut self.work, |_| false);
        self.check(Pass::Sweep, ipo.own, true)
    }

    /// If each pass is checked, verifies what `pass` has left, and that it has owned up to any change.
    #[inline]
    fn check(&mut self, pass: Pass, own: Symbol, has_changed: bool) -> Result<(), OptError> {
        let Some(checker) = &mut self.checker else { return Ok(()) };
        let (module, body) = (self.cx.module, &self.work.body);
        let verified = checker.verifier.function(module, own, body);
        let after =
            fingerprint(body, verified.map_err(|errors| broken_by(pass.name(), errors))?.cfg());
        if std::mem::replace(&mut checker.fingerprint, after) != after && !has_changed {
            let function = module.name(own).to_owned();
            return Err(OptError::SilentChange { pass: pass.name(), function });
        }
        Ok(())
    }
}

fn instruction_count(body: &Body) -> usize {
    body.blocks().map(|block| body.insts(block).len()).sum()
}

fn broken_by(pass: &str, errors: VerifyErrors) -> OptError {
    OptError::BrokenByPass { pass: pass.to_owned(), errors }
}

#[cfg(test)]
mod tests;
