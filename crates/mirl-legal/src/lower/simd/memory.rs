//! Loads and stores of packed vectors. One that is smaller than a register goes as a single scalar.

use mirl_abi::Pieces;
use mirl_ir::{Opcode, Type};

use super::REGISTER;
use super::packing::usual_lane_bytes;
use crate::lower::Legaliser;
use crate::lower::memory::Access;
use crate::lower::val::{Val, Values};

impl Legaliser<'_> {
    /// Whether a vector's bytes in memory are those of its registers, and can be accessed in whole pieces.
    pub(in crate::lower) fn is_packed_in_memory(&self, ty: Type) -> bool {
        self.is_packed(ty) && ty.lane_bits() > 1 && ty.lane_count().is_power_of_two()
    }

    pub(in crate::lower) fn load_packed(&mut self, access: Access, ty: Type) -> Val {
        let size = ty.bits() as usize / 8;
        if size < REGISTER {
            let bits = self.load(access, Type::working_int(ty.bits()));
            return self.bitcast_packed(bits, ty).expect("it is a word");
        }
        let register = |offset| {
            let inst = self.access_instruction(
                Opcode::Load,
                access.at(offset as u64),
                REGISTER as u64,
                &[],
            );
            self.emit(inst, Pieces::V128)
        };
        let registers: Values = (0..size).step_by(REGISTER).map(register).collect();
        self.pack_registers(ty, usual_lane_bytes(ty), &registers)
    }

    pub(in crate::lower) fn store_packed(&mut self, access: Access, val: Val) {
        if (val.ty.bits() as usize) < 8 * REGISTER {
            let bits =
                self.bitcast_packed(val, Type::working_int(val.ty.bits())).expect("it is a word");
            return self.store(access, bits);
        }
        for (register, offset) in self.registers(val).into_iter().zip((0..).step_by(REGISTER)) {
            let inst = self.access_instruction(
                Opcode::Store,
                access.at(offset),
                REGISTER as u64,
                &[register],
            );
            self.emit(inst, Type::VOID);
        }
    }
}
