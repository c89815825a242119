//! Vector instructions that have immediates, and the accesses that take in a neighbouring instruction.

use mirl_ir::{Opcode, Type, Value};
use mirl_legal::internal::{Extra, Simd};
use wasm_encoder::{InstructionSink, MemArg};

use super::{Encoder, simd_table};
use crate::stackify::Step;

impl Encoder<'_> {
    pub(super) fn vector_bits(&self, constant: Value) -> i128 {
        let word = |index| i128::from(self.plan.legal.body.constant_word(constant, index));
        word(0) | word(1) << 64
    }

    pub(super) fn shuffle(&mut self, shuffle: Value) {
        let indices = self.vector_bits(self.plan.legal.displacement(shuffle));
        self.sink().i8x16_shuffle(indices.to_le_bytes());
    }

    pub(super) fn simd(&mut self, value: Value, following: &mut &[Step]) {
        let body = &self.plan.legal.body;
        let bytes = body.inst(value).part_bytes;
        let scalar = || body.ty(*body.operands(value).last().expect("there is an operand"));
        match Simd::of(body.inst(value)).expect("the opcode is `simd`") {
            Simd::Plain(opcode) => simd_table::plain(&mut self.sink(), opcode, bytes),
            Simd::Extra(extra) => simd_table::extra(&mut self.sink(), extra, bytes),
            Simd::Splat => splat(&mut self.sink(), scalar(), bytes),
            Simd::Replace(lane) => replace(&mut self.sink(), scalar(), bytes, lane),
            Simd::Extract(lane) => match following.first().and_then(|step| step.instruction()) {
                Some(store) if self.stores_lane(store, bytes) => {
                    following.split_off_first();
                    self.store_lane(store, lane);
                }
                Some(user)
                    if body.opcode(user) == Opcode::SextPart
                        && body.inst(user).part_bytes == bytes =>
                {
                    following.split_off_first();
                    extract(&mut self.sink(), Type::I32, bytes, lane, true);
                }
                _ => extract(&mut self.sink(), body.ty(value), bytes, lane, false),
            },
        }
    }

    fn stores_lane(&self, user: Value, bytes: u8) -> bool {
        let inst = self.plan.legal.body.inst(user);
        matches!(inst.opcode, Opcode::Store | Opcode::StorePart)
            && inst.part_bytes == bytes
            && !inst.is_atomic()
    }

    /// The lane comes after the displacement, which may be a hole.
    fn store_lane(&mut self, store: Value, lane: u8) {
        let bytes = self.plan.legal.body.inst(store).part_bytes;
        self.access_before(store, 1, |sink, place| {
            match bytes {
                1 => sink.v128_store8_lane(place, lane),
                2 => sink.v128_store16_lane(place, lane),
                4 => sink.v128_store32_lane(place, lane),
                _ => sink.v128_store64_lane(place, lane),
            };
        });
    }

    /// Writes a load together with the vector instruction that follows it, if the machine has that pair.
    pub(super) fn vector_load(&mut self, load: Value, following: &mut &[Step]) -> bool {
        let body = &self.plan.legal.body;
        let Some(user) = following.first().and_then(|step| step.instruction()) else {
            return false;
        };
        let (bytes, user) = (body.inst(load).part_bytes, body.inst(user));
        let Some(operation) = Simd::of(user).filter(|_| !body.inst(load).is_atomic()) else {
            return false;
        };
        let widening =
            following.get(1).and_then(|step| step.instruction()).map(|next| body.inst(next));
        let widening = widening.filter(|_| bytes == 8).and_then(|next| match Simd::of(next)? {
            Simd::Extra(extra @ (Extra::ZextLow | Extra::SextLow)) => {
                Some((next.part_bytes, extra == Extra::SextLow))
            }
            _ => None,
        });
        match (operation, widening) {
            _ if user.part_bytes != bytes => return false,
            (Simd::Splat, Some((lane_bytes, signed))) => {
                self.access(load, |sink, place| load_widened(sink, place, lane_bytes, signed));
                following.split_off_first();
            }
            (Simd::Splat, None) => self.access(load, |sink, place| load_splat(sink, place, bytes)),
            _ => return false,
        }
        following.split_off_first();
        true
    }
}

fn load_splat(sink: &mut InstructionSink<'_>, place: MemArg, bytes: u8) {
    match bytes {
        1 => sink.v128_load8_splat(place),
        2 => sink.v128_load16_splat(place),
        4 => sink.v128_load32_splat(place),
        _ => sink.v128_load64_splat(place),
    };
}

fn load_widened(sink: &mut InstructionSink<'_>, place: MemArg, lane_bytes: u8, signed: bool) {
    match (lane_bytes, signed) {
        (2, false) => sink.v128_load8x8_u(place),
        (2, true) => sink.v128_load8x8_s(place),
        (4, false) => sink.v128_load16x4_u(place),
        (4, true) => sink.v128_load16x4_s(place),
        (_, false) => sink.v128_load32x2_u(place),
        (_, true) => sink.v128_load32x2_s(place),
    };
}

fn splat(sink: &mut InstructionSink<'_>, scalar: Type, bytes: u8) {
    match (scalar, bytes) {
        (Type::F32, _) => sink.f32x4_splat(),
        (Type::F64, _) => sink.f64x2_splat(),
        (_, 1) => sink.i8x16_splat(),
        (_, 2) => sink.i16x8_splat(),
        (_, 4) => sink.i32x4_splat(),
        _ => sink.i64x2_splat(),
    };
}

fn replace(sink: &mut InstructionSink<'_>, scalar: Type, bytes: u8, lane: u8) {
    match (scalar, bytes) {
        (Type::F32, _) => sink.f32x4_replace_lane(lane),
        (Type::F64, _) => sink.f64x2_replace_lane(lane),
        (_, 1) => sink.i8x16_replace_lane(lane),
        (_, 2) => sink.i16x8_replace_lane(lane),
        (_, 4) => sink.i32x4_replace_lane(lane),
        _ => sink.i64x2_replace_lane(lane),
    };
}

fn extract(sink: &mut InstructionSink<'_>, scalar: Type, bytes: u8, lane: u8, signed: bool) {
    match (scalar, bytes, signed) {
        (Type::F32, ..) => sink.f32x4_extract_lane(lane),
        (Type::F64, ..) => sink.f64x2_extract_lane(lane),
        (_, 1, false) => sink.i8x16_extract_lane_u(lane),
        (_, 1, true) => sink.i8x16_extract_lane_s(lane),
        (_, 2, false) => sink.i16x8_extract_lane_u(lane),
        (_, 2, true) => sink.i16x8_extract_lane_s(lane),
        (_, 4, _) => sink.i32x4_extract_lane(lane),
        _ => sink.i64x2_extract_lane(lane),
    };
}
