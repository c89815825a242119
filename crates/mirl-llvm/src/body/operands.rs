//! Reads operands: one value for a scalar or a vector, and leaves on the stack for anything.

use mirl_ir::{Type, Value};
use smallvec::SmallVec;

use super::Translator;
use super::locals::Held;
use crate::error::Result;
use crate::types::{Leaves, Ty};

impl Translator<'_> {
    /// An operand of type `ty`.
    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.cursor.peek() != b'%' {
            return self.constant(ty);
        }
        let at = self.cursor.offset();
        let name = self.cursor.name(b'%')?;
        self.locals.value(name, ty, &mut self.body, at)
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
        self.stack.push(value);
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
        let types: SmallVec<[Type; 4]> = self.leaves(ty)?.iter().map(|leaf| leaf.ty).collect();
        let at = self.cursor.offset();
        let name = self.cursor.name(b'%')?;
        self.stack.extend_from_slice(self.locals.leaves(name, &types, &mut self.body, at)?);
        Ok(())
    }

    pub(super) fn leaves(&self, ty: Ty) -> Result<Leaves> {
        self.types.leaves(ty, self.start)
    }

    /// Makes one of LLVM's values of the stack from `mark` on, and empties the stack.
    #[inline]
    pub(super) fn hold(&mut self, mark: usize) -> Held {
        let held = self.locals.hold(&self.stack[mark..]);
        self.stack.clear();
        held
    }
}
