//! Gives the fast convention to the functions whose callers are all known.
//!
//! A *candidate* is a local C function that the fast convention would change. It is *pinned* to C if anything but a
//! direct call can get at it, or if a tail call joins it to a C function and needs both to return in the same way.
//! Cost: nothing for a module without candidates, and else one sweep over every body.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_abi::Passing;
use mirl_ir::internal::Body;
use mirl_ir::{
    BodyReader, Callee, Convention, Features, Flags, Item, Opcode, Signature, Symbol, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;

/// Engines refuse functions with more parameters.
const MAX_PARAMS: usize = 1000;

impl Context<'_> {
    /// Gives the [fast convention](Convention::Fast) to each local function that gains from it and is only ever called
    /// directly. `bodies` must give the bodies that will be legalised. If one cannot be read, nothing is changed.
    #[doc(hidden)]
    pub fn choose_conventions(&mut self, mut bodies: impl BodyReader) {
        self.fast_signatures.clear();
        let candidates = self.functions().filter_map(|own| Some((own, self.as_candidate(own)?)));
        let mut survey = Survey::new(self, candidates.collect());
        if survey.candidates.is_empty() {
            return;
        }
        survey.declarations();
        for function in self.functions() {
            let Ok(Some(body)) = bodies.read(function) else { return };
            survey.addresses(body.storage());
            survey.tail_calls(function, body.storage());
        }
        for (function, signature) in survey.unpinned() {
            self.fast_signatures[function] = Some(signature.into());
        }
    }

    /// The signature that `symbol` would get, if it is a candidate.
    fn as_candidate(&self, symbol: Symbol) -> Option<Signature> {
        let declaration = self.module.declaration(symbol);
        let Item::Function(function) = &declaration.item else { return None };
        let Signature { params, results, convention, heap_type, .. } = &function.signature;
        let gains = *convention == Convention::C
            && heap_type.is_none()
            && params.iter().chain(results).any(|value| self.is_expanded(value.ty));
        let is_private = !declaration.has_unseen_uses();
        // The annotations of a constant-time function are checked against the signature that they were written for.
        let fast = (gains && is_private && function.constant_time.is_none())
            .then(|| function.signature.clone().fast())?;
        (self.abi.lower(&fast).params.len() <= MAX_PARAMS).then_some(fast)
    }

    fn is_expanded(&self, ty: Type) -> bool {
        self.abi.passing(Convention::Fast, ty) == Passing::Expanded
    }
}

/// One end of a tail call, as seen from the other.
#[derive(Clone, Copy)]
struct Link {
    to: Symbol,
    is_required: bool,
}

/// What the module does with its candidates.
struct Survey<'a> {
    cx: &'a Context<'a>,
    candidates: FxHashMap<Symbol, Signature>,
    /// The tail calls, in both directions, between candidates that must keep to one convention.
    links: FxHashMap<Symbol, Vec<Link>>,
    /// The candidates that are pinned by something other than a candidate.
    pins: Vec<Link>,
    /// The candidates whose arguments can go through a required tail call only in the fast convention.
    dependants: Vec<Link>,
}

impl<'a> Survey<'a> {
    fn new(cx: &'a Context<'a>, candidates: FxHashMap<Symbol, Signature>) -> Self {
        let (links, pins, dependants) = Default::default();
        Self { cx, candidates, links, pins, dependants }
    }

    fn pin(&mut self, to: Symbol, is_required: bool) {
        if self.candidates.contains_key(&to) {
            self.pins.push(Link { to, is_required });
        }
    }

    fn declarations(&mut self) {
        for symbol in self.cx.definitions() {
            for named in self.cx.module.declaration(symbol).item.symbols() {
                self.pin(named, true);
            }
        }
    }

