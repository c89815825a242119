//! Whether two accesses can touch the same bytes.
//!
//! Two accesses are apart if they lie at different constant offsets from one address, or if `ptr.add` derives
//! them from different slots or globals. A weak or imported global may be any other under another name.

use mirl_ir::internal::{Body, Inst, Properties};
use mirl_ir::{Flags, Item, Opcode, Resolution, Slot, Symbol, Value};

use crate::work::Context;

/// How many variable offsets are looked through, on the way to an object.
const MAX_DERIVATIONS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Slot(Slot),
    Symbol(Symbol),
    Value(Value),
}

/// A range of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    anchor: Anchor,
    offset: i64,
    /// `None` if it is not known.
    size: Option<u64>,
}

/// What an instruction may overwrite.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Clobber {
    Place(Place),
    Everything,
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
        Self { anchor, offset: cx.wrapped(offset), size }
    }

    /// The bytes that a load reads or a store writes.
    #[inline]
    pub(crate) fn of_access(cx: &Context<'_>, body: &Body, access: Value) -> Self {
        let inst = body.inst(access);
        let ty = body.ty(if inst.opcode == Opcode::Store { inst.operand(1) } else { access });
        Self::new(cx, body, inst.operand(0), Some(cx.layouts.store_size(ty)))
    }

    /// Whether `next` starts where this place ends.
    pub(crate) fn is_followed_by(self, next: Self) -> bool {
        self.anchor == next.anchor
            && self.size.and_then(|size| self.offset.checked_add_unsigned(size))
                == Some(next.offset)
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

    #[inline]
    pub(crate) fn may_overlap(self, cx: &Context<'_>, body: &Body, other: Self) -> bool {
        if self.anchor == other.anchor {
            let reaches = |from: Self, to: Self| {
                from.size.is_none_or(|size| cx.distance(from.offset, to.offset) < size)
            };
            return reaches(self, other) || reaches(other, self);
        }
        match (object(body, self.anchor), object(body, other.anchor)) {
            (Anchor::Value(_), _) | (_, Anchor::Value(_)) => true,
            (Anchor::Symbol(a), Anchor::Symbol(b)) => {
                a == b || !is_own_global(cx, a) || !is_own_global(cx, b)
            }
            (a, b) => a == b,
        }
    }
}

impl Clobber {
    /// What `value` may overwrite, if anything. A call is taken to write everything.
    #[inline]
    pub(crate) fn of(cx: &Context<'_>, body: &Body, value: Value) -> Option<Self> {
        let inst = body.inst(value);
        Some(match inst.opcode {
            _ if is_ordered(inst) => Self::Everything,
            opcode if !opcode.is(Properties::WRITES) => return None,
            Opcode::GlobalSet => return None,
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
            _ => Self::Everything,
        })
    }

    #[inline]
    pub(crate) fn may_touch(self, cx: &Context<'_>, body: &Body, place: Place) -> bool {
        match self {
            Self::Place(written) => written.may_overlap(cx, body, place),
            Self::Everything => true,
        }
    }
}

/// Whether an access is volatile or atomic. Nothing is forwarded to one, from one or across one.
#[inline]
pub(crate) fn is_ordered(inst: &Inst) -> bool {
    inst.flags.intersects(Flags::VOLATILE | Flags::ATOMIC)
}

fn object(body: &Body, anchor: Anchor) -> Anchor {
    let Anchor::Value(mut address) = anchor else { return anchor };
    for _ in 0..MAX_DERIVATIONS {
        let inst = body.inst(address);
        match inst.opcode {
            Opcode::PtrAdd => address = inst.operand(0),
            Opcode::SlotAddress => return Anchor::Slot(inst.slot()),
            Opcode::Address => return Anchor::Symbol(inst.symbol()),
            _ => break,
        }
    }
    anchor
}

fn is_own_global(cx: &Context<'_>, symbol: Symbol) -> bool {
    let declaration = cx.module.declaration(symbol);
    matches!(declaration.item, Item::Data(_)) && declaration.resolution() == Resolution::Own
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
