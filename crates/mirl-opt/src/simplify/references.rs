//! Tests, casts and comparisons of references, and the checks that something earlier has made already.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Inst, signed};
use mirl_ir::{ConstOp, Flags, Type, Value};

use super::Walk;
use super::memory::Version;
use crate::references::{
    casts, dereferenced, may_be_same_object, member_count, traps_only_on_null, uncast,
};

/// The bits that an `i31` keeps.
const I31_BITS: u64 = u32::MAX as u64 >> 1;

impl Walk<'_> {
    /// Rules for the instructions on references that read no state.
    #[inline(never)]
    pub(super) fn reference_rules(&mut self, value: Value) -> Option<Value> {
        let (inst, ty) = (*self.body.inst(value), self.body.ty(value));
        let (operand, source) = (inst.operand(0), uncast(self.body, inst.operand(0)));
        match inst.opcode {
            RefIsNull | RefTest => {
                let answer = self.ask(|oracle| oracle.answer(value, operand))?;
                Some(self.constant(Type::I1, answer.into()))
            }
            RefEq => self.identity(operand, inst.operand(1)),
            RefCast => Some(self.settle_cast(value)),
            RefConvert => self.operand_of(source, RefConvert).filter(|&it| self.fits(it, ty)),
            RefI31 => self
                .operand_of(operand, I31GetS)
                .or(self.operand_of(operand, I31GetU))
                .filter(|&it| self.fits(it, ty)),
            I31GetS | I31GetU => Some(
                self.known_number(&inst, source)
                    .unwrap_or_else(|| self.number_access(value, Version::default())),
            ),
            ArrayLen => Some(
                self.known_length(source)
                    .unwrap_or_else(|| self.number_access(value, Version::default())),
            ),
            _ => None,
        }
    }

    pub(super) fn choice_of_references(&mut self, select: &Inst) -> Option<Value> {
        let [condition, yes, no] = [0, 1, 2].map(|index| select.operand(index));
        let truth = self.known_truth(condition).or((yes == no).then_some(true))?;
        Some(if truth { yes } else { no })
    }

    /// Has `user` take each reference from a cast of it that is there anyway, so that only one of the two stays live.
    #[inline(never)]
    pub(super) fn narrow_operands(&mut self, user: Value) {
        for position in 0..self.body.operands(user).len() {
            let operand = self.body.operands(user)[position];
            if self.body.ty(operand).is_reference()
                && let Some(cast) = self.ask(|oracle| oracle.narrowest(operand))
            {
                self.body.operands_mut(user)[position] = cast;
                self.has_changed = true;
            }
        }
    }

    /// Whether `value` may stand where a `ty` is expected.
    pub(super) fn fits(&self, value: Value, ty: Type) -> bool {
        self.cx.module.types().is_subtype(self.body.ty(value), ty)
    }

    /// An equal read that dominates `access`, whatever casts and flags the two have, or else `access`.
    pub(super) fn number_access(&mut self, access: Value, version: Version) -> Value {
        self.check_object(access);
        let mut operands = [access; 2];
        let count = self.body.operands(access).len();
        operands[..count].copy_from_slice(self.body.operands(access));
        operands[0] = uncast(self.body, operands[0]);
        let key = self
            .body
            .with_operands(self.body.inst(access).with_flags(Flags::empty()), &operands[..count]);
        self.number_as(access, key, version)
    }

    /// Drops the checks of an access that cannot trap, and learns that its object is not null from here on.
    pub(super) fn check_object(&mut self, access: Value) {
        let Some(object) = dereferenced(self.body, access) else { return };
        if self.ask(|oracle| oracle.is_null(object)) != Some(false) {
            return self.state.conditions.learn_null(self.body, object, false, self.block);
        }
        let inst = *self.body.inst(access);
        let is_within = || {
            let (index, length) = (
                self.body.as_constant(inst.operand(1)),
                member_count(self.body, uncast(self.body, object)),
            );
            index.zip(length).is_some_and(|(index, length)| index < length.into())
        };
        if traps_only_on_null(inst.opcode) || is_within() {
            self.make_unchecked(access);
        }
        // The machine checks for null in any case, so a cast that only takes null away does nothing here.
        if let Some(nullable) = self.operand_of(object, RefCast)
            && !self.body.inst(object).has_effect()
            && self.fits(nullable, self.body.ty(object).with_null(true))
        {
            self.body.operands_mut(access)[0] = nullable;
            self.has_changed = true;
        }
    }

    fn make_unchecked(&mut self, value: Value) {
        let flags = &mut self.body.inst_mut(value).flags;
        self.has_changed |= !flags.contains(Flags::UNCHECKED);
        *flags = *flags | Flags::UNCHECKED;
    }

    fn settle_cast(&mut self, cast: Value) -> Value {
        let (operand, ty) = (self.body.inst(cast).operand(0), self.body.ty(cast));
        let known = casts(self.body, operand).find(|&it| self.fits(it, ty));
        if let Some(known) = known.or_else(|| self.ask(|oracle| oracle.earlier_cast(operand, ty))) {
            return known;
        }
        if ty.is_nullable() && self.body.as_constant(operand).is_some() {
            return self.constant(ty, 0);
        }
        if self.ask(|oracle| oracle.has_type(operand, ty)) == Some(true) {
            self.make_unchecked(cast);
        }
        let settled = self.number(cast, Version::default());
        self.state.conditions.learn_cast(self.body, settled, self.block);
        settled
    }

    fn identity(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.body.as_constant(b) == Some(0) {
            return Some(self.build(RefIsNull, Flags::empty(), &[a], Type::I1));
        }
        let sources = [a, b].map(|it| uncast(self.body, it));
        let is_null = |it| self.ask(|oracle| oracle.is_null(it));
        let are_apart = || {
            self.body.ty(a).is_reference()
                && (is_null(a) == Some(false) || is_null(b) == Some(false))
                && !may_be_same_object(self.cx, self.body, a, b)
        };
        let answer = match sources
            .map(|it| self.operand_of(it, RefI31).and_then(|it| self.body.as_constant(it)))
        {
            _ if sources[0] == sources[1] => true,
            [Some(a), Some(b)] => (a ^ b) & I31_BITS == 0,
            _ => are_apart().then_some(false)?,
        };
        Some(self.constant(Type::I1, answer.into()))
    }

    /// What an `i31.get` of `source` gives, if that takes no instruction.
    fn known_number(&mut self, get: &Inst, source: Value) -> Option<Value> {
        let (number, is_signed) = (self.operand_of(source, RefI31), get.opcode == I31GetS);
        let bits = match (number, self.constant_expression(source)) {
            (Some(number), _) if let Some(bits) = self.body.as_constant(number) => bits,
            (Some(number), _) => {
                let is_kept = self.body.opcode(number) == get.opcode
                    || self.possible(number) <= I31_BITS >> u32::from(is_signed);
                return is_kept.then_some(number);
            }
            (None, Some(&[ConstOp::Number(_, [bits, _]), ConstOp::I31])) => bits,
            (None, _) => return None,
        };
        let extended = if is_signed { signed(bits, 31) as u64 } else { bits & I31_BITS };
        Some(self.constant(Type::I32, extended))
    }

    fn known_length(&mut self, array: Value) -> Option<Value> {
        let length = match (self.body.opcode(array), self.constant_expression(array)) {
            (ArrayNew | ArrayNewSegment, _) => return self.body.operands(array).last().copied(),
            (_, Some(&[.., ConstOp::FixedArray(_, length)])) => length.into(),
            (_, Some(&[.., ConstOp::Number(_, [length, _]), ConstOp::Array(_)])) => length,
            _ => member_count(self.body, array)?.into(),
        };
        Some(self.constant(Type::I32, length))
    }
}
