//! Gives each stated variable of an unoptimised function a home in the frame, and stores it there at each binding.
//!
//! A value on the operand stack or in a local cannot be seen for long: engines forget it after its last use. Memory
//! stays. This runs whether or not DWARF is written, so that asking for that changes no code.
//!
//! Invariant: the graph stays as it is, and so does what the function does. Each store has a site of its own, so no
//! binding takes effect before its store has run. Cost: a copy of the body, its dominators, and a sort of its bindings.

mod plan;

use mirl_ir::analysis::Cfg;
use mirl_ir::debug::Location;
use mirl_ir::internal::{
    Base, Binding, Body, BodyDebugInfo, Inst, Origin, Site, StackLocation, ValueLocation,
};
use mirl_ir::{
    Block, Flags, Opcode, Slot, SlotRole, StackSlot, TerminatorKind, Type, Value, Verified,
};
use mirl_legal::Context;

use self::plan::{Plan, Store};

/// The buffers of one thread.
#[derive(Default)]
pub(crate) struct Homes {
    body: Body,
    plan: Plan,
}

impl Homes {
    /// The same function with its variables in their homes; or the function itself, if it states none.
    #[inline]
    pub(crate) fn apply<'a>(
        &'a mut self,
        cx: &Context<'_>,
        function: Verified<'a>,
    ) -> Verified<'a> {
        let (module, source) = (function.module(), function.body().storage());
        let states_variables = |info: &&BodyDebugInfo| {
            !info.stack_locations.is_empty() || info.bindings.values().any(|own| !own.is_empty())
        };
        match source.debug_info.as_deref().filter(states_variables) {
            // A standalone module has no frames.
            Some(info)
                if !info.only_observes
                    && !module.debug().is_of_own_text
                    && !module.is_standalone() =>
            {
                self.rewrite(cx, source, info, function.cfg());
                Verified::assume(module, function.function(), &self.body, function.cfg())
            }
            _ => function,
        }
    }

    fn rewrite(&mut self, cx: &Context<'_>, source: &Body, stated: &BodyDebugInfo, cfg: &Cfg) {
        let Self { body, plan } = self;
        body.clone_from(source);
        let mut info = body.debug_info.take().expect("the source has debug info");
        info.keeps_frame = true;
        plan.compute(cx, source, stated, cfg);
        let slots = plan.homes.iter().map(|home| {
            let slot = add_slot(body, home.size, home.align);
            info.address_slots.extend(home.holds_address.then_some(slot));
            let always = home.is_always_there.then_some(home.variable);
            info.stack_locations.extend(always.map(|part| StackLocation { part, slot, offset: 0 }));
            slot
        });
        let slots = slots.collect();
        let mut writer = Writer {
            source,
            stated,
            plan,
            pointer: cx.target().pointer_int(),
            body,
            info,
            slots,
            scratch: None,
            insts: Vec::new(),
            position: 0,
        };
        cfg.order().iter().for_each(|&block| writer.block(block));
        body.debug_info = Some(writer.info);
    }
}

fn add_slot(body: &mut Body, count: u64, align: u32) -> Slot {
    body.slots.push(StackSlot::new(Type::I8, count, Some(align), SlotRole::Plain))
}

/// Writes the blocks again, with new sites that leave room for the stores.
struct Writer<'a> {
    source: &'a Body,
    stated: &'a BodyDebugInfo,
    plan: &'a Plan,
    pointer: Type,
    body: &'a mut Body,
    info: Box<BodyDebugInfo>,
    /// The slot of each home.
    slots: Vec<Slot>,
    /// A byte that nothing reads.
    scratch: Option<Slot>,
    insts: Vec<Value>,
    /// How many bindings have been passed.
    position: usize,
}

