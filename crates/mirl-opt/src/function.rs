//! A function between the steps of optimisation, with what its callers want to know of it.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst, Properties};
use mirl_ir::{Block, Callee, Flags, Opcode, SlotRole, Symbol, Value};

use crate::alias::{is_in_frame, is_ordered};
use crate::references::is_managed;
use crate::roots::has_slot_of_roots;
use crate::throws::{Throws, catches_all};
use crate::work::Context;

/// A function of up to this cost gets every pass.
pub(crate) const SMALL_COST: u32 = 48;

/// The functions that are held in memory.
pub type Functions = SecondaryMap<Symbol, Option<Arc<Function>>>;

/// A swept body.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The instructions.
    pub(crate) body: Body,
    /// Whether it asks what the compiler knows, and has no answer yet.
    pub(crate) has_queries: bool,
    /// The blocks that an edge leads back to, in order.
    pub(crate) headers: Vec<Block>,
    /// Whether it has a loop that is to be unrolled once nothing can inline it.
    pub(crate) has_loop_to_unroll: bool,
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
    /// Whether it, or anything that it calls, may read the frames of roots.
    pub(crate) collects: bool,
    /// Whether it names those frames itself, or has a slot that they show. Then it is never inlined.
    pub(crate) shapes_root_frames: bool,
    /// See [`Work::has_references`](crate::work::Work::has_references).
    pub(crate) has_references: bool,
    pub(crate) throws: Throws,
    pub(crate) has_invokes: bool,
    /// Whether a call of it always returns, and does nothing else.
    pub(crate) is_pure: bool,
    /// A bit for each of the first 64 parameters that it does not [capture](crate::provenance).
    pub(crate) uncaptured_params: u64,
    /// A bit for each of the first 64 parameters for which a caller may pass anything.
    pub(crate) unused_params: u64,
    /// See [`Work::is_naive`](crate::work::Work::is_naive).
    pub(crate) is_naive: bool,
}

impl Function {
    /// `callee` gives what is known of another function.
    pub(crate) fn new<'f>(
        cx: &Context<'_>,
        body: &Body,
        callee: impl Fn(Symbol) -> Option<&'f Self>,
    ) -> Self {
        let sizes = body.slots.values().map(|&slot| cx.slot_size(slot));
        let mut function = Self {
            body: body.clone(),
            has_queries: false,
            headers: headers(body),
            has_loop_to_unroll: false,
            callees: Vec::new(),
            references: Vec::new(),
            cost: 0,
            frame_bytes: sizes.fold(0, u64::saturating_add),
            needs_own_frame: false,
            has_canary: body.slots.values().any(|slot| slot.role == SlotRole::Canary),
            writes: false,
            collects: false,
            shapes_root_frames: has_slot_of_roots(cx, body),
            has_references: false,
            throws: Throws::Nothing,
            has_invokes: false,
            is_pure: true,
            uncaptured_params: 0,
            unused_params: 0,
            is_naive: false,
        };
        for value in body.values() {
            let inst = body.inst(value);
            function.has_references |= is_managed(body.ty(value));
            if inst.opcode.is_floating() {
                function.references.extend(inst.named_symbol());
                continue;
            }
            let (writes, is_pure) = match body.call_info(value).map(|call| call.callee) {
                Some(Callee::Direct(symbol)) => {
                    function.callees.push(symbol);
                    let unknown = (!cx.is_memcmp(symbol), cx.is_memcmp(symbol));
                    let known = callee(symbol);
                    function.note_call(cx, inst, known);
                    function.collects |= cx.may_collect(symbol, known);
                    known.map_or(unknown, |it| (it.writes, it.is_pure))
                }
                Some(
                    Callee::Indirect { .. }
                    | Callee::Reference { .. }
                    | Callee::Table { .. }
                    | Callee::Libcall(_),
                ) => {
                    function.note_call(cx, inst, None);
                    function.collects = true;
                    (true, false)
                }
                None => {
                    function.references.extend(inst.named_symbol());
                    effects(body, value)
                }
            };
            function.writes |= writes;
            function.is_pure &= is_pure;
            function.has_queries |= inst.opcode.default_answer().is_some();
            function.needs_own_frame |= moves_stack(inst.opcode) || inst.opcode == Opcode::VaStart;
            function.cost = function.cost.saturating_add(cost(body, value));
        }
        if cx.root_frames.is_some_and(|frames| function.references.contains(&frames)) {
            (function.shapes_root_frames, function.collects) = (true, true);
            (function.writes, function.is_pure) = (true, false);
        }
        function.is_pure &= function.headers.is_empty();
        function.references.extend(body.caught_tags());
        for block in body.blocks() {
            let last = body.inst(body.terminator(block));
            let thrown = match last.opcode {
                Opcode::Throw | Opcode::ThrowRef => Throws::Anything,
                _ if last.is_call() => {
                    Throws::of_call(cx, last, last.direct_callee().and_then(&callee))
                }
                _ => continue,
            };
            // A call that is later found to throw only what is forced loses its catch-all.
            let most = if catches_all(body, block) { Throws::Forced } else { Throws::Anything };
            function.throws = function.throws.max(thrown.min(most));
        }
        function
    }

    #[inline]
    fn note_call(&mut self, cx: &Context<'_>, call: &Inst, callee: Option<&Self>) {
        if call.opcode.is(Properties::TERMINATES) {
            self.has_invokes = true;
        } else if self.throws < Throws::Anything {
            self.throws = self.throws.max(Throws::of_call(cx, call, callee));
        }
    }

    /// Whether another optimiser seems to have had it, and a second look would be costly.
    pub(crate) fn is_settled(&self) -> bool {
        !self.is_naive && self.cost > SMALL_COST
    }

    /// Whether the argument at `position` may be captured.
    pub(crate) fn captures(&self, position: usize) -> bool {
        position >= 64 || self.uncaptured_params >> position & 1 == 0
    }

    /// The symbol of each call, address, access to a global, throw and handler.
    pub(crate) fn named(&self) -> impl Iterator<Item = Symbol> {
        self.callees.iter().chain(&self.references).copied()
    }
}

