//! Writes the steps of the stack machine: accesses of locals, literals and instructions.

use mirl_abi::MachineType;
use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};
use mirl_object::RelocKind;
use mirl_object::internal::leb;
use wasm_encoder::{BlockType, Ieee32, Ieee64};

use super::{Encoder, numeric};
use crate::check::{Instr, Op};
use crate::encoded::{Referent, constant_kind};
use crate::locals::Reserved;
use crate::stackify::{Source, Step};
use crate::types::machine_type;

const LOCAL_GET: u8 = 0x20;
const LOCAL_SET: u8 = 0x21;
const LOCAL_TEE: u8 = 0x22;
const GLOBAL_GET: u8 = 0x23;
const GLOBAL_SET: u8 = 0x24;
const I32_CONST: u8 = 0x41;
const I64_CONST: u8 = 0x42;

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
            Step::Get(value) => self.indexed(LOCAL_GET, locals.of(value)),
            Step::Set(value) => self.indexed(LOCAL_SET, locals.of(value)),
            Step::Tee(value) => self.indexed(LOCAL_TEE, locals.of(value)),
            Step::Drop => _ = self.sink().drop(),
            Step::Push(value) | Step::Run(value) => self.select(value, following),
            Step::NonNull(source, value) => self.non_null(source, value),
            Step::RunSwapped(value) if self.plan.legal.body.opcode(value) == Opcode::RefEq => {
                self.sink().ref_eq();
            }
            Step::RunSwapped(value) => {
                let mirror = self.plan.legal.body.opcode(value).swapped();
                self.operation(mirror.expect("only an opcode with a mirror is swapped"), value);
            }
        }
    }

    #[inline(never)]
    fn non_null(&mut self, source: Source, value: Value) {
        match source {
            Source::Push => self.null(self.plan.legal.body.ty(value)),
            Source::Get => self.indexed(LOCAL_GET, self.plan.locals.of(value)),
            Source::Tee => self.indexed(LOCAL_TEE, self.plan.locals.of(value)),
        }
        self.sink().ref_as_non_null();
    }

    /// Writes an instruction that has one immediate: an index or a depth.
    #[inline(always)]
    pub(super) fn indexed(&mut self, opcode: u8, index: u32) {
        self.out.bytes.push(opcode);
        leb::unsigned(&mut self.out.bytes, index.into());
    }

    /// Writes an opcode that has a prefix.
    pub(super) fn prefixed(&mut self, prefix: u8, opcode: u32) {
        self.indexed(prefix, opcode);
    }

    /// Writes a further immediate, which is an index that is not known yet.
    pub(super) fn index_of(&mut self, kind: RelocKind, referent: Referent) {
        self.out.bytes.push(0);
        self.relocate(kind, referent, 0);
    }

    /// Writes `opcode` for operands of the type that those of `inst` have.
    #[inline]
    pub(super) fn operation(&mut self, opcode: Opcode, inst: Value) {
        let body = &self.plan.legal.body;
        numeric::operation(&mut self.sink(), opcode, body.ty(body.inst(inst).operand(0)));
    }

    /// Takes the last step off, if it is a comparison that has an opposite.
    pub(super) fn split_test<'s>(&self, steps: &'s [Step]) -> (&'s [Step], Option<Step>) {
        match steps.split_last() {
            Some((&test, operands)) if test.opposite(&self.plan.legal.body).is_some() => {
                (operands, Some(test))
            }
            _ => (steps, None),
        }
    }

    /// Writes the opposite of the comparison that was split off, or else negates what is on the stack.
    pub(super) fn negate(&mut self, test: Option<Step>) {
        self.list_steps(test.as_slice());
        self.list(|| Instr::Op(Op::Not));
        match test.and_then(|test| test.opposite(&self.plan.legal.body).zip(test.instruction())) {
            Some((opposite, inst)) => self.operation(opposite, inst),
            None => _ = self.sink().i32_eqz(),
        }
    }

    #[inline]
    pub(super) fn constant(&mut self, value: Value) {
        let body = &self.plan.legal.body;
        if body.ty(value).is_vector() {
            let bits = self.vector_bits(value);
            self.sink().v128_const(bits);
        } else {
            self.number(body.ty(value), body.inst(value).bits());
        }
    }

    /// Pushes the value of type `ty` that has these low `bits`.
    #[inline]
    pub(super) fn number(&mut self, ty: Type, bits: u64) {
        let mut integer = |opcode, number| {
            self.out.bytes.push(opcode);
            leb::signed(&mut self.out.bytes, number);
        };
        match machine_type(ty) {
            MachineType::I32 => integer(I32_CONST, (bits as i32).into()),
            MachineType::I64 => integer(I64_CONST, bits as i64),
            MachineType::F32 => _ = self.sink().f32_const(Ieee32::new(bits as u32)),
            MachineType::F64 => _ = self.sink().f64_const(Ieee64::new(bits)),
            MachineType::V128 => _ = self.sink().v128_const(bits.into()),
            MachineType::Reference(ty) => self.null(ty),
        }
    }

    /// Pushes the table slot of a function, the address of data, or the offset of either from its base.
    pub(super) fn address(&mut self, inst: &Inst) {
        let symbol = inst.symbol();
        let form = self.plan.cx.address_form(symbol).expect("only code and data have an address");
        let Some(kind) = constant_kind(form, self.pointer == Type::I64) else {
            return self.get_global(Referent::Symbol(symbol));
        };
        self.number(self.pointer, 0);
        self.relocate(kind, Referent::Symbol(symbol), inst.offset());
    }

    #[inline(always)]
    pub(super) fn above_frame_base(&mut self, offset: u64) {
        self.indexed(LOCAL_GET, self.plan.locals.reserved(Reserved::FrameBase));
        if offset != 0 {
            self.pointer_arithmetic(Opcode::Add, offset);
        }
    }

    pub(super) fn pointer_arithmetic(&mut self, opcode: Opcode, bits: u64) {
        let pointer = self.pointer;
        self.number(pointer, bits);
        numeric::operation(&mut self.sink(), opcode, pointer);
    }

    pub(super) fn trap_if(&mut self) {
        self.sink().if_(BlockType::Empty).unreachable().end();
    }

    pub(super) fn get_global(&mut self, global: Referent) {
        self.indexed(GLOBAL_GET, 0);
        self.relocate(RelocKind::GlobalIndexLeb, global, 0);
    }

    pub(super) fn set_global(&mut self, global: Referent) {
        self.indexed(GLOBAL_SET, 0);
        self.relocate(RelocKind::GlobalIndexLeb, global, 0);
    }
}
