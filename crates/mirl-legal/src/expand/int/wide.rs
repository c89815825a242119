//! Arithmetic on integers that are a whole number of `i64` limbs.
//!
//! Only division branches, inside its helper. A product takes quadratic code, a shift n log n, the rest linear.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Features, Type};

use super::bits::funnel_shift;
use super::overflow::with_overflow;
use crate::emit::Values;
use crate::expand::call::libcall::call_helper;
use crate::helper::HelperKind;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals};

pub(crate) fn wide_binary(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let (left, right) = (ops.parts.of(a), ops.parts.of(b));
    let limbs = match opcode {
        Add | Sub if left.len() == 2 && has_wide_arithmetic(ops, &left, &right) => {
            let halves = [left[0], left[1], right[0], right[1]];
            pair(ops, if opcode == Add { Add128 } else { Sub128 }, &halves).into_iter().collect()
        }
        Mul if is_signed_product(ops, &left, &right) => {
            pair(ops, MulWideS, &[left[0], right[0]]).into_iter().collect()
        }
        Add | Sub => ripple(ops, opcode, &left, &right),
        Mul => long_multiply(ops, &left, &right),
        Shl | Lshr | Ashr => shift_limbs(ops, opcode, left, right[0]),
        Udiv => return call_helper(ops, HelperKind::Quotient, &[a, b], a.ty),
        Urem => return call_helper(ops, HelperKind::Remainder, &[a, b], a.ty),
        Sdiv | Srem => return divide_signed(ops, opcode, a, b),
        And | Or | Xor => {
            left.into_iter().zip(right).map(|(a, b)| ops.binary(opcode, a, b)).collect()
        }
        _ => unreachable!("`{opcode}` is no basic operation on integers"),
    };
    ops.parts.join(a.ty, &limbs, Upper::BOTH)
}

pub(crate) fn wide_compare(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let pairs: Vec<_> = ops.parts.of(a).into_iter().zip(ops.parts.of(b)).collect();
    if matches!(opcode, Eq | Ne) {
        let mut difference = ops.int(Type::I64, 0);
        for (a, b) in pairs {
            let here = ops.binary(Xor, a, b);
            difference = ops.binary(Or, difference, here);
        }
        return ops.compare(opcode, difference, 0);
    }
    let unsigned = match opcode {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        Ult | Ule | Ugt | Uge => opcode,
        _ => unreachable!("`{opcode}` is no comparison of integers"),
    };
    let mut verdict = ops.compare(unsigned, pairs[0].0, pairs[0].1);
    for (position, &(a, b)) in pairs.iter().enumerate().skip(1) {
        let here = ops.compare(if position + 1 == pairs.len() { opcode } else { unsigned }, a, b);
        let is_tie = ops.compare(Eq, a, b);
        verdict = ops.select(is_tie, verdict, here);
    }
    verdict
}

/// Whether the machine has instructions for 128 bits, and the operands are not such that the expansion folds away.
fn has_wide_arithmetic(ops: &Ops<'_>, left: &[Val], right: &[Val]) -> bool {
    let is_zero = |limbs: &[Val]| limbs.iter().all(|&limb| ops.as_constant(limb) == Some(0));
    let is_constant = |limbs: &[Val]| limbs.iter().all(|&limb| ops.as_constant(limb).is_some());
    ops.features.contains(Features::WIDE_ARITHMETIC)
        && !(is_zero(right)
            || left.len() == 1 && is_zero(left)
            || is_constant(left) && is_constant(right))
}

/// Whether one instruction gives the product, because each factor is an `i64` with its sign extended.
fn is_signed_product(ops: &Ops<'_>, left: &[Val], right: &[Val]) -> bool {
    let body = ops.out.body();
    let is_extended = |limbs: &[Val]| {
        let &[low, high] = limbs else { return false };
        match (ops.as_constant(low), body.inst(high.value())) {
            (Some(low), _) => ops.as_constant(high) == Some((low as i64 >> 63) as u64),
            (None, sign) => {
                sign.opcode == Ashr
                    && sign.operand(0) == low.value()
                    && body.as_constant(sign.operand(1)) == Some(63)
            }
        }
    };
    has_wide_arithmetic(ops, left, right) && is_extended(left) && is_extended(right)
}

/// The two results of an instruction of wide arithmetic.
fn pair(ops: &mut Ops<'_>, opcode: Opcode, operands: &[Val]) -> [Val; 2] {
    let operands: Values = operands.iter().map(|limb| limb.value()).collect();
    let inst = ops.out.body_mut().instruction(opcode, &operands);
    let low = ops.out.emit(inst, Type::I64);
    ops.out.legal_mut().has_pairs = true;
    [low, ops.out.body_mut().add_result(low, Type::I64)].map(|half| Val::whole(Type::I64, half))
}

