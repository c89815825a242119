//! Finds the functions that never collect, so that their callers keep their roots in locals.
//!
//! Cost: nothing for a module without frames of roots, and else one sweep over every body.

#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{BodyReader, Callee, Item, Opcode, Signature, Symbol, Value};

use crate::Context;

/// How many machine values a function takes and gives. An indirect call traps unless they agree with its own.
pub type Arity = (usize, usize);

/// Who may put functions where an indirect call finds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionTable {
    /// Other objects, other modules or the host.
    Open,
    /// Only this module, by taking their addresses.
    Closed,
}

/// Which calls are known never to collect.
#[derive(Debug, Default)]
pub(crate) struct Collection {
    never_collects: SecondaryMap<Symbol, bool>,
    collecting_arities: Option<BTreeSet<Arity>>,
}

/// Who calls whom, among the functions that are not known to collect.
#[derive(Default)]
struct Callers {
    direct: SecondaryMap<Symbol, Vec<Symbol>>,
    indirect: BTreeMap<Arity, Vec<Symbol>>,
    has_address: SecondaryMap<Symbol, bool>,
}

impl Context<'_> {
    /// Finds the functions that never collect, though they do not [say so](mirl_ir::Function::nocollect). `bodies` must
    /// give the bodies that will be legalised.
    #[doc(hidden)]
    pub fn find_collectors(&mut self, mut bodies: impl BodyReader, table: FunctionTable) {
        self.collection.never_collects.clear();
        self.collection.collecting_arities = None;
        if self.traits.root_frames.is_none() {
            return;
        }
        let (mut never, mut callers) = (SecondaryMap::<Symbol, bool>::new(), Callers::default());
        for named in self.definitions().flat_map(|own| self.module.declaration(own).item.symbols())
        {
            callers.has_address[named] = true;
        }
        for function in self.functions() {
            let Ok(Some(body)) = bodies.read(function) else { return };
            let only_calls = self.note_calls(function, body.storage(), table, &mut callers);
            never[function] =
                only_calls && self.module.declaration(function).resolution().is_known();
        }

        let mut collecting: Vec<Symbol> =
            self.module.symbols().filter(|&symbol| !never[symbol]).collect();
        let mut arities = BTreeSet::new();
        while let Some(callee) = collecting.pop() {
            if !self.may_collect(callee) {
                continue;
            }
            let arity = self
                .signature(callee)
                .filter(|_| callers.has_address[callee])
                .map(|own| self.arity(own));
            let indirect = arity.and_then(|arity| callers.indirect.remove(&arity));
            let all = callers.direct[callee].iter().chain(indirect.iter().flatten());
            collecting.extend(all.filter(|&&caller| std::mem::take(&mut never[caller])));
            arities.extend(arity);
        }
        self.collection.never_collects = never;
        self.collection.collecting_arities = (table == FunctionTable::Closed).then_some(arities);
    }

    /// Adds `function` to the `callers` of what it calls. Says whether it collects only if one of those does.
    fn note_calls(
        &self,
        function: Symbol,
        body: &Body,
        table: FunctionTable,
        callers: &mut Callers,
    ) -> bool {
        for inst in body
            .values()
            .map(|value| body.inst(value))
            .filter(|inst| inst.opcode == Opcode::Address)
        {
            callers.has_address[inst.symbol()] = true;
        }
        body.blocks().flat_map(|block| body.insts(block)).all(|&inst| {
            let list = match body.call_info(inst).map(|call| call.callee) {
                Some(Callee::Direct(callee)) => &mut callers.direct[callee],
                Some(Callee::Indirect { signature, .. }) if table == FunctionTable::Closed => {
                    callers.indirect.entry(self.arity(&body.signatures()[signature])).or_default()
                }
                Some(Callee::Indirect { .. } | Callee::Reference { .. } | Callee::Table { .. }) => {
                    return false;
                }
                Some(Callee::Libcall(_)) => return true,
                None => return !self.reads_frames(body, inst),
            };
            list.push(function);
            true
        })
    }

    fn arity(&self, signature: &Signature) -> Arity {
        let lowered = self.abi.lower(signature);
        (lowered.params.len(), lowered.results.len())
    }

    /// The indirect calls during which objects may move, unless that is all of them.
    #[doc(hidden)]
    pub fn collecting_arities(&self) -> Option<&BTreeSet<Arity>> {
        self.collection.collecting_arities.as_ref()
    }

    /// Whether objects may move during a call of `function`.
    #[doc(hidden)]
    pub fn may_collect(&self, function: Symbol) -> bool {
        let is_promised = matches!(self.module.resolved_item(function), Some(Item::Function(own)) if own.nocollect);
        !is_promised && !self.collection.never_collects[function]
    }

    /// Whether the legal instruction `inst` is a call during which objects may move.
    pub(crate) fn is_safepoint(&self, body: &Body, inst: Value) -> bool {
        match body.call_info(inst).map(|call| call.callee) {
            Some(Callee::Direct(function)) => self.may_collect(function),
            Some(Callee::Indirect { signature, .. }) => {
                let Signature { params, results, .. } = &body.signatures()[signature];
                self.collecting_arities()
                    .is_none_or(|all| all.contains(&(params.len(), results.len())))
            }
            Some(Callee::Reference { .. } | Callee::Table { .. }) => true,
            Some(Callee::Libcall(_)) | None => false,
        }
    }

    /// Whether `inst` makes its function a collector.
    pub(crate) fn reads_frames(&self, body: &Body, inst: Value) -> bool {
        body.opcode(inst) == Opcode::GlobalGet
            && body.inst(inst).named_symbol() == self.traits.root_frames
    }
}
