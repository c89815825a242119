//! Splits the short copies and fills of promotable slots into loads and stores, along the slots' own fields.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Flags, Opcode, Type, Value};

use super::cells::{Access, Cells, splittable_length};
use crate::roots::root_around;
use crate::work::{Context, Work};

/// Says whether it split anything.
pub(super) fn split(cx: &Context<'_>, work: &mut Work, cells: &Cells) -> bool {
    if !cells.has_copies {
        return false;
    }
    let (body, mut insts, mut has_split) = (&mut work.body, Vec::new(), false);
    for &block in work.cfg.order() {
        insts.clear();
        for position in 0..body.insts(block).len() {
            let value = body.insts(block)[position];
            let inst = *body.inst(value);
            match fields(cx, body, cells, &inst) {
                Some(fields) => {
                    body.cursor = body.origin(value);
                    expand(cx, body, &inst, &fields, &mut insts);
                    has_split = true;
                }
                None => insts.push(value),
            }
        }
        body.set_insts(block, &insts);
    }
    has_split
}

/// The pieces to move, by their offsets in the range. Bytes that no field covers go as integers.
fn fields(cx: &Context<'_>, body: &Body, cells: &Cells, inst: &Inst) -> Option<Vec<Access>> {
    let length = splittable_length(body, inst)? as i64;
    let sides = [0, 1]
        .map(|side| body.inst(inst.operand(side)))
        .map(|address| Some((cells.accesses(address)?, address.offset())));
    if sides.iter().all(Option::is_none) {
        return None;
    }
    let next_from = |offset: i64| {
        let on_side = |&(accesses, start): &(&[Access], i64)| {
            let found =
                accesses.get(accesses.partition_point(|access| access.offset < start + offset))?;
            Some(Access { offset: found.offset - start, ty: found.ty })
        };
        sides.iter().flatten().filter_map(on_side).min_by_key(|access| access.offset)
    };
    // Any other type could lose bits on the way.
    let carries_all = |ty: Type| ty.is_scalar() && matches!(cx.layouts.bits(ty), 8 | 16 | 32 | 64);
    let (roots, mut fields, mut offset) = (root_offsets(cx, body, inst, length), Vec::new(), 0);
    while offset < length {
        // No other piece reaches into a root.
        let root = roots.iter().copied().find(|&root| root >= offset);
        let length = root.unwrap_or(length);
        let ty = match next_from(offset) {
            _ if root == Some(offset) => Type::ROOT,
            Some(field)
                if field.offset == offset
                    && carries_all(field.ty)
                    && offset + cx.layouts.store_size(field.ty) as i64 <= length =>
            {
                field.ty
            }
            next => {
                let room =
                    next.map_or(length, |next| next.offset.clamp(offset + 1, length)) - offset;
                Type::working_int(8 << room.ilog2().min(offset.trailing_zeros()).min(3))
            }
        };
        fields.push(Access { offset, ty });
        offset += cx.layouts.store_size(ty) as i64;
    }
    Some(fields)
}

/// The offsets in the range of the whole roots that either side has, if that is a slot.
fn root_offsets(cx: &Context<'_>, body: &Body, inst: &Inst, length: i64) -> Vec<i64> {
    let mut roots = Vec::new();
    for address in [0, 1].map(|side| body.inst(inst.operand(side))) {
        if address.opcode == Opcode::SlotAddress
            && let slot = body.slots[address.slot()]
            && cx.module.types().holds_roots(slot.ty)
        {
            let is_start = |at: u64| root_around(cx, slot, at) == Some(at);
            let offsets = 0..=length - cx.layouts.store_size(Type::ROOT) as i64;
            roots.extend(
                offsets.filter(|&offset| is_start(address.offset().wrapping_add(offset) as u64)),
            );
        }
    }
    roots.sort_unstable();
    roots
}

/// All loads come first, so the ranges may overlap.
fn expand(
    cx: &Context<'_>,
    body: &mut Body,
    inst: &Inst,
    fields: &[Access],
    insts: &mut Vec<Value>,
) {
    let mut access =
        |body: &mut Body, base: Value, Access { offset, ty }: Access, stored: Option<Value>| {
            let address = match *body.inst(base) {
                slot if slot.opcode == Opcode::SlotAddress => {
                    body.slot_address(slot.slot(), slot.offset().wrapping_add(offset))
                }
                _ => {
                    let offset = body.constant(cx.pointer, offset as u64);
                    *insts.push_mut(body.make(
                        Inst::new(Opcode::PtrAdd, &[base, offset]).with_flags(Flags::NOWRAP),
                        Type::PTR,
                    ))
                }
            };
            let align = inst.align().unwrap_or(1).min(1 << offset.trailing_zeros().min(3));
            *insts.push_mut(match stored {
                Some(value) => body.make(
                    Inst::new(Opcode::Store, &[address, value]).with_align(align),
                    Type::VOID,
                ),
                None => body.make(Inst::new(Opcode::Load, &[address]).with_align(align), ty),
            })
        };
    let read = |&field: &Access| match inst.opcode {
        Opcode::MemFill => body.constant(
            field.ty,
            body.inst(inst.operand(1)).bits()
                * (u64::MAX >> (64 - cx.layouts.bits(field.ty)) & 0x0101_0101_0101_0101),
        ),
        _ => access(body, inst.operand(1), field, None),
    };
    let values: Vec<_> = fields.iter().map(read).collect();
    for (&field, value) in fields.iter().zip(values) {
        access(body, inst.operand(0), field, Some(value));
    }
}
