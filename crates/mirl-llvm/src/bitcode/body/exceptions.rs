//! Decodes the instructions of funclets, operand bundles and landing pads.

use super::BodyDecoder;
use crate::bitcode::stream::Operands;
use crate::error::Result;
use crate::translate::{Held, Label, TOKEN};
use crate::types::Ty;

/// The operand bundles that wait for the next call.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Bundles {
    #[default]
    None,
    /// Just a `funclet`, with the number of its token.
    Funclet(u32),
    Others,
}

impl BodyDecoder<'_> {
    pub(super) fn bundle(&mut self, operands: Operands<'_>) {
        self.bundles = match (self.bundles, operands.rest) {
            (Bundles::None, &[tag, token, ..]) if Some(tag) == self.file.funclet_tag => {
                Bundles::Funclet(self.slots.absolute(token))
            }
            _ => Bundles::Others,
        };
    }

    /// Takes the bundle of a call. Pushes its `token`, if that `is_wanted`.
    pub(super) fn funclet_bundle(&mut self, token: u32, is_wanted: bool) -> Result<()> {
        self.out.require_exceptions("funclet")?;
        if is_wanted { self.push(token, Ty::Leaf(TOKEN)) } else { Ok(()) }
    }

    pub(super) fn cleanup_pad(&mut self) -> Result<()> {
        self.out.require_exceptions("cleanuppad")?;
        let token = self.out.cleanup_pad()?;
        self.define_token(token)
    }

    pub(super) fn cleanup_return(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.require_exceptions("cleanupret")?;
        let token = self.next_value(operands, TOKEN)?;
        self.out.cleanup_return(token, self.unwind_label(operands));
        self.end_block();
        Ok(())
    }

    pub(super) fn catch_switch(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.require_exceptions("catchswitch")?;
        let [_parent, count] = operands.array()?;
        let handlers: Vec<_> = operands.take(count)?.iter().map(|&it| self.label(it)).collect();
        let token = self.out.catch_switch(&handlers, self.unwind_label(operands))?;
        self.end_block();
        self.define_token(token)
    }

    pub(super) fn catch_pad(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.require_exceptions("catchpad")?;
        let [_parent, count] = operands.array()?;
        for _ in 0..count {
            self.push_typed_operand(operands)?;
        }
        let token = self.out.catch_pad()?;
        self.define_token(token)
    }

    pub(super) fn catch_return(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.require_exceptions("catchret")?;
        let [_token, block] = operands.array()?;
        self.out.catch_return(self.label(block));
        self.end_block();
        Ok(())
    }

    pub(super) fn landing_pad(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.out.admit_landing_pad("landingpad")?;
        let ty = self.file.types.value(operands.next()?, operands.at)?;
        self.out.code.push_any(ty)?;
        self.define_leaves(ty)
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        self.out.admit_landing_pad("resume")?;
        self.out.resume();
        self.end_block();
        Ok(())
    }

    /// The last operand, which is left out for the caller.
    fn unwind_label(&self, operands: &Operands<'_>) -> Option<Label> {
        operands.rest.first().map(|&block| self.label(block))
    }

    fn define_token(&mut self, token: Held) -> Result<()> {
        self.slots.define(token, Ty::Leaf(TOKEN), &mut self.out)
    }
}
