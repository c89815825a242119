//! What is known of one value.
//!
//! After the legaliser, pointers are integers. So any value may point somewhere, and types decide nothing here.

use std::rc::Rc;

use mirl_ir::{Slot, Symbol};
use smallvec::SmallVec;

use crate::contents::Contents;
use crate::range::Range;
use crate::trail::Taint;

/// Something that has an address. Two objects never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Object {
    /// All memory that is none of the others.
    Outside,
    /// Data, a wasm global or a function.
    Symbol(Symbol),
    /// What a parameter of the constant-time function points to.
    Pointee(usize),
    Slot(Symbol, Slot),
    /// All that a function takes from the stack at run time.
    Stack(Symbol),
    /// A function's variadic arguments.
    Variadic(Symbol),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub(crate) taint: Taint,
    /// The objects that it may point into, sorted.
    pub(crate) targets: SmallVec<[Object; 1]>,
    /// Whether it may be a plain number, which as an address lies outside.
    pub(crate) is_loose: bool,
    /// Its offset in the targets, or without any the number itself.
    pub(crate) range: Range,
    /// For what was loaded in one piece from several, those pieces. A store puts them back apart.
    pub(crate) pieces: Option<Rc<Contents>>,
}

impl Default for Fact {
    /// Any public number.
    fn default() -> Self {
        Self::number(Range::ANY)
    }
}

impl Fact {
    pub(crate) fn number(range: Range) -> Self {
        Self { taint: Taint::PUBLIC, targets: SmallVec::new(), is_loose: true, range, pieces: None }
    }

    pub(crate) fn pointer(object: Object, offset: Range) -> Self {
        Self { targets: [object].into(), is_loose: false, ..Self::number(offset) }
    }

    pub(crate) fn tainted(self, taint: Taint) -> Self {
        Self {
            taint: self.taint.or(taint),
            pieces: self.pieces.filter(|_| !taint.is_secret()),
            ..self
        }
    }

    pub(crate) fn with_range(&self, range: Range) -> Self {
        Self { range, pieces: None, ..self.clone() }
    }

    /// The numbers that it may be.
    pub(crate) fn numbers(&self) -> Range {
        if self.targets.is_empty() { self.range } else { Range::ANY }
    }

    /// Whether both surely point into one and the same object, so that their offsets can be compared.
    pub(crate) fn shares_object(&self, other: &Self) -> bool {
        !self.is_loose
            && !other.is_loose
            && self.targets == other.targets
            && matches!(self.targets[..], [only] if only.is_single())
    }

    /// The same for a part of the value, or for something that it is a part of. A pointer may come out whole.
    pub(crate) fn blurred(&self) -> Self {
        self.with_range(if self.targets.is_empty() { Range::ANY } else { self.range })
    }

    /// Anything that can be computed from `operands`.
    pub(crate) fn from_any<'f>(operands: impl IntoIterator<Item = &'f Self>) -> Self {
        operands
            .into_iter()
            .fold(Self::default(), |all, operand| all.join(operand))
            .with_range(Range::ANY)
    }

    pub(crate) fn join(&self, other: &Self) -> Self {
        let mut targets = self.targets.clone();
        if targets != other.targets {
            targets.extend_from_slice(&other.targets);
            targets.sort_unstable();
            targets.dedup();
        }
        let range = match (self.targets.is_empty(), other.targets.is_empty()) {
            (true, false) => other.range,
            (false, true) => self.range,
            _ => self.range.join(other.range).wrapped(64),
        };
        let pieces = self.pieces.clone().filter(|_| self.pieces == other.pieces);
        Self {
            taint: self.taint.or(other.taint),
            targets,
            is_loose: self.is_loose || other.is_loose,
            range,
            pieces,
        }
    }

    /// Each object that an access at this address may touch, with the offsets.
    pub(crate) fn places(&self, pointer_bits: u32) -> impl Iterator<Item = (Object, Range)> {
        let offsets = self.range.signed(pointer_bits);
        self.targets
            .iter()
            .map(move |&object| (object, offsets))
            .chain(self.is_loose.then_some((Object::Outside, Range::just(0))))
    }
}

impl Object {
    /// Whether it stands for one piece of memory, so that a store replaces what was there.
    pub(crate) fn is_single(self) -> bool {
        matches!(self, Self::Symbol(_) | Self::Pointee(_) | Self::Slot(..))
    }

    /// The function whose return ends it.
    pub(crate) fn owner(self) -> Option<Symbol> {
        match self {
            Self::Slot(function, _) | Self::Stack(function) | Self::Variadic(function) => {
                Some(function)
            }
            _ => None,
        }
    }
}
