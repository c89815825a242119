//! The basic operations on values of any type, in which every expansion is written.
//!
//! An operation on machine types goes straight to the [`Emitter`]. Any other is handed to an
//! [expansion](crate::expand), which is written in terms of simpler operations here: a vector becomes registers or
//! lanes, a compound operation basic ones, a wide integer limbs. That recursion is as deep as this list, never
//! as deep as the input.

mod constants;
mod control;
mod extend;
mod int;
mod shape;

use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, HeapType, Opcode, Slot, Type, TypeKind, Value};

use crate::emit::access::{Access, AddressingModes};
use crate::emit::{Emitter, V128};
use crate::roots::Met;
use crate::val::{Parts, Val, container};
use crate::{Context, Unsupported};

/// Builds operations on [`Val`]s, which legalise themselves.
#[derive(Debug)]
pub(crate) struct Ops<'m> {
    pub(crate) cx: &'m Context<'m>,
    /// The integer that a pointer becomes.
    pub(crate) pointer: Type,
    pub(crate) features: Features,
    pub(crate) out: Emitter<'m>,
    pub(crate) parts: Parts,
    pub(crate) roots: Met,
    modes: AddressingModes,
}

/// The second operand of an operation: a value, or a number that takes the first one's type.
pub(crate) trait Operand: Copy {
    fn val(self, ops: &mut Ops<'_>, ty: Type) -> Val;
}

impl Operand for Val {
    #[inline]
    fn val(self, _: &mut Ops<'_>, _: Type) -> Val {
        self
    }
}

impl Operand for i64 {
    fn val(self, ops: &mut Ops<'_>, ty: Type) -> Val {
        ops.int(ty, self)
    }
}

impl<'m> Ops<'m> {
    pub(crate) fn new(cx: &'m Context<'m>) -> Self {
        Self {
            cx,
            pointer: cx.target.pointer_int(),
            features: cx.target.features(),
            out: Emitter::new(cx),
            parts: Parts::default(),
            roots: Met::default(),
            modes: AddressingModes::default(),
        }
    }

    /// Starts a new function.
    pub(crate) fn start(&mut self) {
        self.out.start();
        self.parts.clear();
        self.roots = Met::default();
        self.modes = AddressingModes::default();
    }

    /// Refuses the function unless the row has `feature`, without which there is nothing like `what`.
    pub(crate) fn require(&mut self, feature: Features, what: &'static str) {
        self.check(self.cx.require(feature, what));
    }

    /// Refuses the function if a check has failed.
    #[inline]
    pub(crate) fn check(&mut self, outcome: Result<(), Unsupported>) {
        if let Err(cause) = outcome {
            self.out.refuse(cause);
        }
    }

    /// Refuses the function unless the row can name the reference `ty`.
    pub(crate) fn require_reference(&mut self, ty: Type) {
        self.out.legal_mut().has_declared = true;
        let is_exception =
            ty.heap_type().is_some_and(|heap| self.cx.module.types().top(heap) == HeapType::Exn);
        if is_exception {
            self.require_exceptions();
        }
        self.check(self.cx.check_type(ty));
    }

    pub(crate) fn require_exceptions(&mut self) {
        self.out.legal_mut().uses_exceptions = true;
        self.require(Features::EXCEPTION_HANDLING, "an exception");
    }

    /// The same type, with integers for its pointers and roots, and the machine's type for a reference.
    #[inline]
    pub(crate) fn lowered_type(&self, ty: Type) -> Type {
        match ty.lane_type() {
            Type::PTR => ty.with_lane_type(self.pointer),
            Type::ROOT => {
                self.roots.meet();
                self.pointer
            }
            _ if ty.is_reference() => self.cx.machine_reference(ty),
            _ => ty,
        }
    }

    /// A new slot for `count` values of the source type `ty`.
    pub(crate) fn add_slot_for(&mut self, ty: Type, count: u64, align: Option<u32>) -> Slot {
        let element = self.cx.abi.layouts().of(ty);
        let slot =
            self.out.add_slot(element.size.saturating_mul(count), align.unwrap_or(element.align));
        self.note_contents(slot, 0, ty, count);
        slot
    }

    /// Notes that so many values of the source type `ty` lie at `offset` in `slot`, in case those have roots.
    #[inline]
    pub(crate) fn note_contents(&mut self, slot: Slot, offset: u64, ty: Type, count: u64) {
        if self.cx.module.types().holds_roots(ty) {
            self.roots.meet_in_memory(slot, offset, ty, count);
        }
    }

    /// The type of the one machine value that holds a `ty`.
    #[inline]
    pub(crate) fn machine_type(&self, ty: Type) -> Type {
        match ty.kind() {
            TypeKind::Float(32 | 64) | TypeKind::Reference { .. } => ty,
            TypeKind::Int(_) | TypeKind::Float(_) => container(ty),
            TypeKind::Ptr | TypeKind::Root | TypeKind::Aggregate => self.pointer,
            TypeKind::Void | TypeKind::Vector { .. } => {
                unreachable!("{ty} is not one machine value")
            }
        }
    }

    /// Whether a `ty` is a vector that lies in 128-bit registers.
    #[inline]
    pub(crate) fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && self.cx.abi.parts(ty).ty == V128
    }
}

/// Addresses.
impl Ops<'_> {
    #[inline]
    pub(crate) fn slot_address(&mut self, slot: Slot, offset: i64) -> Val {
        Val::whole(self.pointer, self.out.slot_address(slot, offset))
    }

    pub(crate) fn pointer_add(&mut self, address: Val, offset: Val, flags: Flags) -> Val {
        let (address, offset) = (address.value(), self.resize(offset, self.pointer, true).value());
        let flags = flags.intersection(Flags::NOWRAP);
        let is_constant = |value| self.out.body().as_constant(value).is_some();
        let operands = if is_constant(address) { [offset, address] } else { [address, offset] };
        let folded = self.out.fold_binary(Opcode::Add, operands[0], operands[1], self.pointer);
        let sum = folded.unwrap_or_else(|| {
            self.out.emit(Inst::new(Opcode::Add, &operands).with_flags(flags), self.pointer)
        });
        Val::whole(self.pointer, sum)
    }

    /// The place at `address`, aligned for a `ty`.
    pub(crate) fn natural(&self, address: Val, ty: Type) -> Access {
        Access::new(address.value(), self.cx.abi.layouts().of(ty).align)
    }

    /// The address of a place, as one value.
    pub(crate) fn address_of(&mut self, access: Access) -> Val {
        let offset = self.int(self.pointer, access.offset as i64);
        self.pointer_add(Val::whole(self.pointer, access.base), offset, Flags::NOWRAP)
    }

    /// Emits an access of `bytes` bytes, with the operand after its address if it has one.
    #[inline(always)]
    pub(crate) fn access(
        &mut self,
        opcode: Opcode,
        access: Access,
        bytes: u64,
        operand: Option<Value>,
        ty: Type,
    ) -> Value {
        let inst = self.modes.instruction(&mut self.out, opcode, access, bytes, operand);
        self.out.emit(inst, ty)
    }
}
