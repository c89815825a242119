//! Loads, stores and atomic accesses.

use mirl_abi::MachineType::{self, F32, F64, I32, I64, Reference, V128};
use mirl_ir::internal::Inst;
use mirl_ir::{Immediate, Opcode, Type, Value};
use mirl_object::RelocKind;
use mirl_object::internal::{NAMES_MEMORY, leb};
use wasm_encoder::{InstructionSink, MemArg, MemArgTarget};

use super::Encoder;
use crate::encoded::Referent;
use crate::stackify::Step;
use crate::types::machine_type;

/// The opcode of a plain load of `bytes` bytes as a `ty`.
#[inline(always)]
fn load_opcode(ty: MachineType, bytes: u8, is_signed: bool) -> u8 {
    let signed_opcode = match (ty, bytes) {
        (I32, 4) => return 0x28,
        (I64, 8) => return 0x29,
        (F32, 4) => return 0x2a,
        (F64, 8) => return 0x2b,
        (I32, 1) => 0x2c,
        (I32, 2) => 0x2e,
        (I64, 1) => 0x30,
        (I64, 2) => 0x32,
        (I64, 4) => 0x34,
        (I32 | I64 | F32 | F64 | V128 | Reference(_), _) => {
            unreachable!("the legaliser leaves no load of {bytes} bytes as {ty:?}")
        }
    };
    // The load that extends with zeros follows the one that extends the sign.
    signed_opcode + u8::from(!is_signed)
}

/// The opcode of a plain store of `bytes` bytes of a `ty`.
#[inline(always)]
fn store_opcode(ty: MachineType, bytes: u8) -> u8 {
    match (ty, bytes) {
        (I32, 4) => 0x36,
        (I64, 8) => 0x37,
        (F32, 4) => 0x38,
        (F64, 8) => 0x39,
        (I32, 1) => 0x3a,
        (I32, 2) => 0x3b,
        (I64, 1) => 0x3c,
        (I64, 2) => 0x3d,
        (I64, 4) => 0x3e,
        (I32 | I64 | F32 | F64 | V128 | Reference(_), _) => {
            unreachable!("the legaliser leaves no store of {bytes} bytes of {ty:?}")
        }
    }
}

