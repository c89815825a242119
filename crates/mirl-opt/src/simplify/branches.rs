//! What the edges into a block say about it, and which of those out of it can be taken.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::TerminatorKind::{
    Branch, Invoke, Jump, Return, Switch, Table, Throw, Trap, Unreachable,
};
use mirl_ir::analysis::Incoming;
use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};

use super::Walk;
use crate::work::{edge_for, is_never_reached};

impl Walk<'_> {
    /// Whether the source of an edge into the block in hand is still to be visited.
    pub(super) fn is_retreating(&self, incoming: &Incoming) -> bool {
        self.cfg.rank(incoming.from) >= self.cfg.rank(self.block)
    }

    /// Settles the block's parameters, and says whether control can get here.
    pub(super) fn enter_block(&mut self) -> bool {
        let (block, cfg) = (self.block, self.cfg);
        let may_enter = |incoming: &Incoming| {
            self.state.is_taken[incoming.edge]
                || self.is_retreating(incoming) && !self.dominators.dominates(block, incoming.from)
        };
        if block == self.body.entry() {
            return true;
        }
        if !cfg.incoming(block).iter().any(may_enter) {
            // Edges that lead here may outlive this verdict, so the block has to stay valid.
            let stop = self.body.make(Inst::new(Opcode::Unreachable, &[]), Type::VOID);
            self.body.set_insts(block, &[stop]);
            self.body.clear_edges(block);
            self.has_decided_branch = true;
            return false;
        }
        self.settle_params();
        self.state.conditions.enter(self.body, cfg, self.dominators, block);
        true
    }

    pub(super) fn known_truth(&self, condition: Value) -> Option<bool> {
        self.ask(|oracle| {
            let compared = || match *self.body.operands(condition) {
                [a, b] => oracle.compare(self.body.opcode(condition), a, b),
                [reference] => oracle.answer(condition, reference),
                _ => None,
            };
            // A comparison of this block has been asked about already.
            let is_earlier = self
                .state
                .values
                .get(condition.index())
                .is_some_and(|it| it.block.expand() != Some(self.block));
            oracle
                .constant(condition)
                .map(|bits| bits != 0)
                .or_else(|| is_earlier.then(compared)?)
        })
    }

    pub(super) fn settle_terminator(&mut self) {
        let (block, terminator) = (self.block, self.body.terminator(self.block));
        self.resolve_operands(terminator);
        for edge in self.body.edges(block) {
            for position in 0..self.body.args(edge).len() {
                let arg = self.resolve(self.body.args(edge)[position]);
                self.body.args_mut(edge)[position] = arg;
            }
        }
        if let Some(position) = self.decide(terminator) {
            self.body.keep_only_edge(block, self.body.edge(block, position));
            *self.body.inst_mut(terminator) = Inst::new(Opcode::Br, &[]);
            self.has_decided_branch = true;
        }
        for edge in self.body.edges(block) {
            self.state.is_taken[edge] = true;
        }
        match self.body.inst(terminator).is_call() {
            true => self.settle_effect(terminator),
            false => self.keep(terminator),
        };
    }

    /// The position of the one edge that a branch with several can take.
    fn decide(&mut self, terminator: Value) -> Option<usize> {
        let known = match self.body.opcode(terminator).terminator_kind()? {
            Branch => {
                let is_ruled_out = |position| {
                    is_never_reached(
                        self.body,
                        self.body.destination(self.body.edge(self.block, position)),
                    )
                };
                let truth = self.known_truth(self.body.inst(terminator).operand(0));
                truth
                    .map(|truth| usize::from(!truth))
                    .or_else(|| (0..2).find(|&it| is_ruled_out(1 - it)))
            }
            Switch => {
                let selector =
                    self.ask(|oracle| oracle.constant(self.body.operands(terminator)[0]));
                edge_for(self.body, terminator, selector)
            }
            Jump | Table | Return | Trap | Unreachable | Invoke | Throw => return None,
        };
        let (body, mut edges) = (&*self.body, self.body.edges(self.block));
        let first = edges.next()?;
        let are_all_alike = edges.all(|edge| {
            body.destination(edge) == body.destination(first) && body.args(edge) == body.args(first)
        });
        known.or(are_all_alike.then_some(0))
    }
}
