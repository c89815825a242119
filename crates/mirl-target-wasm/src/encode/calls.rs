//! Direct, indirect and tail calls.

use mirl_ir::{Callee, Features, Flags, Value};
use mirl_object::RelocKind;

use super::Encoder;
use crate::encoded::{LinkerSymbol, Referent};

const CALL: u8 = 0x10;
const RETURN_CALL: u8 = 0x12;

impl Encoder<'_> {
    pub(super) fn call(&mut self, call: Value) {
        let body = &self.plan.legal.body;
        let is_tail = body.inst(call).flags.contains(Flags::MUST_TAIL);
        if is_tail {
            self.epilogue();
        }
        match body.call_info(call).expect("the instruction is a call").callee {
            Callee::Direct(symbol) => self.direct_call(Referent::Symbol(symbol), is_tail),
            Callee::Libcall(index) => self.direct_call(Referent::Libcall(index), is_tail),
            Callee::Indirect { signature, .. } => {
                self.indirect_call(Referent::Type(signature.index() as u32), is_tail)
            }
        }
        if is_tail {
            self.dead_at = self.out.bytes.len();
        }
    }

    fn direct_call(&mut self, callee: Referent, is_tail: bool) {
        self.indexed(if is_tail { RETURN_CALL } else { CALL }, 0);
        self.relocate(RelocKind::FunctionIndexLeb, callee, 0);
    }

    /// The type comes before the table, which in wasm 1.0 is one zero byte that cannot be relocated.
    fn indirect_call(&mut self, ty: Referent, is_tail: bool) {
        let mut sink = self.sink();
        _ = if is_tail { sink.return_call_indirect(0, 0) } else { sink.call_indirect(0, 0) };
        self.out.bytes.pop();
        self.relocate(RelocKind::TypeIndexLeb, ty, 0);
        self.out.bytes.push(0);
        if self.plan.cx.target().features().contains(Features::CALL_INDIRECT_OVERLONG) {
            self.relocate(
                RelocKind::TableNumberLeb,
                Referent::Linker(LinkerSymbol::FunctionTable),
                0,
            );
        }
    }
}
