//! A function between the steps of optimisation, with what its callers want to know of it.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Properties};
use mirl_ir::{Callee, Flags, Opcode, SlotRole, Symbol, Value};

use crate::alias::is_ordered;
use crate::work::Context;

/// The functions that are held in memory.
pub type Functions = SecondaryMap<Symbol, Option<Arc<Function>>>;

/// A swept body.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The instructions.
    pub(crate) body: Body,
    /// Whether it asks what the compiler knows, and has no answer yet.
    pub(crate) has_queries: bool,
    /// The callee of each direct call.
    pub(crate) callees: Vec<Symbol>,
    /// The symbols that it names in any other way.
    pub(crate) references: Vec<Symbol>,
    /// About how many machine instructions it takes.
    pub(crate) cost: u32,
    pub(crate) frame_bytes: u64,
    /// Whether it does something that only works in a frame of its own.
    pub(crate) needs_own_frame: bool,
    /// Whether it has a stack protector, whose canary guards best in a frame that holds no other.
    pub(crate) has_canary: bool,
    /// Whether it, or anything that it calls, may change memory that its caller can see.
    pub(crate) writes: bool,
}

impl Function {
    /// `may_write` answers for a callee.
    pub(crate) fn new(cx: &Context<'_>, body: &Body, may_write: impl Fn(Symbol) -> bool) -> Self {
        let sizes = body.slots.values().map(|&slot| cx.slot_size(slot));
        let mut function = Self {
            body: body.clone(),
            has_queries: false,
            callees: Vec::new(),
            references: Vec::new(),
            cost: 0,
            frame_bytes: sizes.fold(0, u64::saturating_add),
            needs_own_frame: false,
            has_canary: body.slots.values().any(|slot| slot.role == SlotRole::Canary),
            writes: false,
        };
        for value in body.values() {
            let inst = body.inst(value);
            if inst.opcode.is_floating() {
                function.references.extend(inst.named_symbol());
                continue;
            }
            let writes = match body.call_info(value).map(|call| call.callee) {
                Some(Callee::Direct(callee)) => {
                    function.callees.push(callee);
                    may_write(callee)
                }
                Some(Callee::Indirect { .. } | Callee::Libcall(_)) => true,
                None => {
                    function.references.extend(inst.named_symbol());
                    inst.opcode.is(Properties::WRITES) || is_ordered(inst)
                }
            };
            function.writes |= writes;
            function.has_queries |= inst.opcode.default_answer().is_some();
            function.needs_own_frame |= moves_stack(inst.opcode) || inst.opcode == Opcode::VaStart;
            function.cost = function.cost.saturating_add(cost(body, value));
        }
        function
    }

    /// The instructions.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// The symbol of each call, address and access to a global.
    pub(crate) fn named(&self) -> impl Iterator<Item = Symbol> {
        self.callees.iter().chain(&self.references).copied()
    }
}

/// Whether an opcode works on the stack beyond the frame, which only a return gives back.
#[inline]
pub(crate) fn moves_stack(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::StackAlloc | Opcode::StackSave | Opcode::StackRestore)
}

/// About how many machine instructions a value takes, with the pushing of its operands. It is only an estimate,
/// so one figure serves for most opcodes.
#[inline]
pub(crate) fn cost(body: &Body, value: Value) -> u32 {
    let inst = body.inst(value);
    let with_list = || 3 + body.operands(value).len() as u32;
    match inst.opcode {
        opcode if opcode.is_floating() => 0,
        Opcode::Br | Opcode::Ret | Opcode::LifetimeStart | Opcode::LifetimeEnd => 0,
        Opcode::Freeze | Opcode::Zext | Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr => 0,
        Opcode::PtrAdd
            if inst.flags.contains(Flags::NOWRAP)
                && body.opcode(inst.operand(1)) == Opcode::Const =>
        {
            0
        }
        Opcode::Make | Opcode::Insert if body.ty(value).is_aggregate() => 0,
        Opcode::Extract if body.ty(inst.operand(0)).is_aggregate() => 0,
        Opcode::Switch => with_list(),
        _ if inst.is_call() => with_list(),
        Opcode::BrIf | Opcode::Store | Opcode::Select => 3,
        _ => 2,
    }
}
