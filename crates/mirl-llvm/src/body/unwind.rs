//! The instructions for exceptions, in a function that is compiled without them.
//!
//! Nothing can unwind there. So, as with llc, an `invoke` is a call, and no edge leads to a landing pad.

use mirl_ir::{Flags, Opcode};

use super::locals::Held;
use super::{Outcome, Translator};
use crate::error::Result;

impl Translator<'_> {
    pub(super) fn invoke(&mut self) -> Result<Outcome> {
        let outcome = self.call(Flags::empty())?;
        self.effect(Opcode::Br, &[]);
        self.cursor.expect_keyword("to")?;
        self.successor()?;
        self.cursor.expect_keyword("unwind")?;
        self.label()?;
        Ok(match outcome {
            Outcome::Gives(held) => Outcome::EndsBlockWith(held),
            _ => Outcome::EndsBlock,
        })
    }

    pub(super) fn landing_pad(&mut self) -> Result<Held> {
        let ty = self.ty()?;
        self.cursor.eat_keyword("cleanup");
        while self.cursor.eat_keyword("catch") || self.cursor.eat_keyword("filter") {
            self.push_typed_operand()?;
        }
        self.stack.clear();
        self.arbitrary(ty)
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        self.push_typed_operand()?;
        self.stack.clear();
        self.effect(Opcode::Trap, &[]);
        Ok(())
    }
}
