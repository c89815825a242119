//! Writes the arithmetic that brings one index below a length.
//!
//! It is done in 32 bits, or in 64 if the index or the length has them, and needs no instruction set.

use crate::{Id, Module, Op, Transformer};

#[derive(Clone, Copy)]
pub(super) enum Length {
    Fixed(u64),
    /// A specialisation constant, which is at least 1.
    Specialised(Id),
    /// The result of an `OpArrayLength`, which may be 0.
    Measured(Id),
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u32,
    is_signed: bool,
}

impl Integer {
    fn of(module: &Module, value: Id) -> Option<Self> {
        let ty = module.type_of(value).filter(|ty| ty.op() == Op::TypeInt)?;
        let (bits, is_signed) = (ty.operands()[0], ty.operands()[1] != 0);
        (bits <= 32 || bits == 64).then_some(Self { bits, is_signed })
    }

    fn id(self, out: &mut Transformer<'_>) -> Id {
        out.ty(Op::TypeInt, &[self.bits, self.is_signed.into()])
    }

    fn constant(self, value: u64, out: &mut Transformer<'_>) -> Id {
        let ty = self.id(out);
        let words = [value as u32, (value >> 32) as u32];
        out.constant(Op::Constant, ty, &words[..self.bits as usize / 32])
    }

    /// `value`, which has this type, with `bits` bits.
    fn widen(self, value: Id, bits: u32, out: &mut Transformer<'_>) -> Id {
        if self.bits == bits {
            return value;
        }
        let ty = Self { bits, ..self }.id(out);
        out.value(if self.is_signed { Op::SConvert } else { Op::UConvert }, ty, &[value])
    }
}

/// The bits of a constant that cannot be specialised.
pub(super) fn constant_value(module: &Module, id: Id) -> Option<u64> {
    let constant = module.definition(id)?;
    match (constant.op(), constant.operands()) {
        (Op::ConstantNull, _) => Some(0),
        (Op::Constant, &[low]) => Some(low.into()),
        (Op::Constant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}

/// Gives nothing if the index or the length is not known to be an integer.
pub(super) fn clamp(index: Id, length: Length, out: &mut Transformer<'_>) -> Option<Id> {
    clamp_as(Integer::of(out.module(), index)?, index, length, out)
}

/// The same for an unsigned index of 32 bits, which the input need not have.
pub(super) fn clamp_unsigned(index: Id, length: Length, out: &mut Transformer<'_>) -> Option<Id> {
    clamp_as(Integer { bits: 32, is_signed: false }, index, length, out)
}

fn clamp_as(
    index_type: Integer,
    index: Id,
    length: Length,
    out: &mut Transformer<'_>,
) -> Option<Id> {
    let length_type = match length {
        Length::Specialised(length) => Integer::of(out.module(), length)?,
        Length::Fixed(_) | Length::Measured(_) => Integer { bits: 32, is_signed: false },
    };
    let wide = Integer { bits: index_type.bits.max(length_type.bits).max(32), ..index_type };
    let (ty, boolean) = (wide.id(out), out.ty(Op::TypeBool, &[]));
    let select = |comparison, compared: [Id; 2], yes, no, out: &mut Transformer<'_>| {
        let holds = out.value(comparison, boolean, &compared);
        out.value(Op::Select, ty, &[holds, yes, no])
    };

    let last = match length {
        Length::Fixed(length) => {
            // An access chain reads its indices as signed.
            let highest = u64::MAX >> (65 - wide.bits);
            wide.constant(length.saturating_sub(1).min(highest), out)
        }
        Length::Specialised(length) | Length::Measured(length) => {
            let length = length_type.widen(length, wide.bits, out);
            let [zero, one] = [0, 1].map(|value| wide.constant(value, out));
            let last = out.value(Op::ISub, ty, &[length, one]);
            select(Op::IEqual, [length, zero], zero, last, out)
        }
    };
    let index = index_type.widen(index, wide.bits, out);
    let lowered = select(Op::ULessThan, [index, last], index, last, out);
    if !wide.is_signed {
        return Some(lowered);
    }
    let zero = wide.constant(0, out);
    Some(select(Op::SLessThan, [index, zero], zero, lowered, out))
}
