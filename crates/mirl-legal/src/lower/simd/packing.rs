//! Puts lanes into registers, and takes them out.
//!
//! A vector that was packed from scalars remembers them. So a lane is often free, a splat is known to be
//! one, and a packing that nobody needs is left unused.

use mirl_abi::Pieces;
use mirl_ir::{Opcode, Type, Value};

use super::REGISTER;
use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals, Values};
use crate::simd::Simd;

/// The bytes of a lane across an edge or a call. A mask fills exactly one register there.
pub(in crate::lower) fn usual_lane_bytes(ty: Type) -> u8 {
    (if ty.lane_bits() == 1 { REGISTER as u32 / ty.lane_count() } else { ty.lane_bits() / 8 }) as u8
}

impl Legaliser<'_> {
    pub(in crate::lower) fn registers(&self, val: Val) -> Values {
        self.parts(val).iter().map(|register| register.value()).collect()
    }

    pub(in crate::lower) fn pack_registers(
        &mut self,
        ty: Type,
        lane_bytes: u8,
        registers: &[Value],
    ) -> Val {
        self.join_packed(ty, lane_bytes, registers, &[])
    }

    /// A vector from the machine values that an edge or a call brings.
    pub(in crate::lower) fn receive_packed(
        &mut self,
        ty: Type,
        upper: Upper,
        registers: &[Value],
    ) -> Val {
        let lane_bytes = usual_lane_bytes(ty);
        if ty.lane_bits() > 1 || upper != Upper::UNKNOWN {
            return self.pack_registers(ty, lane_bytes, registers);
        }
        // A caller vouches only for the lowest bit of each lane.
        let lanes = self.pack_registers(int_lanes(ty, lane_bytes), lane_bytes, registers);
        self.lowest_bits(lanes)
    }

    pub(in crate::lower) fn pack(&mut self, ty: Type, lanes: &[Val]) -> Val {
        let lane_bytes = usual_lane_bytes(ty);
        let mut filled = Vals::from_slice(lanes);
        if ty.lane_bits() == 1 {
            let wide = Type::working_int(u32::from(lane_bytes) * 8);
            filled = lanes.iter().map(|&lane| self.resize(lane, wide, true)).collect();
        }
        let groups = filled.chunks(REGISTER / usize::from(lane_bytes));
        let registers: Values = groups.map(|group| self.pack_register(group, lane_bytes)).collect();
        self.join_packed(ty, lane_bytes, &registers, lanes)
    }

    /// Starts from the constant lanes, or from a splat of the commonest value, and replaces what differs.
    fn pack_register(&mut self, lanes: &[Val], lane_bytes: u8) -> Value {
        let count = |wanted: Value| lanes.iter().filter(|lane| lane.value() == wanted).count();
        let (constants, variables): (Vals, Vals) =
            lanes.iter().copied().partition(|&lane| self.as_constant(lane).is_some());
        let variables = variables
            .iter()
            .map(|lane| lane.value())
            .filter(|&value| self.out.body.opcode(value) != Opcode::Any);
        let commonest = variables
            .rev()
            .max_by_key(|&value| count(value))
            .filter(|&value| count(value) > constants.len());
        let mut register = match commonest {
            Some(value) => self.emit_simd(Simd::Splat, lane_bytes, &[value], Pieces::V128),
            None => {
                let bits = |lane| u128::from(self.as_constant(lane).unwrap_or(0));
                let bits = lanes
                    .iter()
                    .rev()
                    .fold(0, |above, &lane| above << (8 * lane_bytes) | bits(lane));
                self.register_constant(bits)
            }
        };
        for (&lane, position) in lanes.iter().zip(0..) {
            let is_there =
                commonest.map_or(self.as_constant(lane).is_some(), |value| value == lane.value());
            if !is_there && self.out.body.opcode(lane.value()) != Opcode::Any {
                register = self.emit_simd(
                    Simd::Replace(position),
                    lane_bytes,
                    &[register, lane.value()],
                    Pieces::V128,
                );
            }
        }
        register
    }

    pub(super) fn register_constant(&mut self, bits: u128) -> Value {
        self.out.body.constant_from_words(Pieces::V128, &[bits as u64, (bits >> 64) as u64])
    }

    pub(in crate::lower) fn packed_lane(&mut self, val: Val, index: usize) -> Val {
        if let Some(lanes) = self.known_lanes(val) {
            return lanes[index];
        }
        let (register, position) = self.locate(val, index);
        let held =
            if val.bits() == 1 { int_lanes(val.ty, val.lane_bytes()) } else { val.ty }.lane_type();
        let register = self.registers(val)[register];
        let scalar = self.emit_simd(
            Simd::Extract(position),
            val.lane_bytes(),
            &[register],
            self.machine_type(held),
        );
        self.resize(Val::new(held, scalar, Upper::ZEROS), val.ty.lane_type(), false)
    }

    pub(in crate::lower) fn replace_packed_lane(
        &mut self,
        val: Val,
        index: usize,
        mut new: Val,
    ) -> Val {
        if let Some(lanes) = self.known_lanes(val).filter(|lanes| lanes.len() <= REGISTER) {
            let mut lanes = Vals::from_slice(lanes);
            lanes[index] = new;
            return self.pack(val.ty, &lanes);
        }
        if val.bits() == 1 {
            new = self.resize(new, int_lanes(val.ty, val.lane_bytes()).lane_type(), true);
        }
        let ((register, position), mut registers) = (self.locate(val, index), self.registers(val));
        let operands = [registers[register], new.value()];
        registers[register] =
            self.emit_simd(Simd::Replace(position), val.lane_bytes(), &operands, Pieces::V128);
        self.pack_registers(val.ty, val.lane_bytes(), &registers)
    }

    fn locate(&self, val: Val, index: usize) -> (usize, u8) {
        let per_register = REGISTER / usize::from(val.lane_bytes());
        (index / per_register, (index % per_register) as u8)
    }

    /// The scalar that is known to be in every lane.
    pub(in crate::lower) fn splatted(&self, val: Val) -> Option<Val> {
        let (&first, others) = self.known_lanes(val)?.split_first()?;
        let constant = self.as_constant(first);
        let is_same = |&lane: &Val| {
            lane.value() == first.value()
                || constant.is_some() && self.as_constant(lane) == constant
        };
        others.iter().all(is_same).then_some(first)
    }

    /// The same registers as another vector.
    pub(in crate::lower) fn repack(&mut self, val: Val, ty: Type) -> Val {
        let lane_bytes = if ty.lane_bits() == 1 { val.lane_bytes() } else { usual_lane_bytes(ty) };
        self.pack_registers(ty, lane_bytes, &self.registers(val))
    }

    /// A mask as integers of all ones or all zeros, of so many bytes.
    pub(super) fn mask_bits(&mut self, mask: Val, lane_bytes: u8) -> Val {
        let bits = self.repack(mask, int_lanes(mask.ty, mask.lane_bytes()));
        self.resize_packed(bits, int_lanes(mask.ty, lane_bytes), true)
    }

    /// The same vector; if it is a mask, with lanes of so many bytes.
    pub(in crate::lower) fn with_lane_bytes(&mut self, val: Val, lane_bytes: u8) -> Val {
        if val.lane_bytes() == lane_bytes {
            return val;
        }
        let bits = self.mask_bits(val, lane_bytes);
        self.repack(bits, val.ty)
    }

    pub(super) fn lowest_bits(&mut self, val: Val) -> Val {
        let raised = self.binary(Opcode::Shl, val, i64::from(val.bits()) - 1);
        let spread = self.binary(Opcode::Ashr, raised, i64::from(val.bits()) - 1);
        self.repack(spread, val.ty.with_lane_type(Type::I1))
    }
}

/// As many lanes as `like` has, each an integer of so many bytes.
pub(super) fn int_lanes(like: Type, lane_bytes: u8) -> Type {
    like.with_lane_type(Type::working_int(u32::from(lane_bytes) * 8))
}
