//! `getelementptr`, as scaled indices and `ptr.add`s.
//!
//! Invariant: a `ptr.add` is `nowrap` only where LLVM promises that this very step does not wrap. `nuw`
//! promises it for the steps in any order, so there all constants move to the end, where they can become
//! the offset of a load. `inbounds` and `nusw` promise it only for a step forward, in the stated order.

use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Flags, Item, Opcode, Type, Value};

use super::Translator;
use crate::error::{Error, Result};
use crate::types::{Parts, Ty};

/// An address on its way through the indices.
struct Walk {
    address: Value,
    /// The sum of the constants that are not yet in `address`.
    pending: u64,
    no_unsigned_wrap: bool,
    no_signed_wrap: bool,
    is_in_bounds: bool,
}

impl Walk {
    /// The flags of one step.
    fn flags(&self, cannot_wrap: bool) -> Flags {
        no_wrap_if(cannot_wrap) | if self.is_in_bounds { Flags::INBOUNDS } else { Flags::empty() }
    }
}

fn no_wrap_if(promised: bool) -> Flags {
    if promised { Flags::NOWRAP } else { Flags::empty() }
}

impl Translator<'_> {
    /// The instruction, or the constant, which has its operands in brackets.
    pub(super) fn get_element_ptr(&mut self, is_constant: bool) -> Result<Value> {
        let is_in_bounds = self.cursor.eat_keyword("inbounds");
        let no_signed_wrap = is_in_bounds | self.cursor.eat_keyword("nusw");
        let no_unsigned_wrap = self.cursor.eat_keyword("nuw");
        if is_constant {
            if self.cursor.eat_keyword("inrange") {
                self.cursor.skip_brackets(b'(', b')')?;
            }
            self.cursor.expect(b'(')?;
        }
        let mut ty = self.ty()?;
        let address = self.next_typed_value()?;
        let mut walk = Walk { address, pending: 0, no_unsigned_wrap, no_signed_wrap, is_in_bounds };
        let mut is_first = true;
        while self.cursor.eat_operand_comma() {
            ty = self.step(&mut walk, ty, std::mem::take(&mut is_first))?;
        }
        if is_constant {
            self.cursor.expect(b')')?;
        }
        self.add_pending(&mut walk);
        Ok(walk.address)
    }

    /// Reads an index into `ty`, or for the first one into an array of `ty`. Gives the type that it leads to.
    #[inline]
    fn step(&mut self, walk: &mut Walk, ty: Ty, is_first: bool) -> Result<Ty> {
        let at = self.cursor.offset();
        let index = self.index()?;
        if let Index::Value(value) = index {
            walk.address = self.spread(walk.address, self.body.ty(value));
        }
        let element = match self.types.parts(ty) {
            _ if is_first => ty,
            Parts::Array { element, .. } => element,
            Parts::Leaf(vector) if vector.is_vector() => Ty::Leaf(vector.lane_type()),
            _ => {
                let field = self.field_number(index).and_then(|field| self.types.member(ty, field));
                let field =
                    field.ok_or_else(|| Error::invalid(at, "the type has no such member"))?;
                walk.pending = walk.pending.wrapping_add(field.offset);
                return Ok(field.ty);
            }
        };
        let stride = self.types.layout(element).size;
        match index {
            Index::Known(index) => {
                walk.pending = walk.pending.wrapping_add(index.wrapping_mul(stride))
            }
            Index::Value(index) => self.add_scaled(walk, index, self.wrap_address(stride)),
        }
        Ok(element)
    }

    /// A literal never becomes a value: most indices are literals, and most of those vanish.
    #[inline]
    fn index(&mut self) -> Result<Index> {
        let ty = self.cursor.leaf_type()?;
        if ty.is_int() && matches!(self.cursor.peek(), b'0'..=b'9' | b'-') {
            return Ok(Index::Known(signed(self.cursor.integer()?, ty.bits().min(64)) as u64));
        }
        let value = self.value(ty)?;
        Ok(match self.body.as_constant(value) {
            Some(bits) if ty.is_int() => Index::Known(signed(bits, ty.bits().min(64)) as u64),
            _ => Index::Value(value),
        })
    }

    /// A vector names a field by having its number in every lane.
    fn field_number(&self, index: Index) -> Option<u64> {
        match index {
            Index::Known(number) => Some(number),
            Index::Value(lanes) => (self.body.opcode(lanes) == Opcode::Const)
                .then(|| self.body.constant_field(lanes, 0, self.body.ty(lanes).lane_bits())),
        }
    }

    fn add_scaled(&mut self, walk: &mut Walk, index: Value, stride: u64) {
        if stride == 0 {
            return;
        }
        if !walk.no_unsigned_wrap {
            self.add_pending(walk);
        }
        let address_type = self.body.ty(walk.address);
        let mut offset = self.resize(index, self.types.pointer_int(), Opcode::Sext);
        if stride > 1 {
            let (opcode, factor) = match stride.is_power_of_two() {
                true => (Opcode::Shl, stride.ilog2().into()),
                false => (Opcode::Mul, stride),
            };
            let factor = self.uniform(self.body.ty(offset), factor.into());
            let unchecked_if_shift = opcode.allowed_flags().intersection(Flags::UNCHECKED);
            let scaling = Inst::new(opcode, &[offset, factor])
                .with_flags(no_wrap_if(walk.no_unsigned_wrap) | unchecked_if_shift);
            offset = self.emit(scaling, self.body.ty(offset));
        }
        let add = Inst::new(Opcode::PtrAdd, &[walk.address, self.spread(offset, address_type)]);
        walk.address = self.emit(add.with_flags(walk.flags(walk.no_unsigned_wrap)), address_type);
    }

    #[inline]
    fn add_pending(&mut self, walk: &mut Walk) {
        let offset = self.wrap_offset(std::mem::take(&mut walk.pending));
        let promised = walk.no_unsigned_wrap || walk.no_signed_wrap && offset >= 0;
        walk.address = self.offset_address(walk.address, offset, walk.flags(promised));
    }

    /// The address `offset` bytes after `base`. It needs no instruction if `base` needs none, unless that is a
    /// function's.
    pub(super) fn offset_address(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        if offset == 0 {
            return base;
        }
        let (inst, ty) = (*self.body.inst(base), self.body.ty(base));
        let sum = inst.bits().wrapping_add_signed(offset);
        let is_data =
            |symbol| matches!(self.index.module.resolved_item(symbol), Some(Item::Data(_)));
        match inst.opcode {
            Opcode::SlotAddress => self.body.slot_address(inst.slot(), self.wrap_offset(sum)),
            Opcode::Address if is_data(inst.symbol()) => {
                self.body.address(inst.symbol(), self.wrap_offset(sum))
            }
            Opcode::Const if ty == Type::PTR => self.body.constant(ty, self.wrap_address(sum)),
            _ => {
                let offset = self.body.constant(self.types.pointer_int(), offset as u64);
                let add = Inst::new(Opcode::PtrAdd, &[base, self.spread(offset, ty)]);
                self.emit(add.with_flags(flags), ty)
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Index {
    /// Sign-extended to 64 bits.
    Known(u64),
    Value(Value),
}
