//! Takes a value apart into its lanes, its cells or its machine values, and puts it together again.

use mirl_ir::{Block, Cell, Opcode, Type, Value};

use super::{Operand, Ops};
use crate::emit::{V128, Values};
use crate::expand::simd::arithmetic::packed_select;
use crate::expand::simd::packing::{pack, packed_lane, receive_packed, with_lane_bytes};
use crate::val::{Upper, Val, Vals, is_machine_word, part_count, usual_lane_bytes};

impl Ops<'_> {
    /// The vector of these lanes, or for a scalar type the one lane.
    pub(crate) fn vector(&mut self, ty: Type, lanes: &[Val]) -> Val {
        match ty.is_vector() {
            true if self.is_packed(ty) => pack(self, ty, lanes),
            true => self.parts.join(ty, lanes, Upper::UNKNOWN),
            false => lanes[0],
        }
    }

    /// The vector with `lane` in every lane, or for a scalar type `lane` itself.
    pub(crate) fn splat(&mut self, ty: Type, lane: Val) -> Val {
        self.vector(ty, &Vals::from_elem(lane, ty.lane_count() as usize))
    }

    pub(crate) fn lane(&mut self, val: Val, index: usize) -> Val {
        match val.ty.is_vector() {
            true if val.is_packed() => packed_lane(self, val, index),
            true => self.parts.at(val, index),
            false => val,
        }
    }

    /// The lanes of a vector, or a scalar as its own lane.
    pub(crate) fn lanes(&mut self, val: Val) -> Vals {
        (0..val.ty.lane_count() as usize).map(|index| self.lane(val, index)).collect()
    }

    /// The values of the cells of `val`, if it is a small aggregate.
    #[inline]
    pub(crate) fn cells(&self, val: Val) -> Option<Vals> {
        self.cx.abi.cells(val.ty).map(|cells| self.parts.cells(val, cells.len()))
    }

    /// If `ty` is a small aggregate, one whose cells hold what `fill` gives when told each and its lowered type.
    #[inline]
    pub(crate) fn fill_cells(
        &mut self,
        ty: Type,
        mut fill: impl FnMut(&mut Self, Cell, Type) -> Val,
    ) -> Option<Val> {
        let cells = self.cx.abi.cells(ty)?.iter();
        let vals: Vals = cells.map(|&cell| fill(self, cell, self.lowered_type(cell.ty))).collect();
        Some(self.parts.join_cells(ty, &vals))
    }

    /// Whether `val` is an aggregate that is held by its address.
    #[inline]
    pub(crate) fn is_in_memory(&self, val: Val) -> bool {
        val.ty.is_aggregate() && self.cx.abi.cells(val.ty).is_none()
    }

    pub(crate) fn add_param(&mut self, block: Block, ty: Type) -> Val {
        self.assemble(ty, Upper::ZEROS, &mut |this, machine| {
            this.out.body_mut().add_param(block, machine)
        })
    }

    /// A `Val` from its machine values, which `next` gives in order when told their type.
    pub(crate) fn assemble(
        &mut self,
        ty: Type,
        upper: Upper,
        next: &mut dyn FnMut(&mut Self, Type) -> Value,
    ) -> Val {
        if let Some(small) = self.fill_cells(ty, |this, _, ty| this.assemble(ty, upper, next)) {
            return small;
        }
        if ty.is_reference() {
            self.require_reference(ty);
        }
        match part_count(ty) {
            0 => Val::new(ty, next(self, self.machine_type(ty)), upper),
            _ if self.is_packed(ty) => {
                let registers: Values =
                    (0..self.cx.abi.parts(ty).count).map(|_| next(self, V128)).collect();
                receive_packed(self, ty, upper, &registers)
            }
            count => {
                let part = if ty.is_vector() { ty.lane_type() } else { Type::I64 };
                let parts: Vals = (0..count).map(|_| self.assemble(part, upper, next)).collect();
                self.parts.join(ty, &parts, upper)
            }
        }
    }

    /// Appends the machine values of `val`, with their spare bits zero unless `signed`.
    #[inline]
    pub(crate) fn flatten(&mut self, val: Val, signed: bool, values: &mut Values) {
        if is_machine_word(val.ty) {
            values.push(val.value());
        } else {
            self.flatten_other(val, signed, values);
        }
    }

    fn flatten_other(&mut self, val: Val, signed: bool, values: &mut Values) {
        if let Some(cells) = self.cells(val) {
            return cells.into_iter().for_each(|cell| self.flatten(cell, false, values));
        }
        if val.is_packed() {
            let val = with_lane_bytes(self, val, usual_lane_bytes(val.ty));
            return values.extend(self.parts.registers(val));
        }
        let val = if val.ty.is_vector() { val } else { self.extend(val, signed) };
        if part_count(val.ty) == 0 {
            return values.push(val.value());
        }
        for part in self.parts.of(val) {
            self.flatten(part, signed, values);
        }
    }

    /// Applies `change` to each machine value of `val`.
    pub(crate) fn map_values(
        &mut self,
        val: Val,
        mut change: impl FnMut(&mut Self, Value) -> Value,
    ) -> Val {
        let mut values = Values::new();
        self.flatten(val, false, &mut values);
        let mut values = values.into_iter();
        self.assemble(val.ty, Upper::ZEROS, &mut |this, _| {
            change(this, values.next().expect("the types agree"))
        })
    }

    /// `condition ? yes : no`, for a scalar condition and any type but a reference, or for packed vectors.
    pub(crate) fn select(&mut self, condition: Val, yes: Val, no: impl Operand) -> Val {
        let no = no.val(self, yes.ty);
        if condition.is_packed() {
            return packed_select(self, condition, yes, no);
        }
        if yes.is_packed() {
            let (condition, no) = (
                self.extend(condition, false).value(),
                with_lane_bytes(self, no, yes.lane_bytes()),
            );
            let pairs = self.parts.registers(yes).into_iter().zip(self.parts.registers(no));
            let registers: Values =
                pairs.map(|(yes, no)| self.out.select(condition, yes, no)).collect();
            return self.parts.pack_registers(yes.ty, yes.lane_bytes(), &registers);
        }
        if let Some((first, second)) = self.cells(yes).zip(self.cells(no)) {
            let pairs = first.into_iter().zip(second);
            let cells: Vals = pairs.map(|(yes, no)| self.select(condition, yes, no)).collect();
            return self.parts.join_cells(yes.ty, &cells);
        }
        let upper = yes.upper.and(no.upper);
        if part_count(yes.ty) == 0 {
            let condition = self.extend(condition, false).value();
            return Val::new(yes.ty, self.out.select(condition, yes.value(), no.value()), upper);
        }
        let pairs = self.parts.of(yes).into_iter().zip(self.parts.of(no));
        let parts: Vals = pairs.map(|(yes, no)| self.select(condition, yes, no)).collect();
        self.parts.join(yes.ty, &parts, upper)
    }

    /// The bits of a scalar as another scalar of the same width.
    pub(crate) fn reinterpret(&mut self, val: Val, to: Type) -> Val {
        if val.is_packed() {
            return self.parts.repack(val, to);
        }
        if val.ty == to || !matches!(val.bits(), 32 | 64) {
            return val.retyped(to, val.upper);
        }
        let value = match self.out.body().as_constant(val.value()) {
            Some(bits) => self.out.constant(to, bits),
            None => self.out.plain(Opcode::Bitcast, &[val.value()], to),
        };
        Val::new(to, value, Upper::BOTH)
    }
}
