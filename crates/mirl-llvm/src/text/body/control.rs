//! Reads terminators and phis.

use super::Parser;
use crate::error::Result;
use crate::name::Name;
use crate::translate::{Held, Label};
use crate::types::Ty;

impl<'m> Parser<'m> {
    #[inline(always)]
    fn block_name(&mut self) -> Result<(Name<'m>, Label)> {
        let (at, name) = (self.cursor.offset(), self.cursor.name(b'%')?);
        Ok((name, Label { id: self.locals.mention(name), at }))
    }

    #[inline(always)]
    pub(super) fn label(&mut self) -> Result<(Name<'m>, Label)> {
        self.cursor.expect_keyword("label")?;
        self.block_name()
    }

    #[inline(always)]
    fn successor(&mut self) -> Result<()> {
        self.label().map(|(_, label)| self.out.successor(label))
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        if self.cursor.peek() == b'l' {
            self.out.branch(None);
            return self.successor();
        }
        let condition = self.typed_value()?;
        self.out.branch(Some(condition));
        for _ in 0..2 {
            self.cursor.expect(b',')?;
            self.successor()?;
        }
        Ok(())
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let selector = self.typed_value()?;
        self.out.code.stack.push(selector);
        self.cursor.expect(b',')?;
        self.successor()?;
        self.cursor.expect(b'[')?;
        while !self.cursor.eat(b']') {
            let case = self.typed_value()?;
            self.out.code.stack.push(case);
            self.cursor.expect(b',')?;
            self.successor()?;
        }
        self.out.switch();
        Ok(())
    }

    pub(super) fn indirect_branch(&mut self) -> Result<()> {
        let address = self.typed_value()?;
        self.cursor.expect(b',')?;
        self.cursor.expect(b'[')?;
        let (mut destinations, mut is_first) = (Vec::new(), true);
        while self.cursor.next_item(std::mem::take(&mut is_first), b']')? {
            let (name, label) = self.label()?;
            destinations
                .extend(self.file.block_address(self.function, name).map(|number| (number, label)));
        }
        self.out.indirect_branch(address, &destinations);
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<()> {
        let ty = self.cursor.result_type(&mut self.out.code.types, &mut self.names)?;
        if ty != Ty::VOID {
            self.push_operand(ty)?;
        }
        self.out.ret(ty)
    }

    pub(super) fn phi(&mut self) -> Result<Held> {
        let phi = self.out.start_phi()?;
        self.cursor.flags();
        let ty = self.ty()?;
        let mut more = self.cursor.peek() == b'[';
        while more {
            self.cursor.expect(b'[')?;
            self.push_operand(ty)?;
            self.cursor.expect(b',')?;
            let (_, label) = self.block_name()?;
            self.out.phi_entry(label);
            self.cursor.expect(b']')?;
            more = self.cursor.eat_operand_comma();
        }
        self.out.finish_phi(phi, ty)
    }
}
