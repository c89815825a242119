//! The branches, loops and traps that expansions add.

use mirl_ir::{Block, Opcode, Type};

use super::Ops;
use crate::emit::branch::Jump;
use crate::val::Val;

impl Ops<'_> {
    pub(crate) fn jump_with(&mut self, to: Block, vals: &[Val]) -> Jump {
        let mut jump = Jump::from(to);
        for &val in vals {
            self.flatten(val, false, &mut jump.args);
        }
        jump
    }

    pub(crate) fn branch(&mut self, condition: Val, yes: &Jump, no: &Jump) {
        let truth = self.extend(condition, false).value();
        self.out.branch(truth, yes, no);
    }

    /// Takes `jump` if the condition holds, and otherwise goes on in a new block.
    pub(crate) fn leave_if(&mut self, condition: Val, jump: &Jump) {
        let rest = self.out.add_block();
        self.branch(condition, jump, &rest.into());
        self.out.switch_to(rest);
    }

    /// Goes on in a new block whose parameters start as `vals`, and returns the block and its parameters.
    pub(crate) fn start_loop<const N: usize>(&mut self, vals: [Val; N]) -> (Block, [Val; N]) {
        let header = self.out.add_block();
        let entry = self.jump_with(header, &vals);
        self.out.jump(&entry);
        self.out.switch_to(header);
        (header, vals.map(|val| self.add_param(header, val.ty)))
    }

    /// Goes back to `header` with `vals` if the condition holds, and otherwise on in a new block.
    pub(crate) fn repeat_if(&mut self, condition: Val, header: Block, vals: &[Val]) {
        let again = self.jump_with(header, vals);
        self.leave_if(condition, &again);
    }

    /// Runs what `inner` emits only if the condition holds.
    pub(crate) fn when(&mut self, condition: Val, inner: impl FnOnce(&mut Self)) {
        let (then, after) = (self.out.add_block(), self.out.add_block());
        self.branch(condition, &then.into(), &after.into());
        self.out.switch_to(then);
        inner(self);
        self.out.jump(&after.into());
        self.out.switch_to(after);
    }

    /// A select of references that gives a `ty`. No arithmetic could replace it in constant-time code, so there it is a
    /// branch, which the check sees. So is one of exceptions, which are seldom on a hot path.
    pub(crate) fn select_reference(&mut self, ty: Type, condition: Val, yes: Val, no: Val) -> Val {
        if !self.cx.traits.has_constant_time && ty != Type::EXN {
            let condition = self.extend(condition, false).value();
            self.require_reference(ty);
            return Val::whole(ty, self.out.select_as(ty, condition, yes.value(), no.value()));
        }
        let merge = self.out.add_block();
        let [first, second] = [yes, no].map(|val| self.jump_with(merge, &[val]));
        self.branch(condition, &first, &second);
        self.out.switch_to(merge);
        self.add_param(merge, ty)
    }

    /// Traps, and goes on in code that never runs.
    pub(crate) fn trap(&mut self) {
        let always = self.int(Type::I1, 1);
        self.trap_if(always);
    }

    pub(crate) fn trap_if(&mut self, condition: Val) {
        if self.as_constant(condition) != Some(0) {
            let condition = self.extend(condition, false).value();
            self.out.plain(Opcode::TrapIf, &[condition], Type::VOID);
        }
    }
}
