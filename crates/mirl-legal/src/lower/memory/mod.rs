//! Loads and stores of every type, with constant offsets moved into the access.

mod aggregate;
mod atomic;
mod bulk;
mod stack;

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Type, Value};

use super::Legaliser;
use super::val::{Upper, Val, Vals, container};

/// Keeps the sum of a displacement and a symbol's or slot's own offset within 32 bits.
const MAX_DISPLACEMENT: u64 = i32::MAX as u64;

/// A place in memory: an address, and an offset that does not wrap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    base: Value,
    offset: u64,
    align: u32,
    flags: Flags,
}

impl Access {
    #[inline]
    pub(super) fn new(address: Val, align: u32) -> Self {
        Self { base: address.value(), offset: 0, align, flags: Flags::empty() }
    }

    #[inline]
    pub(super) fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The place `offset` bytes further on.
    pub(super) fn at(self, offset: u64) -> Self {
        let align = self.align.min(1 << offset.trailing_zeros().min(31));
        Self { offset: self.offset.saturating_add(offset), align, ..self }
    }

    /// The address of a place that has no offset.
    pub(super) fn address(self) -> Value {
        debug_assert_eq!(self.offset, 0);
        self.base
    }
}

/// Cuts a number of bytes into machine accesses, the largest first: the offset and size of each.
fn chunks(bytes: u64) -> impl Iterator<Item = (u64, u64)> {
    let size_at =
        move |offset: u64| (bytes - offset).checked_ilog2().map(|log| (offset, 1 << log.min(3)));
    std::iter::successors(size_at(0), move |(offset, size)| size_at(offset + size))
}

fn int_of_bytes(bytes: u64) -> Type {
    Type::working_int(bytes as u32 * 8)
}

#[inline]
fn stored_bytes(ty: Type) -> u64 {
    ty.bits().div_ceil(8).into()
}

/// Whether one machine instruction accesses a value of this type.
#[inline]
fn is_machine_access(ty: Type) -> bool {
    ty.is_scalar() && matches!(stored_bytes(ty), 1 | 2 | 4 | 8)
}

