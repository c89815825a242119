//! What the basic integer opcodes give for constants of up to 64 bits. Whoever folds asks here.

use crate::Opcode::{self, *};

/// The low `width` bits, read as a signed number.
#[inline]
pub fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl Opcode {
    /// The result for two constants of `width` bits, before it is cut to that width. `None` if it traps, or if
    /// this is no basic operation or comparison on integers.
    #[doc(hidden)]
    pub fn evaluate(self, a: u64, b: u64, width: u32) -> Option<u64> {
        let (signed_a, signed_b, amount) =
            (signed(a, width), signed(b, width), b % u64::from(width));
        Some(match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            Udiv => a.checked_div(b)?,
            Urem => a.checked_rem(b)?,
            Sdiv | Srem if signed_b == -1 && a == 1 << (width - 1) => return None,
            Sdiv => signed_a.checked_div(signed_b)? as u64,
            Srem => signed_a.checked_rem(signed_b)? as u64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << amount,
            Lshr => a >> amount,
            Ashr => (signed_a >> amount) as u64,
            Rotl => a << amount | a.unbounded_shr(width - amount as u32),
            Umin => a.min(b),
            Umax => a.max(b),
            Smin => signed_a.min(signed_b) as u64,
            Smax => signed_a.max(signed_b) as u64,
            Eq => (a == b).into(),
            Ne => (a != b).into(),
            Ult => (a < b).into(),
            Ule => (a <= b).into(),
            Ugt => (a > b).into(),
            Uge => (a >= b).into(),
            Slt => (signed_a < signed_b).into(),
            Sle => (signed_a <= signed_b).into(),
            Sgt => (signed_a > signed_b).into(),
            Sge => (signed_a >= signed_b).into(),
            _ => return None,
        })
    }
}
