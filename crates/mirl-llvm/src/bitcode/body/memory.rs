//! Decodes `alloca`, `getelementptr`, loads, stores and atomics.

use mirl_ir::{Flags, Type, Value};

use super::BodyDecoder;
use super::operands::Operand;
use crate::attributes::{known_alignment, required_alignment};
use crate::bitcode::codes::{self, alignment};
use crate::bitcode::constants::{Constant, Kind};
use crate::bitcode::stream::Operands;
use crate::error::{Error, Result};
use crate::translate::{Access, Held, Place, Subscript, Walk, atomic_opcode};
use crate::types::{Ty, VARIABLE, admit_address_space};

/// The number of the scope `singlethread`.
const SINGLE_THREAD: u64 = 0;
/// A flag of `alloca`.
const IN_ALLOCA: u64 = 1 << 5;

/// Addresses.
impl BodyDecoder<'_> {
    pub(super) fn alloca(&mut self, mut operands: Operands<'_>) -> Result<Value> {
        let ([ty, count_type, count, flags], at) = (operands.array()?, operands.at);
        if flags & IN_ALLOCA != 0 {
            return Err(Error::unsupported_word(at, "the attribute", b"inalloca"));
        }
        admit_address_space(operands.next_or_zero(), at)?;
        // The bits of the alignment lie on both sides of the flags.
        let align = alignment(flags & 0x1F | (flags >> 8 & 7) << 5)
            .map(|bytes| required_alignment(bytes, at));
        let count = match self.constant(count as u32) {
            Some(Constant { ty: Ty::Leaf(Type::I32), kind: Kind::Bits(1) }) => None,
            _ => Some(self.value_of_type(count as u32, self.file.types.leaf(count_type, at)?)?),
        };
        Ok(self.out.alloca(self.file.types.value(ty, at)?, count, align.transpose()?))
    }

    #[inline(always)]
    pub(super) fn get_element_ptr(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let [flags, ty] = operands.array()?;
        let ty = self.file.types.value(ty, operands.at)?;
        let mut walk = Walk::new(ty, self.typed_value(operands)?, codes::address_promises(flags));
        while let Some(&distance) = operands.rest.first() {
            let index = match self.constant(self.slots.absolute(distance)) {
                Some(&Constant { ty: Ty::Leaf(ty), kind: Kind::Bits(bits) }) if ty.is_int() => {
                    operands.next().map(|_| Subscript::literal(ty, bits))?
                }
                _ => {
                    self.typed_value(operands).map(|value| Subscript::of(&self.out.code, value))?
                }
            };
            walk.step(&mut self.out.code, index)?;
        }
        Ok(walk.finish(&mut self.out.code))
    }

    pub(super) fn variadic_argument(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (types, at) = (&self.file.types, operands.at);
        let list_type = types.leaf(operands.next()?, at)?;
        let list = self.next_value(operands, list_type)?;
        self.out.code.variadic_argument(list, types.value(operands.next()?, at)?)
    }
}

/// Loads and stores.
impl BodyDecoder<'_> {
    #[inline(always)]
    pub(super) fn load(&mut self, operands: &mut Operands<'_>, flags: Flags) -> Result<()> {
        let (address, [ty, align, volatile]) = (self.operand(operands)?, operands.array()?);
        let (ty, place) = (self.file.types.value(ty, operands.at)?, self.place(address)?);
        let access = self.access(flags, ty, align, volatile)?;
        match ty {
            Ty::Leaf(leaf) => {
                let value = access.load(&mut self.out.code, place, leaf)?;
                self.slots.define(Held::One(value), ty, &mut self.out)
            }
            Ty::Aggregate(_) => access
                .load_leaves(&mut self.out.code, place, ty)
                .and_then(|()| self.define_leaves(ty)),
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, operands: &mut Operands<'_>, flags: Flags) -> Result<()> {
        let (address, stored, [align, volatile]) =
            (self.operand(operands)?, self.operand(operands)?, operands.array()?);
        let access = self.access(flags, stored.ty, align, volatile)?;
        if let Ty::Leaf(_) = stored.ty {
            let (value, place) = (self.value(stored)?, self.place(address)?);
            return access.store(&mut self.out.code, place, value);
        }
        self.push(stored.id, stored.ty)?;
        let place = self.place(address)?;
        access.store_leaves(&mut self.out.code, place, stored.ty)
    }

    #[inline(always)]
    fn place(&mut self, address: Operand) -> Result<Place> {
        let value = self.value(address)?;
        Ok(match address.ty {
            Ty::Leaf(VARIABLE) => Place::of_variable(&mut self.out.code, value),
            _ => Place::Memory(value),
        })
    }

    #[inline(always)]
    fn access(&self, flags: Flags, ty: Ty, align: u64, volatile: u64) -> Result<Access> {
        let align = match alignment(align) {
            Some(bytes) => known_alignment(bytes, self.out.code.at)?,
            None => self.out.code.types.layout(ty).align,
        };
        Ok(Access { flags: if volatile == 0 { flags } else { flags | Flags::VOLATILE }, align })
    }
}

/// Atomics.
impl BodyDecoder<'_> {
    pub(super) fn fence(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        operands.array().map(|[_ordering, scope]| self.out.code.fence(scope != SINGLE_THREAD))
    }

    pub(super) fn atomic_update(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (address, operand, at) =
            (self.typed_value(operands)?, self.typed_value(operands)?, operands.at);
        let [operation, _volatile, _ordering, _scope] = operands.array()?;
        let word = codes::atomic_operation(operation, at)?;
        let opcode = atomic_opcode(word)
            .ok_or_else(|| Error::unsupported_word(at, "the atomic operation", word))?;
        let access = self.access(
            Flags::ATOMIC,
            Ty::Leaf(self.out.code.body.ty(operand)),
            operands.next_or_zero(),
            0,
        )?;
        access.update(&mut self.out.code, opcode, address, operand)
    }

    pub(super) fn compare_exchange(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let (address, expected) = (self.typed_value(operands)?, self.typed_value(operands)?);
        let ty = self.out.code.body.ty(expected);
        let new = self.next_value(operands, ty)?;
        let [_volatile, _success, _scope, _failure, _weak] = operands.array()?;
        let access = self.access(Flags::ATOMIC, Ty::Leaf(ty), operands.next_or_zero(), 0)?;
        access.compare_exchange(&mut self.out.code, [address, expected, new])?;
        let pair = self.out.code.types.add_struct(
            &[Ty::Leaf(ty), Ty::Leaf(Type::I1)],
            false,
            operands.at,
        )?;
        self.define_leaves(pair)
    }
}