    /// An address counts only if it is used: a front end may make one for each name that it looks up.
    fn addresses(&mut self, body: &Body) {
        let names_candidate = |&value: &Value| {
            let inst = body.inst(value);
            inst.opcode == Opcode::Address && self.candidates.contains_key(&inst.symbol())
        };
        let addresses: FxHashSet<Value> = body.values().filter(names_candidate).collect();
        if addresses.is_empty() {
            return;
        }
        for block in body.blocks() {
            let operands = body.insts(block).iter().flat_map(|&inst| body.operands(inst));
            let args = body.edges(block).flat_map(|edge| body.args(edge));
            for &used in operands.chain(args).filter(|&used| addresses.contains(used)) {
                self.pin(body.inst(used).symbol(), true);
            }
        }
    }

    fn tail_calls(&mut self, caller: Symbol, body: &Body) {
        if !self.cx.target.features().contains(Features::TAIL_CALL) {
            return;
        }
        for block in body.blocks() {
            let &[.., call, ret] = body.insts(block) else { continue };
            let flags = body.inst(call).flags;
            let is_tail = flags.intersects(Flags::TAIL | Flags::MUST_TAIL)
                && body.returns_results_of(ret, call);
            let (callee, signature) =
                match body.call_info(call).filter(|_| is_tail).map(|it| it.callee) {
                    Some(Callee::Direct(callee)) => {
                        (Some(callee), self.cx.module.signature(callee))
                    }
                    Some(
                        Callee::Indirect { signature, .. }
                        | Callee::Reference { signature, .. }
                        | Callee::Table { signature, .. },
                    ) => (None, body.signatures().get(signature)),
                    Some(Callee::Libcall(_)) | None => continue,
                };
            if let Some(signature) = signature.filter(|_| callee != Some(caller)) {
                self.tail_call(caller, callee, signature, flags.contains(Flags::MUST_TAIL));
            }
        }
    }

    fn tail_call(
        &mut self,
        caller: Symbol,
        callee: Option<Symbol>,
        signature: &Signature,
        is_required: bool,
    ) {
        let cx = self.cx;
        let callee = callee.filter(|callee| self.candidates.contains_key(callee));
        let needs_fast = signature.convention == Convention::C
            && signature.params.iter().any(|param| cx.is_expanded(param.ty));
        if needs_fast && is_required {
            self.dependants.extend(callee.map(|to| Link { to, is_required }));
        }
        // The two ends may differ if their results travel alike in both conventions. And C loses no optional tail
        // call that it could not have made.
        let own = cx.module.signature(caller).expect("a body is a function's");
        let returns_in_memory = |convention| {
            let mut own = own.clone();
            own.convention = convention;
            cx.abi.returns_in_memory(&own)
        };
        if returns_in_memory(Convention::C) == returns_in_memory(Convention::Fast)
            || needs_fast && !is_required
        {
            return;
        }
        match (self.candidates.contains_key(&caller), callee) {
            (true, Some(callee)) => {
                self.links.entry(caller).or_default().push(Link { to: callee, is_required });
                self.links.entry(callee).or_default().push(Link { to: caller, is_required });
            }
            (true, None) if signature.convention == Convention::C => self.pin(caller, is_required),
            (false, Some(callee)) if own.convention == Convention::C => {
                self.pin(callee, is_required)
            }
            (true | false, _) => {}
        }
    }

    /// The candidates that get the fast convention. An optional tail call gives way to a required one.
    fn unpinned(mut self) -> FxHashMap<Symbol, Signature> {
        let needs_fast = self.spread(&self.dependants, |link| link.is_required);
        let pinned =
            self.spread(&self.pins, |link| link.is_required || !needs_fast.contains(&link.to));
        self.candidates.retain(|function, _| !pinned.contains(function));
        self.candidates
    }

    /// The candidates that `starts` lead to, along links that are followed.
    fn spread(&self, starts: &[Link], is_followed: impl Fn(&Link) -> bool) -> FxHashSet<Symbol> {
        let (mut reached, mut pending) = (FxHashSet::default(), starts.to_vec());
        while let Some(link) = pending.pop() {
            if is_followed(&link) && reached.insert(link.to) {
                pending.extend(self.links.get(&link.to).into_iter().flatten());
            }
        }
        reached
    }
}
