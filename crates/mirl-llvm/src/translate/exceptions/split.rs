//! Cuts a block into several, in one pass over its instructions.

use mirl_ir::internal::{Binding, Body, BodyDebugInfo, Inst};
use mirl_ir::{Block, Flags, Opcode, Type, Value};

/// Refills a block that has been emptied. The block's edges, and its bindings that are not yet due, move on at each cut.
pub(super) struct Splitter<'b> {
    pub(super) body: &'b mut Body,
    /// The piece that is being filled.
    pub(super) block: Block,
    bindings: Vec<Binding>,
    /// How many of them the earlier pieces have.
    bound: usize,
}

impl<'b> Splitter<'b> {
    /// Empties `block`, and gives its instructions.
    pub(super) fn new(body: &'b mut Body, block: Block) -> (Self, Vec<Value>) {
        let (insts, bindings) = (body.insts(block).to_vec(), body.replace_bindings(block, &[]));
        body.set_insts(block, &[]);
        (Self { body, block, bindings, bound: 0 }, insts)
    }

    pub(super) fn place(&mut self, inst: Value) {
        self.body.place(self.block, inst);
    }

    pub(super) fn append(&mut self, inst: Inst, ty: Type) -> Value {
        self.body.append(self.block, inst, ty)
    }

    /// Follows a terminator. Gives the piece that this ends, which has no edge yet.
    pub(super) fn cut(&mut self) -> Block {
        let ended = std::mem::replace(&mut self.block, self.body.add_block());
        self.body.move_edges(ended, self.block);
        let end = self.body.origin(self.body.terminator(ended));
        let due = BodyDebugInfo::take_due(&mut &self.bindings[self.bound..], end);
        self.body.replace_bindings(ended, due);
        self.bound += due.len();
        ended
    }

    /// Ends the piece with `call` as an `invoke`, and gives the piece, which has no handler yet. The value `call` becomes
    /// the parameter of the next one, so its uses stay as they are.
    pub(super) fn invoke(&mut self, call: Value) -> Block {
        let (mut inst, ty) = (*self.body.inst(call), self.body.ty(call));
        let is_direct = inst.direct_callee().is_some();
        inst.opcode = if is_direct { Opcode::Invoke } else { Opcode::InvokeIndirect };
        inst.flags = inst.flags.intersection(Flags::NOTHROW);
        self.body.cursor = self.body.origin(call);
        let result = if ty == Type::VOID {
            *self.body.inst_mut(call) = inst;
            self.place(call);
            None
        } else {
            Some(self.append(inst, ty))
        };
        let ended = self.cut();
        self.body.add_edge(ended, self.block, result.as_slice());
        if result.is_some() {
            self.body.attach_param(self.block, call);
        }
        ended
    }

    /// Follows the last instruction.
    pub(super) fn finish(self) {
        self.body.replace_bindings(self.block, &self.bindings[self.bound..]);
    }
}
