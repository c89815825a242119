//! Finds, one variable at a time, the definition that reaches each use, and the merges that this takes.
//!
//! Merges can be needed only in the iterated dominance frontier of the definitions (Cytron and others).
//! One is made only once a use reaches it, so none is dead. The definition that reaches a block is that
//! of its nearest dominator that has one, which a binary search finds. The frontier is searched only where the
//! variable may be live, or each counter in a nest of loops would visit the headers of all the loops around it.
//! Cost: O(log n) for each access, each block of that frontier and each argument of a merge. No step
//! visits all blocks, or all of a long live range.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::frontiers::Frontiers;
use super::nearest::Nearest;
use super::variables::{Access, Var, placeholder};
use crate::analysis::{Cfg, Dominators};
use crate::body::Body;
use crate::{Block, Type, Value};

/// How many edges per access are followed to find where a variable is live, before settling for a bound.
const LIVENESS_STEPS: usize = 32;
/// How many blocks of a frontier are looked at in vain, besides one for each such step, before each join where the
/// variable is live is taken for one. In a graph like a ladder, every frontier has the rest of the other side.
const MAX_DEAD_FRONTIER: usize = 256;

/// Where the present variable may be live.
#[derive(Clone, Copy)]
enum Liveness {
    /// Where `is_live_in` says. The immediate dominators of the joins among those have at least this number.
    Marked { floor: u32 },
    /// Strictly below the blocks that are chosen in `nearest`.
    BelowNearest,
}

/// A block parameter that a variable needs.
#[derive(Debug)]
pub(super) struct Merge {
    pub(super) var: Var,
    pub(super) block: Block,
    pub(super) param: Value,
    /// One for each incoming edge, in the graph's order.
    pub(super) args: SmallVec<[Value; 4]>,
}

/// What is known of one variable in one block.
#[derive(Clone, Copy, Debug, Default)]
struct BlockState {
    /// The variable that the rest is about. For any other, nothing is known.
    var: Option<Var>,
    last_definition: Option<Value>,
    is_used_at_start: bool,
    is_live_in: bool,
    may_merge: bool,
    merge: Option<Value>,
}

/// What the search finds, and the buffers that outlive it.
#[derive(Debug, Default)]
pub(super) struct Reaching {
    pub(super) merges: Vec<Merge>,
    /// Each placeholder, and the value that it stands for.
    pub(super) answers: Vec<(Value, Value)>,
    dominators: Dominators,
    frontiers: Frontiers,
    states: SecondaryMap<Block, BlockState>,
    sources: Vec<Block>,
    nearest: Nearest,
    to_visit: Vec<Block>,
    live_joins: Vec<Block>,
    exposed: Vec<Access>,
}

struct Search<'a> {
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: &'a mut Frontiers,
    states: &'a mut SecondaryMap<Block, BlockState>,
    /// The blocks that define or may merge the present variable.
    sources: &'a mut Vec<Block>,
    nearest: &'a mut Nearest,
    to_visit: &'a mut Vec<Block>,
    /// The joins whose liveness is [marked](Liveness::Marked).
    live_joins: &'a mut Vec<Block>,
    merges: &'a mut Vec<Merge>,
    answers: &'a mut Vec<(Value, Value)>,
}

/// The state of `var` in `block`.
fn state(table: &mut SecondaryMap<Block, BlockState>, var: Var, block: Block) -> &mut BlockState {
    let state = &mut table[block];
    if state.var != Some(var) {
        *state = BlockState { var: Some(var), ..BlockState::default() };
    }
    state
}