impl Writer<'_> {
    fn block(&mut self, block: Block) {
        let (source, stated) = (self.source, self.stated);
        let (insts, mut bindings) = (source.insts(block), source.bindings(block));
        self.insts.clear();
        self.info.bindings[block].clear();
        // A store counts for the instruction before it. At the start of a block it has no line, so that a breakpoint
        // comes after it; in the entry it is part of the prologue.
        let first = insts.iter().find_map(|&inst| stated.location(source.origin(inst)));
        let mut location = first.filter(|_| block != source.entry()).map(without_line);
        let mut may_have_left = false;
        for &inst in insts {
            let (origin, kind) = (source.origin(inst), source.opcode(inst).terminator_kind());
            let due = match kind {
                Some(_) => std::mem::take(&mut bindings),
                None => BodyDebugInfo::take_due(&mut bindings, origin),
            };
            for &binding in due {
                let store = self.plan.stores[self.position];
                self.position += 1;
                // Nothing may come between a tail call and its return.
                if !(may_have_left && kind == Some(TerminatorKind::Return)) {
                    self.bind(block, binding, store, location);
                }
            }
            if let Some(&site) = stated.site(origin) {
                location = site.location.or(location);
                self.body.cursor = self.info.add_site(site);
                self.body.set_origin(inst, self.body.cursor);
            }
            if kind.is_some_and(has_no_epilogue) {
                self.use_frame();
            }
            self.insts.push(inst);
            may_have_left = source.inst(inst).flags.intersects(Flags::TAIL | Flags::MUST_TAIL);
        }
        self.body.set_insts(block, &self.insts);
    }

    fn bind(&mut self, block: Block, binding: Binding, store: Option<Store>, at: Option<Location>) {
        let Some((store, location)) = store.zip(binding.location) else {
            return self.info.bind(block, binding.part, binding.location);
        };
        self.body.cursor = self.info.add_site(Site { text: Origin::default(), location: at });
        let (slot, value) = (self.slots[store.home], self.value(location, store.ty));
        let address = self.body.slot_address(slot, store.offset.into());
        self.emit(Opcode::Store, &[address, value], Type::VOID);
        if !self.plan.homes[store.home].is_always_there {
            let (base, offset) = (Base::Slot(slot), store.offset.into());
            self.info.bind(
                block,
                binding.part,
                Some(ValueLocation { base, offset, is_address: true }),
            );
        }
    }

    /// The sum that `location` stands for, as a `ty`.
    fn value(&mut self, ValueLocation { base, offset, .. }: ValueLocation, ty: Type) -> Value {
        let mut value = match base {
            Base::Zero => return self.body.constant(ty, offset as u64),
            Base::Slot(slot) => return self.body.slot_address(slot, offset),
            Base::Value(value) => value,
        };
        let own = self.body.ty(value);
        if offset != 0 {
            let (add, amount) =
                if own == Type::PTR { (Opcode::PtrAdd, self.pointer) } else { (Opcode::Add, own) };
            let offset = self.body.constant(amount, offset as u64);
            value = self.emit(add, &[value, offset], own);
        }
        if own != ty {
            let resize = if own.bits() < ty.bits() { Opcode::Zext } else { Opcode::Trunc };
            value = self.emit(resize, &[value], ty);
        }
        value
    }

    /// Keeps the base of the frame alive up to here, for a backtrace from a trap or from a call that never returns.
    fn use_frame(&mut self) {
        let slot = *self.scratch.get_or_insert_with(|| add_slot(self.body, 1, 1));
        let operands = [self.body.slot_address(slot, 0), self.body.constant(Type::I8, 0)];
        self.emit(Opcode::Store, &operands, Type::VOID);
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        let inst = Inst::new(opcode, operands);
        // A part of a variable may start at any byte.
        let inst = if opcode == Opcode::Store { inst.with_align(1) } else { inst };
        *self.insts.push_mut(self.body.make(inst, ty))
    }
}

fn without_line(mut location: Location) -> Location {
    (location.line, location.column) = (0, 0);
    location
}

/// Whether the function ends here without an epilogue.
fn has_no_epilogue(kind: TerminatorKind) -> bool {
    use TerminatorKind::*;
    match kind {
        Trap | Unreachable | Throw => true,
        Jump | Branch | Switch | Table | Return | Invoke => false,
    }
}
