//! Memory that is taken at run time: from the stack, or as new pages.

use mirl_ir::{Opcode, Type};

use crate::lower::Legaliser;
use crate::lower::val::Val;

impl Legaliser<'_> {
    pub(in crate::lower) fn stack_top(&mut self) -> Val {
        Val::whole(self.pointer, self.emit_plain(Opcode::StackSave, &[], self.pointer))
    }

    pub(in crate::lower) fn set_stack_top(&mut self, top: Val) {
        self.emit_plain(Opcode::StackRestore, &[top.value()], Type::VOID);
    }

    /// Traps if the stack would pass address zero, and so wrap round to memory that is in use.
    pub(in crate::lower) fn stack_alloc(&mut self, size: Val, align: Option<u32>) -> Val {
        let align = align.unwrap_or(1).max(self.cx.target.stack_align());
        let top = self.stack_top();
        let wider = if size.bits() > top.bits() { size.ty } else { top.ty };
        let [wanted, room] = [size, top].map(|val| self.resize(val, wider, false));
        let wraps = self.compare(Opcode::Ugt, wanted, room);
        self.trap_if(wraps);
        let size = self.resize(size, self.pointer, false);
        let lowered = self.binary(Opcode::Sub, top, size);
        let aligned = self.binary(Opcode::And, lowered, -i64::from(align));
        self.set_stack_top(aligned);
        aligned
    }

    /// The number of pages, before memory grows by `more` if that is given.
    pub(in crate::lower) fn memory_pages(&mut self, ty: Type, more: Option<Val>) -> Val {
        let pages = match more {
            None => self.emit_plain(Opcode::MemorySize, &[], self.pointer),
            Some(mut more) => {
                if more.bits() > self.pointer.bits() {
                    // Truncation must not turn a request that has to fail into a small one.
                    more = self.binary(
                        Opcode::Umin,
                        more,
                        (u64::MAX >> (65 - self.pointer.bits())) as i64,
                    );
                }
                let more = self.resize(more, self.pointer, false);
                self.emit_plain(Opcode::MemoryGrow, &[more.value()], self.pointer)
            }
        };
        self.resize(Val::whole(self.pointer, pages), ty, true)
    }
}
