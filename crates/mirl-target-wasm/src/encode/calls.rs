//! Direct, indirect and tail calls.

use mirl_ir::{Callee, Features, Flags, SignatureRef, Value};
use mirl_object::RelocKind;

use super::Encoder;
use crate::encoded::{LinkerSymbol, Referent};
use crate::types::heap_of;

const CALL: u8 = 0x10;
const CALL_INDIRECT: u8 = 0x11;
const RETURN_CALL: u8 = 0x12;
const RETURN_CALL_INDIRECT: u8 = 0x13;
const CALL_REF: u8 = 0x14;
const RETURN_CALL_REF: u8 = 0x15;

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
            Callee::Indirect { signature, .. } => self.indirect_call(signature, is_tail),
            Callee::Table { table, signature, .. } => {
                // Other linkers know only the relocation that also asks for the table of functions.
                let module = self.plan.cx.module();
                let is_conventional =
                    !module.is_standalone() && module.types().heap_types().len() == 0;
                let kind = if is_conventional {
                    RelocKind::TypeIndexLeb
                } else {
                    RelocKind::TypeOperandLeb
                };
                self.through_table(kind, signature, is_tail);
                self.entity(table);
            }
            Callee::Reference { reference, .. } => {
                self.out.bytes.push(if is_tail { RETURN_CALL_REF } else { CALL_REF });
                self.defined_type(RelocKind::TypeOperandLeb, heap_of(body.ty(reference)));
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

    /// Writes a call through a table, up to the index of that.
    fn through_table(&mut self, kind: RelocKind, signature: SignatureRef, is_tail: bool) {
        self.out.bytes.push(if is_tail { RETURN_CALL_INDIRECT } else { CALL_INDIRECT });
        match self.plan.legal.body.signatures()[signature].heap_type {
            Some(stated) => self.defined_type(kind, stated),
            None => self.index_of(kind, Referent::Type(signature.index() as u32)),
        }
    }

    /// In wasm 1.0 the table is one zero byte that cannot be relocated.
    fn indirect_call(&mut self, signature: SignatureRef, is_tail: bool) {
        self.through_table(RelocKind::TypeIndexLeb, signature, is_tail);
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
