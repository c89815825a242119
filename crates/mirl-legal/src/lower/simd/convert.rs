//! Conversions of packed vectors. Lanes double or halve one step at a time.

use mirl_abi::Pieces;
use mirl_ir::Opcode::{self, *};
use mirl_ir::{Flags, Type, Value};

use super::REGISTER;
use super::packing::{int_lanes, usual_lane_bytes};
use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Values};
use crate::simd::{Extra, Simd};

fn register_count(ty: Type) -> usize {
    (ty.bits() as usize).div_ceil(8 * REGISTER)
}

impl Legaliser<'_> {
    pub(super) fn convert_packed(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        val: Val,
        to: Type,
    ) -> Option<Val> {
        let (ints, is_unchecked) = (int_lanes(to, 4), flags.contains(Flags::UNCHECKED));
        Some(match opcode {
            Trunc | Zext | Sext | PtrToInt | IntToPtr => {
                self.resize_packed(val, to, opcode == Sext)
            }
            TruncSsat | TruncUsat => self.narrow_saturating(opcode, val, to)?,
            Fpext => self.widen_halves(opcode, val, to),
            Fptrunc => self.narrow_halves(opcode, 4, val, to),
            Uitofp | Sitofp if val.bits() <= 32 => {
                let val = self.resize_packed(val, ints, opcode == Sitofp);
                if to.lane_bits() == 32 {
                    self.each_register(opcode, to, &[val])
                } else {
                    self.widen_halves(opcode, val, to)
                }
            }
            FptouiSat | FptosiSat if to == ints => self.saturate_to_i32(opcode, val),
            Fptoui | Fptosi if is_unchecked && to.lane_bits() <= 32 => {
                let whole =
                    self.saturate_to_i32(if opcode == Fptoui { FptouiSat } else { FptosiSat }, val);
                self.resize_packed(whole, to, false)
            }
            _ => return None,
        })
    }

    fn saturate_to_i32(&mut self, opcode: Opcode, val: Val) -> Val {
        let ints = int_lanes(val.ty, 4);
        if val.bits() == 32 {
            self.each_register(opcode, ints, &[val])
        } else {
            self.narrow_halves(opcode, 8, val, ints)
        }
    }

    pub(super) fn resize_packed(&mut self, mut val: Val, to: Type, signed: bool) -> Val {
        if val.ty == to {
            return val;
        }
        if let Some(scalar) = self.splatted(val) {
            let scalar = self.resize(scalar, to.lane_type(), signed);
            return self.pack(to, &vec![scalar; to.lane_count() as usize]);
        }
        if val.bits() == 1 {
            let ones = self.mask_bits(val, usual_lane_bytes(to));
            return if signed { ones } else { self.negate(ones) };
        }
        if to.lane_bits() == 1 {
            return self.lowest_bits(val);
        }
        if to.lane_bits() < val.bits() {
            let (kept, stride) = (usize::from(usual_lane_bytes(to)), usize::from(val.lane_bytes()));
            return self
                .gather(&self.registers(val), to, |byte| byte / kept * stride + byte % kept);
        }
        while val.ty != to {
            val = self.double_lanes(val, signed);
        }
        val
    }

    fn double_lanes(&mut self, val: Val, signed: bool) -> Val {
        let (bytes, sources) = (2 * val.lane_bytes(), self.registers(val));
        let (ty, halves) = (
            int_lanes(val.ty, bytes),
            if signed {
                [Extra::SextLow, Extra::SextHigh]
            } else {
                [Extra::ZextLow, Extra::ZextHigh]
            },
        );
        let half = |index: usize| {
            let (source, half) =
                match self.moved_down(sources[index / 2], val.ty.bits() as usize / 8) {
                    Some(source) => (source, 1),
                    None => (sources[index / 2], index % 2),
                };
            self.emit_simd(halves[half], bytes, &[source], Pieces::V128)
        };
        let registers: Values = (0..register_count(ty)).map(half).collect();
        self.pack_registers(ty, bytes, &registers)
    }

    /// An instruction that makes two 8-byte lanes from the lower half of a register.
    fn widen_halves(&mut self, opcode: Opcode, val: Val, to: Type) -> Val {
        let sources = self.registers(val);
        let half = |index: usize| {
            let lower = self.gather_register(&sources, (0..8).map(|byte| 8 * index + byte));
            self.emit_simd(opcode, 8, &[lower], Pieces::V128)
        };
        let registers: Values = (0..register_count(to)).map(half).collect();
        self.pack_registers(to, 8, &registers)
    }

    /// An instruction that makes the lower half of a register from two 8-byte lanes.
    fn narrow_halves(&mut self, opcode: Opcode, stated_bytes: u8, val: Val, to: Type) -> Val {
        let sources = self.registers(val);
        let half = |&source: &Value| self.emit_simd(opcode, stated_bytes, &[source], Pieces::V128);
        let halves: Values = sources.iter().map(half).collect();
        self.gather(&halves, to, |byte| byte / 8 * REGISTER + byte % 8)
    }

    fn narrow_saturating(&mut self, opcode: Opcode, val: Val, to: Type) -> Option<Val> {
        let bytes = usual_lane_bytes(to);
        if val.bits() != 2 * to.lane_bits() || !Simd::exists(opcode, bytes) {
            return None;
        }
        let sources = self.registers(val);
        let pairs = sources.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]);
        let registers: Values =
            pairs.map(|pair| self.emit_simd(opcode, bytes, &pair, Pieces::V128)).collect();
        Some(self.pack_registers(to, bytes, &registers))
    }

    pub(super) fn bitcast_packed(&mut self, val: Val, to: Type) -> Option<Val> {
        let is_word = |ty: Type| {
            ty.is_scalar()
                && matches!(ty.bits(), 8 | 16 | 32 | 64 | 128)
                && ty != Type::F16
                && ty != Type::F128
        };
        let is_plain = |this: &Self, ty: Type| this.is_packed(ty) && ty.lane_bits() > 1;
        // A scalar of up to 64 bits is a vector of one lane, and a wider one of its limbs.
        let as_lanes = |ty: Type| if ty.bits() > 64 { Type::I64.by(2) } else { ty.by(1) };
        if val.is_packed() && val.bits() == 1 && to.is_int() {
            return Some(self.sign_bits(val, to));
        }
        match (is_plain(self, val.ty), is_plain(self, to)) {
            (true, true) => Some(self.repack(val, to)),
            (true, false) if is_word(to) => {
                let limbs = self.repack(val, as_lanes(to)?);
                let limbs = self.lanes(limbs);
                Some(if limbs.len() == 1 { limbs[0] } else { self.join(to, &limbs, Upper::BOTH) })
            }
            (false, true) if is_word(val.ty) => {
                let limbs = if val.is_wide() { self.parts(val) } else { [val][..].into() };
                let limbs = self.pack(as_lanes(val.ty)?, &limbs);
                Some(self.repack(limbs, to))
            }
            _ => None,
        }
    }

    /// One bit for each lane of a mask.
    fn sign_bits(&mut self, mask: Val, to: Type) -> Val {
        let (bytes, mut register) = self.mask_register(mask);
        if let Some(compared) =
            self.made_by(register, Slt, bytes).filter(|compared| self.is_zero_register(compared[1]))
        {
            register = compared[0];
        }
        Val::new(to, self.emit_simd(Extra::Bitmask, bytes, &[register], Type::I32), Upper::ZEROS)
    }

    /// A mask as exactly one register, with the bytes of its lanes.
    pub(super) fn mask_register(&mut self, mask: Val) -> (u8, Value) {
        let mask = self.with_lane_bytes(mask, usual_lane_bytes(mask.ty));
        (mask.lane_bytes(), self.registers(mask)[0])
    }

    pub(super) fn is_zero_register(&self, register: Value) -> bool {
        let body = &self.out.body;
        body.opcode(register) == Const
            && body.constant_word(register, 0) | body.constant_word(register, 1) == 0
    }
}
