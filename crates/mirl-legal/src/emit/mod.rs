//! Writes machine instructions into a legal body, unless they fold away.
//!
//! This is the lowest layer of the legaliser. It knows machine values only, and calls no other layer.

pub(crate) mod access;
pub(crate) mod address;
pub(crate) mod branch;
mod fold;
mod simd;

use cranelift_entity::SecondaryMap;
use mirl_abi::MachineType;
use mirl_ir::internal::{Body, Inst, Origin, Properties};
use mirl_ir::{Block, Flags, Opcode, Slot, SlotRole, StackSlot, Type, Value};
use smallvec::SmallVec;

use self::fold::Extended;
use crate::legal::Legal;
use crate::{Context, Unsupported};

/// Engines take no function that is so large. One product of wide vectors could ask for far more.
pub(crate) const MAX_VALUES: usize = 1 << 22;
/// The type of a vector register.
pub(crate) const V128: Type = MachineType::V128.ty();
/// The bytes of a vector register.
pub(crate) const REGISTER: usize = 16;

pub(crate) type Values = SmallVec<[Value; 8]>;

/// The function that is being written, and the place where its next instruction goes.
#[derive(Debug)]
pub(crate) struct Emitter<'m> {
    cx: &'m Context<'m>,
    pointer: Type,
    legal: Legal,
    /// The block that instructions are added to.
    block: Block,
    /// The instructions of that block so far.
    insts: Vec<Value>,
    /// The last extension of each value, for reuse within its block.
    extensions: SecondaryMap<Value, Option<Extended>>,
    /// The first thing that was refused. Lowering goes on, which keeps every expansion infallible.
    unsupported: Option<(Origin, Unsupported)>,
}

/// The function as a whole.
impl<'m> Emitter<'m> {
    pub(crate) fn new(cx: &'m Context<'m>) -> Self {
        Self {
            cx,
            pointer: cx.target.pointer_int(),
            legal: Legal::default(),
            block: Block::from_bits(0),
            insts: Vec::new(),
            extensions: SecondaryMap::new(),
            unsupported: None,
        }
    }

    /// Starts a new function at its entry block, even if the last one was left unfinished.
    pub(crate) fn start(&mut self) {
        self.legal.clear();
        self.insts.clear();
        self.extensions.clear();
        self.unsupported = None;
        self.block = self.add_block();
    }

    pub(crate) fn legal(&self) -> &Legal {
        &self.legal
    }

    pub(crate) fn legal_mut(&mut self) -> &mut Legal {
        &mut self.legal
    }

    #[inline]
    pub(crate) fn body(&self) -> &Body {
        &self.legal.body
    }

    #[inline]
    pub(crate) fn body_mut(&mut self) -> &mut Body {
        &mut self.legal.body
    }

    pub(crate) fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        let (align, role) = (Some(align), SlotRole::Plain);
        self.legal.body.slots.push(StackSlot::new(Type::I8, size, align, role))
    }

    /// Whether the function will be refused for its size. From then on, lowering only has to end soon.
    #[inline]
    pub(crate) fn is_too_large(&self) -> bool {
        self.legal.body.value_count() > MAX_VALUES
    }

    /// Refuses the function at the present source instruction, unless an earlier one was refused.
    pub(crate) fn refuse(&mut self, cause: Unsupported) {
        self.unsupported.get_or_insert((self.legal.body.cursor, cause));
    }

    /// Whether nothing has been refused, so that the body is whole.
    pub(crate) fn is_accepted(&self) -> bool {
        self.unsupported.is_none() && !self.is_too_large()
    }

    pub(crate) fn take_unsupported(&mut self) -> Option<(Origin, Unsupported)> {
        self.unsupported.take()
    }
}

/// Instructions.
impl Emitter<'_> {
    /// How many instructions the present block has so far.
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.legal.body.constant(ty, bits)
    }

    /// The lowest address of the function's frame.
    #[inline]
    pub(crate) fn frame_base(&mut self) -> Value {
        self.legal.body.make(Inst::new(Opcode::FrameBase, &[]), self.pointer)
    }

    #[inline]
    pub(crate) fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        *self.insts.push_mut(self.legal.body.make(inst, ty))
    }

    /// Adds an instruction that was made earlier.
    pub(crate) fn place(&mut self, inst: Value) {
        self.insts.push(inst);
    }

    #[inline]
    pub(crate) fn plain(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        self.emit(Inst::new(opcode, operands), ty)
    }

    /// Integer arithmetic or comparison, with a result of type `ty`. A division is taken to be safe.
    #[inline]
    pub(crate) fn binary(&mut self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Value {
        if let Some(folded) = self.fold_binary(opcode, a, b, ty) {
            return folded;
        }
        let flags = if opcode.is(Properties::MAY_TRAP) { Flags::UNCHECKED } else { Flags::empty() };
        self.emit(Inst::new(opcode, &[a, b]).with_flags(flags), ty)
    }

    /// Arithmetic with a constant.
    pub(crate) fn binary_imm(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        let ty = self.legal.body.ty(a);
        let b = self.constant(ty, bits);
        self.binary(opcode, a, b, ty)
    }

    pub(crate) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.select_as(self.legal.body.ty(yes), condition, yes, no)
    }

    /// A select whose result is a `ty`, of which both arms have a subtype.
    pub(crate) fn select_as(&mut self, ty: Type, condition: Value, yes: Value, no: Value) -> Value {
        let (condition, is_negated) = self.condition(condition);
        let (yes, no) = if is_negated { (no, yes) } else { (yes, no) };
        let body = &self.legal.body;
        match body.as_constant(condition) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no
                || body.opcode(yes) == Opcode::Const && body.inst(yes) == body.inst(no) =>
            {
                yes
            }
            None => self.plain(Opcode::MachineSelect, &[yes, no, condition], ty),
        }
    }
}
