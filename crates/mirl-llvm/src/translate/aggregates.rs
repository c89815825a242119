//! The instructions that take values of any type, on the stack. On an aggregate they work leaf by leaf, and moving
//! members in or out needs no instruction at all.

use std::ops::Range;

use mirl_ir::{Opcode, Value};

use super::Emitter;
use super::values::is_undefined;
use crate::error::Result;
use crate::types::Ty;

impl Emitter<'_> {
    /// Pushes a value of type `ty` that is all zeros.
    pub(crate) fn push_zero(&mut self, ty: Ty) -> Result<()> {
        for leaf in self.leaves(ty)? {
            self.stack.push(self.body.constant(leaf.ty, 0));
        }
        Ok(())
    }

    /// Pushes an arbitrary value of type `ty`.
    pub(crate) fn push_any(&mut self, ty: Ty) -> Result<()> {
        for leaf in self.leaves(ty)? {
            self.stack.push(self.body.any(leaf.ty));
        }
        Ok(())
    }

    /// Chooses between the first `count` leaves and the rest.
    pub(crate) fn selection(&mut self, condition: Value, count: usize) -> Result<()> {
        if self.stack.len() != 2 * count {
            return Err(self.invalid("both choices of a select must have one type"));
        }
        for leaf in 0..count {
            self.stack[leaf] = self.select(condition, self.stack[leaf], self.stack[count + leaf]);
        }
        self.stack.truncate(count);
        Ok(())
    }

    pub(crate) fn freeze(&mut self) {
        for position in 0..self.stack.len() {
            let leaf = self.stack[position];
            if is_undefined(&self.body, leaf) {
                self.stack[position] = self.body.constant(self.body.ty(leaf), 0);
            } else if self.body.opcode(leaf) != Opcode::Const && !self.body.ty(leaf).is_reference()
            {
                self.stack[position] = self.unary(Opcode::Freeze, leaf);
            }
        }
    }

    /// Keeps the member of a value of type `ty` that `path` leads to, and gives the member's type.
    pub(crate) fn extract_value(&mut self, ty: Ty, path: &[u64]) -> Result<Ty> {
        let (member, leaves) = self.member_at(ty, path)?;
        self.stack.truncate(leaves.end);
        self.stack.drain(..leaves.start);
        Ok(member)
    }

    /// Puts what follows a value of type `ty` in the place of the member that `path` leads to.
    pub(crate) fn insert_value(&mut self, ty: Ty, path: &[u64]) -> Result<()> {
        let (count, (_, member)) =
            (self.types.layout(ty).leaves as usize, self.member_at(ty, path)?);
        let types =
            |leaves: Range<usize>| self.stack[leaves].iter().map(|&leaf| self.body.ty(leaf));
        if !types(member.clone()).eq(types(count..self.stack.len())) {
            return Err(self.invalid("the value does not have the type of the member"));
        }
        self.stack.copy_within(count.., member.start);
        self.stack.truncate(count);
        Ok(())
    }

    /// The type and the leaves of the member at the end of a `path` of indices into `ty`.
    fn member_at(&self, mut ty: Ty, path: &[u64]) -> Result<(Ty, Range<usize>)> {
        let mut first = 0;
        for &index in path {
            let member = self.types.member(ty, index);
            let member = member.ok_or_else(|| self.invalid("the type has no such member"))?;
            first += member.first_leaf as usize;
            ty = member.ty;
        }
        Ok((ty, first..first + self.types.layout(ty).leaves as usize))
    }
}
