//! Completes a built body: placeholders become values, and merges of variables become block parameters.
//!
//! Invariant: every id in the body is in range. Nothing else need be right; a placeholder that is left
//! is an undefined value to the verifier.
//! Cost: that of finding the reaching definitions, then a few sweeps over the merges and one over the code.

use cranelift_entity::SecondaryMap;

use super::reaching::{Merge, Reaching};
use super::variables::Variables;
use crate::analysis::Cfg;
use crate::body::{Body, Inst};
use crate::debug::body_info::{Base, Binding, ValueLocation};
use crate::{Block, Opcode, Type, Value};

/// Dropping a merge can make another one needless. Chains of those are followed for this many sweeps;
/// what is left after that is harmless.
const MAX_SWEEPS: usize = 8;

pub(super) fn construct(body: &mut Body, mut variables: Variables) {
    let mut cfg = Cfg::default();
    cfg.compute(&*body);
    for block in body.blocks().filter(|&block| !cfg.is_reachable(block)) {
        if body.insts(block).is_empty() {
            body.append(block, Inst::new(Opcode::Unreachable, &[]), Type::VOID);
        }
    }
    let mut log = std::mem::take(&mut variables.log);
    if log.iter().all(|access| access.is_definition) {
        return;
    }
    log.sort_by_key(|access| access.var);
    let mut reaching = Reaching::new(body, &cfg);
    log.chunk_by(|a, b| a.var == b.var)
        .for_each(|accesses| reaching.variable(accesses, variables.starts_arbitrary));
    let Reaching { mut merges, answers, .. } = reaching;
    let mut replacements = Replacements::default();
    answers.into_iter().for_each(|(placeholder, value)| replacements.replace(placeholder, value));
    bind_merges(body, &merges, &variables);
    drop_needless(&mut merges, &mut replacements, &cfg);
    add_params(body, &cfg, &merges);
    replacements.apply(body);
}

/// Tells a debugger of each merge, before all else that its block binds.
fn bind_merges(body: &mut Body, merges: &[Merge], variables: &Variables) {
    let Some(info) = &mut body.debug_info else { return };
    let mut merged = SecondaryMap::<Block, Vec<Binding>>::new();
    for merge in merges {
        let location =
            Some(ValueLocation { base: Base::Value(merge.param), offset: 0, is_address: false });
        merged[merge.block].extend(variables.parts(merge.var).iter().map(|&part| Binding {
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
    let mut added = SecondaryMap::<Block, usize>::new();
    for Merge { block, param, args, .. } in merges {
        body.attach_param(*block, *param);
        added[*block] += 1;
        cfg.incoming(*block)
            .iter()
            .zip(args)
            .for_each(|(incoming, &arg)| body.add_arg(incoming.edge, arg));
    }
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
#[derive(Default)]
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
