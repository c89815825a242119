//! The grammar of attributes, calling conventions and the flags of instructions.

use super::types::TypeNames;
use super::{Cursor, unescape};
use crate::attributes::{Argument, FunctionAttributes, Promises, ValueAttributes, admit_string};
use crate::convention::Convention;
use crate::error::Result;
use crate::name::Name;
use crate::types::Types;
use crate::vocabulary::Class;

impl<'a> Cursor<'a> {
    /// The attributes after the type of a parameter or an argument, or before that of a result.
    #[inline(always)]
    pub(crate) fn value_attributes(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
    ) -> Result<ValueAttributes> {
        // Most values have no other.
        self.eat_printed("noundef ");
        if self.peek() > b'Z' || self.peek() == b'"' {
            self.other_value_attributes(types, names)
        } else {
            Ok(ValueAttributes::default())
        }
    }

    fn other_value_attributes(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
    ) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        while self.peek().is_ascii_lowercase() || self.peek() == b'"' {
            if !self.eat_keyword("noundef")
                && !self.value_attribute(types, names, &mut attributes)?
            {
                break;
            }
        }
        Ok(attributes)
    }

    fn value_attribute(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        into: &mut ValueAttributes,
    ) -> Result<bool> {
        let (at, word) = (self.offset(), self.peek_word());
        if word.is_empty() {
            return admit_string(self.string_attribute()?.0, at).map(|()| true);
        }
        if Class::ValueAttribute.treatment(word).is_none() {
            return Ok(false);
        }
        self.advance(word.len());
        let argument = match word {
            b"align" => Argument::Number(self.known_alignment()?.into()),
            b"byval" => {
                self.expect(b'(')?;
                let ty = self.ty(types, names)?;
                self.expect(b')').map(|()| Argument::Type(ty))?
            }
            _ => self.skip_brackets(b'(', b')').map(|()| Argument::None)?,
        };
        into.add(word, argument, at).map(|()| true)
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Result<(&'a [u8], &'a [u8])> {
        Ok((self.string()?, if self.eat(b'=') { self.string()? } else { b"" }))
    }

    /// One attribute of a function, spelled out.
    pub(crate) fn function_attribute(&mut self, into: &mut FunctionAttributes) -> Result<()> {
        let at = self.offset();
        match self.peek() {
            b'"' => {
                let (key, value) = self.string_attribute()?;
                return into.add_string(key, &unescape(value), at);
            }
            b'a'..=b'z' => into.add_keyword(self.word(), at)?,
            _ => return Err(self.expected("an attribute")),
        }
        if self.eat(b'=') {
            self.number()?;
        }
        self.skip_brackets(b'(', b')')
    }

    /// Reads the attributes after the arguments of a call, and tells whether one is `nounwind`, or a group that `says`
    /// so. Those that are spelled out are known by name, since any other word starts the next instruction.
    #[inline]
    pub(crate) fn call_attributes(&mut self, says: impl Fn(Name<'a>) -> bool) -> Result<bool> {
        let mut is_nounwind = false;
        loop {
            if self.peek() == b'#' && self.peek_at(1).is_ascii_digit() {
                is_nounwind |= says(self.name(b'#')?);
            } else if self.at_call_attribute() {
                let mut attributes = FunctionAttributes::default();
                self.function_attribute(&mut attributes)?;
                is_nounwind |= attributes.nounwind;
            } else {
                return Ok(is_nounwind);
            }
        }
    }

    pub(crate) fn skip_call_attributes(&mut self) -> Result<()> {
        self.call_attributes(|_| false).map(drop)
    }

    /// Whether an attribute stands here, and not a label that is spelled like one.
    #[inline]
    fn at_call_attribute(&self) -> bool {
        let mut after = *self;
        let is_attribute = match self.peek() {
            b'"' => after.string().is_ok(),
            _ => Class::FunctionAttribute.treatment(after.word()).is_some(),
        };
        is_attribute && after.peek() != b':'
    }

    #[inline]
    pub(crate) fn convention(&mut self) -> Result<Convention> {
        let word @ [.., b'c', b'c'] = self.peek_word() else { return Ok(Convention::default()) };
        let convention = Convention::named(word, self.offset())?;
        self.advance(word.len());
        Ok(convention)
    }

    /// Reads the flags of an instruction, and gives those that mirl has a use for.
    #[inline]
    pub(crate) fn flags(&mut self) -> Promises {
        let mut promises = Promises::empty();
        while matches!(self.peek(), b'a'..=b'f' | b'n' | b'r' | b's') {
            let word = self.peek_word();
            match word {
                b"nsw" => promises |= Promises::NO_SIGNED_WRAP,
                b"nuw" => promises |= Promises::NO_UNSIGNED_WRAP,
                b"disjoint" => promises |= Promises::DISJOINT,
                _ if Class::Flag.treatment(word).is_some() => {}
                _ => break,
            }
            self.advance(word.len());
        }
        promises
    }
}
