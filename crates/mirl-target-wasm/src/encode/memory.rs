//! Loads, stores and atomic accesses.

use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};
use mirl_object::internal::RelocKind;
use wasm_encoder::{InstructionSink, MemArg, MemArgTarget};

use super::Encoder;
use crate::code::Referent;
use crate::stackify::Step;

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
            match body.opcode(user) {
                Opcode::SextPart if body.inst(user).part_bytes == bytes => is_signed = true,
                Opcode::Sext => is_signed |= bytes == 4,
                Opcode::Zext if !is_signed => {}
                _ => break,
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
        self.access(load, |sink, place| {
            match (ty, bytes, is_signed) {
                (Type::I32, 1, _) if is_atomic => sink.i32_atomic_load8_u(place),
                (Type::I32, 2, _) if is_atomic => sink.i32_atomic_load16_u(place),
                (Type::I32, _, _) if is_atomic => sink.i32_atomic_load(place),
                _ if is_atomic => sink.i64_atomic_load(place),
                (Type::I32, 4, _) => sink.i32_load(place),
                (Type::I32, 1, false) => sink.i32_load8_u(place),
                (Type::I32, 1, true) => sink.i32_load8_s(place),
                (Type::I32, _, false) => sink.i32_load16_u(place),
                (Type::I32, _, true) => sink.i32_load16_s(place),
                (Type::I64, 8, _) => sink.i64_load(place),
                (Type::I64, 1, false) => sink.i64_load8_u(place),
                (Type::I64, 1, true) => sink.i64_load8_s(place),
                (Type::I64, 2, false) => sink.i64_load16_u(place),
                (Type::I64, 2, true) => sink.i64_load16_s(place),
                (Type::I64, _, false) => sink.i64_load32_u(place),
                (Type::I64, _, true) => sink.i64_load32_s(place),
                (Type::F32, ..) => sink.f32_load(place),
                (Type::F64, ..) => sink.f64_load(place),
                _ => sink.v128_load(place),
            };
        });
    }

    #[inline]
    pub(super) fn store(&mut self, store: Value) {
        let (body, inst) = (&self.plan.legal.body, self.plan.legal.body.inst(store));
        if (body.ty(inst.operand(1)), inst.part_bytes) == (Type::I32, 4)
            && self.short_access(I32_STORE, store)
        {
            return;
        }
        self.access(store, |sink, place| {
            match (inst.is_atomic(), body.ty(inst.operand(1)), inst.part_bytes) {
                (false, Type::I32, 1) => sink.i32_store8(place),
                (false, Type::I32, 2) => sink.i32_store16(place),
                (false, Type::I32, _) => sink.i32_store(place),
                (false, Type::I64, 1) => sink.i64_store8(place),
                (false, Type::I64, 2) => sink.i64_store16(place),
                (false, Type::I64, 4) => sink.i64_store32(place),
                (false, Type::I64, _) => sink.i64_store(place),
                (false, Type::F32, _) => sink.f32_store(place),
                (false, Type::F64, _) => sink.f64_store(place),
                (false, ..) => sink.v128_store(place),
                (true, Type::I32, 1) => sink.i32_atomic_store8(place),
                (true, Type::I32, 2) => sink.i32_atomic_store16(place),
                (true, Type::I32, _) => sink.i32_atomic_store(place),
                (true, _, 1) => sink.i64_atomic_store8(place),
                (true, _, 2) => sink.i64_atomic_store16(place),
                (true, _, 4) => sink.i64_atomic_store32(place),
                (true, ..) => sink.i64_atomic_store(place),
            };
        });
    }

    pub(super) fn atomic(&mut self, access: Value) {
        let inst = self.plan.legal.body.inst(access);
        macro_rules! table {
            ($($opcode:ident $on_1:ident $on_2:ident $on_4:ident $on_8:ident;)*) => {
                self.access(access, |sink, place| {
                    match (inst.opcode, inst.part_bytes) {
                        $(
                            (Opcode::$opcode, 1) => sink.$on_1(place),
                            (Opcode::$opcode, 2) => sink.$on_2(place),
                            (Opcode::$opcode, 4) => sink.$on_4(place),
                            (Opcode::$opcode, _) => sink.$on_8(place),
                        )*
                        (Opcode::AtomicWait, 4) => sink.memory_atomic_wait32(place),
                        (Opcode::AtomicWait, _) => sink.memory_atomic_wait64(place),
                        (Opcode::AtomicNotify, _) => sink.memory_atomic_notify(place),
                        (opcode, _) => unreachable!("the legaliser leaves no `{opcode}`"),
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

    /// The same, for an instruction that has so many bytes after its displacement.
    #[inline]
    pub(super) fn access_before(
        &mut self,
        access: Value,
        trailing: usize,
        write: impl FnOnce(&mut InstructionSink<'_>, MemArg),
    ) {
        let (legal, inst) = (self.plan.legal, self.plan.legal.body.inst(access));
        let mut place = MemArg {
            offset: 0,
            align: inst.align().unwrap_or(1).ilog2(),
            target: MemArgTarget::Memory(0),
            ordering: None,
        };
        if !inst.has_displacement() {
            return write(&mut self.sink(), place);
        }
        let displacement = legal.body.inst(legal.displacement(access));
        place.offset = self.known_offset(displacement).unwrap_or(0);
        write(&mut self.sink(), place);
        if displacement.opcode == Opcode::Address {
            let kind = self.by_width(RelocKind::MemoryAddrLeb, RelocKind::MemoryAddrLeb64);
            let rest = self.out.bytes.split_off(self.out.bytes.len() - trailing);
            self.hole(kind, Referent::Symbol(displacement.symbol()), displacement.offset());
            self.out.bytes.extend(rest);
        }
    }

    /// Most accesses are plain, to a word, and at a known offset. This writes those in place, and says if it did.
    #[inline(always)]
    fn short_access(&mut self, opcode: u8, access: Value) -> bool {
        let (legal, inst) = (self.plan.legal, self.plan.legal.body.inst(access));
        let offset = self.known_offset(legal.body.inst(legal.displacement(access)));
        let Some(offset) = offset.filter(|_| !inst.is_atomic()) else { return false };
        let align = inst.align().unwrap_or(1).ilog2();
        self.with_unsigned([opcode, align as u8], offset);
        true
    }

    /// A displacement, unless the linker decides it.
    #[inline]
    fn known_offset(&self, displacement: &Inst) -> Option<u64> {
        match displacement.opcode {
            Opcode::Const => Some(displacement.bits()),
            Opcode::SlotAddress => {
                Some(self.plan.frame.offset(displacement.slot()) + displacement.bits())
            }
            _ => None,
        }
    }
}
