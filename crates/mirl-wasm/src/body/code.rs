//! The body that is being written, and the operand stack.
//!
//! An entry of the stack may have another type than WebAssembly gives it: a comparison stays an `i1`, and a vector keeps
//! the lanes that it was made with. It is converted when it is used, so that most conversions are never made.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Flags, Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use crate::types::V128;

pub(super) type Values = SmallVec<[Value; 8]>;

pub(super) struct Code {
    pub(super) body: Body,
    /// Where instructions go.
    pub(super) block: Block,
    pub(super) stack: Vec<Value>,
    /// How many edges and arguments have been made.
    edge_weight: usize,
}

impl Default for Code {
    fn default() -> Self {
        let body = Body::default();
        Self { block: body.entry(), body, stack: Vec::new(), edge_weight: 0 }
    }
}

/// Instructions.
impl Code {
    pub(super) fn start(&mut self, has_lines: bool) {
        self.body.clear();
        self.body.debug_info = has_lines.then(Box::default);
        self.block = self.body.add_block();
        self.stack.clear();
        self.edge_weight = 0;
    }

    pub(super) fn size(&self) -> usize {
        self.body.value_count() + self.edge_weight
    }

    #[inline]
    pub(super) fn append(&mut self, inst: Inst, ty: Type) -> Value {
        self.body.append(self.block, inst, ty)
    }

    #[inline]
    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        let inst = self.body.instruction(opcode, operands);
        self.append(inst, ty)
    }

    pub(super) fn add_edge(&mut self, to: Block, args: &[Value]) -> Edge {
        self.edge_weight += 1 + args.len();
        self.body.add_edge(self.block, to, args)
    }

    pub(super) fn jump(&mut self, to: Block, args: &[Value]) {
        self.emit(Opcode::Br, &[], Type::VOID);
        self.add_edge(to, args);
    }

    /// `reference` as a `ty`, which it is known to be.
    pub(super) fn assume(&mut self, reference: Value, ty: Type) -> Value {
        self.append(Inst::new(Opcode::RefCast, &[reference]).with_flags(Flags::UNCHECKED), ty)
    }

    /// `value` with the type that WebAssembly gives it.
    #[inline]
    pub(super) fn plain(&mut self, value: Value) -> Value {
        match self.body.ty(value) {
            Type::I1 => self.emit(Opcode::Zext, &[value], Type::I32),
            ty if ty.is_vector() => self.with_lanes(value, V128),
            _ => value,
        }
    }

    /// The bits of `vector` as a `ty`.
    pub(super) fn with_lanes(&mut self, mut vector: Value, ty: Type) -> Value {
        if self.body.opcode(vector) == Opcode::Bitcast {
            vector = self.body.inst(vector).operand(0);
        }
        if self.body.ty(vector) == ty {
            vector
        } else if self.body.opcode(vector) == Opcode::Const {
            let words = [0, 1].map(|index| self.body.constant_word(vector, index));
            self.body.constant_from_words(ty, &words)
        } else {
            self.emit(Opcode::Bitcast, &[vector], ty)
        }
    }

    /// The lowest bits of an integer, or the integer with zeros above it. Any other value is a `ty` already.
    pub(super) fn resize(&mut self, value: Value, ty: Type) -> Value {
        let own = self.body.ty(value);
        match self.body.as_constant(value) {
            _ if own == ty || !ty.is_int() => value,
            Some(bits) => self.body.constant(ty, bits),
            None if own.bits() < ty.bits() => self.emit(Opcode::Zext, &[value], ty),
            None => self.emit(Opcode::Trunc, &[value], ty),
        }
    }
}

/// The stack.
impl Code {
    #[inline]
    pub(super) fn push(&mut self, value: Value) {
        self.stack.push(value);
    }

    #[inline]
    pub(super) fn push_new(&mut self, opcode: Opcode, operands: &[Value], ty: Type) {
        let value = self.emit(opcode, operands, ty);
        self.stack.push(value);
    }

    /// The top entry, with whichever type it has.
    #[inline]
    pub(super) fn pop_any(&mut self) -> Value {
        self.stack.pop().expect("a valid operator finds its operands")
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Value {
        let value = self.pop_any();
        self.plain(value)
    }

    /// The top entry as a vector with these lanes, or as an integer of this width.
    pub(super) fn pop_as(&mut self, ty: Type) -> Value {
        let value = self.pop_any();
        if ty.is_vector() { self.with_lanes(value, ty) } else { self.resize(value, ty) }
    }

    /// Whether the top entry is not zero.
    pub(super) fn pop_condition(&mut self) -> Value {
        let value = self.pop_any();
        self.as_truth(value).unwrap_or_else(|| {
            let zero = self.body.constant(Type::I32, 0);
            self.emit(Opcode::Ne, &[value, zero], Type::I1)
        })
    }

    /// The `i1` that `value` is, or was widened from.
    pub(super) fn as_truth(&self, value: Value) -> Option<Value> {
        let inst = self.body.inst(value);
        let narrow = if inst.opcode == Opcode::Zext { inst.operand(0) } else { value };
        (self.body.ty(narrow) == Type::I1).then_some(narrow)
    }

    /// The top `count` entries, the lowest first. They stay on the stack.
    pub(super) fn peek_many(&mut self, count: usize) -> Values {
        let start = self.stack.len() - count;
        for position in start..self.stack.len() {
            self.stack[position] = self.plain(self.stack[position]);
        }
        self.stack[start..].into()
    }

    pub(super) fn pop_many(&mut self, count: usize) -> Values {
        let values = self.peek_many(count);
        self.stack.truncate(self.stack.len() - count);
        values
    }

    /// An instruction whose operands are `entities` and then `count` entries. Its result, if it has one, is pushed.
    pub(super) fn apply(&mut self, opcode: Opcode, entities: &[Symbol], count: usize, ty: Type) {
        let mut operands: Values = entities.iter().map(|&it| self.body.entity(it, 0)).collect();
        operands.extend(self.pop_many(count));
        let result = self.emit(opcode, &operands, ty);
        self.stack.extend((ty != Type::VOID).then_some(result));
    }
}
