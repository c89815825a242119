//! Turns a function's tail calls of itself into jumps to its start, which need no feature and no frame for arguments.

use mirl_ir::internal::Body;
use mirl_ir::{Block, Flags, Opcode, Symbol, Value, Verified};

use crate::expand::memory::stack::{set_stack_top, stack_top};
use crate::ops::Ops;
use crate::val::Val;

/// The header of the loop that is all of a function.
#[derive(Clone, Copy)]
pub(super) struct Restart {
    function: Symbol,
    header: Block,
    /// The top of the stack at the start, if the function moves it.
    stack_top: Option<Val>,
}

impl Restart {
    /// If the function needs a header, goes on in that, and replaces `params` with the header's.
    pub(super) fn open(
        ops: &mut Ops<'_>,
        verified: Verified<'_>,
        params: &mut [Val],
    ) -> Option<Self> {
        let (function, source) = (verified.function(), verified.body().storage());
        let ends_in_self_call = |&block: &Block| matches!(source.insts(block), &[.., call, ret] if is_self_call(source, function, call, ret));
        if !verified.cfg().order().iter().any(ends_in_self_call)
            || !verified.module().can_restart(function)
        {
            return None;
        }
        let moves_stack = source.values().any(|value| source.opcode(value) == Opcode::StackAlloc);
        let stack_top = moves_stack.then(|| stack_top(ops));
        let header = ops.out.add_block();
        let entry = ops.jump_with(header, params);
        ops.out.jump(&entry);
        ops.out.switch_to(header);
        params.iter_mut().for_each(|param| *param = ops.add_param(header, param.ty));
        Some(Self { function, header, stack_top })
    }

    /// Whether `call`, which `next` follows, becomes a jump to the header.
    pub(super) fn replaces(self, source: &Body, call: Value, next: Value) -> bool {
        is_self_call(source, self.function, call, next)
    }

    /// Ends the block by starting the function again.
    pub(super) fn jump(self, ops: &mut Ops<'_>, args: &[Val]) {
        self.stack_top.into_iter().for_each(|top| set_stack_top(ops, top));
        let again = ops.jump_with(self.header, args);
        ops.out.jump(&again);
    }
}

#[inline]
fn is_self_call(source: &Body, function: Symbol, call: Value, next: Value) -> bool {
    let inst = source.inst(call);
    inst.flags.intersects(Flags::TAIL | Flags::MUST_TAIL)
        && inst.direct_callee() == Some(function)
        && source.returns_results_of(next, call)
}
