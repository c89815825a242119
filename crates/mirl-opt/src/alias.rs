//! Whether two accesses can touch the same bytes.
//!
//! Two accesses are apart if they lie at different constant offsets from one address, if `ptr.add` derives them from
//! different objects, or if one is of a [private root](crate::provenance) and the other is not. A weak or imported
//! global may be any other under another name.
//!
//! State outside that memory has places too. Fields are apart if their positions differ or their objects must.

use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::{Body, Inst, Properties, Shape};
use mirl_ir::{Flags, Item, Opcode, Resolution, Slot, Symbol, Type, Value};

use crate::provenance::Provenance;
use crate::references::{may_be_same_object, uncast};
use crate::work::Context;

/// How many variable offsets are looked through, on the way to an object.
const MAX_DERIVATIONS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Slot(Slot),
    Symbol(Symbol),
    Value(Value),
    /// A wasm global, which is no part of memory.
    Global(Symbol),
    /// A struct on the engine's heap, without its casts. The offset is the position of a field.
    Field(Value),
    /// Such an array, and an index unless that is a constant. Then the offset has it.
    Element(Value, PackedOption<Value>),
    /// A table or a declared memory, and likewise an index or an address.
    Entity(Symbol, PackedOption<Value>),
    /// Where the objects of roots lie.
    Roots,
}

impl Anchor {
    /// Whether pointers lead there.
    #[inline]
    fn is_memory(self) -> bool {
        matches!(self, Self::Slot(_) | Self::Symbol(_) | Self::Value(_))
    }
}

/// What `ptr.add` derives an address from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    Slot(Slot),
    Symbol(Symbol),
    Param(usize),
    Unknown,
}

/// A range of memory, or a part of some other state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The address or the object, or else the instruction that names the place.
    address: Value,
    anchor: Anchor,
    offset: i64,
    /// `None` if it is not known.
    size: Option<u64>,
}

/// What an instruction may overwrite.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Clobber {
    Place(Place),
    /// What this call can reach: all but the private roots that it is not given. If it may collect, it also moves
    /// objects and changes the slots that point to them.
    Call {
        call: Value,
        may_collect: bool,
    },
    Everything,
}

/// Answers for one body.
#[derive(Clone, Copy)]
pub(crate) struct Aliases<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) body: &'a Body,
    pub(crate) provenance: &'a Provenance,
}

impl PartialEq for Place {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.anchor, self.offset, self.size) == (other.anchor, other.offset, other.size)
    }
}

impl Place {
    #[inline]
    pub(crate) fn new(cx: &Context<'_>, body: &Body, address: Value, size: Option<u64>) -> Self {
        let inst = body.inst(address);
        let (anchor, offset) = match inst.opcode {
            Opcode::SlotAddress => (Anchor::Slot(inst.slot()), inst.offset()),
            Opcode::Address => (Anchor::Symbol(inst.symbol()), inst.offset()),
            Opcode::PtrAdd if let Some(offset) = body.as_signed_constant(inst.operand(1)) => {
                (Anchor::Value(inst.operand(0)), offset)
            }
            _ => (Anchor::Value(address), 0),
        };
        Self { address, anchor, offset: cx.wrapped(offset), size }
    }

    /// The bytes that a load reads or a store writes.
    #[inline]
    pub(crate) fn of_access(cx: &Context<'_>, body: &Body, access: Value) -> Self {
        let inst = body.inst(access);
        let ty = body.ty(if inst.opcode == Opcode::Store { inst.operand(1) } else { access });
        Self::new(cx, body, inst.operand(0), Some(cx.layouts.store_size(ty)))
    }

    /// The wasm global that a `var.get` or a `var.set` names, if it has no other name.
    pub(crate) fn of_global(cx: &Context<'_>, body: &Body, access: Value) -> Option<Self> {
        let global = body.inst(access).symbol();
        let place = Self { address: access, anchor: Anchor::Global(global), offset: 0, size: None };
        (is_own(cx, global) && cx.root_frames != Some(global)).then_some(place)
    }

    /// What `access` writes, or else reads, of an object, a table or a memory that no other thread has.
    pub(crate) fn of_declared(cx: &Context<'_>, body: &Body, access: Value) -> Option<Self> {
        use Opcode::*;
        let (inst, operands) = (body.inst(access), body.operands(access));
        let first = *operands.first()?;
        let entity = body.as_entity(first);
        if is_ordered(inst)
            || entity.and_then(|it| cx.module.memory(it)).is_some_and(|it| it.shared)
        {
            return None;
        }
        let (index, constant) = match operands.get(1).map(|&it| (it, body.as_constant(it))) {
            Some((_, Some(constant))) => (None.into(), constant),
            index => (index.map(|it| it.0).into(), 0),
        };
        let array = |array, index| Anchor::Element(uncast(body, array), index);
        let (address, anchor, offset, size) = match inst.opcode {
            StructGet | StructSet => {
                (first, Anchor::Field(uncast(body, first)), inst.immediate().into(), Some(1))
            }
            ArrayGet | ArraySet => (first, array(first, index), constant, Some(1)),
            ArrayFill | ArrayCopy => (first, array(first, None.into()), 0, None),
            ArrayInit => (operands[1], array(operands[1], None.into()), 0, None),
            TableGet | TableSet => (access, Anchor::Entity(entity?, index), constant, Some(1)),
            MemoryLoad | MemoryStore => {
                let size = cx.layouts.store_size(body.ty(*operands.get(2).unwrap_or(&access)));
                (
                    access,
                    Anchor::Entity(entity?, index),
                    constant.checked_add(body.inst(first).bits())?,
                    Some(size),
                )
            }
            TableFill | TableCopy | TableInit | MemoryFill | MemoryCopy | MemoryInit => {
                (access, Anchor::Entity(entity?, None.into()), 0, None)
            }
            _ => return None,
        };
        Some(Self { address, anchor, offset: offset.try_into().ok()?, size })
    }

