//! Takes the frame from `__stack_pointer`, and gives it back.

use mirl_ir::Opcode;

use super::{Encoder, Plan};
use crate::encoded::{LinkerSymbol, Referent};
use crate::locals::Reserved;

const STACK_POINTER: Referent = Referent::Linker(LinkerSymbol::StackPointer);

impl Encoder<'_> {
    pub(super) fn prologue(&mut self) {
        let Plan { frame, locals, .. } = self.plan;
        if !frame.exists() {
            return;
        }
        if frame.needs_check() {
            self.get_global(STACK_POINTER);
            self.pointer_arithmetic(Opcode::Ult, frame.size);
            self.trap_if();
        }
        self.get_global(STACK_POINTER);
        if frame.over_alignment.is_some() && frame.needs_epilogue {
            self.sink().local_tee(locals.reserved(Reserved::CallersStackTop));
        }
        if frame.size > 0 {
            self.pointer_arithmetic(Opcode::Sub, frame.size);
        }
        if let Some(align) = frame.over_alignment {
            self.pointer_arithmetic(Opcode::And, u64::from(align).wrapping_neg());
        }
        if frame.needs_epilogue && frame.size > 0 {
            self.sink().local_tee(locals.reserved(Reserved::FrameBase));
            self.set_global(STACK_POINTER);
        } else {
            self.sink().local_set(locals.reserved(Reserved::FrameBase));
        }
    }

    /// Leaves the operand stack as it is, so results and arguments can wait there.
    pub(super) fn epilogue(&mut self) {
        let Plan { frame, locals, .. } = self.plan;
        if !frame.needs_epilogue {
            return;
        }
        match frame.over_alignment {
            Some(_) => _ = self.sink().local_get(locals.reserved(Reserved::CallersStackTop)),
            None => self.above_frame_base(frame.size),
        }
        self.set_global(STACK_POINTER);
    }
}
