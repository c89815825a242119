//! The terminators and edges of the source.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::Inst;
use mirl_ir::{Block, Edge, TerminatorKind};
use rustc_hash::FxHashMap;

use super::Scan;
use crate::emit::branch::Jump;
use crate::expand::switch::switch;

impl Scan<'_, '_> {
    /// Returns the block of the source whose code goes on in the present one, if any does.
    pub(super) fn terminator(&mut self, block: Block) -> Option<Block> {
        let (source, terminator) = (self.source, self.source.terminator(block));
        let (opcode, operands) = (source.opcode(terminator), source.operands(terminator));
        match opcode.terminator_kind().expect("a verified block ends in a terminator") {
            TerminatorKind::Jump => {
                let jump = self.edge(source.edge(block, 0));
                self.ops.out.jump(&jump);
            }
            TerminatorKind::Branch => {
                let condition = self.operand(operands[0]);
                let [yes, no] = [0, 1].map(|position| self.edge(source.edge(block, position)));
                self.ops.branch(condition, &yes, &no);
            }
            TerminatorKind::Switch => {
                let selector = self.operand(operands[0]);
                let (jumps, taken) = self.distinct_jumps(block);
                let cases = operands[1..].iter().zip(&taken[1..]).filter(|&(_, &jump)| jump != 0);
                let cases: Vec<_> = cases.map(|(&key, &jump)| (self.operand(key), jump)).collect();
                switch(self.ops, selector, &cases, &jumps);
            }
            TerminatorKind::Return => {
                let results = self.operands(operands);
                self.frame.leave(self.ops, &results);
            }
            TerminatorKind::Trap | TerminatorKind::Unreachable => {
                self.ops.out.terminate(Inst::new(opcode, &[]));
            }
            TerminatorKind::Invoke => {
                self.invoke(block);
                return self.return_to(source.edge(block, 0));
            }
            TerminatorKind::Throw => self.throw(block),
            TerminatorKind::Table => unreachable!("only legal IR has tables"),
        }
        None
    }

    /// Takes the edge that an `invoke` returns to. A continuation needs no jump, so results can stay on the stack.
    fn return_to(&mut self, edge: Edge) -> Option<Block> {
        let (source, to) = (self.source, self.source.destination(edge));
        if !self.is_continuation(to) {
            let jump = self.edge(edge);
            self.ops.out.jump(&jump);
            return None;
        }
        for (&param, &arg) in source.params(to).iter().zip(source.args(edge)) {
            let val = self.operand(arg);
            self.values.set(param, val);
        }
        Some(to)
    }

    fn edge(&mut self, edge: Edge) -> Jump {
        let mut jump = Jump::from(self.source.destination(edge));
        for &arg in self.source.args(edge) {
            let arg = self.operand(arg);
            self.ops.flatten(arg, false, &mut jump.args);
        }
        jump
    }

    /// The different ways out of `block`, and which of them each of its edges takes.
    fn distinct_jumps(&mut self, block: Block) -> (Vec<Jump>, Vec<usize>) {
        let (mut jumps, mut taken) = (Vec::new(), Vec::new());
        let mut first_to = FxHashMap::default();
        for edge in self.source.edges(block) {
            let jump = self.edge(edge);
            let first = *first_to.entry(jump.to).or_insert(jumps.len());
            if jumps.get(first).is_some_and(|known| self.ops.out.is_same_jump(known, &jump)) {
                taken.push(first);
            } else {
                taken.push(jumps.len());
                jumps.push(jump);
            }
        }
        (jumps, taken)
    }
}
