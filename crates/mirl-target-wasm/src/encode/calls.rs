//! Direct, indirect and tail calls.

use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Opcode};
use mirl_object::internal::RelocKind;

use super::Encoder;
use crate::code::{Referent, Synthetic};

impl Encoder<'_> {
    pub(super) fn call(&mut self, inst: &Inst) {
        let is_tail = inst.flags.contains(Flags::MUST_TAIL);
        if is_tail {
            self.epilogue();
        }
        match inst.opcode {
            Opcode::Call => self.direct_call(Referent::Symbol(inst.symbol()), is_tail),
            Opcode::CallLibcall => self.direct_call(Referent::Libcall(inst.immediate()), is_tail),
            _ => self.indirect_call(Referent::CallType(inst.immediate()), is_tail),
        }
        if is_tail {
            self.dead_at = self.out.bytes.len();
        }
    }

    fn direct_call(&mut self, callee: Referent, is_tail: bool) {
        let mut sink = self.sink();
        _ = if is_tail { sink.return_call(0) } else { sink.call(0) };
        self.hole(RelocKind::FunctionIndexLeb, callee, 0);
    }

    /// The type comes before the table, which in wasm 1.0 is one zero byte that cannot be a hole.
    fn indirect_call(&mut self, ty: Referent, is_tail: bool) {
        let mut sink = self.sink();
        _ = if is_tail { sink.return_call_indirect(0, 0) } else { sink.call_indirect(0, 0) };
        self.out.bytes.pop();
        self.hole(RelocKind::TypeIndexLeb, ty, 0);
        self.out.bytes.push(0);
        if self.plan.cx.target.features().contains(Features::CALL_INDIRECT_OVERLONG) {
            self.hole(RelocKind::TableNumberLeb, Referent::Linker(Synthetic::FunctionTable), 0);
        }
    }
}
