//! What tests, casts and accesses have shown of a reference. Facts are kept under the value without its casts.

use mirl_ir::Opcode::{Eq, Ne, RefCast, RefIsNull, RefTest};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Flags, HeapType, Opcode, Type, Value};

use super::{Conditions, Operand, Oracle};
use crate::references::{casts, is_allocation, uncast};
use crate::work::mask;

impl Conditions {
    #[inline]
    pub(super) fn learn_test(&mut self, body: &Body, test: Value, truth: bool, since: Block) {
        let inst = body.inst(test);
        match inst.opcode {
            RefIsNull => self.learn_null(body, inst.operand(0), truth, since),
            RefTest => self.learn_type(body, inst.operand(0), inst.tested_type(), truth, since),
            _ => {}
        }
    }

    /// Learns whether a reference or a root is null.
    pub(crate) fn learn_null(
        &mut self,
        body: &Body,
        reference: Value,
        is_null: bool,
        since: Block,
    ) {
        self.add(
            body,
            uncast(body, reference),
            RefIsNull,
            Operand::Constant(is_null.into()),
            since,
        );
    }

    /// Learns whether `reference` has the type `ty`.
    pub(crate) fn learn_type(
        &mut self,
        body: &Body,
        reference: Value,
        ty: Type,
        has: bool,
        since: Block,
    ) {
        self.add(
            body,
            uncast(body, reference),
            if has { Eq } else { Ne },
            Operand::Type(ty),
            since,
        );
    }

    /// Learns that `cast` has run.
    pub(crate) fn learn_cast(&mut self, body: &Body, cast: Value, since: Block) {
        self.add(body, uncast(body, cast), RefCast, Operand::Value(cast), since);
    }
}

impl Oracle<'_> {
    /// The answer of `test`, if it is a `ref.is_null` or a `ref.test` and is asked of `reference`.
    pub(crate) fn answer(&self, test: Value, reference: Value) -> Option<bool> {
        let inst = self.body.inst(test);
        match inst.opcode {
            RefIsNull => self.is_null(reference),
            RefTest => self.has_type(reference, inst.tested_type()),
            _ => None,
        }
    }

    /// Whether a reference or a root is null, if that is known.
    pub(crate) fn is_null(&self, reference: Value) -> Option<bool> {
        let source = uncast(self.body, reference);
        if let Some(bits) = self.body.as_constant(source) {
            return Some(bits & mask(self.cx.pointer.bits()) == 0);
        }
        let by_test = self.facts(source).find_map(|fact| match (fact.opcode, fact.other) {
            (RefIsNull, Operand::Constant(truth)) => Some(truth != 0),
            (Ne, Operand::Type(ty)) if ty.is_nullable() => Some(false),
            _ => None,
        });
        by_test.or_else(|| {
            self.types_of(reference).find_map(|ty| match ty.heap_type()? {
                _ if !ty.is_nullable() => Some(false),
                heap => heap.is_bottom().then_some(true),
            })
        })
    }

    /// Whether a test or an access has found that `reference` is not null, and so not arbitrary either.
    pub(crate) fn is_tested_not_null(&self, reference: Value) -> bool {
        self.facts(uncast(self.body, reference)).next().is_some()
            && self.is_null(reference) == Some(false)
    }

    /// Whether `reference` has the type `ty`, if that is known.
    pub(crate) fn has_type(&self, reference: Value, ty: Type) -> Option<bool> {
        match (self.is_null(reference), self.refers_to(reference, ty.heap_type()?)) {
            (Some(true), _) => Some(ty.is_nullable()),
            (Some(false), answer) => answer,
            (None, answer) => answer.filter(|&answer| answer == ty.is_nullable()),
        }
    }

    /// A cast of the same reference that has run, and whose type is `ty` or a subtype.
    pub(crate) fn earlier_cast(&self, reference: Value, ty: Type) -> Option<Value> {
        self.earlier_casts(reference)
            .find(|&cast| self.cx.module.types().is_subtype(self.body.ty(cast), ty))
    }

    /// A more exact cast of the same reference that has run, and that stays whether it is used or not.
    pub(crate) fn narrowest(&self, reference: Value) -> Option<Value> {
        let (body, own) = (self.body, self.body.ty(reference));
        self.earlier_casts(reference).find(|&cast| {
            !body.inst(cast).flags.contains(Flags::UNCHECKED)
                && body.ty(cast) != own
                && self.cx.module.types().is_subtype(body.ty(cast), own)
        })
    }

    fn earlier_casts(&self, reference: Value) -> impl Iterator<Item = Value> {
        self.facts(uncast(self.body, reference)).filter_map(|fact| {
            match (fact.opcode, fact.other) {
                (RefCast, Operand::Value(cast)) => Some(cast),
                _ => None,
            }
        })
    }

    /// Whether `reference`, unless it is null, refers to a `wanted`.
    fn refers_to(&self, reference: Value, wanted: HeapType) -> Option<bool> {
        let is_below = |sub, sup| self.cx.module.types().is_heap_subtype(sub, sup);
        let heaps = || self.types_of(reference).filter_map(Type::heap_type);
        if heaps().any(|heap| is_below(heap, wanted)) {
            return Some(true);
        }
        let mut failed = self.tested(reference, Ne).filter_map(Type::heap_type);
        let is_ruled_out = wanted.is_bottom()
            || is_allocation(self.body, uncast(self.body, reference))
            || heaps().any(|heap| !is_below(wanted, heap))
            || failed.any(|heap| is_below(wanted, heap));
        is_ruled_out.then_some(false)
    }

    /// Types that `reference` is known to have.
    fn types_of(&self, reference: Value) -> impl Iterator<Item = Type> {
        let names = casts(self.body, reference).chain(self.earlier_casts(reference));
        names.map(|name| self.body.ty(name)).chain(self.tested(reference, Eq))
    }

    fn tested(&self, reference: Value, outcome: Opcode) -> impl Iterator<Item = Type> {
        self.facts(uncast(self.body, reference)).filter_map(move |fact| match fact.other {
            Operand::Type(ty) if fact.opcode == outcome => Some(ty),
            Operand::Type(_) | Operand::Value(_) | Operand::Constant(_) => None,
        })
    }
}
