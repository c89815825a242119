//! The instructions that take values of any type. On an aggregate they work leaf by leaf, and moving
//! members in or out needs no instruction at all.

use std::ops::Range;

use mirl_ir::Opcode;

use super::Translator;
use super::locals::{Held, is_undefined};
use crate::error::Result;
use crate::types::Ty;

impl Translator<'_> {
    pub(super) fn selection(&mut self) -> Result<Held> {
        self.cursor.skip_flags();
        let condition = self.typed_value()?;
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        let count = self.stack.len();
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        if self.stack.len() != 2 * count {
            return Err(self.invalid("both choices of a select must have one type"));
        }
        for leaf in 0..count {
            self.stack[count + leaf] =
                self.select(condition, self.stack[leaf], self.stack[count + leaf]);
        }
        Ok(self.hold(count))
    }

    pub(super) fn freeze(&mut self) -> Result<Held> {
        self.push_typed_operand()?;
        for position in 0..self.stack.len() {
            let leaf = self.stack[position];
            if is_undefined(&self.body, leaf) {
                self.stack[position] = self.body.constant(self.body.ty(leaf), 0);
            } else if self.body.opcode(leaf) != Opcode::Const {
                self.stack[position] = self.unary(Opcode::Freeze, leaf);
            }
        }
        Ok(self.hold(0))
    }

    pub(super) fn extract_value(&mut self) -> Result<Held> {
        let ty = self.push_typed_operand()?;
        let member = self.member_leaves(ty)?;
        self.stack.truncate(member.end);
        Ok(self.hold(member.start))
    }

    pub(super) fn insert_value(&mut self) -> Result<Held> {
        let ty = self.push_typed_operand()?;
        let count = self.stack.len();
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        let member = self.member_leaves(ty)?;
        let types =
            |leaves: Range<usize>| self.stack[leaves].iter().map(|&leaf| self.body.ty(leaf));
        if !types(member.clone()).eq(types(count..self.stack.len())) {
            return Err(self.invalid("the value does not have the type of the member"));
        }
        self.stack.copy_within(count.., member.start);
        self.stack.truncate(count);
        Ok(self.hold(0))
    }

    /// Reads a path of indices into `ty`, and gives the leaves of the member at its end.
    fn member_leaves(&mut self, mut ty: Ty) -> Result<Range<usize>> {
        let mut first = 0;
        self.cursor.expect(b',')?;
        loop {
            let start = self.cursor;
            let member = self.types.member(ty, self.cursor.number()?);
            let member = member.ok_or_else(|| start.invalid("the type has no such member"))?;
            first += member.first_leaf as usize;
            ty = member.ty;
            if !self.cursor.eat_operand_comma() {
                return Ok(first..first + self.types.layout(ty).leaves as usize);
            }
        }
    }
}
