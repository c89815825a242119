//! Structs, unions and arrays as values.
//!
//! Invariant: an aggregate value is the address of bytes that only its defining instruction writes. That
//! instruction dominates every use, so it cannot run again while the value is needed, except through a block
//! parameter, which therefore takes a copy. A member, or a choice between aggregates, needs none.

use mirl_ir::internal::FieldKind;
use mirl_ir::{Aggregate, Opcode, Type, Value};

use super::{Access, int_of_bytes};
use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals};

/// Where a member lies.
struct Member {
    place: Access,
    ty: Type,
    /// For a bit-field, its first bit within the place.
    first_bit: Option<i64>,
}

impl Member {
    /// The integer that covers the bytes of a bit-field.
    fn covering_type(&self, first_bit: i64) -> Type {
        int_of_bytes((first_bit as u64 + u64::from(self.ty.bits())).div_ceil(8))
    }
}

impl Legaliser<'_> {
    /// An aggregate with arbitrary contents, in a slot of its own.
    pub(in crate::lower) fn temporary(&mut self, ty: Type) -> Val {
        let layout = self.cx.abi.layouts().of(ty);
        let slot = self.add_slot(layout.size, layout.align);
        self.slot_address(slot, 0).retyped(ty, Upper::BOTH)
    }

    pub(in crate::lower) fn duplicate(&mut self, val: Val) -> Val {
        self.load_aggregate(self.natural(val, val.ty), val.ty)
    }

    /// The value at a place that is never written again.
    pub(in crate::lower) fn view(&mut self, place: Access, ty: Type) -> Val {
        if ty.is_aggregate() {
            self.address_of(place).retyped(ty, Upper::BOTH)
        } else {
            self.load(place, ty)
        }
    }

    pub(super) fn load_aggregate(&mut self, access: Access, ty: Type) -> Val {
        let copy = self.temporary(ty);
        self.copy_bytes(self.natural(copy, ty), access, self.cx.abi.layouts().of(ty).size, false);
        copy
    }

    pub(super) fn store_aggregate(&mut self, access: Access, val: Val) {
        self.copy_bytes(
            access,
            self.natural(val, val.ty),
            self.cx.abi.layouts().of(val.ty).size,
            false,
        );
    }

    /// The scalar that is all of `val`.
    pub(in crate::lower) fn only_scalar(&mut self, val: Val, scalar: Type) -> Val {
        if val.ty.is_aggregate() {
            self.load(self.natural(val, val.ty), self.lowered_type(scalar))
        } else {
            val
        }
    }

    /// The value of type `ty` of which `scalar` is all.
    pub(in crate::lower) fn wrap_scalar(&mut self, scalar: Val, ty: Type) -> Val {
        if !ty.is_aggregate() {
            return scalar;
        }
        let whole = self.temporary(ty);
        self.store(self.natural(whole, ty), scalar);
        whole
    }

    /// Copies twice, since an argument may be the last copy of any parameter, this one included.
    pub(in crate::lower) fn copy_aggregate_params(&mut self, params: &[Value]) {
        for _ in 0..2 {
            for &param in params {
                if self.vals[param].ty.is_aggregate() {
                    self.vals[param] = self.duplicate(self.vals[param]);
                }
            }
        }
    }

    pub(in crate::lower) fn make_aggregate(&mut self, ty: Type, members: &Vals) -> Val {
        let whole = self.temporary(ty);
        let types = self.cx.module.types();
        for (&val, index) in
            members.iter().zip((0..).filter(|&index| types.member_type(ty, index).is_some()))
        {
            self.write_member(whole, index, val);
        }
        whole
    }

    pub(in crate::lower) fn extract_member(&mut self, whole: Val, index: Val) -> Val {
        let member = self.member(whole, self.member_index(index));
        let Some(first_bit) = member.first_bit else { return self.view(member.place, member.ty) };
        let bytes = self.load(member.place, member.covering_type(first_bit));
        let lowered = self.binary(Opcode::Lshr, bytes, first_bit);
        self.resize(lowered, member.ty, false)
    }

    pub(in crate::lower) fn insert_member(&mut self, whole: Val, index: Val, val: Val) -> Val {
        let copy = self.duplicate(whole);
        self.write_member(copy, self.member_index(index), val);
        copy
    }

    fn member_index(&self, index: Val) -> u64 {
        self.as_constant(index).expect("a verified index into an aggregate is a constant")
    }

    fn write_member(&mut self, whole: Val, index: u64, val: Val) {
        let member = self.member(whole, index);
        let Some(first_bit) = member.first_bit else { return self.store(member.place, val) };
        let covering = member.covering_type(first_bit);
        let ones = self.int(member.ty, -1);
        let [new, mask] = [val, ones].map(|bits| {
            let widened = self.resize(bits, covering, false);
            self.binary(Opcode::Shl, widened, first_bit)
        });
        let (old, others) = (self.load(member.place, covering), self.binary(Opcode::Xor, mask, -1));
        let kept = self.binary(Opcode::And, old, others);
        let merged = self.binary(Opcode::Or, kept, new);
        self.store(member.place, merged);
    }

    fn member(&self, whole: Val, index: u64) -> Member {
        let types = self.cx.module.types();
        let ty = types.member_type(whole.ty, index).expect("a verified index names a member");
        let offset = self
            .cx
            .abi
            .layouts()
            .member_bit_offset(whole.ty, index)
            .expect("a member has an offset");
        let is_bit_field = match types.get(whole.ty) {
            Some(Aggregate::Struct(record) | Aggregate::Union(record)) => {
                record.fields[index as usize].kind() != FieldKind::Plain
            }
            _ => false,
        };
        let place = self.natural(whole, whole.ty).at(offset / 8);
        Member {
            place,
            ty: self.lowered_type(ty),
            first_bit: is_bit_field.then_some((offset % 8) as i64),
        }
    }
}