/// A bit for each of the first 64 parameters that nothing uses. No debugger is to show those, as callers may pass anything.
pub(crate) fn disown_unused_params(body: &mut Body) -> u64 {
    // A swept body has its function's parameters as its first values.
    let bit = |value: Value| 1u64.unbounded_shl(value.as_bits());
    let mut unused =
        body.params(body.entry()).iter().map(|&param| bit(param)).fold(0, |all, it| all | it);
    for block in body.blocks() {
        if unused == 0 {
            break;
        }
        let operands = body.insts(block).iter().flat_map(|&inst| body.operands(inst));
        operands
            .chain(body.edges(block).flat_map(|edge| body.args(edge)))
            .for_each(|&it| unused &= !bit(it));
    }
    for block in body.blocks().filter(|_| unused != 0) {
        body.map_bound(block, |bound| Some(bound).filter(|&it| bit(it) & unused == 0));
    }
    unused
}

/// A swept body has its blocks in reverse postorder.
fn headers(body: &Body) -> Vec<Block> {
    let led_back_to =
        |from| body.edges(from).map(|it| body.destination(it)).filter(move |&to| to <= from);
    let mut headers: Vec<Block> = body.blocks().flat_map(led_back_to).collect();
    headers.sort_unstable();
    headers.dedup();
    headers
}

/// Whether an instruction that is no call writes what a caller can see, and whether a caller can do without it.
#[inline]
fn effects(body: &Body, value: Value) -> (bool, bool) {
    use Opcode::{
        LifetimeEnd, LifetimeStart, MemCopy, MemFill, MemMove, Store, Throw, ThrowRef, Trap,
    };
    let inst = body.inst(value);
    match inst.opcode {
        _ if !inst.has_effect() => (false, true),
        _ if is_ordered(inst) => (true, false),
        Store | MemCopy | MemMove | MemFill | LifetimeStart | LifetimeEnd
            if is_in_frame(body, inst.operand(0)) =>
        {
            (false, true)
        }
        opcode if opcode.is(Properties::TERMINATES) => {
            (false, !matches!(opcode, Trap | Throw | ThrowRef))
        }
        opcode => (opcode.is(Properties::WRITES), false),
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
        Opcode::RootToPtr | Opcode::PtrToRoot => 0,
        Opcode::StructNew | Opcode::ArrayNewFixed => with_list() - 1,
        Opcode::Make | Opcode::Insert if body.ty(value).is_aggregate() => 0,
        Opcode::Extract if body.ty(inst.operand(0)).is_aggregate() => 0,
        Opcode::Switch | Opcode::Throw => with_list(),
        _ if inst.is_call() => with_list(),
        Opcode::BrIf | Opcode::Store | Opcode::Select => 3,
        Opcode::MemoryStore | Opcode::StructSet | Opcode::ArraySet => 3,
        _ => 2,
    }
}