impl Legaliser<'_> {
    /// The place at `address`, aligned for a `ty`.
    pub(super) fn natural(&self, address: Val, ty: Type) -> Access {
        Access::new(address, self.cx.abi.layouts().of(ty).align)
    }

    pub(super) fn pointer_add(&mut self, address: Val, offset: Val, flags: Flags) -> Val {
        let (address, offset) = (address.value(), self.resize(offset, self.pointer, true).value());
        let is_constant = |value| self.out.body.as_constant(value).is_some();
        let operands = if is_constant(address) { [offset, address] } else { [address, offset] };
        let folded = self.fold_binary(Opcode::Add, operands[0], operands[1], self.pointer);
        let sum = folded.unwrap_or_else(|| {
            self.emit(Inst::new(Opcode::Add, &operands).with_flags(flags), self.pointer)
        });
        Val::whole(self.pointer, sum)
    }

    #[inline]
    pub(super) fn load(&mut self, mut access: Access, ty: Type) -> Val {
        if access.flags.contains(Flags::ATOMIC) {
            return self.atomic_load(access, ty);
        }
        if is_machine_access(ty) {
            return self.machine_load(access, ty);
        }
        if ty.is_aggregate() {
            return self.load_aggregate(access, ty);
        }
        if self.is_packed_in_memory(ty) {
            return self.load_packed(access, ty);
        }
        let (lane, count) = (ty.lane_type(), ty.lane_count());
        let lanes = if !ty.is_vector() {
            Vals::from_slice(&[self.load_in_chunks(access, ty)])
        } else if lane.bits().is_multiple_of(8) {
            (0..count.into())
                .map(|index: u64| self.load(access.at(index * stored_bytes(lane)), lane))
                .collect()
        } else {
            access.align = 1;
            let bytes: Vals = (0..stored_bytes(ty))
                .map(|offset| self.load(access.at(offset), Type::I8))
                .collect();
            self.regroup(&bytes, lane, count)
        };
        self.vector(ty, &lanes)
    }

    #[inline]
    pub(super) fn store(&mut self, access: Access, val: Val) {
        if access.flags.contains(Flags::ATOMIC) {
            return self.atomic_store(access, val);
        }
        if is_machine_access(val.ty) {
            return self.machine_store(access, val);
        }
        if val.ty.is_aggregate() {
            return self.store_aggregate(access, val);
        }
        if !val.ty.is_vector() {
            return self.store_in_chunks(access, val);
        }
        if self.is_packed_in_memory(val.ty) {
            return self.store_packed(access, val);
        }
        let mut lanes = self.lanes(val);
        if !val.bits().is_multiple_of(8) {
            lanes = self.regroup(&lanes, Type::I8, stored_bytes(val.ty) as u32);
        }
        for (index, lane) in (0..).zip(lanes) {
            self.store(access.at(index * stored_bytes(lane.ty)), lane);
        }
    }

    fn load_in_chunks(&mut self, access: Access, ty: Type) -> Val {
        let whole = container(ty);
        let limb_type = if whole == Type::I32 { whole } else { Type::I64 };
        let mut limbs = Vals::from_elem(self.int(limb_type, 0), whole.bits().div_ceil(64) as usize);
        for (offset, size) in chunks(stored_bytes(ty)) {
            let chunk = self.machine_load(access.at(offset), int_of_bytes(size));
            let chunk = self.resize(chunk, limb_type, false);
            let placed = self.binary(Opcode::Shl, chunk, offset as i64 % 8 * 8);
            limbs[offset as usize / 8] =
                self.binary(Opcode::Or, limbs[offset as usize / 8], placed);
        }
        let upper = loaded_upper(ty);
        if limbs.len() == 1 { limbs[0].retyped(ty, upper) } else { self.join(ty, &limbs, upper) }
    }

    fn store_in_chunks(&mut self, access: Access, val: Val) {
        let whole = self.in_whole_bytes(val).retyped(container(val.ty), Upper::BOTH);
        let limbs = if whole.is_wide() { self.parts(whole) } else { Vals::from_slice(&[whole]) };
        for (offset, size) in chunks(stored_bytes(val.ty)) {
            let bits = self.binary(Opcode::Lshr, limbs[offset as usize / 8], offset as i64 % 8 * 8);
            let chunk = self.resize(bits, int_of_bytes(size), false);
            self.machine_store(access.at(offset), chunk);
        }
    }

    fn in_whole_bytes(&mut self, val: Val) -> Val {
        if val.bits().is_multiple_of(8) { val } else { self.extend(val, false) }
    }

    #[inline]
    pub(super) fn load_word(&mut self, access: Access, ty: Type) -> Val {
        let inst =
            self.access_instruction(Opcode::Load, access, u64::from(ty.lane_bits() / 8), &[]);
        Val::whole(ty, self.emit(inst, ty))
    }

    #[inline]
    fn machine_load(&mut self, access: Access, ty: Type) -> Val {
        let (machine, bytes) = (self.machine_type(ty), stored_bytes(ty));
        let opcode = if bytes == stored_bytes(machine) { Opcode::Load } else { Opcode::LoadPart };
        let inst = self.access_instruction(opcode, access, bytes, &[]);
        Val::new(ty, self.emit(inst, machine), loaded_upper(ty))
    }

    #[inline]
    fn machine_store(&mut self, access: Access, val: Val) {
        let (mut value, bytes) = (self.in_whole_bytes(val).value(), stored_bytes(val.ty));
        let body = &mut self.out.body;
        match *body.inst(value) {
            inst if inst.opcode == Opcode::Trunc => value = inst.operand(0),
            // Only the stored bits matter, and the number nearest to zero is the shortest.
            inst if inst.opcode == Opcode::Const && bytes < 4 => {
                value = body.constant(
                    Type::I32,
                    mirl_ir::internal::signed(inst.bits(), bytes as u32 * 8) as u64,
                );
            }
            _ => {}
        }
        let opcode =
            if bytes == stored_bytes(body.ty(value)) { Opcode::Store } else { Opcode::StorePart };
        let inst = self.access_instruction(opcode, access, bytes, &[value]);
        self.emit(inst, Type::VOID);
    }

    /// An access of `bytes` bytes with at most one further operand.
    #[inline(always)]
    pub(super) fn access_instruction(
        &mut self,
        opcode: Opcode,
        access: Access,
        bytes: u64,
        value: &[Value],
    ) -> Inst {
        let address = self.out.body.inst(access.base);
        let is_in_frame = address.opcode == Opcode::SlotAddress
            && access.offset == 0
            && address.bits() <= MAX_DISPLACEMENT;
        let (base, displacement) =
            if is_in_frame { (self.frame_base(), access.base) } else { self.split_address(access) };
        let inst = match *value {
            [value] => Inst::new(opcode, &[base, value]),
            _ => Inst::new(opcode, &[base]),
        };
        let mut inst = inst.with_flags(access.flags).with_align(access.align.min(bytes as u32));
        inst.part_bytes = bytes as u8;
        inst.with_immediate(displacement.as_bits())
    }

    /// An address operand and a displacement whose sum is the place. The machine's sum does not wrap, so
    /// only what is known not to wrap moves into the displacement.
    fn split_address(&mut self, Access { mut base, mut offset, .. }: Access) -> (Value, Value) {
        let body = &self.out.body;
        let sum_of =
            |value| Some(body.inst(value)).filter(|inst| inst.flags.contains(Flags::NOWRAP));
        // Bounded, so that a long chain of additions is not walked by every access on it.
        for _ in 0..4 {
            let Some(sum) = sum_of(base) else { break };
            match body.as_constant(sum.operand(1)).and_then(|addend| addend.checked_add(offset)) {
                Some(total @ ..=MAX_DISPLACEMENT) => (base, offset) = (sum.operand(0), total),
                _ => break,
            }
        }
        let (anchor, index) = match sum_of(base) {
            Some(sum) => (*body.inst(sum.operand(0)), Some(sum.operand(1))),
            None => (*body.inst(base), None),
        };
        let total = u64::try_from(anchor.offset()).ok().and_then(|own| own.checked_add(offset));
        match (anchor.opcode, index, total) {
            (Opcode::Address, _, Some(total @ ..=MAX_DISPLACEMENT))
                if self.cx.takes_addend(anchor.symbol()) =>
            {
                let index = index.unwrap_or_else(|| self.out.body.constant(self.pointer, 0));
                (index, self.symbol_address(anchor.symbol(), total as i64).value())
            }
            (Opcode::SlotAddress, _, Some(total @ ..=MAX_DISPLACEMENT)) => {
                let frame = self.frame_base();
                let address = index.map_or(frame, |index| self.frame_plus(base, index));
                (address, self.slot_address(anchor.slot(), total as i64).value())
            }
            _ => (base, self.out.body.constant(self.pointer, offset)),
        }
    }

    #[inline]
    fn frame_base(&mut self) -> Value {
        *self.frame.base.get_or_insert_with(|| {
            self.out.body.make(Inst::new(Opcode::FrameBase, &[]), self.pointer)
        })
    }

    /// The frame's base plus `index`, made once per block for the accesses at `sum`.
    fn frame_plus(&mut self, sum: Value, index: Value) -> Value {
        if let Some((_, known)) =
            self.frame.indexed.filter(|&(request, _)| request == (self.block, sum))
        {
            return known;
        }
        let frame = self.frame_base();
        let indexed = self.emit_plain(Opcode::Add, &[frame, index], self.pointer);
        self.frame.indexed = Some(((self.block, sum), indexed));
        indexed
    }

    /// The address of a place, as one value.
    fn address_of(&mut self, access: Access) -> Val {
        let offset = self.int(self.pointer, access.offset as i64);
        self.pointer_add(Val::whole(self.pointer, access.base), offset, Flags::NOWRAP)
    }
}

/// A load widens whole bytes with zeros. The rest of a last byte is whatever memory held.
#[inline]
fn loaded_upper(ty: Type) -> Upper {
    if ty.bits().is_multiple_of(8) { Upper::ZEROS } else { Upper::UNKNOWN }
}
