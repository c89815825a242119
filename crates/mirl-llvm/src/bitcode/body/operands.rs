//! Decodes operands: one value for a scalar or a vector, and leaves on the stack for anything.
//!
//! An operand is first only named. Its constant is made in the order in which text has the operands, which is not always
//! that of the record.

use mirl_ir::{Type, Value};

use super::BodyDecoder;
use crate::bitcode::constants::{Constant, Kind};
use crate::bitcode::expand::Expander;
use crate::bitcode::stream::Operands;
use crate::error::{Error, Result};
use crate::translate::Held;
use crate::types::Ty;

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) id: u32,
    pub(super) ty: Ty,
    /// Its value, if that is one that has been made.
    pub(super) known: Option<Value>,
}

impl<'m> BodyDecoder<'m> {
    #[inline(always)]
    pub(super) fn constant(&self, id: u32) -> Option<&Constant> {
        self.constants.get(id.into()).or_else(|| self.file.constants.get(id.into()))
    }

    fn expander(&mut self) -> Expander<'_, 'm> {
        Expander {
            file: self.file,
            own: &self.constants,
            code: &mut self.out.code,
            budget: &mut self.budget,
            depth: 0,
        }
    }

    /// An operand whose type follows it if it is not defined yet.
    #[inline(always)]
    pub(super) fn operand(&self, operands: &mut Operands<'_>) -> Result<Operand> {
        let id = self.slots.absolute(operands.next()?);
        let (ty, known) = match self.slots.value(id) {
            Some((value, ty)) => (Ty::Leaf(ty), Some(value)),
            None if id >= self.slots.next() => {
                (self.file.types.value(operands.next()?, operands.at)?, None)
            }
            None => {
                (self.constant(id).map_or_else(|| self.slots.ty(id), |constant| constant.ty), None)
            }
        };
        Ok(Operand { id, ty, known })
    }

    /// The value of an operand that must be a scalar or a vector.
    #[inline(always)]
    pub(super) fn value(&mut self, operand: Operand) -> Result<Value> {
        match (operand.known, operand.ty) {
            (Some(value), _) => Ok(value),
            (None, Ty::Leaf(ty)) => self.other_value(operand.id, ty),
            (None, Ty::Aggregate(_)) => {
                Err(Error::malformed(self.out.code.at, "an aggregate is used as a scalar"))
            }
        }
    }

    /// Both steps at once.
    #[inline(always)]
    pub(super) fn typed_value(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let operand = self.operand(operands)?;
        self.value(operand)
    }

    /// The next operand, which is of type `ty` and does not say so.
    #[inline(always)]
    pub(super) fn next_value(&mut self, operands: &mut Operands<'_>, ty: Type) -> Result<Value> {
        self.value_of_type(self.slots.absolute(operands.next()?), ty)
    }

    #[inline(always)]
    pub(super) fn value_of_type(&mut self, id: u32, ty: Type) -> Result<Value> {
        match self.slots.value(id) {
            Some((value, own)) if own == ty => Ok(value),
            _ => self.other_value(id, ty),
        }
    }

    /// A constant, a value that is not defined yet, or an error.
    fn other_value(&mut self, id: u32, ty: Type) -> Result<Value> {
        match self.constant(id) {
            Some(&Constant { ty: own, kind: Kind::Bits(bits) }) if own == Ty::Leaf(ty) => {
                Ok(self.out.code.body.constant(ty, bits))
            }
            Some(_) => self.expander().value_of_type(id.into(), ty),
            None => {
                let code = &mut self.out.code;
                self.out.values.value(
                    self.slots.local_mut(id, code.at)?,
                    ty,
                    &mut code.body,
                    code.at,
                )
            }
        }
    }

    /// Puts the leaves of the value `id`, which is of type `ty`, on the stack.
    #[inline(always)]
    pub(super) fn push(&mut self, id: u32, ty: Ty) -> Result<()> {
        let Ty::Leaf(ty) = ty else { return self.push_aggregate(id, ty) };
        let value = self.value_of_type(id, ty)?;
        self.out.code.stack.push(value);
        Ok(())
    }

    /// Puts the leaves of the next operand on the stack, and gives its type.
    #[inline]
    pub(super) fn push_typed_operand(&mut self, operands: &mut Operands<'_>) -> Result<Ty> {
        let Operand { id, ty, .. } = self.operand(operands)?;
        self.push(id, ty).map(|()| ty)
    }

    fn push_aggregate(&mut self, id: u32, ty: Ty) -> Result<()> {
        if self.constant(id).is_some() {
            return self.expander().push(id.into(), ty);
        }
        let at = self.out.code.at;
        self.out.values.push(self.slots.local_mut(id, at)?, ty, &mut self.out.code, at)
    }

    /// Makes `value` the result of the instruction.
    #[inline(always)]
    pub(super) fn define(&mut self, value: Value) -> Result<()> {
        self.slots.define(Held::One(value), Ty::Leaf(self.out.code.body.ty(value)), &mut self.out)
    }

    /// Makes what is on the stack the result of the instruction, of type `ty`.
    pub(super) fn define_leaves(&mut self, ty: Ty) -> Result<()> {
        let held = self.out.hold();
        self.slots.define(held, ty, &mut self.out)
    }
}