impl Encoder<'_> {
    /// A load takes in the extensions that are applied to its result at once.
    #[inline(always)]
    pub(super) fn load(&mut self, load: Value, following: &mut &[Step]) {
        let body = &self.plan.legal.body;
        let (bytes, is_atomic) = (body.inst(load).part_bytes(), body.inst(load).is_atomic());
        let mut ty = body.ty(load);
        let mut is_signed = self.plan.legal.has_declared
            && !is_atomic
            && self.take_sign_shifts(ty, bytes, following);
        while !is_atomic && let Some(&Step::Run(user)) = following.first() {
            let user_inst = body.inst(user);
            if user_inst.opcode == Opcode::SextPart && user_inst.part_bytes() == bytes {
                is_signed = true;
            } else if user_inst.opcode == Opcode::Sext {
                is_signed |= bytes == 4;
            } else if user_inst.opcode != Opcode::Zext || is_signed {
                break;
            }
            ty = body.ty(user);
            following.split_off_first();
        }
        match machine_type(ty) {
            Reference(_) => unreachable!("a reference never lies in memory"),
            V128 => self.access(load, |sink, memarg| _ = sink.v128_load(memarg)),
            ty @ (I32 | I64 | F32 | F64) if is_atomic => self.atomic_load(load, ty),
            ty @ (I32 | I64 | F32 | F64) => {
                self.plain_access(load_opcode(ty, bytes, is_signed), load)
            }
        }
    }

    /// Takes the steps that extend the sign of the lowest `bytes` of a `ty` without the feature `sign-ext`, if they follow.
    /// A module that was WebAssembly has had one instruction for the pair.
    #[inline]
    pub(super) fn take_sign_shifts(&self, ty: Type, bytes: u8, following: &mut &[Step]) -> bool {
        let [Step::Push(up), Step::Run(left), Step::Push(down), Step::Run(right), ref rest @ ..] =
            **following
        else {
            return false;
        };
        let (body, spare) = (&self.plan.legal.body, u64::from(ty.bits() - 8 * u32::from(bytes)));
        let extends = (body.opcode(left), body.opcode(right)) == (Opcode::Shl, Opcode::Ashr)
            && spare > 0
            && [up, down].iter().all(|&amount| body.as_constant(amount) == Some(spare))
            && self.plan.cx.module().is_standalone();
        if extends {
            *following = rest;
        }
        extends
    }

    #[inline(always)]
    pub(super) fn store(&mut self, store: Value) {
        let (body, inst) = (&self.plan.legal.body, self.plan.legal.body.inst(store));
        match machine_type(body.ty(inst.operand(1))) {
            Reference(_) => unreachable!("a reference never lies in memory"),
            V128 => self.access(store, |sink, memarg| _ = sink.v128_store(memarg)),
            ty @ (I32 | I64 | F32 | F64) if inst.is_atomic() => self.atomic_store(store, ty),
            ty @ (I32 | I64 | F32 | F64) => {
                self.plain_access(store_opcode(ty, inst.part_bytes()), store)
            }
        }
    }

    #[inline(never)]
    fn atomic_load(&mut self, load: Value, ty: MachineType) {
        let bytes = self.plan.legal.body.inst(load).part_bytes();
        self.access(load, |sink, memarg| {
            match (ty, bytes) {
                (I32, 1) => sink.i32_atomic_load8_u(memarg),
                (I32, 2) => sink.i32_atomic_load16_u(memarg),
                (I32, 4) => sink.i32_atomic_load(memarg),
                (I64, 1) => sink.i64_atomic_load8_u(memarg),
                (I64, 2) => sink.i64_atomic_load16_u(memarg),
                (I64, 4) => sink.i64_atomic_load32_u(memarg),
                (I64, 8) => sink.i64_atomic_load(memarg),
                (I32 | I64 | F32 | F64 | V128 | Reference(_), _) => {
                    unreachable!("the legaliser leaves no atomic load of {bytes} bytes as {ty:?}")
                }
            };
        });
    }

    #[inline(never)]
    fn atomic_store(&mut self, store: Value, ty: MachineType) {
        let bytes = self.plan.legal.body.inst(store).part_bytes();
        self.access(store, |sink, memarg| {
            match (ty, bytes) {
                (I32, 1) => sink.i32_atomic_store8(memarg),
                (I32, 2) => sink.i32_atomic_store16(memarg),
                (I32, 4) => sink.i32_atomic_store(memarg),
                (I64, 1) => sink.i64_atomic_store8(memarg),
                (I64, 2) => sink.i64_atomic_store16(memarg),
                (I64, 4) => sink.i64_atomic_store32(memarg),
                (I64, 8) => sink.i64_atomic_store(memarg),
                (I32 | I64 | F32 | F64 | V128 | Reference(_), _) => {
                    unreachable!("the legaliser leaves no atomic store of {bytes} bytes of {ty:?}")
                }
            };
        });
    }

    pub(super) fn atomic(&mut self, access: Value) {
        let inst = self.plan.legal.body.inst(access);
        let operation = match inst.typed_immediate() {
            Some(Immediate::Atomic(operation)) => operation,
            Some(Immediate::Field(_) | Immediate::Type(_) | Immediate::Relaxed(_)) | None => {
                inst.opcode
            }
        };
        macro_rules! table {
            ($($opcode:ident $on_1:ident $on_2:ident $on_4:ident $on_8:ident;)*) => {
                self.access(access, |sink, memarg| {
                    match (operation, inst.part_bytes()) {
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
        let displacement = if inst.opcode == Opcode::MemoryAtomic {
            memarg.align = inst.part_bytes().ilog2();
            legal.body.inst(legal.body.operands(access)[0])
        } else if inst.has_displacement() {
            legal.body.inst(legal.displacement(access))
        } else {
            return write(&mut self.sink(), memarg);
        };
        if displacement.opcode == Opcode::Entity {
            write(&mut self.sink(), memarg);
            let rest = self.out.bytes.split_off(self.out.bytes.len() - trailing);
            self.declared_place(displacement);
            return self.out.bytes.extend(rest);
        }
        memarg.offset = self.known_offset(displacement).unwrap_or(0);
        write(&mut self.sink(), memarg);
        if displacement.opcode == Opcode::Address {
            let rest = self.out.bytes.split_off(self.out.bytes.len() - trailing);
            self.relocate_displacement(displacement);
            self.out.bytes.extend(rest);
        }
    }

    /// Writes a load or a store whose opcode is one byte.
    #[inline(always)]
    fn plain_access(&mut self, opcode: u8, access: Value) {
        let (legal, inst) = (self.plan.legal, self.plan.legal.body.inst(access));
        let displacement = legal.body.inst(legal.displacement(access));
        let offset = self.known_offset(displacement);
        self.out.bytes.extend_from_slice(&[opcode, inst.align().unwrap_or(1).ilog2() as u8]);
        leb::unsigned(&mut self.out.bytes, offset.unwrap_or(0));
        if offset.is_none() {
            match displacement.opcode == Opcode::Entity {
                true => self.declared_place(displacement),
                false => self.relocate_displacement(displacement),
            }
        }
    }

    /// Puts the memory and the offset of `entity` into the access that was just written with zero for both.
    #[inline(never)]
    fn declared_place(&mut self, entity: &Inst) {
        self.out.bytes.pop();
        if !self.plan.cx.is_sole(entity.symbol()) {
            *self.out.bytes.last_mut().expect("the alignment comes first") |= NAMES_MEMORY;
            self.index_of(RelocKind::MemargMemoryLeb, Referent::Symbol(entity.symbol()));
        }
        leb::unsigned(&mut self.out.bytes, entity.bits());
    }

    #[inline(never)]
    fn relocate_displacement(&mut self, address: &Inst) {
        let kind = self.by_width(RelocKind::MemoryAddrLeb, RelocKind::MemoryAddrLeb64);
        self.relocate(kind, Referent::Symbol(address.symbol()), address.offset());
    }

    /// The value of a displacement, unless it names a symbol.
    #[inline]
    fn known_offset(&self, displacement: &Inst) -> Option<u64> {
        if displacement.opcode == Opcode::Const {
            Some(displacement.bits())
        } else if displacement.opcode == Opcode::SlotAddress {
            Some(self.plan.frame.offset(displacement.slot()) + displacement.bits())
        } else {
            assert!(displacement.named_symbol().is_some(), "there is no other displacement");
            None
        }
    }
}
