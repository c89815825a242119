//! Takes an aggregate apart into its leaves, and puts one together from them.
//!
//! The recursion here is as deep as a small aggregate, whose nesting is bounded.

use mirl_ir::internal::{Body, FieldKind, Inst};
use mirl_ir::{Aggregate, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::work::Context;

pub(super) type Leaves = SmallVec<[Value; 8]>;

/// A field or an element that holds a value.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) index: u64,
    pub(super) ty: Type,
    /// In bytes. A bit-field has none.
    pub(super) offset: Option<u64>,
}

/// The members of an aggregate, in the order in which `make` takes them.
pub(super) fn members<'a>(cx: &'a Context<'a>, whole: Type) -> impl Iterator<Item = Member> + 'a {
    let aggregate = cx.module.types().get(whole).expect("only an aggregate has members");
    (0..aggregate.member_count()).filter_map(move |index| {
        let field = aggregate.field(index)?;
        let offset = cx.layouts.member_bit_offset(whole, index)? / 8;
        let offset = (field.kind() == FieldKind::Plain).then_some(offset);
        Some(Member { index, ty: field.value_type()?, offset })
    })
}

/// Whether `ty` is a small struct or array.
#[inline]
pub(super) fn is_split(cx: &Context<'_>, ty: Type) -> bool {
    cx.cells.of(ty).is_some() && !matches!(cx.module.types().get(ty), Some(Aggregate::Union(_)))
}

/// Gives the value of the next leaf, when told its type.
type MakeLeaf<'f, 'a> = &'f mut dyn FnMut(&mut Writer<'a>, Type) -> Value;

/// Gathers the new instructions of one block.
pub(super) struct Writer<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) body: &'a mut Body,
    pub(super) insts: Vec<Value>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(cx: &'a Context<'a>, body: &'a mut Body) -> Self {
        Self { cx, body, insts: Vec::new() }
    }

    #[inline]
    pub(super) fn is_split(&self, ty: Type) -> bool {
        is_split(self.cx, ty)
    }

    pub(super) fn has_split_type(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.is_split(self.body.ty(value)))
    }

    pub(super) fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        *self.insts.push_mut(self.body.make(inst, ty))
    }

    pub(super) fn extract(&mut self, whole: Value, member: Member) -> Value {
        let index = self.body.constant(Type::I32, member.index);
        self.emit(Inst::new(Opcode::Extract, &[whole, index]), member.ty)
    }

    /// Appends the leaves of `value`, which is its own leaf unless it is split.
    pub(super) fn leaves(&mut self, value: Value, leaves: &mut Leaves) {
        let ty = self.body.ty(value);
        if !self.is_split(ty) {
            return leaves.push(value);
        }
        for member in members(self.cx, ty) {
            let inner = self.extract(value, member);
            self.leaves(inner, leaves);
        }
    }

    /// Defines `value` here, as a `make` of new leaves.
    pub(super) fn redefine(&mut self, value: Value, leaf: MakeLeaf<'_, 'a>) {
        let members = self.assemble(self.body.ty(value), leaf);
        self.redefine_as_make(value, &members);
    }

    pub(super) fn redefine_as_make(&mut self, value: Value, members: &[Value]) {
        let make = self.body.list(Opcode::Make, members.iter().copied());
        self.body.redefine(value, make, self.body.ty(value));
        self.insts.push(value);
    }

    /// The members of a new `ty`.
    fn assemble(&mut self, ty: Type, leaf: MakeLeaf<'_, 'a>) -> Leaves {
        let mut values = Leaves::new();
        for member in members(self.cx, ty) {
            values.push(if self.is_split(member.ty) {
                let inner = self.assemble(member.ty, leaf);
                let make = self.body.list(Opcode::Make, inner);
                self.emit(make, member.ty)
            } else {
                leaf(self, member.ty)
            });
        }
        values
    }
}
