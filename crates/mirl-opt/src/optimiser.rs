//! The passes that one function goes through, in their order.

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::Body;
use mirl_ir::{Opcode, Symbol};

use crate::call_graph::{CallGraph, Surroundings};
use crate::function::{Function, Functions};
use crate::inline::Inliner;
use crate::loops::hoist::Hoister;
use crate::loops::{rotate, unroll};
use crate::pass::Pass;
use crate::promote::Promoter;
use crate::simplify::Simplifier;
use crate::sink::Sinker;
use crate::sweep::Sweep;
use crate::work::{Context, Work};
use crate::{queries, share_slots, thread};

/// How often a pass is repeated while it uncovers more work for itself.
const MAX_ROUNDS: usize = 3;

/// Optimises the functions of one module, one after another, in buffers that it keeps.
#[derive(Debug)]
pub struct Optimiser<'m> {
    cx: &'m Context<'m>,
    work: Work,
    inliner: Inliner,
    promoter: Promoter,
    simplifier: Simplifier,
    sweep: Sweep,
    hoister: Hoister,
    sinker: Sinker,
    watched: &'m [Pass],
    snapshots: Vec<(Pass, Body)>,
}

impl<'m> Optimiser<'m> {
    /// An optimiser with empty buffers. It keeps a copy of the body after each run of a `watched` pass.
    pub fn new(cx: &'m Context<'m>, watched: &'m [Pass]) -> Self {
        let (work, inliner, promoter, simplifier, sweep, hoister, sinker) = Default::default();
        Self {
            cx,
            work,
            inliner,
            promoter,
            simplifier,
            sweep,
            hoister,
            sinker,
            watched,
            snapshots: Vec::new(),
        }
    }

    /// The copies that were kept since the last call.
    pub fn take_snapshots(&mut self) -> Vec<(Pass, Body)> {
        std::mem::take(&mut self.snapshots)
    }

    /// Keeps a verified body, whose graph is `cfg`, until its turn comes.
    pub fn admit(&mut self, body: &Body, cfg: &Cfg) -> Function {
        self.sweep.copy(body, cfg, &mut self.work.body);
        Function::new(self.cx, &self.work.body, |_| true)
    }

    /// Runs `passes` on a function, or all of them in their usual order. Those of lower levels are done.
    pub fn optimise(
        &mut self,
        own: Symbol,
        functions: &Functions,
        graph: &CallGraph,
        passes: Option<&[Pass]>,
    ) -> Function {
        let around = Surroundings { own, functions, graph };
        self.work.body = functions[own].as_ref().expect("it was admitted").body.clone();
        self.work.graph_changed();
        match passes {
            Some(passes) => passes.iter().for_each(|&pass| _ = self.run(pass, around)),
            None => self.run_all(around),
        }
        self.sweep.run(&mut self.work);
        Function::new(self.cx, &self.work.body, |callee| {
            around.callee(self.cx, callee).is_none_or(|callee| callee.writes)
        })
    }

    fn run_all(&mut self, around: Surroundings<'_>) {
        // First, so that the callees' arguments and the slots that only they used are simplified with the rest.
        self.run(Pass::Inline, around);
        self.run(Pass::Promote, around);
        self.tidy(around);
        // Folded addresses, and pointers that were themselves in slots, free more slots.
        self.repeat(Pass::Promote, around);
        self.repeat(Pass::Thread, around);
        let has_loops = self.work.has_cycle();
        if has_loops {
            // Rotation leaves a simple loop as one block, which is what unrolling looks for.
            if self.run(Pass::Rotate, around) {
                self.tidy(around);
            }
            if self.repeat(Pass::Unroll, around) {
                self.repeat(Pass::Promote, around);
            }
        }
        // Moved code loses its line, which a leak must name; and a shared slot would mix secrets with what is public.
        if around.graph.is_guarded(around.own) {
            return;
        }
        if has_loops {
            self.run(Pass::Hoist, around);
        }
        // Last, because numbering values moves them up.
        self.run(Pass::Sink, around);
        // After all promotion, since a shared slot escapes if any of its tenants does. A caller of constant-time
        // code keeps its slots apart, for the check follows what it passes.
        let body = &self.work.body;
        let mut calls =
            body.values().map(|value| body.inst(value)).filter(|inst| inst.opcode == Opcode::Call);
        if !calls.any(|call| around.graph.is_guarded(call.symbol())) {
            self.run(Pass::ShareSlots, around);
        }
    }

    fn tidy(&mut self, around: Surroundings<'_>) {
        self.run(Pass::Simplify, around);
        self.run(Pass::Sweep, around);
    }

    /// Runs a pass and tidies up, for as long as that changes something. Says whether it did at all.
    fn repeat(&mut self, pass: Pass, around: Surroundings<'_>) -> bool {
        let mut rounds = 0;
        while rounds < MAX_ROUNDS && self.run(pass, around) {
            self.tidy(around);
            rounds += 1;
        }
        rounds > 0
    }

    /// Says whether the pass may have changed anything.
    fn run(&mut self, pass: Pass, around: Surroundings<'_>) -> bool {
        let may_have_changed = self.apply(pass, around);
        if self.watched.contains(&pass) {
            self.snapshots.push((pass, self.work.body.clone()));
        }
        may_have_changed
    }

    fn apply(&mut self, pass: Pass, around: Surroundings<'_>) -> bool {
        let Self { cx, work, .. } = self;
        match pass {
            Pass::Inline => return self.inliner.run(cx, around, work),
            Pass::Promote => return self.promoter.run(cx, work),
            Pass::Thread => return thread::run(work),
            Pass::Rotate => return rotate::run(cx, work),
            Pass::Unroll => return unroll::run(cx, work),
            Pass::CloseQueries => return queries::close(work),
            Pass::Simplify => self.simplifier.run(cx, around, work),
            Pass::Sweep => self.sweep.run(work),
            Pass::Hoist => self.hoister.run(cx, work),
            Pass::Sink => self.sinker.run(work),
            Pass::ShareSlots => share_slots::run(cx, work),
        }
        true
    }
}
