//! Reads calls.

use mirl_ir::{Flags, Type};

use super::Parser;
use crate::error::{Error, Result};
use crate::index::Global;
use crate::text::unescape;
use crate::translate::{Call, Callee, Held, Intrinsic, admit_assembly};

impl<'m> Parser<'m> {
    /// A call after `tail`, `musttail` or `notail`.
    pub(super) fn marked_call(&mut self, flags: Flags) -> Result<Option<Held>> {
        self.cursor.expect_keyword("call")?;
        self.call(flags)
    }

    pub(super) fn call(&mut self, flags: Flags) -> Result<Option<Held>> {
        self.cursor.flags();
        let convention = self.cursor.convention()?;
        let (result, callee, states_params) = self.cursor.call_type(
            &mut self.out.code.types,
            &mut self.names,
            &mut self.out.signature,
        )?;
        let callee = self.callee(callee)?;
        let mut call = self.out.start_call(&callee, convention, result, flags, states_params);
        if let Callee::Intrinsic(Intrinsic::Hint) = callee {
            // A hint's arguments may be metadata, and are not read.
            self.cursor.skip_brackets(b'(', b')')?;
            self.cursor.skip_call_attributes()?;
            self.cursor.skip_brackets(b'[', b']')?;
        } else {
            self.arguments(&mut call, &callee)?;
        }
        self.out.finish_call(&call, &callee)
    }

    #[inline]
    fn callee(&mut self, ty: Type) -> Result<Callee<'m>> {
        if self.cursor.eat_keyword("asm") {
            return self.assembly_constraints().map(Callee::Assembly);
        }
        if self.cursor.peek() != b'@' {
            return self.value(ty).map(Callee::Address);
        }
        let at = self.cursor.offset();
        let name = self.cursor.name(b'@')?;
        let global = match self.file.globals.get(&name) {
            Some(&global) => global,
            // An intrinsic needs no declaration.
            None if name.is_reserved() => Global::Intrinsic(
                Intrinsic::named(name).ok_or_else(|| Intrinsic::refusal(name, at))?,
            ),
            None => return Err(Error::undefined(at, '@', name)),
        };
        Ok(self.out.callee(global))
    }

    /// Reads from after `asm` up to the arguments.
    fn assembly_constraints(&mut self) -> Result<&'m [u8]> {
        while let b"sideeffect" | b"alignstack" | b"inteldialect" | b"unwind" =
            self.cursor.peek_word()
        {
            self.cursor.word();
        }
        let at = self.cursor.offset();
        admit_assembly(&unescape(self.cursor.string()?), at)?;
        self.cursor.expect(b',')?;
        self.cursor.string()
    }

    /// Reads from the arguments to the end of the call.
    fn arguments(&mut self, call: &mut Call, callee: &Callee<'_>) -> Result<()> {
        self.cursor.expect(b'(')?;
        let (mut is_first, mut is_token) = (true, callee.takes_token());
        while self.cursor.next_item(std::mem::take(&mut is_first), b')')? {
            if self.cursor.peek() == b'.' {
                return Err(self.cursor.unsupported("passing on variadic arguments with"));
            }
            let ty = if std::mem::take(&mut is_token) { self.token_type()? } else { self.ty()? };
            let attributes =
                self.cursor.value_attributes(&mut self.out.code.types, &mut self.names)?;
            self.push_operand(ty)?;
            self.out.pass(call, ty, &attributes)?;
        }
        let groups = &self.file.nounwind_groups;
        call.is_nounwind = self.cursor.call_attributes(|group| groups.contains(&group))?;
        if self.cursor.peek() == b'[' {
            self.bundles(callee.takes_funclet())?;
        }
        Ok(())
    }
}
