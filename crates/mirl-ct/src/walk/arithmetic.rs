//! The facts of pure operations. A result is secret if any operand is.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Value;
use mirl_ir::internal::Shape;

use super::flow::Frame;
use crate::fact::Fact;
use crate::provenance::Provenance;
use crate::range::Range;

/// No object lies so low, so a pointer that is masked to less is a number.
const LEAST_ADDRESS: i128 = 256;

impl Frame<'_, '_> {
    pub(super) fn arithmetic(&self, inst: Value, operands: &[Fact]) -> Fact {
        let opcode = self.body.opcode(inst);
        let taint = operands.iter().rev().map(|operand| operand.taint).collect();
        let widths = self
            .width(inst)
            .zip(self.body.operands(inst).last().and_then(|&last| self.width(last)));
        let exact = match (opcode.shape(), widths) {
            (Shape::Test(_), Some(_)) => Some(Fact::number(Range::between(0, 1))),
            (Shape::Make | Shape::Splat, _) => Fact::join_all(operands.iter().map(Fact::blurred)),
            (Shape::Extract, _) => Some(operands[0].blurred()),
            (Shape::Insert, _) => Some(operands[0].blurred().join(&operands[2].blurred())),
            (_, Some((width, last_width))) => {
                let from = if opcode == SextPart {
                    8 * u32::from(self.body.inst(inst).part_bytes())
                } else {
                    last_width
                };
                let fact = match operands {
                    [only] => unary(opcode, only, from, width),
                    [a, b] => binary(opcode, a, b, from),
                    _ => None,
                };
                fact.map(|fact| fact.with_range(fact.range.wrapped(width)))
            }
            _ => None,
        };
        let mut fact = exact.unwrap_or_else(|| Fact::from_any(operands)).tainted(taint);
        if fact.is_loose() && !matches!(opcode.shape(), Shape::Test(_)) && opcode != IsZero {
            fact = operands.iter().fold(fact, |fact, operand| fact.leading_to(operand.provenance));
        }
        fact
    }
}

fn unary(opcode: Opcode, operand: &Fact, from: u32, to: u32) -> Option<Fact> {
    match opcode {
        PtrToInt | IntToPtr if from == to => Some(operand.clone()),
        IsZero => Some(Fact::number(Range::between(0, 1))),
        Clz | Ctz | Popcnt => Some(Fact::number(Range::between(0, from.into()))),
        _ if !operand.targets.is_empty() => None,
        Trunc => Some(Fact::number(operand.range)),
        Zext | PtrToInt | IntToPtr => Some(Fact::number(operand.range.unsigned(from))),
        Sext | SextPart => Some(Fact::number(operand.range.signed(from))),
        _ => None,
    }
}

/// `width` is that of the second operand.
fn binary(opcode: Opcode, a: &Fact, b: &Fact, width: u32) -> Option<Fact> {
    match (opcode, a.targets.is_empty(), b.targets.is_empty()) {
        (Add | PtrAdd, _, true) => Some(a.with_range(a.range.plus(b.range.signed(width)))),
        (Add | PtrAdd, true, false) => Some(b.with_range(b.range.plus(a.range))),
        (Sub, _, true) => Some(a.with_range(a.range.plus(b.range.times(-1)))),
        (Sub, ..) if a.shares_object(b) => Some(Fact::number(a.range.plus(b.range.times(-1)))),
        (And, false, true) if b.range.unsigned(width).high < LEAST_ADDRESS => {
            let bits = on_numbers(opcode, a.numbers(), b.range, width)?;
            Some(Fact::number(bits).leading_to(Provenance::LOST))
        }
        // It is rounded down to an alignment.
        (And, false, true) if b.range.signed(width).constant().is_some_and(|mask| mask < 0) => {
            Some(a.with_range(Range::ANY))
        }
        (_, true, true) => on_numbers(opcode, a.range, b.range, width).map(Fact::number),
        _ => None,
    }
}

fn on_numbers(opcode: Opcode, a: Range, b: Range, width: u32) -> Option<Range> {
    let (left, right) = (a.unsigned(width), b.unsigned(width));
    let power = right.constant().filter(|&amount| amount < width.into()).map(|amount| 1 << amount);
    let divisor = right.constant().filter(|&divisor| divisor > 0);
    let extremes = |a: Range, b: Range, pick: fn(i128, i128) -> i128| {
        Range::between(pick(a.low, b.low), pick(a.high, b.high))
    };
    Some(match opcode {
        Mul => b
            .constant()
            .map(|factor| a.times(factor))
            .or(a.constant().map(|factor| b.times(factor)))?,
        Shl => a.times(power?),
        Lshr => left.divided(power?),
        Ashr => a.signed(width).divided(power?),
        Udiv => left.divided(divisor?),
        Urem => Range::between(0, left.high.min(divisor? - 1)),
        Sdiv if a.signed(width).low >= 0 && b.signed(width).low > 0 => left.divided(divisor?),
        Srem if a.signed(width).low >= 0 && b.signed(width).low > 0 => {
            Range::between(0, left.high.min(divisor? - 1))
        }
        And => {
            let unit = 1 << left.trailing_zeros().max(right.trailing_zeros());
            Range::between(0, left.high.min(right.high) / unit).times(unit)
        }
        // No bit is in both, so nothing carries.
        Or | Xor
            if right.high >> left.trailing_zeros() == 0
                || left.high >> right.trailing_zeros() == 0 =>
        {
            left.plus(right)
        }
        Or | Xor => Range::between(0, (2 << (left.high | right.high | 1).ilog2()) - 1),
        Umin => extremes(left, right, i128::min),
        Umax => extremes(left, right, i128::max),
        Smin => extremes(a.signed(width), b.signed(width), i128::min),
        Smax => extremes(a.signed(width), b.signed(width), i128::max),
        _ => return None,
    })
}
