//! Where a value may point: into objects that are known, or wherever a pointer of its origin can.

use std::ops::{BitOr, Deref};
use std::rc::Rc;

use mirl_ir::{Slot, Symbol};

/// Something that has an address. Two objects never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Object {
    /// All memory that is none of the others, and the engine's structs and arrays.
    Outside,
    /// Data, a wasm global or a function.
    Symbol(Symbol),
    /// What a parameter of the root points to.
    Pointee(u32),
    Slot(Symbol, Slot),
    /// The one frame that a function of a standalone module takes from its stack pointer, which is at offset zero.
    Frame(Symbol),
    /// All that a function takes from the stack at run time.
    Stack(Symbol),
    /// A function's variadic arguments.
    Variadic(Symbol),
}

impl Object {
    /// Whether it stands for one piece of memory, so that a store replaces what was there.
    pub(crate) fn is_single(self) -> bool {
        matches!(self, Self::Symbol(_) | Self::Pointee(_) | Self::Slot(..) | Self::Frame(_))
    }

    /// Whether it exists only during the run of a root.
    pub(crate) fn is_local(self) -> bool {
        !matches!(self, Self::Outside | Self::Symbol(_))
    }

    /// The function whose return ends it.
    pub(crate) fn owner(self) -> Option<Symbol> {
        match self {
            Self::Slot(function, _)
            | Self::Frame(function)
            | Self::Stack(function)
            | Self::Variadic(function) => Some(function),
            Self::Outside | Self::Symbol(_) | Self::Pointee(_) => None,
        }
    }
}

/// A sorted set of objects, whose copies share their storage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Objects(Option<Rc<[Object]>>);

impl Objects {
    pub(crate) fn union(&self, other: &Self) -> Self {
        if other.is_empty() || self == other {
            self.clone()
        } else if self.is_empty() {
            other.clone()
        } else {
            self.iter().chain(other.iter()).copied().collect()
        }
    }
}

impl FromIterator<Object> for Objects {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        let mut objects = Vec::from_iter(objects);
        // This sort merges sorted runs in linear time.
        objects.sort();
        objects.dedup();
        Self((!objects.is_empty()).then(|| objects.into()))
    }
}

impl Deref for Objects {
    type Target = [Object];

    fn deref(&self) -> &[Object] {
        self.0.as_deref().unwrap_or_default()
    }
}

/// Where a value leads if it is used as an address, besides its known targets.
///
/// Any number that is found in memory may be a pointer, and is still bounded as a number. So this is kept apart
/// from the targets, and a sum of a pointer and a number forgets the number's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Provenance(u64);

impl Provenance {
    /// Nowhere else.
    pub(crate) const NONE: Self = Self(0);
    /// Outside, as a plain number does. All that follow include this.
    pub(crate) const NUMBER: Self = Self(0b001);
    /// Also into any object whose address has escaped.
    pub(crate) const ESCAPED: Self = Self(0b011);
    /// Anywhere: it was a secret, or is made of a few bits of an address.
    pub(crate) const LOST: Self = Self(0b111);

    /// That of what a parameter's pointee holds on entry, which may be a cursor into the same pointee. The
    /// parameters past the last bit share it.
    pub(crate) fn found_in(pointee: u32) -> Self {
        Self::ESCAPED | Self(1 << (pointee + 3).min(63))
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self | other == self
    }

    pub(crate) fn has_pointees(self) -> bool {
        !Self::LOST.includes(self)
    }
}

impl BitOr for Provenance {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
