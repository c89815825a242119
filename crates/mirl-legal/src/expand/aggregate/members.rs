//! Reads and writes the members of an aggregate, in its cells or in the frame.

use mirl_ir::internal::FieldKind;
use mirl_ir::{Cell, Type};

use super::bits::{read_bits, write_bits};
use super::{duplicate, view_place};
use crate::expand::memory::{load, store};
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// Where a member lies in its aggregate.
#[derive(Clone, Copy)]
struct Member {
    first_bit: u64,
    ty: Type,
    is_bit_field: bool,
}

impl Member {
    fn of(ops: &Ops<'_>, whole: Type, index: u64) -> Option<Self> {
        let field = ops.cx.module.types().get(whole)?.field(index)?;
        Some(Self {
            first_bit: ops.cx.abi.layouts().member_bit_offset(whole, index)?,
            ty: ops.lowered_type(field.value_type()?),
            is_bit_field: field.kind() != FieldKind::Plain,
        })
    }

    fn at(ops: &Ops<'_>, whole: Type, index: Val) -> Self {
        let member = ops.as_constant(index).and_then(|index| Self::of(ops, whole, index));
        member.expect("a verified index into an aggregate is a constant that names a member")
    }

    /// One cell of this member, as a member itself.
    fn inner(self, cell: Cell, ty: Type) -> Self {
        Self { first_bit: self.first_bit + 8 * cell.offset, ty, is_bit_field: false }
    }

    /// How many bits a write of a scalar or a vector replaces.
    fn width(self) -> u32 {
        if self.is_bit_field { self.ty.bits() } else { self.ty.bits().next_multiple_of(8) }
    }

    /// The position of the cell that holds a scalar or a vector, and its first bit there.
    fn find_in(self, cells: &[Cell]) -> (usize, u64) {
        let position = cells.partition_point(|cell| 8 * cell.offset <= self.first_bit) - 1;
        (position, self.first_bit - 8 * cells[position].offset)
    }

    /// The integer that covers the bytes of a bit-field.
    fn covering_type(self) -> Type {
        Type::working_int((self.first_bit as u32 % 8 + self.ty.bits()).next_multiple_of(8))
    }
}

pub(crate) fn make_aggregate(ops: &mut Ops<'_>, ty: Type, members: &Vals) -> Val {
    let mut whole = ops.any(ty);
    let mut indices = 0..;
    for &val in members {
        let member = indices.find_map(|index| Member::of(ops, ty, index));
        whole = write_member(ops, whole, member.expect("the range has no end"), val);
    }
    whole
}

pub(crate) fn extract_member(ops: &mut Ops<'_>, whole: Val, index: Val) -> Val {
    let member = Member::at(ops, whole.ty, index);
    if let Some((cells, vals)) = ops.cx.abi.cells(whole.ty).zip(ops.cells(whole)) {
        let read = |ops: &mut Ops<'_>, leaf: Member| {
            let (position, first_bit) = leaf.find_in(cells);
            read_bits(ops, vals[position], first_bit, leaf.ty)
        };
        let inner = ops.fill_cells(member.ty, |ops, cell, ty| read(ops, member.inner(cell, ty)));
        return inner.unwrap_or_else(|| read(ops, member));
    }
    let place = ops.natural(whole, whole.ty).at(member.first_bit / 8);
    if !member.is_bit_field {
        return view_place(ops, place, member.ty);
    }
    let bytes = load(ops, place, member.covering_type());
    read_bits(ops, bytes, member.first_bit % 8, member.ty)
}

pub(crate) fn insert_member(ops: &mut Ops<'_>, whole: Val, index: Val, val: Val) -> Val {
    let copy = if ops.is_in_memory(whole) { duplicate(ops, whole) } else { whole };
    write_member(ops, copy, Member::at(ops, whole.ty, index), val)
}

/// `whole` with another member. One that lies in the frame is changed in place.
fn write_member(ops: &mut Ops<'_>, whole: Val, member: Member, val: Val) -> Val {
    let Some((cells, mut vals)) = ops.cx.abi.cells(whole.ty).zip(ops.cells(whole)) else {
        store_member(ops, whole, member, val);
        return whole;
    };
    let mut write = |ops: &mut Ops<'_>, leaf: Member, val: Val| {
        let (position, first_bit) = leaf.find_in(cells);
        vals[position] = write_bits(ops, vals[position], first_bit, leaf.width(), val);
    };
    match ops.cx.abi.cells(val.ty).zip(ops.cells(val)) {
        Some((inner_cells, inner_vals)) => {
            for (&cell, val) in inner_cells.iter().zip(inner_vals) {
                write(ops, member.inner(cell, val.ty), val);
            }
        }
        None => write(ops, member, val),
    }
    ops.parts.join_cells(whole.ty, &vals)
}

fn store_member(ops: &mut Ops<'_>, whole: Val, member: Member, mut val: Val) {
    let place = ops.natural(whole, whole.ty).at(member.first_bit / 8);
    if member.is_bit_field {
        let old = load(ops, place, member.covering_type());
        val = write_bits(ops, old, member.first_bit % 8, member.width(), val);
    }
    store(ops, place, val);
}
