//! The editor's methods that change blocks and their terminators.

use super::BodyEditor;
use crate::TerminatorKind::{
    Branch, Invoke, Jump, Return, Switch, Table, Throw, Trap, Unreachable,
};
use crate::analysis::Use;
use crate::body::{Inst, Origin};
use crate::debug::body_info::BodyDebugInfo;
use crate::{Block, Edge, Opcode, Type, Value, VerifyCause, builder};

/// Blocks. Each always has a terminator, which can be replaced and stays the same [`Value`].
impl BodyEditor<'_> {
    /// Adds a block with parameters of these types. It holds just an `unreachable`.
    pub fn create_block(&mut self, params: &[Type]) -> Block {
        let block = self.body.add_block();
        self.body.cursor = Origin::default();
        for &ty in params {
            self.body.add_param(block, ty);
        }
        let terminator = self.body.append(block, Inst::new(Opcode::Unreachable, &[]), Type::VOID);
        self.order.add_block(block, &[terminator]);
        self.has_changed = true;
        block
    }

    /// Adds a parameter to `block`. Each edge that leads there needs an [argument](Self::append_edge_arg) for it.
    pub fn append_block_param(&mut self, block: Block, ty: Type) -> Value {
        if !self.owns_blocks([block]) {
            return self.body.any(ty);
        }
        self.has_changed = true;
        self.body.add_param(block, ty)
    }

    /// Adds an argument to `edge`, which leaves `from`.
    pub fn append_edge_arg(&mut self, from: Block, edge: Edge, arg: Value) {
        if !self.owns_blocks([from]) || !self.owns(&[arg]) {
            return;
        }
        let mut edges = self.body.edges(from);
        if edges.next().is_none_or(|first| edge.index().wrapping_sub(first.index()) > edges.len()) {
            return self.fail(VerifyCause::Foreign(edge.to_string()));
        }
        self.uses.add(arg, Use::Arg(edge, self.body.args(edge).len() as u32));
        self.body.add_arg(edge, arg);
        self.has_changed = true;
    }

    /// Moves `inst` and all that follows it to a new block, to which the old block jumps.
    pub fn split_block(&mut self, inst: Value) -> Block {
        let Some(block) = self.placed(inst) else { return self.body.entry() };
        let (rest, origin) = (self.body.add_block(), self.body.origin(inst));
        self.body.cursor = origin;
        let jump = self.body.make(Inst::new(Opcode::Br, &[]), Type::VOID);
        self.order.split(inst, jump, rest);
        self.body.move_edges(block, rest);
        self.body.add_edge(block, rest, &[]);
        if let Some(info) = &mut self.body.debug_info {
            let due = BodyDebugInfo::take_due(&mut &info.bindings[block][..], origin).len();
            info.bindings[rest] = info.bindings[block].split_off(due);
        }
        self.has_changed = true;
        rest
    }

    /// Makes `from` end with a jump to `block`.
    pub fn jump(&mut self, from: Block, block: Block, args: &[Value]) {
        self.set_terminator(from, Opcode::Br, &[], &[(block, args)]);
    }

    /// Makes `from` go to the first block if `condition` is true, else to the second.
    pub fn brif(
        &mut self,
        from: Block,
        condition: Value,
        if_true: (Block, &[Value]),
        if_false: (Block, &[Value]),
    ) {
        self.set_terminator(from, Opcode::BrIf, &[condition], &[if_true, if_false]);
    }

    /// Gives `from` any terminator that neither calls nor throws, with the operands and successors that its
    /// [kind](crate::TerminatorKind) states.
    pub fn set_terminator(
        &mut self,
        from: Block,
        opcode: Opcode,
        operands: &[Value],
        successors: &[(Block, &[Value])],
    ) {
        if !self.owns_blocks(successors.iter().map(|&(block, _)| block).chain([from])) {
            return;
        }
        match opcode.terminator_kind() {
            None => return self.fail(VerifyCause::MissingTerminator),
            Some(Invoke | Throw) => return self.fail(VerifyCause::Opcode(opcode)),
            Some(Jump | Branch | Switch | Table | Return | Trap | Unreachable) => {}
        }
        if let Some(cause) = builder::miscount(opcode, operands) {
            return self.fail(cause);
        }
        if !self.owns(operands) || !successors.iter().all(|(_, args)| self.owns(args)) {
            return;
        }
        let terminator = self.order.terminator(from);
        self.uses.remove_operands(&self.body, terminator);
        self.body.edges(from).for_each(|edge| self.uses.remove_args(&self.body, edge));
        self.body.clear_edges(from);

        *self.body.inst_mut(terminator) = self.body.instruction(opcode, operands);
        self.body.set_type(terminator, Type::VOID);
        self.uses.add_operands(&self.body, terminator);
        for &(to, args) in successors {
            let edge = self.body.add_edge(from, to, args);
            self.uses.add_args(&self.body, edge);
        }
        self.has_changed = true;
    }

    /// Whether all of `blocks` are of this body. If not, that is remembered.
    fn owns_blocks(&mut self, blocks: impl IntoIterator<Item = Block>) -> bool {
        let count = self.body.block_count();
        let foreign = blocks.into_iter().find(|block| block.as_bits() as usize >= count);
        foreign.inspect(|block| self.fail(VerifyCause::Foreign(block.to_string()))).is_none()
    }
}
