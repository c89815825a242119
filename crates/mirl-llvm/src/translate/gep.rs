//! `getelementptr`, as scaled indices and `ptr.add`s.
//!
//! Invariant: a `ptr.add` is `nowrap` only where LLVM promises that this very step does not wrap. `nuw`
//! promises it for the steps in any order, so there all constants move to the end, where they can become
//! the offset of a load. `inbounds` and `nusw` promise it only for a step forward, in the stated order.

use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Flags, Item, Opcode, Type, Value};

use super::Emitter;
use crate::attributes::Promises;
use crate::error::Result;
use crate::types::{Parts, Ty};

/// One index. A decoder makes no value of a literal: most indices are literals, and most of those vanish.
#[derive(Clone, Copy)]
pub(crate) enum Subscript {
    /// Sign-extended to 64 bits.
    Known(u64),
    Value(Value),
}

impl Subscript {
    #[inline]
    pub(crate) fn literal(ty: Type, bits: u64) -> Self {
        Self::Known(signed(bits, ty.bits().min(64)) as u64)
    }

    #[inline]
    pub(crate) fn of(code: &Emitter<'_>, value: Value) -> Self {
        match (code.body.as_constant(value), code.body.ty(value)) {
            (Some(bits), ty) if ty.is_int() => Self::literal(ty, bits),
            _ => Self::Value(value),
        }
    }

    /// A vector names a field by having its number in every lane.
    fn field_number(self, code: &Emitter<'_>) -> Option<u64> {
        match self {
            Self::Known(number) => Some(number),
            Self::Value(lanes) => (code.body.opcode(lanes) == Opcode::Const)
                .then(|| code.body.constant_field(lanes, 0, code.body.ty(lanes).lane_bits())),
        }
    }
}

/// An address on its way through the indices.
pub(crate) struct Walk {
    address: Value,
    /// The type that the indices so far lead to.
    ty: Ty,
    has_stepped: bool,
    /// The sum of the constants that are not yet in `address`.
    pending: u64,
    promises: Promises,
}

fn no_wrap_if(promised: bool) -> Flags {
    if promised { Flags::NOWRAP } else { Flags::empty() }
}

impl Walk {
    /// Starts at `address`, which is that of an array of `ty`.
    #[inline]
    pub(crate) fn new(ty: Ty, address: Value, promises: Promises) -> Self {
        Self { address, ty, has_stepped: false, pending: 0, promises }
    }

    #[inline(always)]
    pub(crate) fn step(&mut self, code: &mut Emitter<'_>, index: Subscript) -> Result<()> {
        if let Subscript::Value(value) = index {
            self.address = code.spread(self.address, code.body.ty(value));
        }
        if std::mem::replace(&mut self.has_stepped, true) {
            self.ty = match code.types.parts(self.ty) {
                Parts::Array { element, .. } => element,
                Parts::Leaf(vector) if vector.is_vector() => Ty::Leaf(vector.lane_type()),
                Parts::Struct(fields)
                    if let Some(field) = index
                        .field_number(code)
                        .and_then(|field| fields.get(usize::try_from(field).ok()?)) =>
                {
                    (self.ty, self.pending) = (field.ty, self.pending.wrapping_add(field.offset));
                    return Ok(());
                }
                Parts::Struct(_) | Parts::Leaf(_) => {
                    return Err(code.invalid("the type has no such member"));
                }
            };
        }
        match index {
            Subscript::Known(0) => {}
            Subscript::Known(index) => {
                let stride = code.types.layout(self.ty).size;
                self.pending = self.pending.wrapping_add(index.wrapping_mul(stride));
            }
            Subscript::Value(index) => self.add_scaled(code, index),
        }
        Ok(())
    }

    /// The address that the indices lead to.
    #[inline]
    pub(crate) fn finish(mut self, code: &mut Emitter<'_>) -> Value {
        self.add_pending(code);
        self.address
    }

    /// The flags of one step.
    fn flags(&self, cannot_wrap: bool) -> Flags {
        let is_in_bounds = self.promises.contains(Promises::IN_BOUNDS);
        no_wrap_if(cannot_wrap) | if is_in_bounds { Flags::INBOUNDS } else { Flags::empty() }
    }

    fn add_scaled(&mut self, code: &mut Emitter<'_>, index: Value) {
        let stride = code.types.wrap_address(code.types.layout(self.ty).size);
        let never_wraps = self.promises.contains(Promises::NO_UNSIGNED_WRAP);
        if stride == 0 {
            return;
        }
        if !never_wraps {
            self.add_pending(code);
        }
        let address_type = code.body.ty(self.address);
        let mut offset = code.resize(index, code.types.pointer_int(), Opcode::Sext);
        if stride > 1 {
            let (opcode, factor) = match stride.is_power_of_two() {
                true => (Opcode::Shl, stride.ilog2().into()),
                false => (Opcode::Mul, stride),
            };
            let factor = code.uniform(code.body.ty(offset), factor.into());
            let unchecked_if_shift = opcode.allowed_flags().intersection(Flags::UNCHECKED);
            let scaling = Inst::new(opcode, &[offset, factor])
                .with_flags(no_wrap_if(never_wraps) | unchecked_if_shift);
            offset = code.emit(scaling, code.body.ty(offset));
        }
        let add = Inst::new(Opcode::PtrAdd, &[self.address, code.spread(offset, address_type)]);
        self.address = code.emit(add.with_flags(self.flags(never_wraps)), address_type);
    }

    #[inline]
    fn add_pending(&mut self, code: &mut Emitter<'_>) {
        let offset = code.types.wrap_offset(std::mem::take(&mut self.pending));
        let promised = self.promises.contains(Promises::NO_UNSIGNED_WRAP)
            || self.promises.contains(Promises::NO_SIGNED_WRAP) && offset >= 0;
        self.address = code.offset_address(self.address, offset, self.flags(promised));
    }
}

impl Emitter<'_> {
    /// The address `offset` bytes after `base`. It needs no instruction if `base` needs none, unless that is a
    /// function's.
    #[inline]
    pub(crate) fn offset_address(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        if offset == 0 {
            return base;
        }
        let (inst, ty) = (*self.body.inst(base), self.body.ty(base));
        let sum = inst.bits().wrapping_add_signed(offset);
        let is_data =
            |symbol| matches!(self.index.module.resolved_item(symbol), Some(Item::Data(_)));
        match inst.opcode {
            Opcode::SlotAddress => self.body.slot_address(inst.slot(), self.types.wrap_offset(sum)),
            Opcode::Address if is_data(inst.symbol()) => {
                self.body.address(inst.symbol(), self.types.wrap_offset(sum))
            }
            Opcode::Const if ty == Type::PTR => {
                self.body.constant(ty, self.types.wrap_address(sum))
            }
            _ => {
                let offset = self.body.constant(self.types.pointer_int(), offset as u64);
                let add = Inst::new(Opcode::PtrAdd, &[base, self.spread(offset, ty)]);
                self.emit(add.with_flags(flags), ty)
            }
        }
    }
}
