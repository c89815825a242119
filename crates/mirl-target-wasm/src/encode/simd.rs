//! Vector instructions that have immediates, and the accesses that take in a neighbouring instruction.

use mirl_abi::MachineType;
use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};
use mirl_legal::{Extra, Simd};
use wasm_encoder::{InstructionSink, MemArg};

use super::{Encoder, simd_table};
use crate::stackify::Step;
use crate::types::machine_type;

const SIMD: u8 = 0xfd;
/// The others follow in the order of [`Relaxed`](mirl_ir::Relaxed).
const FIRST_RELAXED: u32 = 0x100;

impl Encoder<'_> {
    pub(super) fn vector_bits(&self, constant: Value) -> i128 {
        let word = |index| i128::from(self.plan.legal.body.constant_word(constant, index));
        word(0) | word(1) << 64
    }

    pub(super) fn shuffle(&mut self, shuffle: Value) {
        let indices = self.vector_bits(self.plan.legal.displacement(shuffle));
        self.sink().i8x16_shuffle(indices.to_le_bytes());
    }

    pub(super) fn relaxed(&mut self, inst: &Inst) {
        self.prefixed(SIMD, FIRST_RELAXED + inst.immediate());
    }

    pub(super) fn simd(&mut self, value: Value, following: &mut &[Step]) {
        let body = &self.plan.legal.body;
        let bytes = body.inst(value).part_bytes();
        let scalar = || body.ty(*body.operands(value).last().expect("there is an operand"));
        match Simd::of(body.inst(value)).expect("the opcode is `simd`") {
            Simd::Plain(opcode) => simd_table::plain(&mut self.sink(), opcode, bytes),
            Simd::Extra(extra) => simd_table::extra(&mut self.sink(), extra, bytes),
            Simd::Splat => splat(&mut self.sink(), Lanes::of(scalar(), bytes)),
            Simd::Replace(lane) => replace(&mut self.sink(), Lanes::of(scalar(), bytes), lane),
            Simd::Extract(lane) => match following.first().and_then(|step| step.instruction()) {
                Some(store) if self.stores_lane(store, bytes) => {
                    following.split_off_first();
                    self.store_lane(store, lane);
                }
                Some(user)
                    if body.opcode(user) == Opcode::SextPart
                        && body.inst(user).part_bytes() == bytes =>
                {
                    following.split_off_first();
                    extract(&mut self.sink(), Lanes::of(body.ty(value), bytes), lane, true);
                }
                _ => {
                    let is_signed = self.take_sign_shifts(body.ty(value), bytes, following);
                    extract(&mut self.sink(), Lanes::of(body.ty(value), bytes), lane, is_signed);
                }
            },
        }
    }

    fn stores_lane(&self, user: Value, bytes: u8) -> bool {
        let inst = self.plan.legal.body.inst(user);
        matches!(inst.opcode, Opcode::Store | Opcode::StorePart)
            && inst.part_bytes() == bytes
            && !inst.is_atomic()
    }

    /// The lane comes after the displacement, which may be a relocation site.
    fn store_lane(&mut self, store: Value, lane: u8) {
        let bytes = self.plan.legal.body.inst(store).part_bytes();
        self.access_before(store, 1, |sink, memarg| {
            match bytes {
                1 => sink.v128_store8_lane(memarg, lane),
                2 => sink.v128_store16_lane(memarg, lane),
                4 => sink.v128_store32_lane(memarg, lane),
                8 => sink.v128_store64_lane(memarg, lane),
                _ => unreachable!("no lane has {bytes} bytes"),
            };
        });
    }

    /// Writes a load together with the vector instruction that follows it, if the machine has that pair.
    pub(super) fn vector_load(&mut self, load: Value, following: &mut &[Step]) -> bool {
        let body = &self.plan.legal.body;
        let Some(user) = following.first().and_then(|step| step.instruction()) else {
            return false;
        };
        let (bytes, user) = (body.inst(load).part_bytes(), body.inst(user));
        let Some(operation) = Simd::of(user).filter(|_| !body.inst(load).is_atomic()) else {
            return false;
        };
        let widening =
            following.get(1).and_then(|step| step.instruction()).map(|next| body.inst(next));
        let widening = widening.filter(|_| bytes == 8).and_then(|next| {
            let Simd::Extra(extra @ (Extra::ZextLow | Extra::SextLow)) = Simd::of(next)? else {
                return None;
            };
            Some((next.part_bytes(), extra == Extra::SextLow))
        });
        match (operation, widening) {
            _ if user.part_bytes() != bytes => return false,
            (Simd::Splat, Some((lane_bytes, signed))) => {
                self.access(load, |sink, memarg| load_widened(sink, memarg, lane_bytes, signed));
                following.split_off_first();
            }
            (Simd::Splat, None) if self.keeps_first_lane(&following[1..], bytes) => {
                self.access(load, |sink, memarg| match bytes {
                    4 => _ = sink.v128_load32_zero(memarg),
                    _ => _ = sink.v128_load64_zero(memarg),
                });
                *following = &following[2..];
            }
            (Simd::Splat, None) => {
                self.access(load, |sink, memarg| load_splat(sink, memarg, bytes))
            }
            _ => return false,
        }
        following.split_off_first();
        true
    }

    /// Whether `steps` start by clearing all but the first lane, as those that a `load32_zero` or `load64_zero` is read as do.
    fn keeps_first_lane(&self, steps: &[Step], bytes: u8) -> bool {
        let (body, &[Step::Push(mask), Step::Run(and), ..]) = (&self.plan.legal.body, steps) else {
            return false;
        };
        Simd::of(body.inst(and)) == Some(Simd::Plain(Opcode::And))
            && body.opcode(mask) == Opcode::Const
            && bytes >= 4
            && self.vector_bits(mask) == (1 << (8 * bytes)) - 1
            && self.plan.cx.module().is_standalone()
    }
}

