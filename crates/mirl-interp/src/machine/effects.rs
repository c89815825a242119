//! The opcodes that touch memory, the stack or globals. One thread runs, so every access is atomic.

use std::result::Result;

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Inst, Shape};
use mirl_ir::{Flags, Immediate, Type};

use super::Interpreter;
use crate::ops::{Operand, float, int};
use crate::{Bits, Trap};

/// What `atomic.wait` gives when memory holds another value.
const WAIT_DIFFERS: u64 = 1;
/// What `atomic.wait` gives when its time is up.
const WAIT_TIMED_OUT: u64 = 2;

impl Interpreter<'_> {
    /// Runs an instruction that neither calls nor ends a block, and gives its result of type `ty`.
    pub(super) fn apply(
        &mut self,
        inst: &Inst,
        ty: Type,
        operands: &[Operand],
    ) -> Result<Bits, Trap> {
        if matches!(inst.opcode.shape(), Shape::Declared(..)) {
            let is_unchecked = inst.flags.contains(Flags::UNCHECKED);
            let result = self.declared(inst, ty, operands);
            return result
                .map_err(|trap| if is_unchecked { Trap::Unchecked(inst.opcode) } else { trap });
        }
        if ty == Type::VOID {
            return self.perform(inst, operands).map(|()| Bits::default());
        }
        let width = self.evaluator.width(ty);
        let number = |index: usize| operands[index].bits.count();
        let is_unchecked = inst.flags.contains(Flags::UNCHECKED);
        Ok(match inst.opcode {
            Load => self.memory.load(number(0), width)?,
            MemorySize => Bits::wrap(self.memory.pages(), width),
            MemoryGrow => Bits::wrap(self.memory.grow(number(0)).map_or(-1, i128::from), width),
            GlobalGet => self.globals[inst.symbol().as_bits() as usize].clone(),
            StackAlloc => {
                let align = inst.align().unwrap_or(self.target.stack_align());
                self.memory.push(number(0), align)?.into()
            }
            StackSave => self.memory.stack_top.into(),
            VaStart => self.frame().variadic_arguments.into(),
            VaArg => self.next_variadic(number(0), ty)?,
            AtomicWait => {
                waited(&self.memory.load(number(0), operands[1].ty.bits().into())?, &operands[1..])?
            }
            AtomicNotify => self.memory.load(number(0), width).map(|_| Bits::default())?,
            opcode if matches!(opcode.shape(), Shape::Update(_) | Shape::Exchange) => {
                let old = self.memory.load(number(0), width)?;
                self.memory.store(number(0), width, &updated(opcode, &old, &operands[1..])?)?;
                old
            }
            // Only the lanes that are out of range are arbitrary, and the nearest integer will do for them.
            Fptoui if is_unchecked => self.evaluator.evaluate(FptouiSat, ty, operands)?,
            Fptosi if is_unchecked => self.evaluator.evaluate(FptosiSat, ty, operands)?,
            opcode => self.evaluator.evaluate(opcode, ty, operands)?,
        })
    }

    fn declared(&mut self, inst: &Inst, ty: Type, operands: &[Operand]) -> Result<Bits, Trap> {
        match inst.opcode {
            _ if let Some(Immediate::Relaxed(operation)) = inst.typed_immediate() => {
                self.evaluator.relaxed(operation, operands)
            }
            RefIsNull | RefEq | RefTest | RefCast | RefConvert | RefI31 | I31GetS | I31GetU => {
                self.on_references(inst, ty, operands)
            }
            StructNew | StructGet | StructSet | ArrayNew | ArrayNewFixed | ArrayNewSegment
            | ArrayLen | ArrayGet | ArraySet | ArrayFill | ArrayCopy | ArrayInit => {
                self.on_objects(inst, ty, operands)
            }
            _ => self.on_entities(inst, ty, operands),
        }
    }

    fn perform(&mut self, inst: &Inst, operands: &[Operand]) -> Result<(), Trap> {
        let number = |index: usize| operands[index].bits.count();
        match inst.opcode {
            Store => {
                let width = self.evaluator.width(operands[1].ty);
                self.memory.store(number(0), width, &operands[1].bits)?;
            }
            MemCopy | MemMove => self.memory.copy(number(0), number(1), number(2))?,
            MemFill => self.memory.fill(number(0), number(1) as u8, number(2))?,
            GlobalSet => {
                self.globals[inst.symbol().as_bits() as usize].clone_from(&operands[0].bits)
            }
            StackRestore => self.memory.stack_top = number(0),
            TrapIf if number(0) == 1 => return Err(Trap::Requested),
            TrapIf | Fence | Barrier | LifetimeStart | LifetimeEnd => {}
            opcode => unreachable!("{opcode} gives a value"),
        }
        Ok(())
    }

    fn next_variadic(&mut self, list: u64, ty: Type) -> Result<Bits, Trap> {
        let width = self.pointer_width();
        let (start, end) = self.variadic_place(self.memory.load(list, width)?.low_u64(), ty);
        self.memory.store(list, width, &end.into())?;
        self.memory.load(start, self.evaluator.width(ty))
    }
}

/// What a wait gives where memory holds `found`. The operands are the expected value and the time-out.
pub(super) fn waited(found: &Bits, operands: &[Operand]) -> Result<Bits, Trap> {
    match operands[1].bits.low_u64() as i64 {
        _ if *found != operands[0].bits => Ok(WAIT_DIFFERS.into()),
        ..0 => Err(Trap::Deadlock),
        _ => Ok(WAIT_TIMED_OUT.into()),
    }
}

/// What an atomic update leaves in memory that held `old`.
pub(super) fn updated(opcode: Opcode, old: &Bits, operands: &[Operand]) -> Result<Bits, Trap> {
    let Operand { ty, bits } = &operands[0];
    let width = ty.bits().into();
    let int = |opcode| int::apply(opcode, width, &[old, bits]);
    let float = |opcode| float::apply(opcode, *ty, &[old, bits]);
    match opcode {
        AtomicSwap => Ok(bits.clone()),
        AtomicCas => Ok(if old == bits { &operands[1].bits } else { old }.clone()),
        AtomicAdd => int(Add),
        AtomicSub => int(Sub),
        AtomicAnd => int(And),
        AtomicOr => int(Or),
        AtomicXor => int(Xor),
        AtomicUmin => int(Umin),
        AtomicUmax => int(Umax),
        AtomicSmin => int(Smin),
        AtomicSmax => int(Smax),
        AtomicNand => Ok(Bits::wrap(!int(And)?.unsigned(), width)),
        AtomicFadd => float(Fadd),
        AtomicFsub => float(Fsub),
        AtomicFminNum => float(FminNum),
        AtomicFmaxNum => float(FmaxNum),
        _ => unreachable!("{opcode} is no atomic update"),
    }
}
