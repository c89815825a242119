//! Chooses the addressing mode of a memory access: which part of its address is the operand, and which the displacement.

use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::Inst;
use mirl_ir::{Block, Flags, Opcode, Symbol, Value};

use super::Emitter;

/// Keeps the sum of a displacement and a symbol's or slot's own offset within 32 bits.
pub(crate) const MAX_DISPLACEMENT: u64 = i32::MAX as u64;

/// A place in memory: an address, and an offset that does not wrap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) base: Value,
    pub(crate) offset: u64,
    pub(crate) align: u32,
    pub(crate) flags: Flags,
    /// The declared memory that it lies in, if not in that of pointers.
    pub(crate) memory: PackedOption<Symbol>,
}

impl Access {
    #[inline]
    pub(crate) fn new(address: Value, align: u32) -> Self {
        Self { base: address, offset: 0, align, flags: Flags::empty(), memory: None.into() }
    }

    #[inline]
    pub(crate) fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The place `offset` bytes further on.
    pub(crate) fn at(self, offset: u64) -> Self {
        let align = self.align.min(1 << offset.trailing_zeros().min(31));
        Self { offset: self.offset.saturating_add(offset), align, ..self }
    }
}

/// The address operands that the accesses of one function share.
#[derive(Debug, Default)]
pub(crate) struct AddressingModes {
    frame_base: Option<Value>,
    /// The last sum of the frame's base and an index, with the block and the index that it was made for.
    indexed: Option<((Block, Value), Value)>,
}

impl AddressingModes {
    /// An access of `bytes` bytes, with the operand after its address if it has one.
    #[inline(always)]
    pub(crate) fn instruction(
        &mut self,
        out: &mut Emitter<'_>,
        opcode: Opcode,
        access: Access,
        bytes: u64,
        operand: Option<Value>,
    ) -> Inst {
        let address = out.body().inst(access.base);
        let is_in_frame = address.opcode == Opcode::SlotAddress
            && access.offset == 0
            && address.bits() <= MAX_DISPLACEMENT;
        let (base, displacement) = match access.memory.expand() {
            Some(memory) => (access.base, out.body_mut().entity(memory, access.offset)),
            None if is_in_frame => (self.frame_base(out), access.base),
            None => self.split(out, access),
        };
        let inst = match operand {
            Some(operand) => Inst::new(opcode, &[base, operand]),
            None => Inst::new(opcode, &[base]),
        };
        let mut inst = inst.with_flags(access.flags).with_align(access.align.min(bytes as u32));
        inst.set_part_bytes(bytes as u8);
        inst.with_immediate(displacement.as_bits())
    }

    /// An address operand and a displacement whose sum is the place. The machine's sum does not wrap, so
    /// only what is known not to wrap moves into the displacement.
    fn split(&mut self, out: &mut Emitter<'_>, access: Access) -> (Value, Value) {
        let (Access { mut base, mut offset, .. }, body) = (access, out.body());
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
        let fits = total.is_some_and(|total| total <= MAX_DISPLACEMENT);
        let Some(displacement) = fits.then(|| out.displaced(&anchor, offset as i64)).flatten()
        else {
            return (base, out.constant(out.pointer, offset));
        };
        let address = match (anchor.opcode == Opcode::SlotAddress, index) {
            (true, Some(index)) => self.frame_plus(out, index),
            (true, None) => self.frame_base(out),
            (false, Some(index)) => index,
            (false, None) => out.constant(out.pointer, 0),
        };
        (address, displacement)
    }

    #[inline]
    fn frame_base(&mut self, out: &mut Emitter<'_>) -> Value {
        *self.frame_base.get_or_insert_with(|| out.frame_base())
    }

    /// The frame's base plus `index`, made once for a run of accesses in one block.
    fn frame_plus(&mut self, out: &mut Emitter<'_>, index: Value) -> Value {
        let request = (out.block, index);
        if let Some((_, known)) = self.indexed.filter(|&(last, _)| last == request) {
            return known;
        }
        let frame = self.frame_base(out);
        let indexed = out.plain(Opcode::Add, &[frame, index], out.pointer);
        self.indexed = Some((request, indexed));
        indexed
    }
}