    /// What a `roottoptr` or a `ptrtoroot` reads, and only a collection writes.
    pub(crate) fn of_roots(conversion: Value) -> Self {
        Self { address: conversion, anchor: Anchor::Roots, offset: 0, size: None }
    }

    /// Whether `next` starts where this place ends.
    pub(crate) fn is_followed_by(self, next: Self) -> bool {
        self.anchor == next.anchor
            && self.size.and_then(|size| self.offset.checked_add_unsigned(size))
                == Some(next.offset)
    }

    /// Whether an access of the place is known or promised not to trap.
    pub(crate) fn cannot_trap(self, cx: &Context<'_>, body: &Body) -> bool {
        body.inst(self.address).flags.contains(Flags::INBOUNDS) || self.is_always_readable(cx, body)
    }

    /// Whether this place has all the bytes of `other`.
    pub(crate) fn covers(self, other: Self) -> bool {
        let ends = [self, other].map(|it| it.offset.checked_add_unsigned(it.size?));
        self.anchor == other.anchor
            && self.offset <= other.offset
            && ends[1].is_some()
            && ends[0] >= ends[1]
    }

    /// Whether the place lies within a slot or a global of this module, so that reading it cannot trap.
    pub(crate) fn is_always_readable(self, cx: &Context<'_>, body: &Body) -> bool {
        let room = match self.anchor {
            Anchor::Slot(slot) => cx.slot_size(body.slots[slot]),
            Anchor::Symbol(symbol) if self.offset == 0 && is_own_global(cx, symbol) => {
                least_size(cx, symbol)
            }
            _ => return false,
        };
        u64::try_from(self.offset)
            .ok()
            .zip(self.size)
            .is_some_and(|(offset, size)| offset.saturating_add(size) <= room)
    }
}

impl Aliases<'_> {
    #[inline]
    pub(crate) fn may_touch(self, clobber: Clobber, place: Place) -> bool {
        match clobber {
            Clobber::Place(written) => self.may_overlap(written, place),
            Clobber::Call { call, may_collect } => self.may_be_reached_by(call, may_collect, place),
            Clobber::Everything => true,
        }
    }

    #[inline]
    pub(crate) fn may_overlap(self, a: Place, b: Place) -> bool {
        if a.anchor == b.anchor {
            self.do_ranges_meet(a, b)
        } else if a.anchor.is_memory() && b.anchor.is_memory() {
            self.may_share_object(a.address, b.address)
        } else {
            self.may_overlap_outside_memory(a, b)
        }
    }

    #[inline]
    fn do_ranges_meet(self, a: Place, b: Place) -> bool {
        let reaches = |from: Place, to: Place| {
            from.size.is_none_or(|size| self.cx.distance(from.offset, to.offset) < size)
        };
        reaches(a, b) || reaches(b, a)
    }

    #[inline(never)]
    fn may_overlap_outside_memory(self, a: Place, b: Place) -> bool {
        let Self { cx, body, .. } = self;
        let may_be_same = || may_be_same_object(cx, body, a.address, b.address);
        match (a.anchor, b.anchor) {
            (Anchor::Field(_), Anchor::Field(_)) => a.offset == b.offset && may_be_same(),
            (Anchor::Element(_, i), Anchor::Element(_, j)) => {
                (i != j || self.do_ranges_meet(a, b)) && may_be_same()
            }
            (Anchor::Entity(a, _), Anchor::Entity(b, _)) => {
                a == b || !is_own(cx, a) && !is_own(cx, b)
            }
            // A host may give the memory of pointers for an import.
            (Anchor::Entity(entity, _), other) | (other, Anchor::Entity(entity, _)) => {
                other.is_memory() && !is_own(cx, entity) && cx.module.memory(entity).is_some()
            }
            _ => false,
        }
    }

    /// Whether two addresses may lead to the same object, at any offsets.
    pub(crate) fn may_share_object(self, a: Value, b: Value) -> bool {
        let Self { cx, body, provenance } = self;
        let is_hidden = |own, other| {
            provenance
                .private_root(body, own)
                .is_some_and(|it| !provenance.may_reach(body, other, it))
        };
        if is_hidden(a, b) || is_hidden(b, a) {
            return false;
        }
        match (object(body, a), object(body, b)) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (a, b) if a == b => true,
            (Object::Slot(_), _) | (_, Object::Slot(_)) => false,
            (Object::Symbol(a), Object::Symbol(b)) => {
                !is_own_global(cx, a) || !is_own_global(cx, b)
            }
            (Object::Param(a), Object::Param(b)) => {
                !provenance.is_noalias(a) && !provenance.is_noalias(b)
            }
            (Object::Param(at), Object::Symbol(_)) | (Object::Symbol(_), Object::Param(at)) => {
                !provenance.is_noalias(at)
            }
        }
    }

    fn may_be_reached_by(self, call: Value, may_collect: bool, place: Place) -> bool {
        let Self { cx, body, provenance } = self;
        if !place.anchor.is_memory() {
            return may_collect || place.anchor != Anchor::Roots;
        }
        let Some(root) = provenance.private_root(body, place.address) else { return true };
        // A parameter may point into the slot of a caller.
        let is_collected = match provenance.slot(root) {
            Some(slot) => cx.module.types().holds_roots(body.slots[slot].ty),
            None => cx.root_frames.is_some(),
        };
        if may_collect && is_collected {
            return true;
        }
        let mut pointers = body.operands(call).iter().filter(|&&arg| body.ty(arg) == Type::PTR);
        pointers.any(|&arg| provenance.may_reach(body, arg, root))
    }
}

