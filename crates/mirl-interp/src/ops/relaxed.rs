//! Relaxed SIMD, as WebAssembly's deterministic profile has it: each instruction takes the first of its choices.

use mirl_ir::{Opcode, Relaxed, Type};
use num_bigint::BigInt;

use super::int::{clamp, signed_range};
use super::{Evaluator, Operand};
use crate::{Bits, Trap};

impl Evaluator<'_> {
    pub(crate) fn relaxed(&self, operation: Relaxed, operands: &[Operand]) -> Result<Bits, Trap> {
        use Relaxed::*;
        let ty = operation.result();
        let plain = |opcode| self.evaluate(opcode, ty, operands);
        // The lanes that are missing are zero.
        let from_two =
            |opcode| self.evaluate(opcode, operands[0].ty.with_lane_type(Type::I32), operands);
        let with_product = |opcode| {
            let product = Operand { ty, bits: self.evaluate(Opcode::Fmul, ty, &operands[..2])? };
            self.evaluate(opcode, ty, &[operands[2].clone(), product])
        };
        match operation {
            Swizzle => plain(Opcode::Swizzle),
            TruncF32S => plain(Opcode::FptosiSat),
            TruncF32U => plain(Opcode::FptouiSat),
            TruncF64S => from_two(Opcode::FptosiSat),
            TruncF64U => from_two(Opcode::FptouiSat),
            MaddF32 | MaddF64 => with_product(Opcode::Fadd),
            NmaddF32 | NmaddF64 => with_product(Opcode::Fsub),
            LaneselectI8 | LaneselectI16 | LaneselectI32 | LaneselectI64 => {
                plain(Opcode::Bitselect)
            }
            MinF32 | MinF64 => plain(Opcode::Fmin),
            MaxF32 | MaxF64 => plain(Opcode::Fmax),
            Q15mulr => plain(Opcode::SmulFixed),
            Dot => Ok(Bits::pack((0..8).map(|lane| Bits::wrap(pair(operands, lane), 16)), 16)),
            DotAdd => {
                let sum = |lane: u64| {
                    let addend = operands[2].bits.field(32 * lane, 32).unsigned();
                    Bits::wrap(pair(operands, 2 * lane) + pair(operands, 2 * lane + 1) + addend, 32)
                };
                Ok(Bits::pack((0..4).map(sum), 32))
            }
        }
    }
}

/// The sum of the products of the signed bytes in one lane of 16 bits, clamped to that.
fn pair(operands: &[Operand], lane: u64) -> BigInt {
    let byte =
        |operand: usize, at: u64| operands[operand].bits.field(16 * lane + 8 * at, 8).signed(8);
    clamp(byte(0, 0) * byte(1, 0) + byte(0, 1) * byte(1, 1), signed_range(16))
}
