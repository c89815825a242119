//! Identities of integer arithmetic.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::{Walk, ones};
use crate::work::made_member;

const PLAIN: Flags = Flags::empty();

impl Walk<'_> {
    pub(super) fn integer_rules(&mut self, value: Value) -> Option<Value> {
        let (inst, ty) = (*self.body.inst(value), self.body.ty(value));
        let (a, b) = (inst.operand(0), inst.operand(1));
        if let Some(chosen) = self.known_extreme(inst.opcode, a, b) {
            return Some(chosen);
        }
        if let Some(bits) = self.body.as_constant(b) {
            return self.rules_with_constant(value, a, bits);
        }
        match inst.opcode {
            Sub | Xor if a == b => Some(self.constant(ty, 0)),
            And | Or if a == b => Some(a),
            Shl | Lshr | Ashr | Rotl | Rotr => self.without_amount_mask(inst.opcode, a, b),
            Sub => self.difference(a, b).or_else(|| self.difference_of_addresses(a, b)),
            And | Or | Xor | Add => {
                [(a, b), (b, a)].into_iter().find_map(|(a, b)| match inst.opcode {
                    And => self.joined_tests(And, a, b).or_else(|| self.range_test(a, b)),
                    Add if let Some((minuend, same)) = self.operands_of(a, Sub)
                        && same == b =>
                    {
                        Some(minuend)
                    }
                    opcode => self
                        .rotation(a, b)
                        .or_else(|| self.joined_loads(a, b))
                        .or_else(|| self.joined_masks(a, b))
                        .or_else(|| self.joined_tests(opcode, a, b)),
                })
            }
            _ => None,
        }
    }

    /// The operand that a minimum or a maximum is known to be.
    #[inline]
    fn known_extreme(&self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let test = match opcode {
            Umin => Ule,
            Umax => Uge,
            Smin => Sle,
            Smax => Sge,
            _ => return None,
        };
        let holds = |a, b| self.ask(|oracle| oracle.compare(test, a, b)) == Some(true);
        if holds(a, b) { Some(a) } else { holds(b, a).then_some(b) }
    }

    /// `a - b`, where terms cancel.
    fn difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let split = |value| self.with_constant(value, Add).unwrap_or((value, 0));
        let ((left, first), (right, second)) = (split(a), split(b));
        if left == right {
            return Some(self.constant(self.body.ty(a), first.wrapping_sub(second)));
        }
        match (self.operands_of(a, Add), self.operands_of(b, Sub)) {
            (Some((x, y)), _) if x == b || y == b => Some(if x == b { y } else { x }),
            (_, Some((x, y))) if x == a => Some(y),
            _ => None,
        }
    }

    fn rules_with_constant(&mut self, value: Value, a: Value, bits: u64) -> Option<Value> {
        let (inst, ty, possible) = (*self.body.inst(value), self.body.ty(value), self.possible(a));
        let (all, is_positive) = (ones(ty), bits > 0 && bits <= ones(ty) >> 1);
        let nowrap = inst.flags.intersection(Flags::NOWRAP);
        Some(match (inst.opcode, bits) {
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr | Rotl | Rotr, 0) | (Mul | Udiv, 1) => a,
            (Sdiv, 1) if is_positive => a,
            (And, _) if possible & !bits == 0 => a,
            (And, _) if possible & bits == 0 => self.constant(ty, 0),
            (Mul, 0) => inst.operand(1),
            (Or, _) if bits == all => inst.operand(1),
            (Xor, 1)
                if ty == Type::I1
                    && let Some(opposite) = self.opposite(a) =>
            {
                opposite
            }
            (SremWrapping, _) if bits == all => self.constant(ty, 0),
            (SremWrapping, 1..) => self.build_with(Srem, PLAIN, a, bits),
            (Sub, _) => self.build_with(Add, PLAIN, a, bits.wrapping_neg()),
            (Mul, _) if bits.is_power_of_two() => {
                self.build_with(Shl, nowrap, a, bits.ilog2().into())
            }
            (Udiv, _) if bits.is_power_of_two() => {
                self.build_with(Lshr, PLAIN, a, bits.ilog2().into())
            }
            (Urem, _) if bits.is_power_of_two() => self.build_with(And, PLAIN, a, bits - 1),
            (Sdiv | Srem, _) if is_positive && self.is_non_negative_here(a) => {
                self.build_with(if inst.opcode == Sdiv { Udiv } else { Urem }, PLAIN, a, bits)
            }
            (Ashr, _) if self.is_non_negative(a) => self.build_with(Lshr, inst.flags, a, bits),
            _ => {
                self.strengthen_flags(value, possible, bits);
                return self
                    .reassociate(value, a, bits)
                    .or_else(|| self.bit_rules(&inst, a, bits))
                    .or_else(|| self.fold_into_select(value));
            }
        })
    }

    /// Adds the promises that the operands show to hold.
    fn strengthen_flags(&mut self, value: Value, greatest: u64, bits: u64) {
        let ty = self.body.ty(value);
        let nowrap_if = |exact: u128| if exact <= ones(ty).into() { Flags::NOWRAP } else { PLAIN };
        let inst = self.body.inst_mut(value);
        let proven = match inst.opcode {
            Shl if bits < ty.bits().into() => {
                Flags::UNCHECKED | nowrap_if(u128::from(greatest) << bits)
            }
            Lshr | Ashr if bits < ty.bits().into() => Flags::UNCHECKED,
            Udiv | Urem | Sdiv | Srem if bits != 0 && bits != ones(ty) => Flags::UNCHECKED,
            Add => nowrap_if(u128::from(greatest) + u128::from(bits)),
            Mul => nowrap_if(u128::from(greatest) * u128::from(bits)),
            _ => PLAIN,
        };
        self.has_changed |= !inst.flags.contains(proven);
        inst.flags = inst.flags | proven;
    }

    /// Joins the constant with that of the operand's own instruction.
    fn reassociate(&mut self, value: Value, a: Value, bits: u64) -> Option<Value> {
        let (inst, width) = (*self.body.inst(value), u64::from(self.body.ty(value).bits()));
        let (inner, inner_bits) = self.with_constant(a, inst.opcode)?;
        let flags = inst.flags.intersection(self.body.inst(a).flags);
        match inst.opcode {
            Add | Mul | And | Or | Xor => Some(self.build_with(
                inst.opcode,
                flags,
                inner,
                inst.opcode.evaluate(inner_bits, bits, width as u32)?,
            )),
            Shl | Lshr | Ashr if bits.saturating_add(inner_bits) < width => {
                Some(self.build_with(inst.opcode, flags, inner, bits + inner_bits))
            }
            _ => None,
        }
    }

    /// `x << n` beside `x >> (width - n)`.
    fn rotation(&mut self, left: Value, right: Value) -> Option<Value> {
        let ((rotated, up), (same, down)) =
            (self.with_constant(left, Shl)?, self.with_constant(right, Lshr)?);
        let width = u64::from(self.body.ty(left).bits());
        let is_rotation = rotated == same
            && matches!(width, 32 | 64)
            && (1..width).contains(&up)
            && down == width - up;
        is_rotation.then(|| self.build_with(Rotl, PLAIN, rotated, up))
    }

    /// The member that an `insert` or a `make` just put there.
    pub(super) fn extracted(&mut self, inst: &Inst) -> Option<Value> {
        let (whole, index) = (inst.operand(0), self.body.as_constant(inst.operand(1))?);
        let (types, ty) = (self.cx.module.types(), self.body.ty(whole));
        match *self.body.operands(whole) {
            [_, at, member]
                if self.body.opcode(whole) == Insert
                    && self.body.as_constant(at) == Some(index) =>
            {
                types.member_type(ty, index).map(|_| member)
            }
            [] if self.body.opcode(whole) == Any && ty.is_aggregate() => {
                let member = types.member_type(ty, index)?;
                self.filler(member).or_else(|| {
                    let any = self.body.any(member);
                    Some(self.intern(any))
                })
            }
            _ if self.body.opcode(whole) == Make => made_member(self.cx, self.body, whole, index),
            _ => None,
        }
    }
}
