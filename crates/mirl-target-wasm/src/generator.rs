//! Takes one legal function through every step, in buffers that outlive it.

use mirl_ir::internal::Origin;
use mirl_ir::{Signature, Symbol};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, Libcall};

use crate::check::{self, Listing};
use crate::code::{Code, Encoded, func_type};
use crate::control::Outline;
use crate::encode::{self, Output, Plan};
use crate::error::{EmitError, Limit, Owner};
use crate::frame::Frame;
use crate::locals::Locals;
use crate::marks;
use crate::stackify::Schedule;
use crate::uses::Uses;

/// A part of the work on one function, for whoever keeps the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Finding the needed values, and ordering them for the operand stack.
    Stackify,
    /// Giving the others a local.
    Locals,
    /// Choosing scopes and branches, and writing the bytes.
    Encode,
}

/// Encodes the functions of one module, one after another.
#[derive(Debug)]
pub struct Generator<'m> {
    cx: &'m Context<'m>,
    makes_marks: bool,
    checks_exhaustively: bool,
    uses: Uses,
    schedule: Schedule,
    frame: Frame,
    locals: Locals,
    outline: Outline,
    output: Output,
}

impl<'m> Generator<'m> {
    /// A generator with empty buffers. In a build with debug assertions it checks what it emits, within a budget.
    pub fn new(cx: &'m Context<'m>, makes_marks: bool) -> Self {
        let (uses, schedule, frame, locals, outline, output) = Default::default();
        Self {
            cx,
            makes_marks,
            checks_exhaustively: false,
            uses,
            schedule,
            frame,
            locals,
            outline,
            output,
        }
        .checking(false)
    }

    /// The same generator, which checks all that it emits if `is_asked`, in any build.
    #[must_use]
    pub fn checking(mut self, is_asked: bool) -> Self {
        self.checks_exhaustively = is_asked;
        self.output.listing = (is_asked || cfg!(debug_assertions)).then(Listing::default);
        self
    }

    /// What was emitted for the last function, if it was checked.
    #[cfg(test)]
    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.output.listing.as_ref()
    }

    /// Encodes a function of the module, and tells `done` of each phase as it ends.
    pub fn function(
        &mut self,
        symbol: Symbol,
        legal: &mut Legal,
        done: impl FnMut(Phase),
    ) -> Result<Encoded, EmitError> {
        let signature = self.cx.module.signature(symbol).expect("only a function has a body");
        self.generate(Owner::of(self.cx.module, symbol), &self.cx.abi.lower(signature), legal, done)
    }

    pub(crate) fn helper(
        &mut self,
        routine: &Libcall,
        legal: &mut Legal,
    ) -> Result<Encoded, EmitError> {
        self.generate(
            Owner { name: &routine.name, origin: Origin::default() },
            &routine.signature,
            legal,
            |_| (),
        )
    }

    fn generate(
        &mut self,
        owner: Owner<'_>,
        signature: &Signature,
        legal: &mut Legal,
        mut done: impl FnMut(Phase),
    ) -> Result<Encoded, EmitError> {
        for signature in legal.body.signatures().values().chain([signature]) {
            Limit::Parameters.check(signature.params.len() as u64, owner)?;
        }
        self.uses.compute(legal);
        self.schedule.compute(legal, &mut self.uses);
        done(Phase::Stackify);

        self.frame.compute(&legal.body, &self.uses, self.cx.target.stack_align());
        Limit::FrameBytes.check(self.frame.size, owner)?;
        self.locals.compute(
            legal,
            &self.uses,
            &self.schedule,
            self.frame.locals(),
            self.cx.target.pointer_int(),
        );
        Limit::Locals.check(self.locals.count().into(), owner)?;
        done(Phase::Locals);

        let Self { cx, schedule, frame, locals, .. } = self;
        self.outline.compute(legal, schedule, locals, signature, frame.needs_epilogue);
        Limit::LoopEntries.check(self.outline.widest_dispatch as u64, owner)?;
        let plan = Plan { cx, signature, legal, schedule, frame, locals, outline: &self.outline };
        let trace = encode::function(
            &plan,
            &mut self.output,
            self.makes_marks && legal.body.debug_info.is_some(),
        );
        Limit::BodyBytes.check(self.output.bytes.len() as u64, owner)?;
        if let Some(listing) = &self.output.listing {
            check::function(legal, listing, self.checks_exhaustively).map_err(|fault| {
                EmitError::Miscompiled { symbol: owner.name.to_owned(), fault: fault.to_string() }
            })?;
        }
        let size = self.output.bytes.len() as u32;
        let marks =
            trace.and_then(|trace| marks::function(&plan, &self.uses, &trace, size)).map(Box::new);
        let code = Code {
            ty: func_type(signature),
            bytes: self.output.bytes.clone(),
            fixups: self.output.fixups.clone(),
            libcalls: std::mem::take(&mut legal.libcalls),
            call_types: legal.body.signatures().values().map(func_type).collect(),
            assumes_one_thread: legal.assumes_one_thread,
        };
        done(Phase::Encode);
        Ok(Encoded {
            discouraged_callees: std::mem::take(&mut legal.discouraged_callees),
            code,
            marks,
        })
    }
}
