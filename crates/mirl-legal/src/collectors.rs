//! Finds the functions that never collect, so that their callers keep their roots in locals.
//!
//! Cost: nothing for a module without frames of roots, and else one sweep over every body.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{BodyReader, Callee, Item, Opcode, Symbol, Value};

use crate::Context;

/// What a module says of its own collector.
#[derive(Debug, Default)]
pub(crate) struct Collection {
    /// The global that holds the innermost frame of roots.
    pub(crate) frames: Option<Symbol>,
    /// Whether a root may lie in the payload of an exception.
    pub(crate) throws_roots: bool,
    never_collects: SecondaryMap<Symbol, bool>,
}

impl Context<'_> {
    /// Finds the functions that never collect, though they do not [say so](mirl_ir::Function::nocollect). `bodies` must
    /// give the bodies that will be legalised.
    pub fn find_collectors(&mut self, mut bodies: impl BodyReader) {
        self.collection.never_collects.clear();
        if self.collection.frames.is_none() {
            return;
        }
        let mut never = SecondaryMap::<Symbol, bool>::new();
        let mut callers = SecondaryMap::<Symbol, Vec<Symbol>>::new();
        for function in
            self.functions().filter(|&own| self.module.declaration(own).resolution().is_known())
        {
            let Ok(Some(body)) = bodies.read(function) else { continue };
            let body = body.storage();
            never[function] = true;
            for &inst in body.blocks().flat_map(|block| body.insts(block)) {
                match body.inst(inst).direct_callee() {
                    Some(callee) if self.may_collect(callee) => callers[callee].push(function),
                    Some(_) => {}
                    None => {
                        never[function] &=
                            !body.inst(inst).is_call() && !self.reads_frames(body, inst)
                    }
                }
            }
        }
        let mut collecting: Vec<Symbol> =
            self.module.symbols().filter(|&symbol| !never[symbol]).collect();
        while let Some(callee) = collecting.pop() {
            collecting.extend(
                callers[callee].iter().filter(|&&caller| std::mem::take(&mut never[caller])),
            );
        }
        self.collection.never_collects = never;
    }

    /// Whether objects may move during a call of `function`.
    pub fn may_collect(&self, function: Symbol) -> bool {
        let is_promised = matches!(self.module.resolved_item(function), Some(Item::Function(own)) if own.nocollect);
        !is_promised && !self.collection.never_collects[function]
    }

    /// Whether `inst` is a call during which objects may move.
    pub(crate) fn is_safepoint(&self, body: &Body, inst: Value) -> bool {
        match body.call_info(inst).map(|call| call.callee) {
            Some(Callee::Direct(function)) => self.may_collect(function),
            Some(Callee::Indirect { .. } | Callee::Reference { .. } | Callee::Table { .. }) => true,
            Some(Callee::Libcall(_)) | None => false,
        }
    }

    /// Whether `inst` makes its function a collector.
    pub(crate) fn reads_frames(&self, body: &Body, inst: Value) -> bool {
        body.opcode(inst) == Opcode::GlobalGet
            && body.inst(inst).named_symbol() == self.collection.frames
    }
}