impl Reaching {
    /// Answers the uses in `log`, where the accesses of each variable stand together, in the order of their making.
    pub(super) fn compute(
        &mut self,
        body: &mut Body,
        cfg: &Cfg,
        log: &[Access],
        starts_arbitrary: bool,
    ) {
        let Self {
            merges,
            answers,
            dominators,
            frontiers,
            states,
            sources,
            nearest,
            to_visit,
            live_joins,
            exposed,
        } = self;
        merges.clear();
        answers.clear();
        dominators.compute(cfg);
        frontiers.compute(cfg, dominators);
        states.clear();
        states.resize(cfg.block_count());
        let mut search = Search {
            body,
            cfg,
            dominators,
            frontiers,
            states,
            sources,
            nearest,
            to_visit,
            live_joins,
            merges,
            answers,
        };
        for accesses in log.chunk_by(|a, b| a.var == b.var) {
            search.answer_within_blocks(accesses, exposed);
            search.answer_across_blocks(exposed, LIVENESS_STEPS * accesses.len(), starts_arbitrary);
        }
    }
}

impl Search<'_> {
    /// Answers the uses of one variable that no definition in their own block precedes.
    fn answer_across_blocks(&mut self, exposed: &[Access], budget: usize, starts_arbitrary: bool) {
        let Some(&Access { var, value, .. }) = exposed.first() else { return };
        let ty = self.body.ty(value);
        // A collector may look at a root that the program never does.
        let initial = if starts_arbitrary && ty != Type::ROOT || !ty.has_zero() {
            self.body.any(ty)
        } else {
            self.body.constant(ty, 0)
        };
        let liveness = self.find_liveness(var, exposed, budget);
        // A lone definition that comes before every use has nothing to merge with.
        let is_always_defined =
            liveness.is_some() && !state(self.states, var, self.body.entry()).is_live_in;
        if self.sources.len() > usize::from(is_always_defined) {
            let liveness = liveness.unwrap_or_else(|| self.bound_liveness(var, exposed));
            self.place_merges(var, liveness, budget + MAX_DEAD_FRONTIER);
        }
        self.nearest.choose(self.dominators, self.sources);
        let mut unfilled = self.merges.len();
        for access in exposed {
            let value = self.at_start(var, access.block, initial);
            self.answers.push((access.value, value));
        }
        while let Some(merge) = self.merges.get(unfilled) {
            let incoming = self.cfg.incoming(merge.block).iter();
            self.merges[unfilled].args =
                incoming.map(|edge| self.at_end(edge.from, initial)).collect();
            unfilled += 1;
        }
    }

    /// Answers the uses that follow a definition in their block, and leaves the others in `exposed`.
    fn answer_within_blocks(&mut self, accesses: &[Access], exposed: &mut Vec<Access>) {
        exposed.clear();
        self.sources.clear();
        for &access in accesses {
            let last = &mut state(self.states, access.var, access.block).last_definition;
            if access.is_definition {
                let is_first = last.replace(access.value).is_none();
                self.sources.extend(
                    (is_first && self.cfg.is_reachable(access.block)).then_some(access.block),
                );
            } else if let Some(value) = *last {
                self.answers.push((access.value, value));
            } else {
                exposed.push(access);
            }
        }
    }

    /// Marks the blocks at whose start `var` is live, if `budget` suffices for all.
    fn find_liveness(
        &mut self,
        var: Var,
        exposed: &[Access],
        mut budget: usize,
    ) -> Option<Liveness> {
        let (to_visit, mut floor) = (&mut *self.to_visit, u32::MAX);
        to_visit.clear();
        self.live_joins.clear();
        to_visit.extend(exposed.iter().map(|access| access.block));
        while let Some(block) = to_visit.pop() {
            if std::mem::replace(&mut state(self.states, var, block).is_live_in, true) {
                continue;
            }
            let incoming = self.cfg.incoming(block);
            budget = budget.checked_sub(incoming.len())?;
            if incoming.len() > 1 {
                self.live_joins.push(block);
                floor = floor.min(self.dominators.number(self.dominators.immediate(block)));
            }
            let sources = incoming.iter().map(|edge| edge.from);
            to_visit.extend(
                sources.filter(|&from| state(self.states, var, from).last_definition.is_none()),
            );
        }
        Some(Liveness::Marked { floor })
    }

    /// Bounds a live range that is too long to walk. Every path to a use leaves the nearest dominator that defines
    /// the variable, or at whose end it is dead, and then stays below that.
    fn bound_liveness(&mut self, var: Var, exposed: &[Access]) -> Liveness {
        exposed
            .iter()
            .for_each(|access| state(self.states, var, access.block).is_used_at_start = true);
        let mut starts =
            Vec::from_iter(self.sources.iter().map(|&source| self.dominators.immediate(source)));
        starts.retain(|&branch| self.is_dead_below(var, branch));
        starts.extend(&*self.sources);
        self.nearest.choose(self.dominators, &mut starts);

        let (dominators, entry) = (self.dominators, self.body.entry());
        let uses =
            exposed.iter().map(|access| access.block).filter(|&block| self.cfg.is_reachable(block));
        let start =
            |block| self.nearest.to(dominators, dominators.immediate(block)).unwrap_or(entry);
        let mut starts = Vec::from_iter(uses.map(start));
        starts.sort_unstable_by_key(|&start| dominators.number(start));
        starts.dedup_by(|inner, outer| dominators.dominates(*outer, *inner));
        self.nearest.choose(dominators, &mut starts);
        Liveness::BelowNearest
    }

    /// Whether a short search shows that no path from the end of `top` gets to a use of `var` without a
    /// definition, while it stays among the blocks that `top` dominates. So it is after `if c {x = 1} else {x = 2}`.
    fn is_dead_below(&mut self, var: Var, top: Block) -> bool {
        let (mut to_visit, mut steps) = (vec![top], 0..LIVENESS_STEPS);
        while let Some(from) = to_visit.pop() {
            for block in self.body.edges(from).map(|edge| self.body.destination(edge)) {
                let is_below = block != top && self.dominators.dominates(top, block);
                let state = state(self.states, var, block);
                if steps.next().is_none() || is_below && state.is_used_at_start {
                    return false;
                }
                to_visit.extend((is_below && state.last_definition.is_none()).then_some(block));
            }
        }
        true
    }

    fn place_merges(&mut self, var: Var, liveness: Liveness, mut budget: usize) {
        let dominators = self.dominators;
        let floor = |source| match liveness {
            Liveness::Marked { floor } => floor,
            Liveness::BelowNearest => self
                .nearest
                .to(dominators, source)
                .map_or(u32::MAX, |start| dominators.number(start)),
        };
        self.to_visit.clone_from(self.sources);
        let mut admit = |block| {
            let state = state(self.states, var, block);
            if matches!(liveness, Liveness::Marked { .. }) && !state.is_live_in {
                budget = budget.checked_sub(1)?;
                return Some(false);
            }
            let is_new_source =
                !std::mem::replace(&mut state.may_merge, true) && state.last_definition.is_none();
            self.sources.extend(is_new_source.then_some(block));
            Some(is_new_source)
        };
        if !self.frontiers.iterate(dominators, self.to_visit, floor, &mut admit) {
            // The merges that this has too many are given one value each, and so are dropped later.
            self.live_joins.iter().for_each(|&join| _ = admit(join));
        }
    }

    fn at_start(&mut self, var: Var, block: Block, initial: Value) -> Value {
        if state(self.states, var, block).may_merge {
            self.merge(block, initial)
        } else if block == self.body.entry() || !self.cfg.is_reachable(block) {
            initial
        } else {
            self.at_end(self.dominators.immediate(block), initial)
        }
    }

    fn at_end(&mut self, block: Block, initial: Value) -> Value {
        let Some(source) = self.nearest.to(self.dominators, block) else { return initial };
        self.states[source].last_definition.unwrap_or_else(|| self.merge(source, initial))
    }

    /// The parameter that merges the present variable in `block`. A new one has no arguments yet.
    fn merge(&mut self, block: Block, initial: Value) -> Value {
        let var = self.states[block].var.expect("only a block with state merges");
        *self.states[block].merge.get_or_insert_with(|| {
            let ty = self.body.ty(initial);
            let param = placeholder(self.body, ty);
            self.merges.push(Merge { var, block, param, args: SmallVec::new() });
            param
        })
    }
}
