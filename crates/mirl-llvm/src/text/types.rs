//! The grammar of types.

use mirl_ir::Type;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Cursor;
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::name::Name;
use crate::types::{self, Ty, Types};

/// The types that a text has named.
pub(super) struct TypeNames<'a> {
    all: &'a FxHashMap<Name<'a>, Ty>,
    /// The one that was read last, with its spelling.
    pub(super) last: Option<(&'a [u8], Ty)>,
}

impl<'a> TypeNames<'a> {
    pub(super) fn new(all: &'a FxHashMap<Name<'a>, Ty>) -> Self {
        Self { all, last: None }
    }
}

/// One of the few types that make up most of a file, and the length of its name.
#[inline(always)]
pub(super) fn common_type(text: &[u8]) -> Option<(Type, usize)> {
    Some(match *text {
        [b'i', b'3', b'2', b' ' | b',', ..] => (Type::I32, 3),
        [b'p', b't', b'r', b' ', b'a', b'd', ..] => return None,
        [b'p', b't', b'r', b' ' | b',', ..] => (Type::PTR, 3),
        [b'i', b'8', b' ' | b',', ..] => (Type::I8, 2),
        [b'i', b'1', b' ', ..] => (Type::I1, 2),
        [b'i', b'1', b'6', b' ' | b',', ..] => (Type::I16, 3),
        [b'f', b'l', b'o', b'a', b't', b' ' | b',', ..] => (Type::F32, 5),
        [b'i', b'6', b'4', b' ' | b',', ..] => (Type::I64, 3),
        [b'd', b'o', b'u', b'b', b'l', b'e', b' ' | b',', ..] => (Type::F64, 6),
        _ => return None,
    })
}

impl<'a> Cursor<'a> {
    /// Any type that a value can have.
    #[inline(always)]
    pub(crate) fn ty(&mut self, types: &mut Types, names: &mut TypeNames<'a>) -> Result<Ty> {
        match self.common_type() {
            Some(ty) => Ok(Ty::Leaf(ty)),
            None => self.nested_type(types, names, 0),
        }
    }

    /// Reads a type, which may be `void`.
    #[inline]
    pub(crate) fn result_type(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
    ) -> Result<Ty> {
        if self.eat_keyword("void") { Ok(Ty::VOID) } else { self.ty(types, names) }
    }

    /// A scalar or a vector.
    #[inline(always)]
    pub(crate) fn leaf_type(&mut self) -> Result<Type> {
        match self.common_type() {
            Some(ty) => Ok(ty),
            None if self.peek() == b'<' => self.vector_type(),
            None => self.scalar_type(),
        }
    }

    #[inline(always)]
    fn common_type(&mut self) -> Option<Type> {
        let (ty, length) = common_type(self.rest())?;
        self.advance(length);
        Some(ty)
    }

    fn nested_type(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        depth: u32,
    ) -> Result<Ty> {
        let at = self.offset();
        if depth > MAX_NESTING {
            return Err(Error::limit(at, "the nesting of a type", MAX_NESTING));
        }
        let ty = match self.peek() {
            b'%' => self.named_type(names)?,
            b'[' => {
                self.advance(1);
                let count = self.number()?;
                self.expect_keyword("x")?;
                let element = self.nested_type(types, names, depth + 1)?;
                self.expect(b']')?;
                types.add_array(element, count, at)?
            }
            b'{' => self.struct_type(types, names, false, depth)?,
            b'<' if self.at_packed_struct() => {
                self.advance(1);
                let ty = self.struct_type(types, names, true, depth)?;
                self.expect(b'>')?;
                ty
            }
            _ => Ty::Leaf(self.leaf_type()?),
        };
        self.refuse_typed_pointer()?;
        Ok(ty)
    }

    /// Most often it is the one that was named last, which takes neither a scan nor a hash.
    fn named_type(&mut self, names: &mut TypeNames<'a>) -> Result<Ty> {
        if let Some((spelling, ty)) = names.last
            && self.rest().starts_with(spelling)
            && self.peek_at(spelling.len()) == b','
        {
            self.advance(spelling.len());
            return Ok(ty);
        }
        let (at, text) = (self.offset(), self.rest());
        let name = self.name(b'%')?;
        let ty = names.all.get(&name).copied().ok_or_else(|| Error::undefined(at, '%', name))?;
        names.last = Some((&text[..self.offset() - at], ty));
        Ok(ty)
    }

    fn at_packed_struct(&self) -> bool {
        let mut ahead = *self;
        ahead.eat(b'<') && ahead.peek() == b'{'
    }

    fn struct_type(
        &mut self,
        types: &mut Types,
        names: &mut TypeNames<'a>,
        packed: bool,
        depth: u32,
    ) -> Result<Ty> {
        let at = self.offset();
        self.expect(b'{')?;
        let mut fields = SmallVec::<[Ty; 8]>::new();
        while self.next_item(fields.is_empty(), b'}')? {
            fields.push(self.nested_type(types, names, depth + 1)?);
        }
        types.add_struct(&fields, packed, at)
    }

    fn vector_type(&mut self) -> Result<Type> {
        let at = self.offset();
        self.expect(b'<')?;
        if self.at_keyword("vscale") {
            return Err(Error::unsupported(at, "a scalable vector"));
        }
        let lanes = self.number()?;
        self.expect_keyword("x")?;
        let lane = self.scalar_type()?;
        self.expect(b'>')?;
        types::vector(lane, lanes, at)
    }

    fn scalar_type(&mut self) -> Result<Type> {
        let word = self.peek_word();
        let ty = match word {
            b"ptr" => Type::PTR,
            b"half" => Type::F16,
            b"float" => Type::F32,
            b"double" => Type::F64,
            b"fp128" => Type::F128,
            [b'i', b'1'..=b'9', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                types::integer(self.peek_digits(1).0, self.offset())?
            }
            b"bfloat" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"token" | b"metadata"
            | b"target" => return Err(self.unsupported("the type")),
            _ => return Err(self.expected("a type")),
        };
        self.advance(word.len());
        let at = self.offset();
        let ty = if ty == Type::PTR { types::pointer(self.address_space()?, at)? } else { ty };
        self.refuse_typed_pointer()?;
        Ok(ty)
    }

    fn refuse_typed_pointer(&self) -> Result<()> {
        if self.peek() == b'*' {
            return Err(Error::unsupported(self.offset(), "a typed pointer, from before LLVM 15,"));
        }
        Ok(())
    }

    /// The number in `addrspace(1)`; zero if none is stated.
    pub(crate) fn address_space(&mut self) -> Result<u64> {
        if !self.eat_keyword("addrspace") {
            return Ok(0);
        }
        self.expect(b'(')?;
        let space = self.number()?;
        self.expect(b')')?;
        Ok(space)
    }

    pub(crate) fn expect_default_address_space(&mut self) -> Result<()> {
        let at = self.offset();
        types::admit_address_space(self.address_space()?, at)
    }
}
