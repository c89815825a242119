//! Terminators and phis.

use mirl_ir::{Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::edges::PhiEntry;
use super::memory::{Access, Place};
use super::values::Held;
use super::{Label, Translator};
use crate::error::Result;
use crate::types::Ty;

/// A phi whose entries are being decoded.
pub(crate) struct Phi {
    operands_waited: bool,
}

/// Terminators. Each successor is added with [`Self::successor`], in the order of LLVM's operands.
impl Translator<'_> {
    #[inline(always)]
    pub(crate) fn successor(&mut self, label: Label) {
        self.edges.add_jump(self.block, label);
    }

    /// A jump to one successor, or with a `condition` to one of two.
    #[inline]
    pub(crate) fn branch(&mut self, condition: Option<Value>) {
        match condition {
            Some(condition) => self.code.effect(Opcode::BrIf, &[condition]),
            None => self.code.effect(Opcode::Br, &[]),
        }
    }

    /// A switch on the first value of the stack, whose cases are the rest. Its first successor is the default.
    pub(crate) fn switch(&mut self) {
        self.code.effect_of_stack(Opcode::Switch);
    }

    /// A switch on the numbers that stand for block addresses. The `destinations` are those that have one.
    pub(crate) fn indirect_branch(&mut self, address: Value, destinations: &[(u32, Label)]) {
        let number = self.code.convert(Opcode::PtrToInt, address, Type::I32);
        let mut seen = FxHashSet::default();
        for &(case, label) in destinations.iter().filter(|&&(case, _)| seen.insert(case)) {
            let is_default = self.code.stack.is_empty();
            let operand =
                if is_default { number } else { self.code.body.constant(Type::I32, case.into()) };
            self.code.stack.push(operand);
            self.successor(label);
        }
        if destinations.is_empty() { self.unreachable() } else { self.switch() }
    }

    pub(crate) fn unreachable(&mut self) {
        self.code.effect(Opcode::Unreachable, &[]);
    }

    /// Returns the value of type `ty` that is on the stack.
    pub(crate) fn ret(&mut self, ty: Ty) -> Result<()> {
        let code = &mut self.code;
        if code.types.returns_in_memory(ty) != self.result_address.is_some() {
            return Err(code.invalid("this is not the function's type of result"));
        }
        if std::mem::take(&mut self.result_forwarded) {
            code.stack.clear();
        } else if let Some(address) = self.result_address {
            Access::plain(code, ty).store_leaves(code, Place::Memory(address), ty)?;
        }
        code.effect_of_stack(Opcode::Ret);
        Ok(())
    }
}

/// Phis: a parameter of the block for each leaf.
impl Translator<'_> {
    #[inline]
    pub(crate) fn start_phi(&mut self) -> Result<Phi> {
        if self.block == self.code.body.entry() || !self.code.insts.is_empty() {
            return Err(self
                .code
                .invalid("a phi must stand at the start of a block other than the entry"));
        }
        Ok(Phi { operands_waited: self.values.operands_wait })
    }

    /// Says that the phi is the value on the stack when control comes from `label`.
    #[inline]
    pub(crate) fn phi_entry(&mut self, label: Label) {
        let (block, first) = (self.block, self.code.body.params(self.block).len() as u32);
        for (position, &value) in (first..).zip(&self.code.stack) {
            self.edges.add_entry(PhiEntry { block, position, value, label });
        }
        self.code.stack.clear();
    }

    #[inline]
    pub(crate) fn finish_phi(&mut self, phi: Phi, ty: Ty) -> Result<Held> {
        if self.code.insts.is_empty() {
            self.values.operands_wait = phi.operands_waited;
        } else {
            self.hoisted.append(&mut self.code.insts);
        }
        self.parameter(ty)
    }
}
