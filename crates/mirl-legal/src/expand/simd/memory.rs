//! Loads and stores of packed vectors. One that is smaller than a register goes as a single scalar.

use mirl_ir::{Opcode, Type};

use super::convert::bitcast_packed;
use crate::emit::access::Access;
use crate::emit::{REGISTER, V128, Values};
use crate::expand::memory::{load, store};
use crate::ops::Ops;
use crate::val::{Val, usual_lane_bytes};

/// Whether a vector's bytes in memory are those of its registers, and can be accessed as whole registers or as one scalar.
pub(crate) fn is_packed_in_memory(ops: &Ops<'_>, ty: Type) -> bool {
    ops.is_packed(ty) && ty.lane_bits() > 1 && ty.lane_count().is_power_of_two()
}

pub(crate) fn load_packed(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let size = ty.bits() as usize / 8;
    if size < REGISTER {
        let bits = load(ops, access, Type::working_int(ty.bits()));
        return bitcast_packed(ops, bits, ty).expect("it is a word");
    }
    let register =
        |offset| ops.access(Opcode::Load, access.at(offset as u64), REGISTER as u64, None, V128);
    let registers: Values = (0..size).step_by(REGISTER).map(register).collect();
    ops.parts.pack_registers(ty, usual_lane_bytes(ty), &registers)
}

pub(crate) fn store_packed(ops: &mut Ops<'_>, access: Access, val: Val) {
    if (val.ty.bits() as usize) < 8 * REGISTER {
        let bits =
            bitcast_packed(ops, val, Type::working_int(val.ty.bits())).expect("it is a word");
        return store(ops, access, bits);
    }
    for (register, offset) in ops.parts.registers(val).into_iter().zip((0..).step_by(REGISTER)) {
        ops.access(Opcode::Store, access.at(offset), REGISTER as u64, Some(register), Type::VOID);
    }
}
