//! Takes one legal function through every step, in buffers that outlive it.

use std::borrow::Cow;

use mirl_ir::Signature;
use mirl_ir::internal::Origin;
use mirl_legal::{Context, FunctionId, LegalFunction};

use crate::capabilities::check_target;
use crate::check::{self, Listing};
use crate::control::Outline;
use crate::debug;
use crate::encode::{self, Output, Plan};
use crate::encoded::{Code, EncodedFunction};
use crate::error::{EmitError, Limit, Owner};
use crate::frame::Frame;
use crate::locals::Locals;
use crate::nulls::Nulls;
use crate::stackify::Schedule;
use crate::types::{func_type, machine_type, scope_type};
use crate::uses::Uses;

/// A part of the work on one function, for whoever keeps the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Finding the needed values, and ordering them for the operand stack.
    Stackify,
    /// Laying out the frame, and giving a local to each value that is not on the stack.
    Locals,
    /// Choosing scopes and branches, and writing the bytes.
    Encode,
}

impl Phase {
    /// The phase's name in a report of timings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stackify => "stackify",
            Self::Locals => "locals",
            Self::Encode => "encode",
        }
    }
}

/// Encodes the functions of one module, one after another. Each thread needs its own generator.
#[derive(Debug)]
pub struct Generator<'m> {
    cx: &'m Context<'m>,
    makes_debug_info: bool,
    checks_exhaustively: bool,
    uses: Uses,
    schedule: Schedule,
    frame: Frame,
    locals: Locals,
    outline: Outline,
    nulls: Nulls,
    output: Output,
}

impl<'m> Generator<'m> {
    /// A generator for the functions that are legalised in `cx`.
    pub fn new(cx: &'m Context<'m>) -> Self {
        let generator = Self {
            cx,
            makes_debug_info: false,
            checks_exhaustively: false,
            uses: Uses::default(),
            schedule: Schedule::default(),
            frame: Frame::default(),
            locals: Locals::default(),
            outline: Outline::default(),
            nulls: Nulls::default(),
            output: Output::default(),
        };
        generator.verify_each(false)
    }

    /// The same generator, with or without [debug info](EncodedFunction::debug_info). The code is the same.
    #[must_use]
    pub fn debug(self, is_wanted: bool) -> Self {
        Self { makes_debug_info: is_wanted, ..self }
    }

    /// The same generator, which checks all its code against the legal IR if `is_wanted`.
    ///
    /// Otherwise only a build with debug assertions checks, and within a linear budget.
    #[must_use]
    pub fn verify_each(mut self, is_wanted: bool) -> Self {
        self.checks_exhaustively = is_wanted;
        self.output.listing = (is_wanted || cfg!(debug_assertions)).then(Listing::default);
        self
    }

    /// Encodes a function of the module, or a helper.
    ///
    /// # Errors
    /// If the target is [no WebAssembly machine](check_target), the function passes a [`Limit`], or it was
    /// legalised in another context.
    pub fn function(
        &mut self,
        function: LegalFunction<'_>,
    ) -> Result<EncodedFunction<'m>, EmitError> {
        self.function_in_phases(function, |_| ())
    }

    /// As [`function`](Self::function), and tells `done` of each phase as it ends.
    #[doc(hidden)]
    pub fn function_in_phases(
        &mut self,
        function: LegalFunction<'_>,
        mut done: impl FnMut(Phase),
    ) -> Result<EncodedFunction<'m>, EmitError> {
        let (cx, id) = (self.cx, function.id());
        if !std::ptr::eq(function.context(), cx) {
            return Err(EmitError::ForeignFunction(function.name().into_owned()));
        }
        check_target(cx.target())?;
        let (name, origin) = match id {
            FunctionId::Symbol(symbol) => {
                (Cow::Borrowed(cx.module().name(symbol)), cx.module().declaration(symbol).origin)
            }
            FunctionId::Helper(_) => (function.name().into_owned().into(), Origin::default()),
        };
        let (owner, legal, signature) =
            (Owner { name: &name, origin }, function.storage(), &function.signature());
        for signature in legal.body.signatures().values().chain([signature]) {
            Limit::Parameters.check(signature.params.len() as u64, owner)?;
        }

        self.uses.compute(cx.module(), legal);
        self.schedule.compute(cx.module().types(), legal, &mut self.uses);
        done(Phase::Stackify);

        self.frame.compute(&legal.body, &self.uses, cx.target().stack_align());
        Limit::FrameBytes.check(self.frame.size, owner)?;
        let pointer = machine_type(cx.target().pointer_int());
        self.locals.compute(legal, &self.uses, &self.schedule, self.frame.locals(), pointer);
        Limit::Locals.check(self.locals.count().into(), owner)?;
        done(Phase::Locals);

        let debug_info = self.encode(function, signature, owner)?.map(Box::new);
        let scope_types = self.outline.result_lists.iter().map(|results| scope_type(results));
        let code = Code {
            ty: func_type(signature),
            heap_type: signature.heap_type,
            bytes: self.output.bytes.clone(),
            fixups: self.output.fixups.clone(),
            libcalls: function.libcalls().to_vec(),
            types: legal.body.signatures().values().map(func_type).chain(scope_types).collect(),
            assumes_one_thread: function.assumes_one_thread(),
            uses_exceptions: legal.uses_exceptions,
        };
        let module = cx.module();
        let names_locals = module.is_standalone() || module.types().heap_types().len() > 0;
        let local_names =
            if names_locals { self.locals.names(&legal.body) } else { Box::default() };
        done(Phase::Encode);
        Ok(EncodedFunction { cx, id, name, code, local_names, debug_info })
    }

    /// Fills the output and checks it. Returns the debug info, if that is wanted.
    fn encode(
        &mut self,
        function: LegalFunction<'_>,
        signature: &Signature,
        owner: Owner<'_>,
    ) -> Result<Option<mirl_dwarf::Function>, EmitError> {
        let Self { cx, schedule, frame, locals, outline, nulls, output, .. } = self;
        let legal = function.storage();
        outline.compute(
            cx.module().types(),
            legal,
            schedule,
            locals,
            signature,
            frame.needs_epilogue,
        );
        Limit::LoopEntries.check(outline.widest_dispatch as u64, owner)?;
        Limit::Handlers.check(outline.most_clauses() as u64, owner)?;
        let most_results = outline.result_lists.iter().map(Vec::len).max();
        Limit::Parameters.check(most_results.unwrap_or(0) as u64, owner)?;

        if legal.has_declared {
            nulls.compute(function, schedule, locals, outline);
        }
        let plan = Plan { cx, signature, legal, schedule, frame, locals, outline, nulls };
        let traces = self.makes_debug_info && legal.body.debug_info.is_some();
        let trace = encode::function(&plan, output, traces);
        Limit::BodyBytes.check(output.bytes.len() as u64, owner)?;
        if let Some(listing) = &output.listing {
            check::function(function, listing, self.checks_exhaustively).map_err(|fault| {
                EmitError::Miscompiled { symbol: owner.name.to_owned(), fault: fault.to_string() }
            })?;
        }
        Ok(trace.and_then(|trace| {
            debug::function(&plan, &self.uses, &trace, output.bytes.len() as u32)
        }))
    }

    /// What was emitted for the last function, if it was checked.
    #[cfg(test)]
    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.output.listing.as_ref()
    }
}
