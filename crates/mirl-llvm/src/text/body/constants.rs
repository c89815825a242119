//! Constants. An expression that does not fold becomes ordinary instructions, none of which can trap.

use std::borrow::Cow;

use mirl_ir::{Opcode, Type, Value};

use super::Parser;
use super::instructions::{binary_opcode, cast_opcode};
use crate::attributes::Promises;
use crate::error::{Error, Result};
use crate::index::Global;
use crate::limits::MAX_NESTING;
use crate::text::unescape;
use crate::types::{Member, Parts, Ty, VARIABLE};

const WRONG_TYPE: &str = "this constant does not fit its type";

/// An aggregate constant that is being read.
pub(super) struct Members {
    ty: Ty,
    read: u64,
    close: u8,
    packed: bool,
}

/// Scalars and vectors.
impl Parser<'_> {
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        match self.cursor.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() && ty.bits() <= 64 => {
                let bits = self.cursor.integer()?;
                Ok(self.out.code.body.constant(ty, bits))
            }
            b'@' if matches!(ty, Type::PTR | VARIABLE) => self.global_address(ty),
            _ => self.rarer_constant(ty),
        }
    }

    fn global_address(&mut self, ty: Type) -> Result<Value> {
        let at = self.cursor.offset();
        let name = self.cursor.name(b'@')?;
        match self.file.globals.get(&name) {
            Some(&Global::Symbol(symbol)) => Ok(self.out.code.address(symbol, ty)),
            Some(Global::Intrinsic(_)) => Err(Error::invalid(at, "an intrinsic has no address")),
            None => Err(Error::undefined(at, '@', name)),
        }
    }

    fn rarer_constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor;
        match self.cursor.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() => {
                let words = self.cursor.wide_integer(ty.bits())?;
                return Ok(self.out.code.body.constant_from_words(ty, &words));
            }
            b'0'..=b'9' | b'-' | b'+' if ty.is_float() => {
                let bits = self.cursor.float(ty)?;
                return Ok(self.out.code.uniform(ty, bits));
            }
            b'<' if ty.is_vector() => return self.vector_constant(ty),
            _ => {}
        }
        match self.cursor.word() {
            b"null" if ty == Type::PTR || ty.is_reference() => {
                Ok(self.out.code.body.constant(ty, 0))
            }
            b"false" if ty == Type::I1 => Ok(self.out.code.body.constant(ty, 0)),
            b"true" if ty == Type::I1 => Ok(self.out.code.body.constant(ty, 1)),
            b"zeroinitializer" => Ok(self.out.code.body.constant(ty, 0)),
            b"undef" | b"poison" => Ok(self.out.code.body.any(ty)),
            b"dso_local_equivalent" | b"no_cfi" if ty == Type::PTR => self.global_address(ty),
            b"blockaddress" if ty == Type::PTR => {
                let (function, label) = self.cursor.block_address()?;
                let number = self.file.block_address(function, label);
                let number = number.ok_or_else(|| Error::undefined(start.offset(), '%', label))?;
                Ok(self.out.code.body.constant(ty, number.into()))
            }
            b"addrspacecast" | b"ptrauth" => Err(start.unsupported("the constant")),
            word => match self.expression(word, ty, start.offset())? {
                Some(value) if self.out.code.body.ty(value) == ty => Ok(value),
                Some(_) => Err(start.invalid(WRONG_TYPE)),
                None => Err(start.expected(&format!("a value of type {ty}"))),
            },
        }
    }

    fn vector_constant(&mut self, ty: Type) -> Result<Value> {
        let (start, mark) = (self.cursor, self.out.code.stack.len());
        self.cursor.expect(b'<')?;
        while self.cursor.next_item(self.out.code.stack.len() == mark, b'>')? {
            let lane = self.lane_constant(ty)?;
            self.out.code.stack.push(lane);
        }
        if self.out.code.stack.len() - mark != ty.lane_count() as usize {
            return Err(start.invalid(WRONG_TYPE));
        }
        Ok(self.out.code.vector_of_stack(mark, ty))
    }

    fn lane_constant(&mut self, vector: Type) -> Result<Value> {
        let start = self.cursor;
        if self.cursor.leaf_type()? != vector.lane_type() {
            return Err(start.invalid(WRONG_TYPE));
        }
        self.constant(vector.lane_type())
    }

    /// The expression that starts with `word`, if any does.
    fn expression(&mut self, word: &[u8], ty: Type, at: usize) -> Result<Option<Value>> {
        if self.nesting == MAX_NESTING {
            return Err(Error::limit(at, "the nesting of a constant", MAX_NESTING));
        }
        self.nesting += 1;
        let value = match (word, binary_opcode(word), cast_opcode(word)) {
            (b"getelementptr", ..) => self.get_element_ptr(true)?,
            (b"extractelement", ..) => self.bracketed(Self::extract_element)?,
            (b"insertelement", ..) => self.bracketed(Self::insert_element)?,
            (b"shufflevector", ..) => self.bracketed(Self::shuffle_vector)?,
            (b"splat", ..) => {
                let lane = self.bracketed(|this| this.lane_constant(ty))?;
                self.out.code.spread(lane, ty)
            }
            (_, Some(opcode @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Xor)), _) => self
                .bracketed(|this| {
                    let (left, right) = (this.typed_value()?, this.next_typed_value()?);
                    Ok(this.out.code.arithmetic(opcode, Promises::empty(), left, right))
                })?,
            (_, _, Some(opcode)) => self.bracketed(|this| this.cast(opcode))?,
            _ => return Ok(None),
        };
        self.nesting -= 1;
        Ok(Some(value))
    }

    fn bracketed(&mut self, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        self.cursor.flags();
        self.cursor.expect(b'(')?;
        let value = read(self)?;
        self.cursor.expect(b')')?;
        Ok(value)
    }
}

