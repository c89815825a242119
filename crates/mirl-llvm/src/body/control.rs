//! Terminators and phis.

use mirl_ir::{Opcode, Type};
use rustc_hash::FxHashSet;

use super::Translator;
use super::edges::PhiEntry;
use super::locals::Held;
use crate::error::Result;
use crate::syntax::Name;
use crate::types::Ty;

impl<'m> Translator<'m> {
    #[inline(always)]
    pub(super) fn label(&mut self) -> Result<(Name<'m>, usize)> {
        self.cursor.expect_keyword("label")?;
        let at = self.cursor.offset();
        Ok((self.cursor.name(b'%')?, at))
    }

    #[inline(always)]
    pub(super) fn successor(&mut self) -> Result<()> {
        let (label, at) = self.label()?;
        self.edges.add_jump(self.block, label, at);
        Ok(())
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        if self.cursor.peek() == b'l' {
            self.effect(Opcode::Br, &[]);
            return self.successor();
        }
        let condition = self.typed_value()?;
        self.effect(Opcode::BrIf, &[condition]);
        for _ in 0..2 {
            self.cursor.expect(b',')?;
            self.successor()?;
        }
        Ok(())
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let selector = self.typed_value()?;
        self.stack.push(selector);
        self.cursor.expect(b',')?;
        self.successor()?;
        self.cursor.expect(b'[')?;
        while !self.cursor.eat(b']') {
            let case = self.typed_value()?;
            self.stack.push(case);
            self.cursor.expect(b',')?;
            self.successor()?;
        }
        self.effect_of_stack(Opcode::Switch);
        Ok(())
    }

    /// A switch on the numbers that stand for block addresses. The first destination is its default.
    pub(super) fn indirect_branch(&mut self) -> Result<()> {
        let address = self.typed_value()?;
        let number = self.convert(Opcode::PtrToInt, address, Type::I32);
        self.cursor.expect(b',')?;
        self.cursor.expect(b'[')?;
        let mut seen = FxHashSet::default();
        let mut is_first = true;
        while self.cursor.next_item(std::mem::take(&mut is_first), b']')? {
            let (label, at) = self.label()?;
            if let Some(case) = self.index.block_address(self.function, label)
                && seen.insert(case)
            {
                let is_default = self.stack.is_empty();
                let operand =
                    if is_default { number } else { self.body.constant(Type::I32, case.into()) };
                self.stack.push(operand);
                self.edges.add_jump(self.block, label, at);
            }
        }
        if self.stack.is_empty() {
            self.effect(Opcode::Unreachable, &[]);
        } else {
            self.effect_of_stack(Opcode::Switch);
        }
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<()> {
        let ty = self.cursor.result_type(&mut self.types)?;
        if ty != Ty::VOID {
            self.push_operand(ty)?;
        }
        if self.types.returns_in_memory(ty) != self.result_address.is_some() {
            return Err(self.invalid("this is not the function's type of result"));
        }
        if std::mem::take(&mut self.result_forwarded) {
            self.stack.clear();
        } else if let Some(address) = self.result_address {
            self.store_leaves(address, ty, self.plain_access(ty))?;
        }
        self.effect_of_stack(Opcode::Ret);
        Ok(())
    }

    /// A parameter of the block for each leaf.
    pub(super) fn phi(&mut self) -> Result<Held> {
        if self.block == self.body.entry() || !self.insts.is_empty() {
            return Err(
                self.invalid("a phi must stand at the start of a block other than the entry")
            );
        }
        self.cursor.skip_flags();
        let ty = self.ty()?;
        let operands_waited = self.locals.operands_wait;
        let mut more = self.cursor.peek() == b'[';
        while more {
            self.phi_entry(ty)?;
            more = self.cursor.eat_operand_comma();
        }
        if self.insts.is_empty() {
            self.locals.operands_wait = operands_waited;
        }
        self.hoisted.append(&mut self.insts);
        if let Ty::Leaf(ty) = ty {
            return Ok(Held::One(self.body.add_param(self.block, ty)));
        }
        for leaf in self.leaves(ty)? {
            self.stack.push(self.body.add_param(self.block, leaf.ty));
        }
        Ok(self.hold(0))
    }

    #[inline]
    fn phi_entry(&mut self, ty: Ty) -> Result<()> {
        self.cursor.expect(b'[')?;
        self.push_operand(ty)?;
        self.cursor.expect(b',')?;
        let (block, at) = (self.block, self.cursor.offset());
        let label = self.cursor.name(b'%')?;
        let first = self.body.params(block).len() as u32;
        for (position, &value) in (first..).zip(&self.stack) {
            self.edges.add_entry(PhiEntry { block, position, value, label, at });
        }
        self.stack.clear();
        self.cursor.expect(b']')
    }
}
