//! Labels, `alloca`s, loads, stores, addresses of fields and arithmetic, where they are spelled as LLVM prints them.
//!
//! They are three in four instructions of unoptimised code, and need none of the cursor's searching. That takes a fifth
//! off the time for Lua's bodies at `-O0`.
//! Invariant: each gives just what the general reader would. Anything else is left to that, unread.

use mirl_ir::{Flags, Type, Value};

use super::Parser;
use super::instructions::{binary_opcode, cast_opcode, integer_predicate};
use crate::attributes::Promises;
use crate::error::Result;
use crate::name::Name;
use crate::text::printed::Printed;
use crate::translate::{Access, Place};
use crate::types::Ty;

/// A literal becomes a value only once its whole line has matched.
#[derive(Clone, Copy)]
enum Operand {
    Value(Value),
    Literal(u32),
}

impl<'m> Parser<'m> {
    /// Reads instructions for as long as they are plain.
    pub(super) fn read_plain_statements(&mut self) -> Result<()> {
        loop {
            self.out.code.mark(self.cursor.offset());
            let mut line = Printed(self.cursor.rest());
            let Some(()) = self.plain_statement(&mut line) else { return Ok(()) };
            self.cursor.resume(line.0);
            self.cursor.skip_attachments()?;
        }
    }

    /// A numbered label, and the comment that lists the block's predecessors.
    pub(super) fn printed_label(&mut self) -> Option<Name<'m>> {
        let mut line = Printed(self.cursor.rest());
        let number = line.number()?;
        line.take(":")?;
        self.cursor.advance(self.cursor.rest().len() - line.0.len());
        Some(Name::Number(number.into()))
    }

    #[inline(always)]
    fn plain_statement(&mut self, line: &mut Printed<'m>) -> Option<()> {
        if line.take("%").is_none() {
            return self.plain_store(line);
        }
        let name = line.number().filter(|&name| self.locals.is_new(name))?;
        line.take(" = ")?;
        let value = match line.0.first()? {
            b'l' if line.take("load ").is_some() => self.plain_load(line)?,
            b'a' if line.take("alloca ").is_some() => self.plain_alloca(line)?,
            b'z' | b's' if line.0.get(1..5) == Some(b"ext ") => self.plain_extension(line)?,
            b'g' => self.plain_field(line)?,
            b'i' => self.plain_comparison(line)?,
            _ => self.plain_arithmetic(line)?,
        };
        self.locals.define_new(name, value);
        Some(())
    }

    #[inline(always)]
    fn plain_load(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        let (ty, address, align) = (line.ty()?, self.plain_address(line)?, line.alignment()?);
        line.end()?;
        Access { flags: Flags::empty(), align }
            .load(&mut self.out.code, Place::Memory(address), ty)
            .ok()
    }

    #[inline(always)]
    fn plain_store(&mut self, line: &mut Printed<'m>) -> Option<()> {
        line.take("store ")?;
        let ty = line.ty()?;
        let value = self.plain_operand(line, ty)?;
        let (address, align) = (self.plain_address(line)?, line.alignment()?);
        line.end()?;
        let value = self.value_of(value, ty);
        Access { flags: Flags::empty(), align }
            .store(&mut self.out.code, Place::Memory(address), value)
            .ok()
    }

    /// The address of a field of the struct that was named last.
    #[inline(always)]
    fn plain_field(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        line.take("getelementptr inbounds nuw ")?;
        let (spelling, ty) = self.names.last?;
        line.take(spelling)?;
        let base = self.plain_address(line)?;
        line.take(", i32 0, i32 ")?;
        let field = self.out.code.types.member(ty, line.number()?.into())?;
        line.end()?;
        Some(self.out.code.offset_address(
            base,
            self.out.code.types.wrap_offset(field.offset),
            Flags::NOWRAP | Flags::INBOUNDS,
        ))
    }

    fn plain_alloca(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        let (ty, align) = (line.ty()?, line.alignment()?);
        line.end().map(|()| self.out.alloca(Ty::Leaf(ty), None, Some(align)))
    }

    fn plain_extension(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        let (opcode, from) = (cast_opcode(line.word()?)?, line.ty()?);
        line.take(" %")?;
        let operand = self.plain_value(line, from)?;
        line.take(" to i32")?;
        line.end().map(|()| self.out.code.cast(opcode, operand, Type::I32))
    }

    fn plain_comparison(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        line.take("icmp ")?;
        let opcode = integer_predicate(line.word()?)?;
        let (left, right) = self.plain_pair(line)?;
        Some(self.out.code.test(opcode, left, right))
    }

    fn plain_arithmetic(&mut self, line: &mut Printed<'m>) -> Option<Value> {
        let opcode = binary_opcode(line.word()?)?;
        let promises = line.take("nsw ").map_or(Promises::empty(), |()| Promises::NO_SIGNED_WRAP);
        let (left, right) = self.plain_pair(line)?;
        Some(self.out.code.arithmetic(opcode, promises, left, right))
    }

    /// A type and two operands of it, which end the instruction.
    fn plain_pair(&mut self, line: &mut Printed<'m>) -> Option<(Value, Value)> {
        let ty = line.ty()?;
        let left = self.plain_operand(line, ty)?;
        line.take(",")?;
        let right = self.plain_operand(line, ty)?;
        line.end().map(|()| (self.value_of(left, ty), self.value_of(right, ty)))
    }

    /// A space, and then a value or a small integer.
    #[inline(always)]
    fn plain_operand(&self, line: &mut Printed<'m>, ty: Type) -> Option<Operand> {
        if line.take(" %").is_some() {
            return self.plain_value(line, ty).map(Operand::Value);
        }
        line.take(" ")?;
        line.number().filter(|_| ty.is_int()).map(Operand::Literal)
    }

    #[inline(always)]
    fn value_of(&mut self, operand: Operand, ty: Type) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Literal(bits) => self.out.code.body.constant(ty, bits.into()),
        }
    }

    #[inline(always)]
    fn plain_address(&self, line: &mut Printed<'m>) -> Option<Value> {
        line.take(", ptr %")?;
        self.plain_value(line, Type::PTR)
    }

    #[inline(always)]
    fn plain_value(&self, line: &mut Printed<'m>, ty: Type) -> Option<Value> {
        self.locals
            .numbered_value(line.number()?)
            .filter(|&value| self.out.code.body.ty(value) == ty)
    }
}
