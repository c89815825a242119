//! Memory that is taken at run time: from the stack, or as new pages.

use mirl_ir::{Opcode, Type};

use crate::ops::Ops;
use crate::val::Val;

pub(crate) fn stack_top(ops: &mut Ops<'_>) -> Val {
    Val::whole(ops.pointer, ops.out.plain(Opcode::StackSave, &[], ops.pointer))
}

pub(crate) fn set_stack_top(ops: &mut Ops<'_>, top: Val) {
    ops.out.plain(Opcode::StackRestore, &[top.value()], Type::VOID);
}

/// Traps if the stack would pass address zero, and so wrap round to memory that is in use.
pub(crate) fn stack_alloc(ops: &mut Ops<'_>, size: Val, align: Option<u32>) -> Val {
    let align = align.unwrap_or(1).max(ops.cx.target.stack_align());
    let top = stack_top(ops);
    let wider = if size.bits() > top.bits() { size.ty } else { top.ty };
    let [wanted, room] = [size, top].map(|val| ops.resize(val, wider, false));
    let wraps = ops.compare(Opcode::Ugt, wanted, room);
    ops.trap_if(wraps);
    let size = ops.resize(size, ops.pointer, false);
    let lowered = ops.binary(Opcode::Sub, top, size);
    let aligned = ops.binary(Opcode::And, lowered, -i64::from(align));
    set_stack_top(ops, aligned);
    aligned
}

/// The number of pages, before memory grows by `more` if that is given.
pub(crate) fn memory_pages(ops: &mut Ops<'_>, ty: Type, more: Option<Val>) -> Val {
    let pages = match more {
        None => ops.out.plain(Opcode::MemorySize, &[], ops.pointer),
        Some(mut more) => {
            if more.bits() > ops.pointer.bits() {
                // Truncation must not turn a request that has to fail into a small one.
                more =
                    ops.binary(Opcode::Umin, more, (u64::MAX >> (65 - ops.pointer.bits())) as i64);
            }
            let more = ops.resize(more, ops.pointer, false);
            ops.out.plain(Opcode::MemoryGrow, &[more.value()], ops.pointer)
        }
    };
    ops.resize(Val::whole(ops.pointer, pages), ty, true)
}
