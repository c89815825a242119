//! Copies and fills. Short ones of known length become loads and stores.

use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Opcode, Type};
use smallvec::SmallVec;

use super::{chunks, int_of_bytes, load, store};
use crate::emit::access::Access;
use crate::expand::call::libcall::call_helper;
use crate::helper::HelperKind;
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// Engines leave the function for `memory.copy`, which costs about as much as eight loads and stores.
const MAX_INLINE_BYTES: u64 = 64;

/// The accesses that cover a short range. Unless each byte must be touched once, an odd end is one
/// access that overlaps the one before.
fn cover(bytes: u64, flags: Flags) -> SmallVec<[(u64, u64); 10]> {
    let mut accesses: SmallVec<_> = chunks(bytes).collect();
    let widest = accesses.first().map_or(1, |&(_, size)| size);
    if (bytes % widest).count_ones() > 1 && !flags.contains(Flags::VOLATILE) {
        let last = (bytes % widest).next_power_of_two();
        accesses.truncate((bytes / widest) as usize);
        accesses.push((bytes - last, last));
    }
    accesses
}

pub(crate) fn copy_or_fill(ops: &mut Ops<'_>, inst: &Inst, to: Val, source: Val, length: Val) {
    let place = |address: Val| {
        Access::new(address.value(), inst.align().unwrap_or(1)).with_flags(inst.flags)
    };
    let length = ops.resize(length, ops.pointer, false);
    match (inst.opcode, ops.as_constant(length)) {
        (Opcode::MemFill, Some(bytes @ ..=MAX_INLINE_BYTES)) => {
            fill_inline(ops, place(to), source, bytes)
        }
        (Opcode::MemFill, _) => machine_bulk(ops, Opcode::MemFill, to, source, length),
        (opcode, Some(bytes)) => {
            copy_bytes(ops, place(to), place(source), bytes, opcode == Opcode::MemMove)
        }
        (_, None) => machine_bulk(ops, Opcode::MemMove, to, source, length),
    }
}

pub(crate) fn copy_bytes(
    ops: &mut Ops<'_>,
    to: Access,
    from: Access,
    bytes: u64,
    may_overlap: bool,
) {
    if bytes > MAX_INLINE_BYTES {
        let (to, from, length) =
            (ops.address_of(to), ops.address_of(from), ops.int(ops.pointer, bytes as i64));
        return machine_bulk(ops, Opcode::MemMove, to, from, length);
    }
    let accesses = cover(bytes, to.flags | from.flags);
    for batch in accesses.chunks(if may_overlap { usize::MAX } else { 1 }) {
        let vals: Vals = batch
            .iter()
            .map(|&(offset, size)| load(ops, from.at(offset), int_of_bytes(size)))
            .collect();
        for (&(offset, _), val) in batch.iter().zip(vals) {
            store(ops, to.at(offset), val);
        }
    }
}

fn fill_inline(ops: &mut Ops<'_>, to: Access, byte: Val, bytes: u64) {
    let pattern = repeat_byte(ops, byte, if bytes < 8 { Type::I32 } else { Type::I64 });
    for (offset, size) in cover(bytes, to.flags) {
        let chunk = ops.resize(pattern, int_of_bytes(size), false);
        store(ops, to.at(offset), chunk);
    }
}

pub(crate) fn repeat_byte(ops: &mut Ops<'_>, byte: Val, ty: Type) -> Val {
    let widened = ops.resize(byte, ty, false);
    ops.binary(Opcode::Mul, widened, 0x0101_0101_0101_0101)
}

fn machine_bulk(ops: &mut Ops<'_>, opcode: Opcode, to: Val, source: Val, length: Val) {
    if !ops.features.contains(Features::BULK_MEMORY_OPT) {
        let kind = if opcode == Opcode::MemFill { HelperKind::Fill } else { HelperKind::Move };
        call_helper(ops, kind, &[to, source, length], Type::VOID);
        return;
    }
    let operands = [to, source, length].map(Val::value);
    if ops.as_constant(length).is_some_and(|bytes| bytes > 0) {
        ops.out.plain(opcode, &operands, Type::VOID);
        return;
    }
    // The machine checks the addresses even if there is nothing to do.
    let has_bytes = ops.compare(Opcode::Ne, length, 0);
    ops.when(has_bytes, |ops| _ = ops.out.plain(opcode, &operands, Type::VOID));
}
