//! Terminators, and the branches that expansions add. A branch on a constant becomes a jump.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Opcode, Signature, Value};

use super::Legaliser;
use super::val::{Val, Values};

/// A block, and the machine values for its parameters.
#[derive(Clone, Debug)]
pub(super) struct Jump {
    pub(super) to: Block,
    pub(super) args: Values,
}

impl From<Block> for Jump {
    fn from(to: Block) -> Self {
        Self { to, args: Values::new() }
    }
}

impl Legaliser<'_> {
    pub(super) fn lower_terminator(&mut self, source: &Body, block: Block, signature: &Signature) {
        let terminator = source.terminator(block);
        match source.opcode(terminator) {
            Opcode::Br => {
                let jump = self.lower_edge(source, source.edge(block, 0));
                self.jump(&jump);
            }
            Opcode::BrIf => {
                let condition = self.operand(source, source.inst(terminator).operand(0));
                let [yes, no] =
                    [0, 1].map(|position| self.lower_edge(source, source.edge(block, position)));
                self.branch(condition, &yes, &no);
            }
            Opcode::Switch => self.lower_switch(source, block),
            Opcode::Ret => {
                let results = self.operands(source, source.operands(terminator));
                self.leave(signature, &results);
            }
            stop => self.terminate(Inst::new(stop, &[])),
        }
    }

    pub(super) fn lower_edge(&mut self, source: &Body, edge: Edge) -> Jump {
        let mut jump = Jump::from(source.destination(edge));
        for &arg in source.args(edge) {
            let arg = self.operand(source, arg);
            self.flatten(arg, false, &mut jump.args);
        }
        jump
    }

    pub(super) fn jump_with(&mut self, to: Block, vals: &[Val]) -> Jump {
        let mut jump = Jump::from(to);
        for &val in vals {
            self.flatten(val, false, &mut jump.args);
        }
        jump
    }

    pub(super) fn jump(&mut self, jump: &Jump) {
        self.terminate(Inst::new(Opcode::Br, &[]));
        self.add_edge(jump);
    }

    pub(super) fn branch(&mut self, condition: Val, yes: &Jump, no: &Jump) {
        let truth = self.extend(condition, false).value();
        let (condition, is_negated) = self.condition(truth);
        let (yes, no) = if is_negated { (no, yes) } else { (yes, no) };
        match self.out.body.as_constant(condition) {
            Some(0) => self.jump(no),
            Some(_) => self.jump(yes),
            None if self.is_same_jump(yes, no) => self.jump(yes),
            None => {
                self.terminate(Inst::new(Opcode::BrIf, &[condition]));
                self.add_edge(yes);
                self.add_edge(no);
            }
        }
    }

    /// Takes `jump` if the condition holds, and otherwise goes on in a new block.
    pub(super) fn leave_if(&mut self, condition: Val, jump: &Jump) {
        let rest = self.out.body.add_block();
        self.branch(condition, jump, &rest.into());
        self.block = rest;
    }

    /// Goes on in a new block whose parameters start as `vals`, and gives the block and its parameters.
    pub(super) fn start_loop<const N: usize>(&mut self, vals: [Val; N]) -> (Block, [Val; N]) {
        let header = self.out.body.add_block();
        let entry = self.jump_with(header, &vals);
        self.jump(&entry);
        self.block = header;
        (header, vals.map(|val| self.add_param(header, val.ty)))
    }

    /// Goes back to `header` with `vals` if the condition holds, and otherwise on in a new block.
    pub(super) fn repeat_if(&mut self, condition: Val, header: Block, vals: &[Val]) {
        let again = self.jump_with(header, vals);
        self.leave_if(condition, &again);
    }

    /// Runs what `inner` emits only if the condition holds.
    pub(super) fn when(&mut self, condition: Val, inner: impl FnOnce(&mut Self)) {
        let (then, after) = (self.out.body.add_block(), self.out.body.add_block());
        self.branch(condition, &then.into(), &after.into());
        self.block = then;
        inner(self);
        self.jump(&after.into());
        self.block = after;
    }

    pub(super) fn add_edge(&mut self, jump: &Jump) {
        self.out.body.add_edge(self.block, jump.to, &jump.args);
    }

    pub(super) fn is_same_jump(&self, a: &Jump, b: &Jump) -> bool {
        let body = &self.out.body;
        let is_same = |(&a, &b): (&Value, &Value)| {
            a == b
                || body.opcode(a).is_floating()
                    && body.inst(a) == body.inst(b)
                    && body.opcode(a) != Opcode::Result
        };
        a.to == b.to && a.args.iter().zip(&b.args).all(is_same)
    }
}
