//! Finds, one variable at a time, the definition that reaches each use, and the merges that this takes.
//!
//! Merges can be needed only in the iterated dominance frontier of the definitions (Cytron and others).
//! One is made only once a use reaches it, so none is dead. The definition that reaches a block is that
//! of its nearest dominator that has one, which a binary search finds.
//! Cost: O(log n) for each access, each block of that frontier and each argument of a merge. No step
//! visits all blocks, or all of a long live range.

use cranelift_entity::SecondaryMap;

use super::frontiers::Frontiers;
use super::variables::{Access, Var, placeholder};
use crate::analysis::{Cfg, Dominators};
use crate::body::Body;
use crate::{Block, Value};

/// How many edges per access are followed to find where a variable is live, before giving up. Knowing
/// that spares a short-lived variable the frontiers of all the constructs around it.
const LIVENESS_STEPS: usize = 32;

/// A block parameter that a variable needs.
pub(super) struct Merge {
    pub(super) var: Var,
    pub(super) block: Block,
    pub(super) param: Value,
    /// One for each incoming edge, in the graph's order.
    pub(super) args: Vec<Value>,
}

/// What is known of one variable in one block.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// The variable that the rest is about. For any other, nothing is known.
    var: Option<Var>,
    last_definition: Option<Value>,
    is_live_in: bool,
    may_merge: bool,
    merge: Option<Value>,
}

pub(super) struct Reaching<'a> {
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: Dominators,
    frontiers: Frontiers,
    facts: SecondaryMap<Block, Facts>,
    /// The blocks that define or may merge the present variable.
    sources: Vec<Block>,
    /// From each of these preorder numbers up to the next, the nearest dominator among the sources.
    nearest: Vec<(u32, Option<Block>)>,
    pub(super) merges: Vec<Merge>,
    /// Each placeholder, and the value that it stands for.
    pub(super) answers: Vec<(Value, Value)>,
}

/// The facts of `var` in `block`.
fn facts(table: &mut SecondaryMap<Block, Facts>, var: Var, block: Block) -> &mut Facts {
    let facts = &mut table[block];
    if facts.var != Some(var) {
        *facts = Facts { var: Some(var), ..Facts::default() };
    }
    facts
}

impl<'a> Reaching<'a> {
    pub(super) fn new(body: &'a mut Body, cfg: &'a Cfg) -> Self {
        let mut dominators = Dominators::default();
        dominators.compute(cfg);
        let frontiers = Frontiers::new(body, cfg, &dominators);
        let (sources, nearest, merges, answers) = Default::default();
        let facts = SecondaryMap::new();
        Self { body, cfg, dominators, frontiers, facts, sources, nearest, merges, answers }
    }

    /// Answers the uses among `accesses`: all those of one variable, in the order of their making.
    pub(super) fn variable(&mut self, accesses: &[Access], starts_arbitrary: bool) {
        let exposed = self.answer_within_blocks(accesses);
        let Some(&Access { var, value, .. }) = exposed.first() else { return };
        let ty = self.body.ty(value);
        let initial = if starts_arbitrary || ty.is_aggregate() {
            self.body.any(ty)
        } else {
            self.body.constant(ty, 0)
        };
        let knows_liveness = self.find_liveness(var, &exposed, LIVENESS_STEPS * accesses.len());
        // A lone definition that comes before every use has nothing to merge with.
        let is_always_defined =
            knows_liveness && !facts(&mut self.facts, var, self.body.entry()).is_live_in;
        if self.sources.len() > usize::from(is_always_defined) {
            self.place_merges(var, knows_liveness);
        }
        self.index_sources();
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

    /// Answers the uses that follow a definition in their block, and gives the others.
    fn answer_within_blocks(&mut self, accesses: &[Access]) -> Vec<Access> {
        let mut exposed = Vec::new();
        self.sources.clear();
        for &access in accesses {
            let last = &mut facts(&mut self.facts, access.var, access.block).last_definition;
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
        exposed
    }

    /// Marks the blocks at whose start `var` is live, and tells whether `budget` sufficed for all.
    fn find_liveness(&mut self, var: Var, exposed: &[Access], mut budget: usize) -> bool {
        let mut to_visit: Vec<Block> = exposed.iter().map(|access| access.block).collect();
        while let Some(block) = to_visit.pop() {
            if std::mem::replace(&mut facts(&mut self.facts, var, block).is_live_in, true) {
                continue;
            }
            let incoming = self.cfg.incoming(block);
            let Some(left) = budget.checked_sub(incoming.len()) else { return false };
            budget = left;
            let sources = incoming.iter().map(|edge| edge.from);
            to_visit.extend(
                sources.filter(|&from| facts(&mut self.facts, var, from).last_definition.is_none()),
            );
        }
        true
    }

    fn place_merges(&mut self, var: Var, knows_liveness: bool) {
        self.frontiers.iterate(&self.dominators, &mut self.sources.clone(), |block| {
            let facts = facts(&mut self.facts, var, block);
            if facts.may_merge || knows_liveness && !facts.is_live_in {
                return false;
            }
            facts.may_merge = true;
            let is_new_source = facts.last_definition.is_none();
            self.sources.extend(is_new_source.then_some(block));
            is_new_source
        });
    }

    /// Fills `nearest`, in one sweep over the sources' nested subtrees.
    fn index_sources(&mut self) {
        self.sources.sort_unstable_by_key(|&block| self.dominators.number(block));
        self.nearest.clear();
        self.nearest.push((0, None));
        let mut open: Vec<Block> = Vec::new();
        for next in self.sources.iter().copied().map(Some).chain([None]) {
            let number = next.map_or(u32::MAX, |block| self.dominators.number(block));
            while let Some(closed) =
                open.pop_if(|block| self.dominators.subtree(*block).end <= number)
            {
                self.nearest.push((self.dominators.subtree(closed).end, open.last().copied()));
            }
            self.nearest.push((number, next));
            open.extend(next);
        }
    }

    fn at_start(&mut self, var: Var, block: Block, initial: Value) -> Value {
        if facts(&mut self.facts, var, block).may_merge {
            self.merge(block, initial)
        } else if block == self.body.entry() || !self.cfg.is_reachable(block) {
            initial
        } else {
            self.at_end(self.dominators.immediate(block), initial)
        }
    }

    fn at_end(&mut self, block: Block, initial: Value) -> Value {
        let number = self.dominators.number(block);
        let position = self.nearest.partition_point(|&(start, _)| start <= number);
        let Some(source) = self.nearest[position - 1].1 else { return initial };
        self.facts[source].last_definition.unwrap_or_else(|| self.merge(source, initial))
    }

    /// The parameter that merges the present variable in `block`. A new one has no arguments yet.
    fn merge(&mut self, block: Block, initial: Value) -> Value {
        let var = self.facts[block].var.expect("only a block with facts merges");
        *self.facts[block].merge.get_or_insert_with(|| {
            let ty = self.body.ty(initial);
            let param = placeholder(self.body, ty);
            self.merges.push(Merge { var, block, param, args: Vec::new() });
            param
        })
    }
}