fn ripple(ops: &mut Ops<'_>, opcode: Opcode, left: &[Val], right: &[Val]) -> Vals {
    let mut carry = ops.int(Type::I64, 0);
    let limb = |(&a, &b)| {
        let sum;
        (sum, carry) = with_carry(ops, opcode, a, b, carry);
        sum
    };
    left.iter().zip(right).map(limb).collect()
}

/// `a ± b ± carry`, and how often that wrapped.
fn with_carry(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val, carry: Val) -> (Val, Val) {
    let (partial, first) = with_overflow(ops, opcode, false, a, b);
    let (total, second) = with_overflow(ops, opcode, false, partial, carry);
    let [first, second] = [first, second].map(|wrapped| ops.resize(wrapped, Type::I64, false));
    (total, ops.binary(Add, first, second))
}

fn long_multiply(ops: &mut Ops<'_>, left: &[Val], right: &[Val]) -> Vals {
    let zero = ops.int(Type::I64, 0);
    let mut product = Vals::from_elem(zero, left.len());
    // This expansion is quadratic, and a reduction repeats it for each lane.
    if ops.out.is_too_large() {
        return product;
    }
    for (row, &a) in left.iter().enumerate() {
        let mut carry = zero;
        for (column, &b) in (row..left.len()).zip(right) {
            let is_whole = column + 1 < left.len() && has_wide_arithmetic(ops, &[a], &[b]);
            let whole = is_whole.then(|| pair(ops, MulWideU, &[a, b]));
            let low = whole.map_or_else(|| ops.binary(Mul, a, b), |[low, _]| low);
            (product[column], carry) = with_carry(ops, Add, product[column], low, carry);
            if column + 1 < left.len() {
                let high = whole.map_or_else(|| high_product(ops, a, b), |[_, high]| high);
                carry = ops.binary(Add, high, carry);
            }
        }
    }
    product
}

/// The upper 64 bits of an unsigned product, from four products of halves.
fn high_product(ops: &mut Ops<'_>, a: Val, b: Val) -> Val {
    let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|limb| split_limb(ops, limb));
    let lowest = ops.binary(Mul, a_low, b_low);
    let carry = ops.binary(Lshr, lowest, 32);
    let first_cross = multiply_add(ops, a_high, b_low, carry);
    let (first_low, first_high) = split_limb(ops, first_cross);
    let second_cross = multiply_add(ops, a_low, b_high, first_low);
    let second_high = ops.binary(Lshr, second_cross, 32);
    let highest = multiply_add(ops, a_high, b_high, first_high);
    ops.binary(Add, highest, second_high)
}

fn split_limb(ops: &mut Ops<'_>, limb: Val) -> (Val, Val) {
    (ops.binary(And, limb, 0xffff_ffff), ops.binary(Lshr, limb, 32))
}

fn multiply_add(ops: &mut Ops<'_>, a: Val, b: Val, addend: Val) -> Val {
    let product = ops.binary(Mul, a, b);
    ops.binary(Add, product, addend)
}

/// Shifts by the amount's low six bits across limbs, then moves whole limbs for each higher bit.
fn shift_limbs(ops: &mut Ops<'_>, opcode: Opcode, mut limbs: Vals, amount: Val) -> Vals {
    let (count, is_left) = (limbs.len(), opcode == Shl);
    let fill =
        if opcode == Ashr { ops.binary(Ashr, limbs[count - 1], 63) } else { ops.int(Type::I64, 0) };
    // From here on, bits move toward the lower index.
    if is_left {
        limbs.reverse();
    }
    // Wide arithmetic takes halves that are joined and split by such shifts, and must leave nothing of those.
    let within = match ops.as_constant(amount) {
        Some(bits) if ops.features.contains(Features::WIDE_ARITHMETIC) => {
            ops.int(Type::I64, (bits % 64) as i64)
        }
        Some(_) | None => amount,
    };
    for index in 0..count - 1 {
        let (own, next) = (limbs[index], limbs[index + 1]);
        let (high, low) = if is_left { (own, next) } else { (next, own) };
        limbs[index] = funnel_shift(ops, is_left, high, low, within);
    }
    limbs[count - 1] = ops.binary(opcode, limbs[count - 1], within);
    for distance in (0..).map(|level| 1usize << level).take_while(|&distance| distance < count) {
        let bit = ops.binary(And, amount, 64 * distance as i64);
        let stays = ops.compare(Eq, bit, 0);
        for index in 0..count {
            limbs[index] = ops.select(
                stays,
                limbs[index],
                limbs.get(index + distance).copied().unwrap_or(fill),
            );
        }
    }
    if is_left {
        limbs.reverse();
    }
    limbs
}

fn divide_signed(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let [dividend, divisor] = [a, b].map(|val| ops.unary(Abs, val));
    let magnitude = ops.binary(if opcode == Sdiv { Udiv } else { Urem }, dividend, divisor);
    let sign = if opcode == Sdiv { ops.binary(Xor, a, b) } else { a };
    let is_negative = ops.is_negative(sign);
    ops.negate_if(is_negative, magnitude)
}
