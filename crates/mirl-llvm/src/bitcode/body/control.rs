//! Decodes terminators and phis. Blocks are numbered from the entry on.

use mirl_ir::Type;

use super::BodyDecoder;
use crate::bitcode::bits::signed;
use crate::bitcode::stream::Operands;
use crate::error::Result;
use crate::translate::Label;
use crate::types::Ty;

impl BodyDecoder<'_> {
    #[inline(always)]
    pub(super) fn label(&self, block: u64) -> Label {
        Label { id: block.try_into().unwrap_or(u32::MAX), at: self.out.code.at }
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.successor(self.label(operands.next()?));
        let mut condition = None;
        if !operands.rest.is_empty() {
            self.out.successor(self.label(operands.next()?));
            condition = Some(self.next_value(operands, Type::I1)?);
        }
        self.out.branch(condition);
        self.end_block();
        Ok(())
    }

    pub(super) fn switch(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let [ty, selector, default] = operands.array()?;
        let ty = Ty::Leaf(self.file.types.leaf(ty, operands.at)?);
        self.push(self.slots.absolute(selector), ty)?;
        self.out.successor(self.label(default));
        while !operands.rest.is_empty() {
            let [case, block] = operands.array()?;
            self.push(case as u32, ty)?;
            self.out.successor(self.label(block));
        }
        self.out.switch();
        self.end_block();
        Ok(())
    }

    pub(super) fn indirect_branch(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let ty = self.file.types.leaf(operands.next()?, operands.at)?;
        let address = self.next_value(operands, ty)?;
        let destination =
            |&block| Some((self.file.block_address(self.function, block)?, self.label(block)));
        let destinations: Vec<_> = operands.rest.iter().filter_map(destination).collect();
        self.out.indirect_branch(address, &destinations);
        self.end_block();
        Ok(())
    }

    pub(super) fn ret(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let ty =
            if operands.rest.is_empty() { Ty::VOID } else { self.push_typed_operand(operands)? };
        self.out.ret(ty).map(|()| self.end_block())
    }

    /// After its entries it may have flags.
    pub(super) fn phi(&mut self, mut operands: Operands<'_>) -> Result<()> {
        let (phi, ty) =
            (self.out.start_phi()?, self.file.types.value(operands.next()?, operands.at)?);
        for &[distance, block] in operands.rest.as_chunks().0 {
            self.push(self.slots.absolute(signed(distance)), ty)?;
            self.out.phi_entry(self.label(block));
        }
        let held = self.out.finish_phi(phi, ty)?;
        self.slots.define(held, ty, &mut self.out)
    }
}
