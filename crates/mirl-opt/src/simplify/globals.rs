//! Wasm globals, and the objects that those which never change refer to.

use mirl_ir::internal::Inst;
use mirl_ir::{ConstExpr, ConstOp, HeapType, Opcode, Symbol, Type, Value};

use super::memory::Version;
use super::{MAX_NESTING, Walk};
use crate::alias::Place;
use crate::references::{accessed_position, uncast};
use crate::usage::MAX_EXPRESSION;

/// How many fields and globals are followed to a constant.
const MAX_DEPTH: u32 = 6;

impl<'a> Walk<'a> {
    pub(super) fn settle_global_read(&mut self, read: Value) -> Value {
        let (symbol, ty) = (self.body.inst(read).symbol(), self.body.ty(read));
        let Some(global) = self.ipo.summary.usage.constant(self.cx.module, symbol) else {
            let Some(place) = Place::of_global(self.cx, self.body, read) else {
                return self.keep_effect(read);
            };
            let version = self.last_write(place);
            return self.stored(version, place).unwrap_or_else(|| self.number(read, version));
        };
        let is_number = global.expression.is_none() && global.address.is_none() && !ty.is_vector();
        if is_number && self.has_own_value(symbol) {
            return self.constant(ty, global.initial);
        }
        self.known_constant(read).unwrap_or_else(|| {
            let settled = self.number(read, Version::default());
            self.learn_constant_type(settled);
            settled
        })
    }

    pub(super) fn settle_global_write(&mut self, write: Value) -> Value {
        match Place::of_global(self.cx, self.body, write) {
            _ if self.ipo.summary.usage.is_unread(self.body.inst(write).symbol()) => write,
            Some(place) => self.settle_write(write, place),
            None => self.keep_effect(write),
        }
    }

    /// The literal, or the read of another global, that gives what `read` does.
    pub(super) fn known_constant(&mut self, read: Value) -> Option<Value> {
        let (&[op], ty) = (self.constant_expression(read)?, self.body.ty(read)) else {
            return None;
        };
        if op.symbol().is_some_and(|symbol| !self.cx.may_name(self.ipo.own, symbol)) {
            return None;
        }
        match op {
            // A vector takes far more bytes than its read.
            ConstOp::Number(own, [bits, _]) if own == ty && !ty.is_vector() => {
                Some(self.constant(ty, bits))
            }
            ConstOp::Null(_) if ty.is_nullable() => Some(self.constant(ty, 0)),
            ConstOp::Function(function) => self.reference_to(function, ty),
            ConstOp::Global(global) if self.nesting < MAX_NESTING => {
                let own = self.ipo.summary.usage.constant(self.cx.module, global)?.ty;
                self.cx.module.types().is_subtype(own, ty).then_some(())?;
                let other =
                    self.body.make(Inst::new(Opcode::GlobalGet, &[]).with_symbol(global), own);
                self.nesting += 1;
                let settled = self.settle(other);
                self.nesting -= 1;
                Some(settled)
            }
            _ => None,
        }
    }

    /// A reference to `function`, if that is a `ty`.
    pub(super) fn reference_to(&mut self, function: Symbol, ty: Type) -> Option<Value> {
        let reference =
            self.body.function_reference(function, self.cx.module.reference_type(function));
        self.fits(reference, ty).then(|| self.intern(reference))
    }

    /// Learns the type of the object or the `i31` that `read` gives, if that is a constant.
    pub(super) fn learn_constant_type(&mut self, read: Value) {
        let heap = self.constant_expression(read).and_then(|ops| match *ops.last()? {
            ConstOp::I31 => Some(HeapType::I31),
            op => op.allocated(),
        });
        if let Some(heap) = heap.filter(|heap| heap.reference() != self.body.ty(read)) {
            self.state.conditions.learn_type(self.body, read, heap.reference(), true, self.block);
        }
    }

    /// The expression whose value `read` gives, if it reads a constant global or an immutable part of one.
    pub(super) fn constant_expression(&self, read: Value) -> Option<&'a [ConstOp]> {
        self.expression_within(read, MAX_DEPTH)
    }

    fn expression_within(&self, read: Value, depth: u32) -> Option<&'a [ConstOp]> {
        let inst = self.body.inst(read);
        if inst.opcode == Opcode::GlobalGet {
            let global = self.ipo.summary.usage.constant(self.cx.module, inst.symbol());
            let ops = global
                .filter(|_| self.has_own_value(inst.symbol()))?
                .expression
                .as_ref()
                .map(ConstExpr::ops);
            return ops.filter(|ops| ops.len() <= MAX_EXPRESSION);
        }
        let position = accessed_position(self.body, read)
            .filter(|_| self.body.is_immutable_read(self.cx.module.types(), read))?;
        let object = uncast(self.body, inst.operand(0));
        let (&last, operands) =
            self.expression_within(object, depth.checked_sub(1)?)?.split_last()?;
        matches!(last, ConstOp::Struct(_) | ConstOp::FixedArray(..)).then_some(())?;
        let later = last.arity(self.cx.module.types()).checked_sub(position as usize + 1)?;
        let end = (0..later).fold(operands.len(), |end, _| self.start_of_last(&operands[..end]));
        Some(&operands[self.start_of_last(&operands[..end])..end])
    }

    /// Where the last whole expression in `ops` starts.
    fn start_of_last(&self, ops: &[ConstOp]) -> usize {
        let (mut start, mut missing) = (ops.len(), 1);
        while missing > 0 {
            start -= 1;
            missing = missing - 1 + ops[start].arity(self.cx.module.types());
        }
        start
    }

    /// Whether `global` starts as this module says.
    fn has_own_value(&self, global: Symbol) -> bool {
        self.cx.module.declaration(global).address_resolution(self.cx.relocation_model).is_known()
    }
}
