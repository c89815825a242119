//! Gives a nullable type to each local that needs one, and rules out null again for just the users that need it.
//!
//! A validator lets code read a local without null only after a write in the same scope, or in one around it. That is
//! less than dominance, so it can be told only once the scopes are chosen.
//!
//! Cost: nothing for a function without references, and else two sweeps.

use mirl_abi::MachineType;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Opcode, Value};
use mirl_legal::LegalFunction;

use crate::control::{Item, Outline};
use crate::locals::Locals;
use crate::stackify::{Schedule, Source, Step, stack_operands};
use crate::terminator::ends_in_jump;
use crate::types::{is_non_null, machine_type};

#[derive(Debug, Default)]
pub(crate) struct Nulls {
    /// The type of each local, the parameters first.
    types: Vec<MachineType>,
    /// Whether the validator knows each local to be written.
    is_written: Vec<bool>,
    /// The locals that it has come to know so, and how many of those it knew as each open scope began.
    written: Vec<u32>,
    scopes: Vec<usize>,
    /// For each operand on the stack, the step that left it, if that may have a nullable type.
    stack: Vec<Option<usize>>,
}

impl Nulls {
    pub(crate) fn compute(
        &mut self,
        function: LegalFunction<'_>,
        schedule: &mut Schedule,
        locals: &mut Locals,
        outline: &Outline,
    ) {
        let (legal, body) = (function.storage(), &function.storage().body);
        let params = body.params(body.entry());
        self.types.clear();
        self.types.extend(params.iter().map(|&param| machine_type(body.ty(param))));
        let runs = locals.declarations().iter();
        self.types.extend(runs.flat_map(|&(count, ty)| std::iter::repeat_n(ty, count as usize)));
        if self.types[params.len()..].iter().any(|local| is_non_null(local.ty())) {
            self.follow_validator(body, schedule, locals, outline);
            locals.redeclare(&self.types[params.len()..]);
        }
        if body
            .values()
            .any(|value| is_non_null(body.ty(value)) && self.is_nullable(body, locals, value))
        {
            legal
                .cfg
                .order()
                .iter()
                .for_each(|&block| self.serve_users(function, schedule, locals, block));
        }
    }

    /// The step that fetches `value` for `param`.
    #[inline]
    pub(crate) fn fetch(
        &self,
        body: &Body,
        schedule: &Schedule,
        locals: &Locals,
        value: Value,
        param: Value,
    ) -> Step {
        let step = Step::fetch(body, value);
        let needs_non_null = is_non_null(body.ty(param))
            && (schedule.result(body.block_of_param(param)) == Some(param)
                || !self.is_nullable(body, locals, param));
        if needs_non_null { self.without_null(body, locals, step) } else { step }
    }

    /// Whether `value` has a nullable type when it is fetched.
    fn is_nullable(&self, body: &Body, locals: &Locals, value: Value) -> bool {
        match locals.try_of(value) {
            Some(local) => self.types[local as usize].ty().is_nullable(),
            None => body.opcode(value) == Opcode::Any,
        }
    }

    /// A step that leaves the same as `step` does, with a type that has no null.
    fn without_null(&self, body: &Body, locals: &Locals, step: Step) -> Step {
        let (source, value) = match step {
            Step::Push(value) => (Source::Push, value),
            Step::Get(value) => (Source::Get, value),
            Step::Tee(value) => (Source::Tee, value),
            Step::Run(_) | Step::RunSwapped(_) | Step::Set(_) | Step::Drop | Step::NonNull(..) => {
                return step;
            }
        };
        if self.is_nullable(body, locals, value) { Step::NonNull(source, value) } else { step }
    }

