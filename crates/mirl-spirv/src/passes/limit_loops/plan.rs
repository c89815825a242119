//! Finds a function's loops, and for each its gate: the block whose branch leaves it at the limit.
//!
//! Invariant: every turn passes the gate. It is an exit that the loop has, if one is tested in every
//! turn. Otherwise it is the latch, the block with the back edge, which gets a new edge to the merge block.
//! Blocks are named by their index in the function.

use rustc_hash::FxHashMap;

use super::dominators::Dominators;
use crate::passes::block::Block;
use crate::{Error, Id, Instruction, Module, Op};

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) header: usize,
    pub(super) latch: usize,
    pub(super) merge: usize,
    pub(super) gate: usize,
}

pub(super) struct Plan<'a> {
    pub(super) blocks: &'a [Block<'a>],
    pub(super) indices: FxHashMap<Id, usize>,
    /// Of the input, each block once.
    pub(super) predecessors: Vec<Vec<usize>>,
    pub(super) loops: Vec<Loop>,
    /// For each merge block with a new edge, the latch that it comes from.
    pub(super) new_edges: FxHashMap<usize, usize>,
    /// Dominance without the new edges and with them, if there are any.
    pub(super) change: Option<(Dominators, Dominators)>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(module: &Module, blocks: &'a [Block<'a>]) -> Result<Self, Error> {
        let mut plan = Self {
            blocks,
            indices: blocks.iter().enumerate().map(|(index, block)| (block.label, index)).collect(),
            predecessors: vec![Vec::new(); blocks.len()],
            loops: Vec::new(),
            new_edges: FxHashMap::default(),
            change: None,
        };
        let successors = blocks.iter().map(|block| plan.successors(module, block));
        let successors = successors.collect::<Result<Vec<_>, _>>()?;
        for (block, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| plan.predecessors[target].push(block));
        }
        plan.find_loops(&successors)?;
        if !plan.new_edges.is_empty() {
            plan.add_edges(successors)?;
        }
        Ok(plan)
    }

    fn index(&self, user: Instruction<'_>, label: Id) -> Result<usize, Error> {
        let index = self.indices.get(&label).copied();
        index.ok_or_else(|| user.refuse(format!("%{label} is no block of this function")))
    }

    fn successors(&self, module: &Module, block: &Block<'_>) -> Result<Vec<usize>, Error> {
        let Some(branch) = block.branch() else { return Ok(Vec::new()) };
        let operands = branch.operands();
        let (labels, step) = match branch.op() {
            Op::Branch => (&operands[..1], 1),
            Op::BranchConditional => (&operands[1..3], 1),
            _ => {
                let ty = module.type_of(operands[0]).filter(|ty| ty.op() == Op::TypeInt);
                let ty = ty.ok_or_else(|| branch.refuse("the selector's width is unknown"))?;
                (&operands[1..], 1 + ty.operands()[0].div_ceil(32) as usize)
            }
        };
        let targets = labels.iter().step_by(step).map(|&label| self.index(branch, label));
        let mut targets = targets.collect::<Result<Vec<_>, _>>()?;
        targets.sort_unstable();
        targets.dedup();
        Ok(targets)
    }

    fn find_loops(&mut self, successors: &[Vec<usize>]) -> Result<(), Error> {
        // Any loop may come to an end now, so what follows an endless one counts too.
        let mut possible = successors.to_vec();
        let mut merges = vec![None; self.blocks.len()];
        for (header, block) in self.blocks.iter().enumerate() {
            if let Some(at) = block.loop_merge() {
                merges[header] = Some(self.index(at, at.operands()[0])?);
                possible[header].extend(merges[header]);
            }
        }
        let dominators = Dominators::new(&possible);
        let mut is_merge = vec![false; self.blocks.len()];
        for &(latch, header) in &dominators.retreating {
            // A second back edge finds the merge block taken.
            let merge = merges[header].filter(|&merge| {
                dominators.dominates(header, latch)
                    && !dominators.dominates(merge, latch)
                    && self.only_leads_to(latch, [header, merge], successors)
                    && !std::mem::replace(&mut is_merge[merge], true)
            });
            let unstructured = "this block closes a cycle that is no structured loop";
            let merge = merge.ok_or_else(|| self.blocks[latch].head[0].refuse(unstructured))?;
            let exit = self.exit_of_every_turn(header, latch, merge, &dominators);
            if exit.is_none() {
                self.new_edges.insert(merge, latch);
            }
            self.loops.push(Loop { header, latch, merge, gate: exit.unwrap_or(latch) });
        }
        Ok(())
    }

    fn only_leads_to(&self, block: usize, targets: [usize; 2], successors: &[Vec<usize>]) -> bool {
        self.blocks[block].branch().is_some_and(|branch| branch.op() != Op::Switch)
            && successors[block].iter().all(|successor| targets.contains(successor))
    }

    /// The latch if it is an exit, since no turn is cut short there. Otherwise the earliest.
    fn exit_of_every_turn(
        &self,
        header: usize,
        latch: usize,
        merge: usize,
        dominators: &Dominators,
    ) -> Option<usize> {
        let exits = self.predecessors[merge].iter().copied().filter(|&exit| {
            dominators.dominates(header, exit)
                && dominators.dominates(exit, latch)
                && self.blocks[exit].branch().is_some_and(|it| it.op() == Op::BranchConditional)
        });
        exits.min_by_key(|&exit| (exit != latch, exit))
    }

    fn add_edges(&mut self, mut successors: Vec<Vec<usize>>) -> Result<(), Error> {
        let before = Dominators::new(&successors);
        for it in self.loops.iter().filter(|it| self.new_edges.contains_key(&it.merge)) {
            successors[it.latch].push(it.merge);
        }
        let after = Dominators::new(&successors);
        if let Some(early) = (0..self.blocks.len()).find(|&it| after.immediate(it) > Some(it)) {
            let reason = "this block follows an endless loop, but stands before its end";
            return Err(self.blocks[early].head[0].refuse(reason));
        }
        self.change = Some((before, after));
        Ok(())
    }

    /// Whether only a new edge lets control reach a block.
    pub(super) fn is_woken(&self, block: usize) -> bool {
        let change = self.change.as_ref();
        change
            .is_some_and(|(before, after)| after.is_reachable(block) && !before.is_reachable(block))
    }
}
