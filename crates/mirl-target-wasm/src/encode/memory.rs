//! Loads, stores and atomic accesses.

use mirl_abi::MachineType::{F32, F64, I32, I64, V128};
use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};
use mirl_object::RelocKind;
use wasm_encoder::{InstructionSink, MemArg, MemArgTarget};

use super::Encoder;
use crate::encoded::Referent;
use crate::stackify::Step;
use crate::types::machine_type;

const I32_LOAD: u8 = 0x28;
const I32_STORE: u8 = 0x36;

impl Encoder<'_> {
    /// A load takes in the extensions that are applied to its result at once.
    #[inline(always)]
    pub(super) fn load(&mut self, load: Value, following: &mut &[Step]) {
        let body = &self.plan.legal.body;
        let (bytes, is_atomic) = (body.inst(load).part_bytes, body.inst(load).is_atomic());
        let (mut ty, mut is_signed) = (body.ty(load), false);
        while !is_atomic && let Some(&Step::Run(user)) = following.first() {
            let user_inst = body.inst(user);
            if user_inst.opcode == Opcode::SextPart && user_inst.part_bytes == bytes {
                is_signed = true;
            } else if user_inst.opcode == Opcode::Sext {
                is_signed |= bytes == 4;
            } else if user_inst.opcode != Opcode::Zext || is_signed {
                break;
            }
            ty = body.ty(user);
            following.split_off_first();
        }
        if (ty, bytes) == (Type::I32, 4) && self.short_access(I32_LOAD, load) {
            return;
        }
        self.any_load(load, ty, is_signed);
    }

    #[inline(never)]
    fn any_load(&mut self, load: Value, ty: Type, is_signed: bool) {
        let inst = self.plan.legal.body.inst(load);
        let (bytes, is_atomic) = (inst.part_bytes, inst.is_atomic());
        self.access(load, |sink, memarg| {
            match (is_atomic, machine_type(ty), bytes, is_signed) {
                (false, I32, 1, false) => sink.i32_load8_u(memarg),
                (false, I32, 1, true) => sink.i32_load8_s(memarg),
                (false, I32, 2, false) => sink.i32_load16_u(memarg),
                (false, I32, 2, true) => sink.i32_load16_s(memarg),
                (false, I32, 4, _) => sink.i32_load(memarg),
                (false, I64, 1, false) => sink.i64_load8_u(memarg),
                (false, I64, 1, true) => sink.i64_load8_s(memarg),
                (false, I64, 2, false) => sink.i64_load16_u(memarg),
                (false, I64, 2, true) => sink.i64_load16_s(memarg),
                (false, I64, 4, false) => sink.i64_load32_u(memarg),
                (false, I64, 4, true) => sink.i64_load32_s(memarg),
                (false, I64, 8, _) => sink.i64_load(memarg),
                (false, F32, 4, _) => sink.f32_load(memarg),
                (false, F64, 8, _) => sink.f64_load(memarg),
                (false, V128, 16, _) => sink.v128_load(memarg),
                (true, I32, 1, _) => sink.i32_atomic_load8_u(memarg),
                (true, I32, 2, _) => sink.i32_atomic_load16_u(memarg),
                (true, I32, 4, _) => sink.i32_atomic_load(memarg),
                (true, I64, 1, _) => sink.i64_atomic_load8_u(memarg),
                (true, I64, 2, _) => sink.i64_atomic_load16_u(memarg),
                (true, I64, 4, _) => sink.i64_atomic_load32_u(memarg),
                (true, I64, 8, _) => sink.i64_atomic_load(memarg),
                (_, I32 | I64 | F32 | F64 | V128, ..) => {
                    unreachable!("the legaliser leaves no such load of {bytes} bytes as {ty}")
                }
            };
        });
    }

    #[inline]
    pub(super) fn store(&mut self, store: Value) {
        let (body, inst) = (&self.plan.legal.body, self.plan.legal.body.inst(store));
        let (ty, bytes) = (body.ty(inst.operand(1)), inst.part_bytes);
        if (ty, bytes) == (Type::I32, 4) && self.short_access(I32_STORE, store) {
            return;
        }
        self.access(store, |sink, memarg| {
            match (inst.is_atomic(), machine_type(ty), bytes) {
                (false, I32, 1) => sink.i32_store8(memarg),
                (false, I32, 2) => sink.i32_store16(memarg),
                (false, I32, 4) => sink.i32_store(memarg),
                (false, I64, 1) => sink.i64_store8(memarg),
                (false, I64, 2) => sink.i64_store16(memarg),
                (false, I64, 4) => sink.i64_store32(memarg),
                (false, I64, 8) => sink.i64_store(memarg),
                (false, F32, 4) => sink.f32_store(memarg),
                (false, F64, 8) => sink.f64_store(memarg),
                (false, V128, 16) => sink.v128_store(memarg),
                (true, I32, 1) => sink.i32_atomic_store8(memarg),
                (true, I32, 2) => sink.i32_atomic_store16(memarg),
                (true, I32, 4) => sink.i32_atomic_store(memarg),
                (true, I64, 1) => sink.i64_atomic_store8(memarg),
                (true, I64, 2) => sink.i64_atomic_store16(memarg),
                (true, I64, 4) => sink.i64_atomic_store32(memarg),
                (true, I64, 8) => sink.i64_atomic_store(memarg),
                (_, I32 | I64 | F32 | F64 | V128, _) => {
                    unreachable!("the legaliser leaves no such store of {bytes} bytes of {ty}")
                }
            };
        });
    }

    pub(super) fn atomic(&mut self, access: Value) {
        let inst = self.plan.legal.body.inst(access);
        macro_rules! table {
            ($($opcode:ident $on_1:ident $on_2:ident $on_4:ident $on_8:ident;)*) => {
                self.access(access, |sink, memarg| {
                    match (inst.opcode, inst.part_bytes) {
                        $(
                            (Opcode::$opcode, 1) => sink.$on_1(memarg),
                            (Opcode::$opcode, 2) => sink.$on_2(memarg),
                            (Opcode::$opcode, 4) => sink.$on_4(memarg),
                            (Opcode::$opcode, 8) => sink.$on_8(memarg),
                        )*
                        (Opcode::AtomicWait, 4) => sink.memory_atomic_wait32(memarg),
                        (Opcode::AtomicWait, 8) => sink.memory_atomic_wait64(memarg),
                        (Opcode::AtomicNotify, _) => sink.memory_atomic_notify(memarg),
                        (opcode, bytes) => unreachable!("the legaliser leaves no `{opcode}` of {bytes} bytes"),
                    };
                })
            };
        }
        table! {
            AtomicSwap i32_atomic_rmw8_xchg_u i32_atomic_rmw16_xchg_u i32_atomic_rmw_xchg i64_atomic_rmw_xchg;
            AtomicAdd  i32_atomic_rmw8_add_u i32_atomic_rmw16_add_u i32_atomic_rmw_add i64_atomic_rmw_add;
            AtomicSub  i32_atomic_rmw8_sub_u i32_atomic_rmw16_sub_u i32_atomic_rmw_sub i64_atomic_rmw_sub;
            AtomicAnd  i32_atomic_rmw8_and_u i32_atomic_rmw16_and_u i32_atomic_rmw_and i64_atomic_rmw_and;
            AtomicOr   i32_atomic_rmw8_or_u i32_atomic_rmw16_or_u i32_atomic_rmw_or i64_atomic_rmw_or;
            AtomicXor  i32_atomic_rmw8_xor_u i32_atomic_rmw16_xor_u i32_atomic_rmw_xor i64_atomic_rmw_xor;
            AtomicCas  i32_atomic_rmw8_cmpxchg_u i32_atomic_rmw16_cmpxchg_u i32_atomic_rmw_cmpxchg i64_atomic_rmw_cmpxchg;
        }
    }

    /// Has `write` write an access, and gives that its alignment and displacement.
    #[inline]
    pub(super) fn access(
        &mut self,
        access: Value,
        write: impl FnOnce(&mut InstructionSink<'_>, MemArg),
    ) {
        self.access_before(access, 0, write);
    }

    /// As [`access`](Self::access), for an instruction that has `trailing` bytes after its displacement.
    #[inline]
    pub(super) fn access_before(
        &mut self,
        access: Value,
        trailing: usize,
        write: impl FnOnce(&mut InstructionSink<'_>, MemArg),
    ) {
        let (legal, inst) = (self.plan.legal, self.plan.legal.body.inst(access));
        let mut memarg = MemArg {
            offset: 0,
            align: inst.align().unwrap_or(1).ilog2(),
            target: MemArgTarget::Memory(0),
            ordering: None,
        };
        if !inst.has_displacement() {
            return write(&mut self.sink(), memarg);
        }
        let displacement = legal.body.inst(legal.displacement(access));
        memarg.offset = self.known_offset(displacement).unwrap_or(0);
        write(&mut self.sink(), memarg);
        if displacement.opcode == Opcode::Address {
            let kind = self.by_width(RelocKind::MemoryAddrLeb, RelocKind::MemoryAddrLeb64);
            let rest = self.out.bytes.split_off(self.out.bytes.len() - trailing);
            self.relocate(kind, Referent::Symbol(displacement.symbol()), displacement.offset());
            self.out.bytes.extend(rest);
        }
    }

    /// Most accesses are plain, to a word, and at a known offset. This writes those in place, and returns whether it did.
    #[inline(always)]
    fn short_access(&mut self, opcode: u8, access: Value) -> bool {
        let (legal, inst) = (self.plan.legal, self.plan.legal.body.inst(access));
        let offset = self.known_offset(legal.body.inst(legal.displacement(access)));
        let Some(offset) = offset.filter(|_| !inst.is_atomic()) else { return false };
        let align = inst.align().unwrap_or(1).ilog2();
        self.with_unsigned([opcode, align as u8], offset);
        true
    }

    /// The value of a displacement, unless the linker decides it.
    #[inline]
    fn known_offset(&self, displacement: &Inst) -> Option<u64> {
        if displacement.opcode == Opcode::Const {
            Some(displacement.bits())
        } else if displacement.opcode == Opcode::SlotAddress {
            Some(self.plan.frame.offset(displacement.slot()) + displacement.bits())
        } else {
            assert_eq!(displacement.opcode, Opcode::Address, "there is no other displacement");
            None
        }
    }
}
