//! Loads and stores an aggregate member by member.
//!
//! A union in a slot goes through a member that covers all of it, so that `promote` meets scalars there too.

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Type, Value};

use super::members::{Leaves, Member, Writer, is_split, members};
use crate::alias::is_ordered;
use crate::work::Context;

/// Where an aggregate lies.
#[derive(Clone, Copy)]
struct Place {
    base: Value,
    offset: u64,
    /// The alignment of `base`.
    align: u32,
}

/// How a value of some type is accessed.
enum Way {
    Whole,
    ByMembers,
    /// As this member of a union.
    Through(Member),
}

/// Says whether it has written something in the place of the load.
pub(super) fn split_load(writer: &mut Writer<'_>, value: Value, inst: &Inst) -> bool {
    let ty = writer.body.ty(value);
    let Some(place) = place_to_split(writer, inst, ty) else { return false };
    let definition = load(writer, place, ty);
    writer.body.redefine(value, definition, ty);
    writer.insts.push(value);
    true
}

/// Says whether it has written something in the place of the store.
pub(super) fn split_store(writer: &mut Writer<'_>, inst: &Inst) -> bool {
    let place = place_to_split(writer, inst, writer.body.ty(inst.operand(1)));
    place.map(|place| store(writer, place, inst.operand(1))).is_some()
}

fn place_to_split(writer: &Writer<'_>, inst: &Inst, ty: Type) -> Option<Place> {
    let align = inst.align().unwrap_or_else(|| writer.cx.layouts.of(ty).align);
    let place = Place { base: inst.operand(0), offset: 0, align };
    (!is_ordered(inst) && !matches!(way(writer, place, ty), Way::Whole)).then_some(place)
}

fn way(writer: &Writer<'_>, place: Place, ty: Type) -> Way {
    let cx = writer.cx;
    if cx.cells.of(ty).is_none() {
        Way::Whole
    } else if is_split(cx, ty) {
        let has_bit_fields = members(cx, ty).any(|member| member.offset.is_none());
        if has_bit_fields { Way::Whole } else { Way::ByMembers }
    } else if writer.body.opcode(place.base) == Opcode::SlotAddress {
        let size = cx.layouts.of(ty).size;
        let covering = members(cx, ty)
            .filter(|member| member.offset.is_some() && value_bits(cx, member.ty) == 8 * size);
        covering.min_by_key(|member| member.ty.is_aggregate()).map_or(Way::Whole, Way::Through)
    } else {
        Way::Whole
    }
}

/// How many bits of memory a value of a small type keeps.
fn value_bits(cx: &Context<'_>, ty: Type) -> u64 {
    // The cell of a bit-field has more bits than its leaf.
    if is_split(cx, ty) {
        return members(cx, ty).map(|member| value_bits(cx, member.ty)).sum();
    }
    match cx.cells.of(ty) {
        Some(cells) => cells.iter().map(|cell| u64::from(cx.layouts.bits(cell.ty))).sum(),
        None => cx.layouts.bits(ty).into(),
    }
}

/// Writes all of a load but its last instruction, and returns that.
fn load(writer: &mut Writer<'_>, place: Place, ty: Type) -> Inst {
    let load_member = |writer: &mut Writer<'_>, member: Member| {
        let inst = load(writer, place.of(member), member.ty);
        writer.emit(inst, member.ty)
    };
    match way(writer, place, ty) {
        Way::Whole => Inst::new(Opcode::Load, &[place.address(writer)]).with_align(place.align()),
        Way::ByMembers => {
            let values: Leaves = members(writer.cx, ty).map(|it| load_member(writer, it)).collect();
            writer.body.list(Opcode::Make, values)
        }
        Way::Through(member) => {
            let value = load_member(writer, member);
            let (empty, index) =
                (writer.body.any(ty), writer.body.constant(Type::I32, member.index));
            Inst::new(Opcode::Insert, &[empty, index, value])
        }
    }
}

fn store(writer: &mut Writer<'_>, place: Place, value: Value) {
    let ty = writer.body.ty(value);
    let store_member = |writer: &mut Writer<'_>, member: Member| {
        let inner = writer.extract(value, member);
        store(writer, place.of(member), inner);
    };
    match way(writer, place, ty) {
        Way::Whole => {
            let inst = Inst::new(Opcode::Store, &[place.address(writer), value]);
            writer.emit(inst.with_align(place.align()), Type::VOID);
        }
        Way::ByMembers => members(writer.cx, ty).for_each(|member| store_member(writer, member)),
        Way::Through(member) => store_member(writer, member),
    }
}

impl Place {
    fn of(self, member: Member) -> Self {
        Self { offset: self.offset + member.offset.expect("a bit-field has no place"), ..self }
    }

    fn align(self) -> u32 {
        self.align.min(1 << self.offset.trailing_zeros().min(31))
    }

    fn address(self, writer: &mut Writer<'_>) -> Value {
        let base = *writer.body.inst(self.base);
        if self.offset == 0 {
            self.base
        } else if base.opcode == Opcode::SlotAddress {
            writer.body.slot_address(base.slot(), base.offset().wrapping_add(self.offset as i64))
        } else {
            let offset = writer.body.constant(writer.cx.pointer, self.offset);
            let sum = Inst::new(Opcode::PtrAdd, &[self.base, offset]).with_flags(Flags::NOWRAP);
            writer.emit(sum, Type::PTR)
        }
    }
}
