//! The members of vectors and aggregates, which are fields in their bits.

use mirl_ir::internal::FieldKind;
use mirl_ir::{Aggregate, Type};

use super::{Evaluator, Operand};
use crate::Bits;

/// Where a member lies in its whole, in bits.
struct Place {
    start: u64,
    width: u64,
    /// What a new member replaces: in an aggregate, whole bytes unless it is a bit-field.
    written: u64,
}

impl Evaluator<'_> {
    pub(super) fn make(&self, ty: Type, members: &[Operand]) -> Bits {
        let places = (0..).filter_map(|index| self.place(ty, index));
        members.iter().zip(places).fold(Bits::default(), |whole, (member, place)| {
            whole.with_field(place.start, place.written, &member.bits)
        })
    }

    /// The member at `index`, or zero if there is none.
    pub(super) fn extract(&self, whole: &Operand, index: u64) -> Bits {
        let place = self.place(whole.ty, index);
        place.map(|place| whole.bits.field(place.start, place.width)).unwrap_or_default()
    }

    pub(super) fn insert(&self, whole: &Operand, index: u64, member: &Bits) -> Bits {
        let place = self.place(whole.ty, index);
        place.map(|at| whole.bits.with_field(at.start, at.written, member)).unwrap_or_default()
    }

    pub(super) fn shuffle(&self, first: &Operand, second: &Operand, indices: &Operand) -> Bits {
        let count = first.ty.lane_count().into();
        let lanes = (0..indices.ty.lane_count().into()).map(|position| {
            let index = self.extract(indices, position).count();
            self.extract(if index < count { first } else { second }, index % count)
        });
        Bits::pack(lanes, self.width(first.ty.lane_type()))
    }

    pub(super) fn swizzle(&self, vector: &Operand, indices: &Operand) -> Bits {
        let count = indices.ty.lane_count().into();
        let lanes =
            (0..count).map(|lane| self.extract(vector, self.extract(indices, lane).count()));
        Bits::pack(lanes, self.width(vector.ty.lane_type()))
    }

    /// The place of the member at `index`, if there is one that holds a value.
    fn place(&self, whole: Type, index: u64) -> Option<Place> {
        let width = self.width(self.types.member_type(whole, index)?);
        let is_bit_field = match self.types.get(whole) {
            None => return Some(Place { start: index * width, width, written: width }),
            Some(Aggregate::Struct(record) | Aggregate::Union(record)) => {
                record.fields[index as usize].kind() != FieldKind::Plain
            }
            Some(_) => false,
        };
        let written = if is_bit_field { width } else { width.next_multiple_of(8) };
        Some(Place { start: self.layouts.member_bit_offset(whole, index)?, width, written })
    }
}
