//! Blocks, terminators and edges. A branch on a constant becomes a jump.

use mirl_ir::internal::Inst;
use mirl_ir::{Block, Catch, Opcode, Type, Value};

use super::{Emitter, Values};

/// A block, and the machine values for its parameters.
#[derive(Clone, Debug)]
pub(crate) struct Jump {
    pub(crate) to: Block,
    pub(crate) args: Values,
}

impl From<Block> for Jump {
    fn from(to: Block) -> Self {
        Self { to, args: Values::new() }
    }
}

/// An edge that an exception takes.
#[derive(Clone, Debug)]
pub(crate) struct Handler {
    pub(crate) catch: Catch,
    pub(crate) jump: Jump,
}

impl Emitter<'_> {
    #[inline]
    pub(crate) fn add_block(&mut self) -> Block {
        self.legal.body.add_block()
    }

    /// Goes on in `block`. The present block has ended.
    #[inline]
    pub(crate) fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// The block that instructions are added to.
    #[inline]
    pub(crate) fn block(&self) -> Block {
        self.block
    }

    /// Ends the present block. Its edges follow.
    #[inline]
    pub(crate) fn terminate(&mut self, terminator: Inst) -> Value {
        let terminator = self.emit(terminator, Type::VOID);
        self.close();
        terminator
    }

    /// Gives the present block the instructions so far, the last of which is a terminator.
    #[inline]
    pub(crate) fn close(&mut self) {
        self.legal.body.set_insts(self.block, &self.insts);
        self.insts.clear();
    }

    /// Adds the edges of an `invoke`, and goes on in the new block that it returns to. Returns the results there.
    pub(crate) fn continue_after(&mut self, invoke: Value, handlers: &[Handler]) -> Values {
        let next = Jump { to: self.add_block(), args: self.legal.body.results(invoke).collect() };
        self.add_edge(&next);
        self.add_handlers(handlers);
        self.switch_to(next.to);
        let body = &mut self.legal.body;
        next.args.iter().map(|&result| body.add_param(next.to, body.ty(result))).collect()
    }

    pub(crate) fn add_handlers(&mut self, handlers: &[Handler]) {
        for Handler { catch, jump } in handlers {
            self.legal.body.add_handler(self.block, *catch, jump.to, &jump.args);
        }
    }

    pub(crate) fn jump(&mut self, jump: &Jump) {
        self.terminate(Inst::new(Opcode::Br, &[]));
        self.add_edge(jump);
    }

    /// Ends the block with a branch on an `i32` that is 0 or 1.
    pub(crate) fn branch(&mut self, truth: Value, yes: &Jump, no: &Jump) {
        let (condition, is_negated) = self.condition(truth);
        let (yes, no) = if is_negated { (no, yes) } else { (yes, no) };
        match self.legal.body.as_constant(condition) {
            Some(0) => self.jump(no),
            Some(_) => self.jump(yes),
            None if self.is_same_jump(yes, no) => self.jump(yes),
            None => {
                self.terminate(Inst::new(Opcode::BrIf, &[condition]));
                self.add_edge(yes);
                self.add_false_edge(no, condition);
            }
        }
    }

    /// Where a variable is known to be zero, the edge passes it and not the constant. It is likely to be in the
    /// parameter's place already, which spares a copy.
    fn add_false_edge(&mut self, jump: &Jump, condition: Value) {
        let body = &mut self.legal.body;
        let edge = body.add_edge(self.block, jump.to, &jump.args);
        for (position, &arg) in jump.args.iter().enumerate() {
            let is_zero = body.ty(arg) == Type::I32 && body.as_constant(arg) == Some(0);
            if is_zero && body.opcode(condition) == Opcode::Param {
                body.args_mut(edge)[position] = condition;
            }
        }
    }

    /// Ends the block with a table whose entries are positions in `edges`. An index out of range takes the first edge.
    pub(crate) fn branch_table(&mut self, index: Value, entries: &[u32], edges: &[&Jump]) {
        let table = self.legal.add_table(entries);
        self.terminate(Inst::new(Opcode::BrTable, &[index]).with_immediate(table));
        edges.iter().for_each(|jump| self.add_edge(jump));
    }

    pub(crate) fn is_same_jump(&self, a: &Jump, b: &Jump) -> bool {
        let is_same = |(&a, &b): (&Value, &Value)| self.legal.body.is_same_value(a, b);
        a.to == b.to && a.args.iter().zip(&b.args).all(is_same)
    }

    fn add_edge(&mut self, jump: &Jump) {
        self.legal.body.add_edge(self.block, jump.to, &jump.args);
    }
}
