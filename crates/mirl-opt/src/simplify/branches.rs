//! What the edges into a block say about it, and which of those out of it can be taken.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::TerminatorKind::{Branch, Jump, Return, Switch, Table, Trap, Unreachable};
use mirl_ir::analysis::Incoming;
use mirl_ir::internal::Inst;
use mirl_ir::{EdgeArg, Opcode, Type, Value};

use super::Walk;
use crate::work::edge_for;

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
        for position in 0..self.body.params(block).len() {
            let param = self.body.params(block)[position];
            self.info(param).replacement = self.only_argument(param, position).into();
        }
        if let &[Incoming { from, edge }] = cfg.incoming(block)
            && self.body.opcode(self.body.terminator(from)) == Opcode::BrIf
        {
            let condition = self.body.inst(self.body.terminator(from)).operand(0);
            self.info(condition).truth = Some((block, edge == self.body.edge(from, 0)));
        }
        true
    }

    /// The one value that a parameter gets on every edge that may be taken, other than itself.
    fn only_argument(&self, param: Value, position: usize) -> Option<Value> {
        let mut only = None;
        for incoming in self.cfg.incoming(self.block) {
            let arg = self.body.args(incoming.edge)[position];
            let EdgeArg::Value(arg) = self.body.edge_arg(incoming.from, arg) else { return None };
            if self.is_retreating(incoming) && arg != param {
                return None;
            }
            if self.state.is_taken[incoming.edge] && *only.get_or_insert(arg) != arg {
                return None;
            }
        }
        only
    }

    pub(super) fn known_truth(&mut self, condition: Value) -> Option<bool> {
        let learnt = self
            .info(condition)
            .truth
            .filter(|&(since, _)| self.dominators.dominates(since, self.block));
        self.body.as_constant(condition).map(|bits| bits != 0).or(learnt.map(|(_, truth)| truth))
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
        self.keep(terminator);
    }

    /// The position of the one edge that a branch with several can take.
    fn decide(&mut self, terminator: Value) -> Option<usize> {
        let known = match self.body.opcode(terminator).terminator_kind()? {
            Branch => self
                .known_truth(self.body.inst(terminator).operand(0))
                .map(|truth| usize::from(!truth)),
            Switch => edge_for(
                self.body,
                terminator,
                self.body.as_constant(self.body.operands(terminator)[0]),
            ),
            Jump | Table | Return | Trap | Unreachable => return None,
        };
        let (body, mut edges) = (&*self.body, self.body.edges(self.block));
        let first = edges.next()?;
        let are_all_alike = edges.all(|edge| {
            body.destination(edge) == body.destination(first) && body.args(edge) == body.args(first)
        });
        known.or(are_all_alike.then_some(0))
    }
}
