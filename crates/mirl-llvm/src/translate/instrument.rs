//! Adds a stack protector and the calls of hooks to a body that has been read.
//!
//! A protector copies `__stack_chk_guard` into a *canary*, the slot that lies just above the function's buffers,
//! and compares the two before the function leaves. Cost: a few sweeps.

use mirl_ir::internal::{Body, BodyDebugInfo, Inst, Origin};
use mirl_ir::{Block, Flags, Opcode, Slot, SlotRole, StackSlot, Type, Value};

use crate::attributes::Protection;
use crate::index::{Hook, Instrumentation, Protector};
use crate::types::Layout;

/// Decides, by LLVM's rules, whether a function needs its protector.
pub(super) struct Exposure {
    protector: Protector,
    has_buffer: bool,
    /// The slots of its `alloca`s, in order. The others are the reader's own, and are never overrun.
    locals: Vec<Slot>,
}

impl Exposure {
    pub(super) fn new(protector: Protector) -> Self {
        Self { protector, has_buffer: false, locals: Vec::new() }
    }

    /// Notes an `alloca` of `count` elements, if that is known, which has become `slot` or else a `stack.alloc`.
    pub(super) fn note(
        &mut self,
        body: &mut Body,
        slot: Option<Slot>,
        element: Layout,
        count: Option<u64>,
    ) {
        let Protector { level, buffer_size, .. } = self.protector;
        let is_strong = level >= Protection::Strong;
        let is_buffer = match count {
            Some(1) => {
                element.has_array && (is_strong || u64::from(element.longest_string) >= buffer_size)
            }
            Some(count) => is_strong || count >= buffer_size,
            None => true,
        };
        self.has_buffer |= is_buffer;
        self.locals.extend(slot);
        if let Some(slot) = slot.filter(|_| is_buffer) {
            body.slots[slot].role = SlotRole::Buffer;
        }
    }

    fn needs_protector(&self, body: &Body) -> bool {
        match self.protector.level {
            Protection::Basic => self.has_buffer,
            Protection::Strong => self.has_buffer || self.takes_address(body),
            Protection::Required => true,
        }
    }

    /// Whether the address of a local is used for anything but to load from it or to store to it.
    fn takes_address(&self, body: &Body) -> bool {
        let is_local = |&value: &Value| {
            body.opcode(value) == Opcode::SlotAddress
                && self.locals.binary_search(&body.inst(value).slot()).is_ok()
        };
        let takes = |&inst: &Value| match body.opcode(inst) {
            Opcode::Load | Opcode::LifetimeStart | Opcode::LifetimeEnd => false,
            Opcode::Store => is_local(&body.operands(inst)[1]),
            _ => body.operands(inst).iter().any(is_local),
        };
        body.blocks().any(|block| {
            body.insts(block).iter().any(takes)
                || body.edges(block).flat_map(|edge| body.args(edge)).any(is_local)
        })
    }
}

pub(super) fn apply(body: &mut Body, added: &Instrumentation, exposure: Option<Exposure>) {
    let protector = exposure.filter(|seen| seen.needs_protector(body)).map(|seen| seen.protector);
    let canary = protector.map(|protector| {
        let slot = StackSlot::new(Type::PTR, 1, None, SlotRole::Canary);
        (protector, body.slots.push(slot))
    });
    let mut writer = Writer { block: body.entry(), body };
    let code = writer.cut(0, Origin::default());
    if let Some((protector, canary)) = canary {
        writer.set_canary(protector, canary);
    }
    added.entry_hooks.iter().for_each(|&hook| writer.call_hook(hook));
    writer.paste(&code);

    for block in writer.body.blocks() {
        let Some(position) = writer.exit_of(block, added.exit_hooks.is_empty()) else { continue };
        writer.block = block;
        let exit = writer.cut(position, writer.body.origin(writer.body.insts(block)[position]));
        added.exit_hooks.iter().for_each(|&hook| writer.call_hook(hook));
        if let Some((protector, canary)) = canary {
            writer.check_canary(protector, canary);
        }
        writer.paste(&exit);
    }
}

/// Adds instructions at the end of one block.
struct Writer<'b> {
    body: &'b mut Body,
    block: Block,
}

impl Writer<'_> {
    /// Where the function's frame is last in use, if `block` returns: at a tail call, or else at the `ret`.
    /// A call that need not be a jump stays one only if it `may_jump`.
    fn exit_of(&self, block: Block, may_jump: bool) -> Option<usize> {
        let (body, insts) = (&*self.body, self.body.insts(block));
        let jumps = if may_jump { Flags::TAIL | Flags::MUST_TAIL } else { Flags::MUST_TAIL };
        match *insts {
            [.., call, ret]
                if body.inst(call).flags.intersects(jumps)
                    && body.returns_results_of(ret, call) =>
            {
                Some(insts.len() - 2)
            }
            [.., last] if body.opcode(last) == Opcode::Ret => Some(insts.len() - 1),
            _ => None,
        }
    }

    /// Takes the instructions from `position` on out of the block. New ones will have `origin`.
    fn cut(&mut self, position: usize, origin: Origin) -> Vec<Value> {
        let mut kept = self.body.insts(self.block).to_vec();
        let rest = kept.split_off(position);
        self.body.set_insts(self.block, &kept);
        self.body.cursor = origin;
        rest
    }

    fn paste(&mut self, insts: &[Value]) {
        insts.iter().for_each(|&inst| self.body.place(self.block, inst));
    }

    fn call_hook(&mut self, Hook { callee, subject }: Hook) {
        let args = subject
            .map(|function| [self.body.address(function, 0), self.body.constant(Type::PTR, 0)]);
        let call = self.body.list(Opcode::Call, args.into_iter().flatten());
        self.body.append(self.block, call.with_symbol(callee), Type::VOID);
    }

    /// The access is volatile, so that no pass takes the canary for unchanged.
    fn access(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        self.body.append(self.block, Inst::new(opcode, operands).with_flags(Flags::VOLATILE), ty)
    }

    fn set_canary(&mut self, protector: Protector, canary: Slot) {
        let (guard, canary) =
            (self.body.address(protector.guard, 0), self.body.slot_address(canary, 0));
        let secret = self.access(Opcode::Load, &[guard], Type::PTR);
        self.access(Opcode::Store, &[canary, secret], Type::VOID);
    }

    /// Ends the block with the check, and goes on in a new one.
    fn check_canary(&mut self, protector: Protector, canary: Slot) {
        let places = [self.body.address(protector.guard, 0), self.body.slot_address(canary, 0)];
        let values = places.map(|place| self.access(Opcode::Load, &[place], Type::PTR));
        let (body, checking) = (&mut *self.body, self.block);
        let is_smashed = body.append(checking, Inst::new(Opcode::Ne, &values), Type::I1);
        body.append(checking, Inst::new(Opcode::BrIf, &[is_smashed]), Type::VOID);
        let [smashed, intact] = [(); 2].map(|()| body.add_block());
        body.add_edge(checking, smashed, &[]);
        body.add_edge(checking, intact, &[]);

        let bindings = body.replace_bindings(checking, &[]);
        let mut later = &bindings[..];
        body.replace_bindings(checking, BodyDebugInfo::take_due(&mut later, body.cursor));
        body.replace_bindings(intact, later);

        self.block = smashed;
        self.call_hook(Hook { callee: protector.fail, subject: None });
        self.body.append(smashed, Inst::new(Opcode::Trap, &[]), Type::VOID);
        self.block = intact;
    }
}
