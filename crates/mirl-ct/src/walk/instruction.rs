//! The facts of operands, and what each kind of instruction does with them.

use mirl_ir::internal::Shape;
use mirl_ir::{Opcode, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::flow::Frame;
use super::foreign::Opaque;
use super::{Mode, Walked, pointer_count};
use crate::fact::Fact;
use crate::provenance::Object;
use crate::range::Range;
use crate::report::Cause;
use crate::timing::variable_time;
use crate::trail::Taint;

impl Frame<'_, '_> {
    /// Says whether control goes on.
    pub(super) fn instruction(&mut self, inst: Value) -> Walked<bool> {
        let opcode = self.body.opcode(inst);
        let operands: SmallVec<[Fact; 3]> =
            self.body.operands(inst).iter().map(|&operand| self.fact(operand)).collect();
        self.checker.spend(pointer_count(&operands))?;
        if let Some(cause) = variable_time(self.operation(inst)) {
            operands.iter().for_each(|operand| self.require_public(inst, operand, cause.clone()));
            if let (Cause::Float, Some(libcall)) = (cause, self.checker.program.own_libcall) {
                self.pass_by(inst, &operands, Opaque::Replaceable(libcall))?;
            }
        }
        if self.body.inst(inst).is_call() {
            return self.call(inst, &operands);
        }
        let mut fact = match opcode {
            Opcode::Declassify => {
                Fact { taint: Default::default(), ..operands[0].with_range(operands[0].range) }
            }
            Opcode::Freeze | Opcode::Opaque | Opcode::RootToPtr | Opcode::PtrToRoot => {
                operands[0].clone()
            }
            Opcode::GlobalGet | Opcode::GlobalSet if self.names_stack_pointer(inst) => {
                self.stack_pointer(inst, &operands)
            }
            Opcode::StructNewDefault | Opcode::ArrayNewDefault => self.declared(inst, &operands)?,
            _ if matches!(opcode.shape(), Shape::Declared(..)) => self.declared(inst, &operands)?,
            Opcode::StackAlloc | Opcode::StackSave => {
                Fact::pointer(Object::Stack(self.function), Range::ANY)
            }
            Opcode::VaStart => Fact::pointer(Object::Variadic(self.function), Range::ANY),
            Opcode::ThreadBase | Opcode::MemoryBase | Opcode::TableBase => {
                Fact::number(Range::just(0))
            }
            Opcode::Select | Opcode::MachineSelect => self.select(inst),
            _ => self.access(inst, &operands)?.unwrap_or_else(|| self.arithmetic(inst, &operands)),
        };
        if self.body.ty(inst) != Type::VOID {
            fact.taint = self.checker.trail.through(fact.taint, (self.function, inst));
            self.body.results(inst).for_each(|result| self.define(result, fact.clone()));
        }
        Ok(true)
    }

    /// The opcode of an instruction, or that of the operation which it carries out.
    pub(super) fn operation(&self, inst: Value) -> Opcode {
        let own = self.checker.program.function(self.function).operations[inst];
        own.unwrap_or(self.body.opcode(inst))
    }

    fn select(&mut self, inst: Value) -> Fact {
        let (condition, arms) = match (self.body.opcode(inst), self.body.operands(inst)) {
            (Opcode::Select, &[condition, if_true, if_false])
            | (Opcode::MachineSelect, &[if_true, if_false, condition]) => {
                (condition, [if_true, if_false])
            }
            (opcode, _) => unreachable!("`{opcode}` is no select"),
        };
        // An aggregate is chosen by its address.
        if self.body.ty(inst).is_aggregate() {
            self.require_public(inst, &self.fact(condition), Cause::Address);
        }
        // No arithmetic can choose a reference.
        if self.body.ty(inst).is_reference() {
            self.require_public(inst, &self.fact(condition), Cause::Branch);
        }
        let before = self.state.assumed.clone();
        let possible = [true, false].into_iter().zip(arms).filter_map(|(is_true, arm)| {
            let fact = self.assume(condition, is_true, None).then(|| self.fact(arm));
            self.state.assumed.clone_from(&before);
            fact
        });
        let chosen = possible.reduce(|a, b| a.join(&b)).unwrap_or_default();
        chosen.tainted(self.fact(condition).taint)
    }

    pub(super) fn require_public(&mut self, inst: Value, fact: &Fact, leak: Cause) {
        if fact.taint.is_doubtful() {
            self.report(inst, Cause::Inconclusive(leak.into()), fact.taint);
        } else if fact.taint.is_secret() {
            self.report(inst, leak, fact.taint);
        }
    }

    pub(super) fn report(&mut self, inst: Value, cause: Cause, taint: Taint) {
        if self.mode != Mode::Unchecked {
            let checker = &mut *self.checker;
            checker.trail.report(
                checker.program,
                cause,
                (self.function, inst),
                taint,
                &checker.calls,
            );
        }
    }

    /// The bits of a value whose range is followed.
    pub(super) fn width(&self, value: Value) -> Option<u32> {
        match self.body.ty(value).kind() {
            TypeKind::Ptr => Some(self.checker.program.pointer_bits),
            TypeKind::Int(bits) => (bits <= 64).then_some(bits),
            TypeKind::Void
            | TypeKind::Float(_)
            | TypeKind::Vector { .. }
            | TypeKind::Aggregate
            | TypeKind::Reference { .. }
            | TypeKind::Root => None,
        }
    }

    /// What holds for an operand here. A sum learns from a branch on its first term, which may have come later.
    pub(super) fn fact(&self, value: Value) -> Fact {
        let mut fact = self.known(value).expect("a definition runs before its uses");
        let assumed = |value| {
            self.state.assumed.iter().find(|(own, _)| *own == value).map(|&(_, range)| range)
        };
        if let Some(width) = self.width(value).filter(|_| !self.state.assumed.is_empty()) {
            let summed = self.constant_sum(value).and_then(|(term, addend)| {
                Some(assumed(term)?.plus(Range::just(addend.into())).wrapped(width))
            });
            fact.range = assumed(value).into_iter().chain(summed).fold(fact.range, Range::narrower);
        }
        fact
    }

    /// What holds for a value everywhere, once it has been computed.
    pub(super) fn known(&self, value: Value) -> Option<Fact> {
        let inst = self.body.inst(value);
        Some(match inst.opcode {
            Opcode::Const => Fact::number(
                self.width(value)
                    .map_or(Range::ANY, |width| Range::just(inst.bits().into()).wrapped(width)),
            ),
            Opcode::Any => Fact::default(),
            Opcode::Entity => Fact::number(Range::just(inst.bits().into())),
            Opcode::Address => self.checker.program.address_of(inst.symbol(), inst.offset()),
            Opcode::SlotAddress => Fact::pointer(
                Object::Slot(self.function, inst.slot()),
                Range::just(inst.offset().into()),
            ),
            // The displacement of the access names the slot.
            Opcode::FrameBase => Fact::number(Range::just(0)),
            _ => return self.defined(value).cloned(),
        })
    }

    /// The other term and the constant, if `value` is such a sum.
    pub(super) fn constant_sum(&self, value: Value) -> Option<(Value, i64)> {
        let inst = Some(self.body.inst(value))
            .filter(|inst| matches!(inst.opcode, Opcode::Add | Opcode::PtrAdd))?;
        Some((inst.operand(0), self.body.as_signed_constant(inst.operand(1))?))
    }
}
