//! Restores SSA form after edges have been added that lead around definitions.
//!
//! Each value that no longer dominates a use becomes a variable, so that use sees its latest definition.
//! Cost: the dominator tree, two sweeps, and SSA construction for those values alone.

use mirl_ir::analysis::{Cfg, Dominators};
use mirl_ir::internal::{Body, Origin, Variables};
use mirl_ir::{Block, Value};
use rustc_hash::FxHashMap;

/// A parameter of `block` that takes the place of a value whose own block is no longer reached.
pub(super) struct Redefinition {
    pub(super) of: Value,
    pub(super) block: Block,
    pub(super) value: Value,
}

pub(super) fn repair(body: &mut Body, redefinitions: &[Redefinition]) {
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    cfg.compute(&*body);
    dominators.compute(&cfg);
    let mut homes = vec![None; body.value_count()];
    for block in body.blocks() {
        for &value in body.params(block).iter().chain(body.insts(block)) {
            homes[value.as_bits() as usize] = Some(block);
        }
    }
    // The block that defines `value`, if `block` can be reached without it.
    let bypassed = |value: Value, block: Block| {
        let home: Block = homes[value.as_bits() as usize]?;
        (!cfg.is_reachable(home) || !dominators.dominates(home, block)).then_some(home)
    };

    body.cursor = Origin::default();
    let (mut variables, mut vars) = (Variables::arbitrary_at_first(), FxHashMap::default());
    for &Redefinition { of, block, value } in redefinitions {
        let var = *vars.entry(of).or_insert_with(|| variables.declare(body.ty(of)));
        variables.define(var, block, value);
    }
    for &block in cfg.order() {
        body.map_bound(block, |value| bypassed(value, block).is_none().then_some(value));
        body.map_uses(block, |body, value| {
            let Some(home) = bypassed(value, block) else { return value };
            let var = *vars.entry(value).or_insert_with(|| {
                let var = variables.declare(body.ty(value));
                variables.define(var, home, value);
                var
            });
            variables.read(body, var, block)
        });
    }
    if !vars.is_empty() {
        variables.resolve(body);
    }
}
