//! Reads `invoke`, the instructions of funclets, and landing pads.

use mirl_ir::Flags;

use super::Parser;
use crate::error::{Error, Result};
use crate::translate::{Held, Label, TOKEN};
use crate::types::Ty;

impl Parser<'_> {
    pub(super) fn invoke(&mut self) -> Result<Option<Held>> {
        let invoke = self.out.start_invoke();
        let result = self.call(Flags::empty())?;
        let (normal, unwind) = (self.label_after("to")?, self.label_after("unwind")?);
        self.out.finish_invoke(&invoke, normal, unwind);
        Ok(result)
    }

    pub(super) fn cleanup_pad(&mut self) -> Result<Held> {
        self.out.require_exceptions("cleanuppad")?;
        self.skip_token_after("within")?;
        self.cursor.skip_brackets(b'[', b']')?;
        self.out.cleanup_pad()
    }

    pub(super) fn cleanup_return(&mut self) -> Result<()> {
        self.out.require_exceptions("cleanupret")?;
        self.cursor.expect_keyword("from")?;
        let (token, unwind) = (self.value(TOKEN)?, self.unwind_label()?);
        self.out.cleanup_return(token, unwind);
        Ok(())
    }

    pub(super) fn catch_switch(&mut self) -> Result<Held> {
        self.out.require_exceptions("catchswitch")?;
        self.skip_token_after("within")?;
        self.cursor.expect(b'[')?;
        let mut handlers = Vec::new();
        while self.cursor.next_item(handlers.is_empty(), b']')? {
            handlers.push(self.label()?.1);
        }
        let unwind = self.unwind_label()?;
        self.out.catch_switch(&handlers, unwind)
    }

    pub(super) fn catch_pad(&mut self) -> Result<Held> {
        self.out.require_exceptions("catchpad")?;
        self.skip_token_after("within")?;
        self.cursor.expect(b'[')?;
        let mut is_first = true;
        while self.cursor.next_item(std::mem::take(&mut is_first), b']')? {
            self.push_typed_operand()?;
        }
        self.out.catch_pad()
    }

    pub(super) fn catch_return(&mut self) -> Result<()> {
        self.out.require_exceptions("catchret")?;
        self.skip_token_after("from")?;
        self.label_after("to").map(|label| self.out.catch_return(label))
    }

    /// Reads the operand bundles of a call. Pushes the token of its funclet, if that `is_wanted`.
    pub(super) fn bundles(&mut self, is_wanted: bool) -> Result<()> {
        let at = self.cursor.offset();
        self.cursor.expect(b'[')?;
        let refusal = || Error::unsupported(at, "an operand bundle");
        if self.cursor.string()? != b"funclet" {
            return Err(refusal());
        }
        self.out.require_exceptions("funclet")?;
        self.cursor.expect(b'(')?;
        if is_wanted {
            let ty = self.token_type()?;
            self.push_operand(ty)?;
        } else {
            self.skip_token_after("token")?;
        }
        self.cursor.expect(b')')?;
        if self.cursor.eat(b']') { Ok(()) } else { Err(refusal()) }
    }

    pub(super) fn token_type(&mut self) -> Result<Ty> {
        self.cursor.expect_keyword("token").map(|()| Ty::Leaf(TOKEN))
    }

    pub(super) fn landing_pad(&mut self) -> Result<Held> {
        self.out.admit_landing_pad("landingpad")?;
        let ty = self.ty()?;
        self.cursor.eat_keyword("cleanup");
        while self.cursor.eat_keyword("catch") || self.cursor.eat_keyword("filter") {
            self.push_typed_operand()?;
        }
        self.out.code.stack.clear();
        self.out.code.push_any(ty).map(|()| self.out.hold())
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        self.out.admit_landing_pad("resume")?;
        self.push_typed_operand()?;
        self.out.code.stack.clear();
        self.out.resume();
        Ok(())
    }

    fn label_after(&mut self, keyword: &str) -> Result<Label> {
        self.cursor.expect_keyword(keyword)?;
        self.label().map(|(_, label)| label)
    }

    /// `None` for `unwind to caller`.
    fn unwind_label(&mut self) -> Result<Option<Label>> {
        self.cursor.expect_keyword("unwind")?;
        if self.cursor.eat_keyword("to") {
            return self.cursor.expect_keyword("caller").map(|()| None);
        }
        self.label().map(|(_, label)| Some(label))
    }

    fn skip_token_after(&mut self, keyword: &str) -> Result<()> {
        self.cursor.expect_keyword(keyword)?;
        if self.cursor.peek() == b'%' {
            return self.cursor.name(b'%').map(drop);
        }
        // An optimiser may leave no token in dead code.
        match ["none", "undef", "poison"].into_iter().any(|word| self.cursor.eat_keyword(word)) {
            true => Ok(()),
            false => Err(self.cursor.expected("a token")),
        }
    }
}
