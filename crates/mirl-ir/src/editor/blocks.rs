//! The editor's methods that change blocks and their terminators.

use super::BodyEditor;
use crate::body::{Inst, Origin};
use crate::debug::body_info::BodyDebugInfo;
use crate::{Block, Opcode, Type, Value, VerifyCause, builder};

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
        self.order.link(block, &[terminator]);
        self.has_changed = true;
        block
    }

    /// Moves `inst` and all that follows it to a new block, to which the old block jumps. This
    /// [commits](Self::commit), and takes as long as the block is.
    pub fn split_block(&mut self, inst: Value) -> Block {
        let Some(block) = self.placed(inst) else { return self.body.entry() };
        let rest = self.body.add_block();
        self.commit();
        let mut head = self.body.insts(block).to_vec();
        let tail = head.split_off(head.iter().take_while(|&&own| own != inst).count());
        self.body.cursor = self.body.origin(inst);
        head.push(self.body.make(Inst::new(Opcode::Br, &[]), Type::VOID));
        self.body.move_edges(block, rest);
        self.body.add_edge(block, rest, &[]);

        let bindings = self.body.replace_bindings(block, &[]);
        let mut later = &bindings[..];
        self.body.replace_bindings(block, BodyDebugInfo::take_due(&mut later, self.body.cursor));
        self.body.replace_bindings(rest, later);
        for (block, insts) in [(block, head), (rest, tail)] {
            self.body.set_insts(block, &insts);
            self.order.link(block, &insts);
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

    /// Gives `from` any terminator, with the operands and successors that its [kind](crate::TerminatorKind) states.
    pub fn set_terminator(
        &mut self,
        from: Block,
        opcode: Opcode,
        operands: &[Value],
        successors: &[(Block, &[Value])],
    ) {
        let mut blocks = successors.iter().map(|&(block, _)| block).chain([from]);
        if let Some(block) = blocks.find(|block| block.index() >= self.body.block_count()) {
            return self.fail(VerifyCause::Foreign(block.to_string()));
        }
        if opcode.terminator_kind().is_none() {
            return self.fail(VerifyCause::MissingTerminator);
        }
        if let Some(cause) = builder::miscount(opcode, operands) {
            return self.fail(cause);
        }
        if !self.owns(operands) || !successors.iter().all(|(_, args)| self.owns(args)) {
            return;
        }
        let terminator = self.body.terminator(from);
        self.uses.remove_operands(&self.body, terminator);
        self.body.edges(from).for_each(|edge| self.uses.remove_args(&self.body, edge));
        self.body.clear_edges(from);

        *self.body.inst_mut(terminator) = self.body.instruction(opcode, operands);
        self.uses.add_operands(&self.body, terminator);
        for &(to, args) in successors {
            let edge = self.body.add_edge(from, to, args);
            self.uses.add_args(&self.body, edge);
        }
        self.has_changed = true;
    }
}