    /// Allows null in each local that is read where the validator does not know it to be written.
    fn follow_validator(
        &mut self,
        body: &Body,
        schedule: &Schedule,
        locals: &Locals,
        outline: &Outline,
    ) {
        let params = body.params(body.entry()).len();
        self.is_written.clear();
        self.is_written.extend((0..self.types.len()).map(|local| local < params));
        self.written.clear();
        for item in &outline.items {
            match *item {
                Item::Open(label) if outline.scopes[label].is_needed() => {
                    self.scopes.push(self.written.len())
                }
                Item::Else(..) => self.forget_scope(),
                Item::End(label, _) if outline.scopes[label].is_needed() => {
                    self.forget_scope();
                    self.scopes.pop();
                }
                Item::Statements(block) => {
                    self.pass(locals, &schedule.steps[schedule.spans[block].statements()])
                }
                Item::Steps(ref steps) | Item::NegatedSteps(ref steps) => {
                    self.pass(locals, &schedule.steps[steps.clone()])
                }
                Item::Fetch(value, _) => self.pass(locals, &[Step::fetch(body, value)]),
                Item::Copies(edge) => {
                    let copies = locals.copies(body, schedule, edge);
                    copies
                        .clone()
                        .for_each(|(arg, _)| self.pass(locals, &[Step::fetch(body, arg)]));
                    copies.for_each(|(_, param)| self.write(locals.of(param)));
                }
                Item::Receive(edge) => {
                    let received = Locals::received(body, schedule, edge).iter();
                    received
                        .filter_map(|&param| locals.try_of(param))
                        .for_each(|local| self.write(local));
                }
                Item::Open(_)
                | Item::End(..)
                | Item::Run(_)
                | Item::SetSelector(_)
                | Item::GetSelector
                | Item::Br(_)
                | Item::BrIf(_)
                | Item::BrOnCast { .. }
                | Item::BrTable(_)
                | Item::Drop
                | Item::Epilogue
                | Item::Trap => {}
            }
        }
    }

    fn pass(&mut self, locals: &Locals, steps: &[Step]) {
        for &step in steps {
            if let Some(value) = step.written() {
                self.write(locals.of(value));
            } else if let Step::Get(value) = step
                && !self.is_written[locals.of(value) as usize]
                && let MachineType::Reference(ty) = &mut self.types[locals.of(value) as usize]
            {
                *ty = ty.with_null(true);
            }
        }
    }

    fn write(&mut self, local: u32) {
        if !std::mem::replace(&mut self.is_written[local as usize], true) {
            self.written.push(local);
        }
    }

    fn forget_scope(&mut self) {
        let known = self.scopes.last().copied().unwrap_or(0);
        self.written.drain(known..).for_each(|local| self.is_written[local as usize] = false);
    }

    /// Finds the user of each value that a step of `block` leaves, and rules out null if that needs it.
    fn serve_users(
        &mut self,
        function: LegalFunction<'_>,
        schedule: &mut Schedule,
        locals: &Locals,
        block: Block,
    ) {
        let body = &function.storage().body;
        self.stack.clear();
        for index in schedule.spans[block].all() {
            match schedule.steps[index] {
                Step::Push(_) | Step::Get(_) => self.stack.push(Some(index)),
                step @ (Step::Set(value) | Step::Tee(value)) => {
                    let needs_non_null = is_non_null(self.types[locals.of(value) as usize].ty());
                    self.take(body, schedule, locals, || needs_non_null);
                    self.stack.extend((step == Step::Tee(value)).then_some(Some(index)));
                }
                Step::Run(inst) | Step::RunSwapped(inst) => {
                    self.take_operands(function, schedule, locals, inst);
                    self.stack.extend(body.results(inst).map(|_| None));
                }
                Step::Drop => _ = self.stack.pop(),
                Step::NonNull(..) => unreachable!("only earlier steps have been changed"),
            }
        }
        if ends_in_jump(body, block) {
            let param = schedule.result(body.destination(body.edge(block, 0)));
            self.take(body, schedule, locals, || {
                param.is_some_and(|param| is_non_null(body.ty(param)))
            });
        } else {
            self.take_operands(function, schedule, locals, body.terminator(block));
        }
    }

    fn take_operands(
        &mut self,
        function: LegalFunction<'_>,
        schedule: &mut Schedule,
        locals: &Locals,
        inst: Value,
    ) {
        let body = &function.storage().body;
        for (position, operand) in stack_operands(body, inst).rev() {
            let needs_non_null =
                || is_non_null(body.ty(operand)) && function.needs_non_null(inst, position);
            self.take(body, schedule, locals, needs_non_null);
        }
    }

    /// Takes an operand. One that was on the stack as the block started has its exact type.
    fn take(
        &mut self,
        body: &Body,
        schedule: &mut Schedule,
        locals: &Locals,
        needs_non_null: impl FnOnce() -> bool,
    ) {
        if let Some(index) = self.stack.pop().flatten().filter(|_| needs_non_null()) {
            schedule.steps[index] = self.without_null(body, locals, schedule.steps[index]);
        }
    }
}
