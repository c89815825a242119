//! What is known of one value.
//!
//! After the legaliser, pointers are integers. So any value may point somewhere, and types decide nothing here.

use std::rc::Rc;

use crate::contents::Contents;
use crate::provenance::{Object, Objects, Provenance};
use crate::range::Range;
use crate::trail::Taint;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub(crate) taint: Taint,
    /// The known objects that it may point into.
    pub(crate) targets: Objects,
    pub(crate) provenance: Provenance,
    /// Its offset in the targets, or without any the number itself.
    pub(crate) range: Range,
    /// For what was loaded in one piece from several, those pieces. A store puts them back apart.
    pub(crate) parts: Option<Rc<Contents>>,
}

impl Default for Fact {
    /// Any public number.
    fn default() -> Self {
        Self::number(Range::ANY)
    }
}

impl Fact {
    pub(crate) fn number(range: Range) -> Self {
        Self {
            taint: Taint::PUBLIC,
            targets: Objects::default(),
            provenance: Provenance::NUMBER,
            range,
            parts: None,
        }
    }

    pub(crate) fn pointer(object: Object, offset: Range) -> Self {
        Self {
            targets: Objects::from_iter([object]),
            provenance: Provenance::NONE,
            ..Self::number(offset)
        }
    }

    /// Any public value that comes from code which is not followed.
    pub(crate) fn foreign() -> Self {
        Self::default().leading_to(Provenance::ESCAPED)
    }

    /// A declared secret.
    pub(crate) fn secret(taint: Taint) -> Self {
        Self::default().leading_to(Provenance::LOST).tainted(taint)
    }

    pub(crate) fn tainted(self, taint: Taint) -> Self {
        Self {
            taint: self.taint.or(taint),
            parts: self.parts.filter(|_| !taint.is_secret()),
            ..self
        }
    }

    pub(crate) fn leading_to(self, further: Provenance) -> Self {
        Self { provenance: self.provenance | further, ..self }
    }

    pub(crate) fn with_range(&self, range: Range) -> Self {
        Self { range, parts: None, ..self.clone() }
    }

    /// Whether it may be something other than a pointer into one of its targets.
    pub(crate) fn is_loose(&self) -> bool {
        self.provenance != Provenance::NONE
    }

    /// Whether it may be more than a number that was made of constants.
    pub(crate) fn may_be_pointer(&self) -> bool {
        !self.targets.is_empty() || self.provenance != Provenance::NUMBER
    }

    /// The numbers that it may be.
    pub(crate) fn numbers(&self) -> Range {
        if self.targets.is_empty() { self.range } else { Range::ANY }
    }

    /// Whether both surely point into one and the same object, so that their offsets can be compared.
    pub(crate) fn shares_object(&self, other: &Self) -> bool {
        !self.is_loose()
            && !other.is_loose()
            && matches!(*self.targets, [only] if only.is_single())
            && self.targets == other.targets
    }

    /// What holds for a part of the value, or for something that it is a part of. A pointer may come out whole.
    pub(crate) fn blurred(&self) -> Self {
        self.with_range(if self.targets.is_empty() { Range::ANY } else { self.range })
    }

    /// Anything that can be computed from `operands`.
    pub(crate) fn from_any<'f>(operands: impl IntoIterator<Item = &'f Self>) -> Self {
        let all = Self::join_all(operands.into_iter().cloned()).unwrap_or_default();
        all.with_range(Range::ANY).leading_to(Provenance::NUMBER)
    }

    pub(crate) fn join(&self, other: &Self) -> Self {
        let range = match (self.targets.is_empty(), other.targets.is_empty()) {
            (true, false) => other.range,
            (false, true) => self.range,
            _ => self.range.join(other.range).wrapped(64),
        };
        Self {
            taint: self.taint.or(other.taint),
            targets: self.targets.union(&other.targets),
            provenance: self.provenance | other.provenance,
            range,
            parts: self.parts.clone().filter(|_| self.parts == other.parts),
        }
    }

    /// Joins as a balanced tree, since joining one by one would copy the growing set of targets each time.
    pub(crate) fn join_all(facts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut subtrees = Vec::<Self>::new();
        for (mut fact, count) in facts.into_iter().zip(1u64..) {
            for _ in 0..count.trailing_zeros() {
                fact = subtrees.pop()?.join(&fact);
            }
            subtrees.push(fact);
        }
        subtrees.into_iter().reduce(|all, fact| all.join(&fact))
    }

    /// Each known object that an access at this address may touch, with the offsets.
    pub(crate) fn places(&self, pointer_bits: u32) -> impl Iterator<Item = (Object, Range)> {
        let offsets = self.range.signed(pointer_bits);
        self.targets
            .iter()
            .map(move |&object| (object, offsets))
            .chain(self.is_loose().then_some((Object::Outside, Range::just(0))))
    }
}
