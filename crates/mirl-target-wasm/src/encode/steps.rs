//! Selects the wasm instruction for each step.

use mirl_ir::internal::Shape;
use mirl_ir::{Opcode, Type, Value};
use mirl_object::internal::RelocKind;
use wasm_encoder::{BlockType, Encode, Ieee32, Ieee64};

use super::{Encoder, numeric};
use crate::check::{Instr, Op};
use crate::code::{Referent, Synthetic};
use crate::locals::Reserved;
use crate::stackify::Step;

const LOCAL_GET: u8 = 0x20;
const LOCAL_SET: u8 = 0x21;
const LOCAL_TEE: u8 = 0x22;
const I32_CONST: u8 = 0x41;

/// The machine's comparison that gives the opposite answer, if it has one.
pub(crate) fn negates_for_free(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Opcode::Folt | Opcode::Fole | Opcode::Fogt | Opcode::Foge => None,
        _ => opcode.negated(),
    }
}

impl Encoder<'_> {
    pub(super) fn steps(&mut self, mut steps: &[Step]) {
        self.list_steps(steps);
        while let Some(&step) = steps.split_off_first() {
            self.step(step, &mut steps);
        }
    }

    /// Writes a step. It may take in some of those that follow it.
    #[inline(always)]
    pub(super) fn step(&mut self, step: Step, following: &mut &[Step]) {
        let locals = self.plan.locals;
        match step {
            Step::Get(value) => self.local(LOCAL_GET, locals.of(value)),
            Step::Set(value) => self.local(LOCAL_SET, locals.of(value)),
            Step::Tee(value) => self.local(LOCAL_TEE, locals.of(value)),
            Step::Drop => _ = self.sink().drop(),
            Step::Push(value) if self.plan.legal.body.opcode(value) == Opcode::FrameBase => {
                self.above_frame_base(0)
            }
            Step::Push(value) => self.push(value),
            Step::Run(value) => self.run(value, following),
        }
    }

    #[inline(always)]
    fn local(&mut self, opcode: u8, index: u32) {
        self.with_unsigned([opcode], index.into());
    }

    /// Most instructions end in a number of one or two bytes, and writing those in place saves a call and a copy.
    #[inline(always)]
    pub(super) fn with_unsigned<const N: usize>(&mut self, start: [u8; N], number: u64) {
        let bytes = &mut self.out.bytes;
        bytes.extend_from_slice(&start);
        match number {
            ..0x80 => bytes.push(number as u8),
            0x80..0x4000 => bytes.extend_from_slice(&[number as u8 | 0x80, (number >> 7) as u8]),
            _ => number.encode(bytes),
        }
    }

    /// Takes the last step off, if it is a comparison that has an opposite.
    pub(super) fn split_test<'s>(&self, steps: &'s [Step]) -> (&'s [Step], Option<Value>) {
        match steps.split_last() {
            Some((&Step::Run(test), operands))
                if negates_for_free(self.plan.legal.body.opcode(test)).is_some() =>
            {
                (operands, Some(test))
            }
            _ => (steps, None),
        }
    }

    /// Writes the opposite of such a comparison, or else negates what is on the stack.
    pub(super) fn negate(&mut self, test: Option<Value>) {
        let body = &self.plan.legal.body;
        self.list_steps(test.map(Step::Run).as_slice());
        self.list(|| Instr::Op(Op::Not));
        match test.and_then(|test| Some((negates_for_free(body.opcode(test))?, body.inst(test)))) {
            Some((opposite, test)) => {
                numeric::operation(&mut self.sink(), opposite, body.ty(test.operand(0)));
            }
            None => _ = self.sink().i32_eqz(),
        }
    }

    fn push(&mut self, value: Value) {
        let (inst, ty) = (self.plan.legal.body.inst(value), self.plan.legal.body.ty(value));
        match inst.opcode {
            Opcode::Const if ty.is_vector() => {
                let bits = self.vector_bits(value);
                self.sink().v128_const(bits);
            }
            Opcode::Const => self.constant(ty, inst.bits()),
            Opcode::Address => {
                let kind = if self.plan.cx.module.signature(inst.symbol()).is_some() {
                    self.by_width(RelocKind::TableIndexSleb, RelocKind::TableIndexSleb64)
                } else if self.plan.cx.is_thread_local(inst.symbol()) {
                    self.by_width(RelocKind::MemoryAddrTlsSleb, RelocKind::MemoryAddrTlsSleb64)
                } else {
                    self.by_width(RelocKind::MemoryAddrSleb, RelocKind::MemoryAddrSleb64)
                };
                self.constant(ty, 0);
                self.hole(kind, Referent::Symbol(inst.symbol()), inst.offset());
            }
            Opcode::SlotAddress => self.above_frame_base(
                self.plan.frame.offset(inst.slot()).wrapping_add_signed(inst.offset()),
            ),
            _ => self.constant(ty, 0),
        }
    }

    #[inline(always)]
    pub(super) fn above_frame_base(&mut self, offset: u64) {
        self.local(LOCAL_GET, self.plan.locals.reserved(Reserved::FrameBase));
        if offset != 0 {
            self.pointer_arithmetic(Opcode::Add, offset);
        }
    }

    pub(super) fn pointer_arithmetic(&mut self, opcode: Opcode, bits: u64) {
        let pointer = self.pointer;
        self.constant(pointer, bits);
        numeric::operation(&mut self.sink(), opcode, pointer);
    }

    #[inline]
    fn constant(&mut self, ty: Type, bits: u64) {
        // These are the same bytes with or without a sign.
        if ty == Type::I32 && matches!(bits, ..0x40 | 0x80..0x2000) {
            return self.with_unsigned([I32_CONST], bits);
        }
        let mut sink = self.sink();
        match ty {
            Type::I32 => sink.i32_const(bits as i32),
            Type::I64 => sink.i64_const(bits as i64),
            Type::F32 => sink.f32_const(Ieee32::new(bits as u32)),
            Type::F64 => sink.f64_const(Ieee64::new(bits)),
            _ => sink.v128_const(bits.into()),
        };
    }

    #[inline(always)]
    fn run(&mut self, value: Value, following: &mut &[Step]) {
        let body = &self.plan.legal.body;
        let (inst, ty) = (body.inst(value), body.ty(value));
        match inst.opcode {
            Opcode::Load | Opcode::LoadPart
                if self.has_vectors && self.vector_load(value, following) => {}
            Opcode::Load | Opcode::LoadPart => self.load(value, following),
            Opcode::Store | Opcode::StorePart => self.store(value),
            Opcode::Call | Opcode::CallLibcall | Opcode::CallIndirect => self.call(inst),
            Opcode::MachineSelect => _ = self.sink().select(),
            Opcode::SextPart => numeric::extend_part(&mut self.sink(), ty, inst.part_bytes),
            Opcode::Vector => self.simd(value, following),
            Opcode::ByteShuffle => self.shuffle(value),
            Opcode::Opaque | Opcode::Declassify => {}
            Opcode::TrapIf => self.trap_if(),
            Opcode::MemMove => _ = self.sink().memory_copy(0, 0),
            Opcode::MemFill => _ = self.sink().memory_fill(0),
            Opcode::MemorySize => _ = self.sink().memory_size(0),
            Opcode::MemoryGrow => _ = self.sink().memory_grow(0),
            Opcode::GlobalGet => self.get_global(Referent::Symbol(inst.symbol())),
            Opcode::GlobalSet => self.set_global(Referent::Symbol(inst.symbol())),
            Opcode::StackSave => self.get_global(Referent::Linker(Synthetic::StackPointer)),
            Opcode::StackRestore => self.set_global(Referent::Linker(Synthetic::StackPointer)),
            Opcode::ThreadBase => self.get_global(Referent::Linker(Synthetic::ThreadBase)),
            Opcode::Fence => _ = self.sink().atomic_fence(wasm_encoder::Ordering::SeqCst),
            opcode => match opcode.shape() {
                Shape::Convert(..) => {
                    numeric::conversion(&mut self.sink(), opcode, body.ty(inst.operand(0)), ty)
                }
                Shape::Update(_) | Shape::Exchange | Shape::Wait | Shape::Fixed(..) => {
                    self.atomic(value)
                }
                _ => numeric::operation(&mut self.sink(), opcode, body.ty(inst.operand(0))),
            },
        }
    }

    pub(super) fn trap_if(&mut self) {
        self.sink().if_(BlockType::Empty).unreachable().end();
    }

    pub(super) fn get_global(&mut self, global: Referent) {
        self.sink().global_get(0);
        self.hole(RelocKind::GlobalIndexLeb, global, 0);
    }

    pub(super) fn set_global(&mut self, global: Referent) {
        self.sink().global_set(0);
        self.hole(RelocKind::GlobalIndexLeb, global, 0);
    }
}
