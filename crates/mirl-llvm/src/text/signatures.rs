//! The grammar of a function's type, in a header or a call.

use std::ops::Range;

use mirl_ir::{Extension, Signature, Type};

use super::Cursor;
use super::types::TypeNames;
use crate::attributes::ValueAttributes;
use crate::error::Result;
use crate::name::Name;
use crate::types::{self, Ty, Types};

impl<'a> Cursor<'a> {
    /// Reads from after the convention of a call up to the callee, and gives the types of the result and the callee.
    /// `signature` gets the result, and the parameters if they are stated, which the last answer tells.
    #[inline]
    pub(crate) fn call_type(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        signature: &mut Signature,
    ) -> Result<(Ty, Type, bool)> {
        let extension = self.value_attributes(types, names)?.extension;
        let at = self.offset();
        let callee = types::callee(self.address_space()?, at)?;
        let result = self.start_signature(types, names, signature, extension)?;
        let states_params = self.peek() == b'(';
        if states_params {
            self.parameters(types, names, signature, |_, _, _, _| {})?;
        }
        Ok((result, callee, states_params))
    }

    /// Reads a result, and starts `signature` with that.
    #[inline]
    pub(crate) fn result(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        signature: &mut Signature,
    ) -> Result<Ty> {
        let extension = self.value_attributes(types, names)?.extension;
        self.expect_default_address_space()?;
        self.start_signature(types, names, signature, extension)
    }

    #[inline]
    fn start_signature(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        signature: &mut Signature,
        extension: Extension,
    ) -> Result<Ty> {
        let at = self.offset();
        let result = self.result_type(types, names)?;
        types.start_signature(signature, result, extension, at)?;
        Ok(result)
    }

    /// Adds the parameters in brackets to `signature`. Tells `each` the name of each, its type, where its leaves are, and
    /// its attributes.
    pub(crate) fn parameters(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        signature: &mut Signature,
        mut each: impl FnMut(Option<Name<'a>>, Ty, Range<usize>, ValueAttributes),
    ) -> Result<()> {
        self.expect(b'(')?;
        let mut is_first = true;
        while self.next_item(std::mem::take(&mut is_first), b')')? {
            if self.eat_keyword("...") {
                signature.variadic = true;
                return self.expect(b')');
            }
            let (at, first_leaf) = (self.offset(), signature.params.len());
            let ty = self.ty(types, names)?;
            let attributes = self.value_attributes(types, names)?;
            types.push_params(&mut signature.params, ty, attributes.extension, at)?;
            let name = if self.peek() == b'%' { Some(self.name(b'%')?) } else { None };
            each(name, ty, first_leaf..signature.params.len(), attributes);
        }
        Ok(())
    }
}
