//! Reads operands: one value for a scalar or a vector, and leaves on the stack for anything.

use mirl_ir::{Type, Value};

use super::Parser;
use crate::error::Result;
use crate::translate::Local;
use crate::types::Ty;

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<Ty> {
        self.cursor.ty(&mut self.out.code.types, &mut self.names)
    }

    /// An operand of type `ty`.
    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.cursor.peek() != b'%' {
            return self.constant(ty);
        }
        let at = self.cursor.offset();
        let name = self.cursor.name(b'%')?;
        let (local, body) = (self.locals.value(name, at)?, &mut self.out.code.body);
        match *local {
            Local::One(value) if body.ty(value) == ty => Ok(value),
            _ => self.out.values.value(local, ty, body, at),
        }
    }

    /// The type of a scalar or a vector, and an operand of it.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.cursor.leaf_type()?;
        self.value(ty)
    }

    /// Reads a comma, and then a type and a value.
    #[inline]
    pub(super) fn next_typed_value(&mut self) -> Result<Value> {
        self.cursor.expect(b',')?;
        self.typed_value()
    }

    /// Puts the leaves of an operand of type `ty` on the stack.
    #[inline(always)]
    pub(super) fn push_operand(&mut self, ty: Ty) -> Result<()> {
        let Ty::Leaf(ty) = ty else { return self.push_aggregate(ty) };
        let value = self.value(ty)?;
        self.out.code.stack.push(value);
        Ok(())
    }

    /// Reads any type, and puts the leaves of an operand of it on the stack.
    #[inline(always)]
    pub(super) fn push_typed_operand(&mut self) -> Result<Ty> {
        let ty = self.ty()?;
        self.push_operand(ty)?;
        Ok(ty)
    }

    fn push_aggregate(&mut self, ty: Ty) -> Result<()> {
        if self.cursor.peek() != b'%' {
            return self.push_aggregate_constant(ty);
        }
        let at = self.cursor.offset();
        let local = self.locals.value(self.cursor.name(b'%')?, at)?;
        self.out.values.push(local, ty, &mut self.out.code, at)
    }
}
