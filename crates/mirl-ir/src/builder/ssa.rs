//! Completes a built body: placeholders become values, and merges of variables become block parameters.
//!
//! Invariant: every id in the body is in range. Nothing else need be right; a placeholder that is left
//! is an undefined value to the verifier.
//! Cost: that of finding the reaching definitions, then a few sweeps over the merges and one over the code.

use cranelift_entity::SecondaryMap;

use super::reaching::{Merge, Reaching};
use super::variables::{Shown, Variables};
use crate::analysis::Cfg;
use crate::body::{Body, Inst};
use crate::debug::body_info::{Base, Binding, ValueLocation};
use crate::{Block, Opcode, Type, Value};

/// Dropping a merge can make another one needless. Chains of those are followed for this many sweeps;
/// what is left after that is harmless.
const MAX_SWEEPS: usize = 8;

/// The buffers of the construction, which outlive one body.
#[derive(Debug, Default)]
pub(super) struct Construction {
    cfg: Cfg,
    reaching: Reaching,
    replacements: Replacements,
}

pub(super) fn construct(body: &mut Body, variables: &mut Variables) {
    let Variables { log, shown, starts_arbitrary, construction, .. } = variables;
    let Construction { cfg, reaching, replacements } = construction;
    cfg.compute(&*body);
    for block in body.blocks().filter(|&block| !cfg.is_reachable(block)) {
        if body.insts(block).is_empty() {
            body.append(block, Inst::new(Opcode::Unreachable, &[]), Type::VOID);
        }
    }
    if log.iter().all(|access| access.is_definition) {
        return;
    }
    log.sort_by_key(|access| access.var);
    reaching.compute(body, cfg, log, *starts_arbitrary);
    replacements.0.clear();
    replacements.0.resize(body.value_count());
    for &(placeholder, value) in &reaching.answers {
        replacements.replace(placeholder, value);
    }
    bind_merges(body, &reaching.merges, shown);
    drop_needless(&mut reaching.merges, replacements, cfg);
    add_params(body, cfg, &reaching.merges);
    replacements.apply(body);
}

/// Tells a debugger of each merge, before all else that its block binds.
fn bind_merges(body: &mut Body, merges: &[Merge], shown: &Shown) {
    let Some(info) = &mut body.debug_info else { return };
    let mut merged = SecondaryMap::<Block, Vec<Binding>>::new();
    for merge in merges {
        let location =
            Some(ValueLocation { base: Base::Value(merge.param), offset: 0, is_address: false });
        merged[merge.block].extend(shown[merge.var].iter().map(|&part| Binding {
            since: 0,
            part,
            location,
        }));
    }
    for (block, first) in merged.iter_mut() {
        info.bindings[block].splice(..0, first.drain(..));
    }
}

/// Drops the merges that are given just one value besides themselves.
fn drop_needless(merges: &mut Vec<Merge>, replacements: &mut Replacements, cfg: &Cfg) {
    merges.sort_by_key(|merge| cfg.rank(merge.block));
    for _ in 0..MAX_SWEEPS {
        let count = merges.len();
        merges.retain(|merge| {
            let mut others = merge
                .args
                .iter()
                .map(|&arg| replacements.find(arg))
                .filter(|&arg| arg != merge.param);
            let only = others.next().filter(|&first| others.all(|arg| arg == first));
            only.map(|only| replacements.replace(merge.param, only)).is_none()
        });
        if merges.len() == count {
            return;
        }
    }
}

fn add_params(body: &mut Body, cfg: &Cfg, merges: &[Merge]) {
    for Merge { block, param, args, .. } in merges {
        body.attach_param(*block, *param);
        cfg.incoming(*block)
            .iter()
            .zip(args)
            .for_each(|(incoming, &arg)| body.add_arg(incoming.edge, arg));
    }
    if cfg.order().len() == body.block_count() {
        return;
    }
    let mut added = SecondaryMap::<Block, usize>::new();
    merges.iter().for_each(|merge| added[merge.block] += 1);
    // The graph leaves out the edges of dead code, but they too must fit their destinations.
    for block in body.blocks().filter(|&block| !cfg.is_reachable(block)) {
        for edge in body.edges(block) {
            let to = body.destination(edge);
            for position in body.params(to).len() - added[to]..body.params(to).len() {
                let arg = body.any(body.ty(body.params(to)[position]));
                body.add_arg(edge, arg);
            }
        }
    }
}

/// A forest in which each value that is replaced points to its replacement.
#[derive(Debug, Default)]
struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    /// Has `new` take the place of `old`, which nothing has replaced yet, unless that makes a cycle.
    fn replace(&mut self, old: Value, new: Value) {
        self.0[old] = Some(self.find(new)).filter(|&new| new != old);
    }

    /// The value that finally takes the place of `value`. Halves the path to it.
    fn find(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            let after_next = self.0[next].unwrap_or(next);
            self.0[value] = Some(after_next);
            value = after_next;
        }
        value
    }

    fn apply(&mut self, body: &mut Body) {
        for block in body.blocks() {
            body.map_uses(block, |_, used| self.find(used));
            body.map_bound(block, |bound| Some(self.find(bound)));
        }
    }
}