/// Aggregates.
impl<'m> Parser<'m> {
    pub(super) fn push_aggregate_constant(&mut self, ty: Ty) -> Result<()> {
        let leaves = self.out.code.leaves(ty)?;
        let (start, mark) = (self.cursor, self.out.code.stack.len());
        match self.cursor.peek() {
            b'c' => {
                for &byte in self.byte_string(ty)?.iter() {
                    self.out.code.stack.push(self.out.code.body.constant(Type::I8, byte.into()));
                }
            }
            b'[' | b'{' | b'<' => {
                let mut members = self.open_members(ty)?;
                while let Some(member) = self.next_member(&mut members)? {
                    self.push_operand(member.ty)?;
                }
            }
            _ if self.blank_aggregate()? => self.out.code.push_zero(ty)?,
            _ => self.out.code.push_any(ty)?,
        }
        if self.out.code.stack.len() - mark == leaves.len() {
            Ok(())
        } else {
            Err(start.invalid(WRONG_TYPE))
        }
    }

    /// Reads an aggregate that lists no members, and tells whether it is zero rather than undefined.
    pub(super) fn blank_aggregate(&mut self) -> Result<bool> {
        let start = self.cursor;
        match self.cursor.word() {
            b"zeroinitializer" => Ok(true),
            b"undef" | b"poison" => Ok(false),
            _ => Err(start.expected("an aggregate")),
        }
    }

    /// `c"..."`, as an array of type `ty`.
    pub(super) fn byte_string(&mut self, ty: Ty) -> Result<Cow<'m, [u8]>> {
        let start = self.cursor;
        self.cursor.expect(b'c')?;
        let bytes = unescape(self.cursor.string()?);
        match self.out.code.types.parts(ty) {
            Parts::Array { element: Ty::Leaf(Type::I8), count } if count == bytes.len() as u64 => {
                Ok(bytes)
            }
            _ => Err(start.invalid(WRONG_TYPE)),
        }
    }

    /// Reads the opening bracket of a constant of type `ty`.
    pub(super) fn open_members(&mut self, ty: Ty) -> Result<Members> {
        let is_array = matches!(self.out.code.types.parts(ty), Parts::Array { .. });
        let packed = !is_array && self.cursor.eat(b'<');
        let (open, close) = if is_array { (b'[', b']') } else { (b'{', b'}') };
        self.cursor.expect(open)?;
        Ok(Members { ty, read: 0, close, packed })
    }

    /// Reads up to the value of the next member, or past the closing bracket.
    pub(super) fn next_member(&mut self, members: &mut Members) -> Result<Option<Member>> {
        let start = self.cursor;
        let listed = self.cursor.next_item(members.read == 0, members.close)?;
        let member = self.out.code.types.member(members.ty, members.read);
        members.read += 1;
        let fits = match member {
            Some(member) if listed => match (self.ty()?, member.ty) {
                (stated @ Ty::Aggregate(_), own @ Ty::Aggregate(_)) => {
                    self.out.code.types.layout(stated).size == self.out.code.types.layout(own).size
                }
                (stated, own) => stated == own,
            },
            None if !listed => !members.packed || self.cursor.eat(b'>'),
            _ => false,
        };
        if fits { Ok(member) } else { Err(start.invalid(WRONG_TYPE)) }
    }

    /// Takes the further elements of an array of integers, for as long as they are plain numbers.
    /// Tables are most of a file's data.
    pub(super) fn next_integers(
        &mut self,
        members: &mut Members,
        mut each: impl FnMut(u64, u32),
    ) -> Result<()> {
        let Parts::Array { element: Ty::Leaf(ty), count } = self.out.code.types.parts(members.ty)
        else {
            return Ok(());
        };
        let lead = match ty {
            Type::I8 => ", i8 ",
            Type::I16 => ", i16 ",
            Type::I32 => ", i32 ",
            Type::I64 => ", i64 ",
            _ => return Ok(()),
        };
        while members.read < count
            && matches!(self.cursor.peek_at(lead.len()), b'0'..=b'9' | b'-')
            && self.cursor.eat_printed(lead)
        {
            each(self.cursor.integer()?, ty.bits());
            members.read += 1;
        }
        Ok(())
    }
}