fn load_splat(sink: &mut InstructionSink<'_>, memarg: MemArg, bytes: u8) {
    match bytes {
        1 => sink.v128_load8_splat(memarg),
        2 => sink.v128_load16_splat(memarg),
        4 => sink.v128_load32_splat(memarg),
        8 => sink.v128_load64_splat(memarg),
        _ => unreachable!("no lane has {bytes} bytes"),
    };
}

fn load_widened(sink: &mut InstructionSink<'_>, memarg: MemArg, lane_bytes: u8, signed: bool) {
    match (lane_bytes, signed) {
        (2, false) => sink.v128_load8x8_u(memarg),
        (2, true) => sink.v128_load8x8_s(memarg),
        (4, false) => sink.v128_load16x4_u(memarg),
        (4, true) => sink.v128_load16x4_s(memarg),
        (8, false) => sink.v128_load32x2_u(memarg),
        (8, true) => sink.v128_load32x2_s(memarg),
        _ => unreachable!("no widened lane has {lane_bytes} bytes"),
    };
}

/// How an instruction divides a vector into lanes.
#[derive(Clone, Copy)]
enum Lanes {
    I8x16,
    I16x8,
    I32x4,
    I64x2,
    F32x4,
    F64x2,
}

impl Lanes {
    /// Lanes of `bytes` each, whose values have the type `scalar` outside the vector.
    fn of(scalar: Type, bytes: u8) -> Self {
        match (machine_type(scalar), bytes) {
            (MachineType::I32, 1) => Self::I8x16,
            (MachineType::I32, 2) => Self::I16x8,
            (MachineType::I32, 4) => Self::I32x4,
            (MachineType::I64, 8) => Self::I64x2,
            (MachineType::F32, 4) => Self::F32x4,
            (MachineType::F64, 8) => Self::F64x2,
            _ => unreachable!("the legaliser leaves no lane of {bytes} bytes as {scalar}"),
        }
    }
}

fn splat(sink: &mut InstructionSink<'_>, lanes: Lanes) {
    match lanes {
        Lanes::I8x16 => sink.i8x16_splat(),
        Lanes::I16x8 => sink.i16x8_splat(),
        Lanes::I32x4 => sink.i32x4_splat(),
        Lanes::I64x2 => sink.i64x2_splat(),
        Lanes::F32x4 => sink.f32x4_splat(),
        Lanes::F64x2 => sink.f64x2_splat(),
    };
}

fn replace(sink: &mut InstructionSink<'_>, lanes: Lanes, lane: u8) {
    match lanes {
        Lanes::I8x16 => sink.i8x16_replace_lane(lane),
        Lanes::I16x8 => sink.i16x8_replace_lane(lane),
        Lanes::I32x4 => sink.i32x4_replace_lane(lane),
        Lanes::I64x2 => sink.i64x2_replace_lane(lane),
        Lanes::F32x4 => sink.f32x4_replace_lane(lane),
        Lanes::F64x2 => sink.f64x2_replace_lane(lane),
    };
}

fn extract(sink: &mut InstructionSink<'_>, lanes: Lanes, lane: u8, signed: bool) {
    match lanes {
        Lanes::I8x16 if signed => sink.i8x16_extract_lane_s(lane),
        Lanes::I8x16 => sink.i8x16_extract_lane_u(lane),
        Lanes::I16x8 if signed => sink.i16x8_extract_lane_s(lane),
        Lanes::I16x8 => sink.i16x8_extract_lane_u(lane),
        Lanes::I32x4 => sink.i32x4_extract_lane(lane),
        Lanes::I64x2 => sink.i64x2_extract_lane(lane),
        Lanes::F32x4 => sink.f32x4_extract_lane(lane),
        Lanes::F64x2 => sink.f64x2_extract_lane(lane),
    };
}
