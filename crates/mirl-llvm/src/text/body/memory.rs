//! Reads `alloca`, `getelementptr`, loads, stores and atomics.

use mirl_ir::{Flags, Type, Value};

use super::Parser;
use crate::attributes::Promises;
use crate::error::Result;
use crate::translate::{Access, Held, Place, Subscript, Walk, atomic_opcode};
use crate::types::{Ty, VARIABLE, VARIABLE_SPACE};

/// Addresses.
impl Parser<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        if self.cursor.at_keyword("inalloca") {
            return Err(self.cursor.unsupported("the attribute"));
        }
        // WebAssembly has no register for Swift's error, so it stays in memory.
        self.cursor.eat_keyword("swifterror");
        let ty = self.ty()?;
        let (mut count, mut align) = (None, None);
        while self.cursor.eat_operand_comma() {
            if self.cursor.eat_keyword("align") {
                align = Some(self.cursor.required_alignment()?);
            } else if self.cursor.at_keyword("addrspace") {
                self.cursor.expect_default_address_space()?;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        Ok(self.out.alloca(ty, count, align))
    }

    /// The instruction, or the constant, which has its operands in brackets.
    pub(super) fn get_element_ptr(&mut self, is_constant: bool) -> Result<Value> {
        let mut promises = Promises::empty();
        if self.cursor.eat_keyword("inbounds") {
            promises = Promises::IN_BOUNDS | Promises::NO_SIGNED_WRAP;
        }
        if self.cursor.peek() == b'n' {
            promises.set(
                Promises::NO_SIGNED_WRAP,
                self.cursor.eat_keyword("nusw") || !promises.is_empty(),
            );
            promises.set(Promises::NO_UNSIGNED_WRAP, self.cursor.eat_keyword("nuw"));
        }
        if is_constant {
            if self.cursor.eat_keyword("inrange") {
                self.cursor.skip_brackets(b'(', b')')?;
            }
            self.cursor.expect(b'(')?;
        }
        let mut walk = Walk::new(self.ty()?, self.next_typed_value()?, promises);
        while self.cursor.eat_operand_comma() {
            let index = self.subscript()?;
            walk.step(&mut self.out.code, index)?;
        }
        if is_constant {
            self.cursor.expect(b')')?;
        }
        Ok(walk.finish(&mut self.out.code))
    }

    #[inline]
    fn subscript(&mut self) -> Result<Subscript> {
        let ty = self.cursor.leaf_type()?;
        if ty.is_int() && ty.bits() <= 64 && matches!(self.cursor.peek(), b'0'..=b'9' | b'-') {
            return Ok(Subscript::literal(ty, self.cursor.integer()?));
        }
        let value = self.value(ty)?;
        Ok(Subscript::of(&self.out.code, value))
    }

    pub(super) fn variadic_argument(&mut self) -> Result<Value> {
        let list = self.typed_value()?;
        self.cursor.expect(b',')?;
        let ty = self.ty()?;
        self.out.code.variadic_argument(list, ty)
    }
}

/// Loads and stores.
impl Parser<'_> {
    #[inline]
    pub(super) fn load(&mut self) -> Result<Held> {
        let (flags, ty, place) = (self.access_flags(), self.ty()?, self.place()?);
        let access = self.access(flags, ty)?;
        match ty {
            Ty::Leaf(ty) => access.load(&mut self.out.code, place, ty).map(Held::One),
            Ty::Aggregate(_) => {
                access.load_leaves(&mut self.out.code, place, ty).map(|()| self.out.hold())
            }
        }
    }

    #[inline]
    pub(super) fn store(&mut self) -> Result<()> {
        let (flags, ty) = (self.access_flags(), self.ty()?);
        let value = match ty {
            Ty::Leaf(ty) => Some(self.value(ty)?),
            Ty::Aggregate(_) => self.push_operand(ty).map(|()| None)?,
        };
        let (place, access) = (self.place()?, self.access(flags, ty)?);
        match value {
            Some(value) => access.store(&mut self.out.code, place, value),
            None => access.store_leaves(&mut self.out.code, place, ty),
        }
    }

    #[inline(always)]
    fn access_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        if self.cursor.eat_keyword("atomic") {
            flags = Flags::ATOMIC;
        }
        if self.cursor.eat_keyword("volatile") {
            flags = flags | Flags::VOLATILE;
        }
        flags
    }

    #[inline(always)]
    fn place(&mut self) -> Result<Place> {
        if !self.cursor.eat_printed(", ptr ") {
            self.cursor.expect(b',')?;
            self.cursor.expect_keyword("ptr")?;
        }
        if self.cursor.peek() == b'a' {
            self.place_in_address_space()
        } else {
            self.value(Type::PTR).map(Place::Memory)
        }
    }

    fn place_in_address_space(&mut self) -> Result<Place> {
        let mut ahead = self.cursor;
        if ahead.address_space()? == VARIABLE_SPACE {
            self.cursor = ahead;
            let address = self.value(VARIABLE)?;
            return Ok(Place::of_variable(&mut self.out.code, address));
        }
        self.cursor.expect_default_address_space()?;
        self.value(Type::PTR).map(Place::Memory)
    }

    /// Reads what follows the operands of an access to a value of type `ty`.
    #[inline(always)]
    fn access(&mut self, flags: Flags, ty: Ty) -> Result<Access> {
        if flags.contains(Flags::ATOMIC) {
            self.ordering()?;
        }
        Ok(Access { flags, align: self.stated_alignment(ty)? })
    }

    #[inline(always)]
    fn stated_alignment(&mut self, ty: Ty) -> Result<u32> {
        if !self.cursor.eat_printed(", align ") {
            if !self.cursor.eat_operand_comma() {
                return Ok(self.out.code.types.layout(ty).align);
            }
            self.cursor.expect_keyword("align")?;
        }
        self.cursor.known_alignment()
    }
}

/// Atomics.
impl Parser<'_> {
    /// Reads a scope and an ordering, and tells whether other threads are concerned.
    fn ordering(&mut self) -> Result<bool> {
        let mut across_threads = true;
        if self.cursor.eat_keyword("syncscope") {
            self.cursor.expect(b'(')?;
            across_threads = self.cursor.string()? != b"singlethread";
            self.cursor.expect(b')')?;
        }
        let start = self.cursor;
        match self.cursor.word() {
            b"unordered" | b"monotonic" | b"acquire" | b"release" | b"acq_rel" | b"seq_cst" => {
                Ok(across_threads)
            }
            _ => Err(start.expected("an ordering")),
        }
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        self.ordering().map(|is_across_threads| self.out.code.fence(is_across_threads))
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        self.cursor.eat_keyword("volatile");
        let start = self.cursor;
        let opcode = atomic_opcode(self.cursor.word())
            .ok_or_else(|| start.unsupported("the atomic operation"))?;
        let (address, operand) = (self.typed_value()?, self.next_typed_value()?);
        let access = self.access(Flags::ATOMIC, Ty::Leaf(self.out.code.body.ty(operand)))?;
        access.update(&mut self.out.code, opcode, address, operand)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Held> {
        self.cursor.eat_keyword("weak");
        self.cursor.eat_keyword("volatile");
        let operands = [self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?];
        self.ordering()?;
        let access = self.access(Flags::ATOMIC, Ty::Leaf(self.out.code.body.ty(operands[1])))?;
        access.compare_exchange(&mut self.out.code, operands)?;
        Ok(self.out.hold())
    }
}