impl Clobber {
    /// What `value` may overwrite, if anything. Every call is taken to write.
    #[inline]
    pub(crate) fn of(cx: &Context<'_>, body: &Body, value: Value) -> Option<Self> {
        let inst = body.inst(value);
        Some(match inst.opcode {
            _ if is_ordered(inst) => Self::Everything,
            opcode if !opcode.is(Properties::WRITES) => return None,
            Opcode::GlobalSet => Self::Place(Place::of_global(cx, body, value)?),
            Opcode::Store => Self::Place(Place::of_access(cx, body, value)),
            Opcode::MemCopy | Opcode::MemMove | Opcode::MemFill => Self::Place(Place::new(
                cx,
                body,
                inst.operand(0),
                body.as_constant(inst.operand(2)),
            )),
            Opcode::LifetimeStart | Opcode::LifetimeEnd => {
                Self::Place(Place::new(cx, body, inst.operand(0), None))
            }
            _ if inst.is_call() => Self::Call { call: value, may_collect: true },
            // What could be read before these can be read after them, and is the same.
            Opcode::TableGrow | Opcode::MemoryGrowBy | Opcode::SegmentDrop => return None,
            opcode if matches!(opcode.shape(), Shape::Declared(..)) => {
                Place::of_declared(cx, body, value).map_or(Self::Everything, Self::Place)
            }
            _ => Self::Everything,
        })
    }
}

/// Whether an access is volatile or atomic. Nothing is forwarded to one, from one or across one.
#[inline]
pub(crate) fn is_ordered(inst: &Inst) -> bool {
    inst.flags.intersects(Flags::VOLATILE | Flags::ATOMIC)
}

/// Whether `ptr.add` derives `address` from a slot.
pub(crate) fn is_in_frame(body: &Body, address: Value) -> bool {
    matches!(object(body, address), Object::Slot(_))
}

fn object(body: &Body, mut address: Value) -> Object {
    for _ in 0..=MAX_DERIVATIONS {
        let inst = body.inst(address);
        match inst.opcode {
            Opcode::PtrAdd => address = inst.operand(0),
            Opcode::SlotAddress => return Object::Slot(inst.slot()),
            Opcode::Address => return Object::Symbol(inst.symbol()),
            Opcode::Param if body.block_of_param(address) == body.entry() => {
                return Object::Param(inst.immediate() as usize);
            }
            _ => break,
        }
    }
    Object::Unknown
}

/// Whether a global, a table or a memory is this module's, and so has no other name.
fn is_own(cx: &Context<'_>, symbol: Symbol) -> bool {
    cx.module.declaration(symbol).resolution() == Resolution::Own
}

pub(crate) fn is_own_global(cx: &Context<'_>, symbol: Symbol) -> bool {
    let declaration = cx.module.declaration(symbol);
    matches!(declaration.item, Item::Data(_))
        && declaration.address_resolution(cx.relocation_model) == Resolution::Own
}

/// The size of a global's first pieces: enough for any scalar, without a walk over all of them.
fn least_size(cx: &Context<'_>, global: Symbol) -> u64 {
    let Item::Data(data) = &cx.module.declaration(global).item else { return 0 };
    let first = data.initializer.pieces().iter().take(16);
    first.map(|piece| piece.size(cx.pointer.bits() / 8)).fold(0, u64::saturating_add)
}

impl Context<'_> {
    /// An offset, wrapped to the width of a pointer.
    #[inline]
    pub(crate) fn wrapped(&self, offset: i64) -> i64 {
        mirl_ir::internal::signed(offset as u64, self.pointer.bits())
    }

    /// How far it is upward from one offset to another, in an address space that wraps.
    #[inline]
    fn distance(&self, from: i64, to: i64) -> u64 {
        to.wrapping_sub(from) as u64 & u64::MAX >> (64 - self.pointer.bits())
    }
}
