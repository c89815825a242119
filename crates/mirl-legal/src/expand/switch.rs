//! Turns a switch into tables and tests.
//!
//! Cases that lie close together form a cluster, which is one `br_table`. A few clusters are tested in
//! turn, and many are searched by halves. Cost: one sort; the search recurses as deep as its logarithm.

use mirl_ir::internal::signed;
use mirl_ir::{Opcode, Type};
use rustc_hash::FxHashMap;

use crate::emit::branch::Jump;
use crate::ops::Ops;
use crate::val::{Val, spare_bits};

/// The most entries that a `br_table` may have, its default included, in V8.
pub const MAX_TABLE_ENTRIES: usize = 65_520;

/// A table starts at zero if its first case is at most this: a few more entries are shorter than a subtraction.
const MAX_LEADING_GAP: i64 = 3;

/// Up to this many clusters are tested one after another.
const FEW_CLUSTERS: usize = 3;

/// Within a sparse switch, fewer cases than this are not worth a table of their own.
const SMALLEST_TABLE: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Case {
    key: i64,
    /// An index into the distinct jumps, where the default is first.
    jump: usize,
}

fn span(cases: &[Case]) -> u64 {
    cases[cases.len() - 1].key.abs_diff(cases[0].key)
}

/// Whether the cases fit one table, and fill enough of it.
fn is_dense(cases: &[Case]) -> bool {
    let room = MAX_TABLE_ENTRIES - MAX_LEADING_GAP as usize;
    span(cases).saturating_add(1) < (4 * cases.len() + 4).min(room) as u64
}

/// Whether the cases are consecutive and all go the same way, so that one comparison finds them.
fn is_range(cases: &[Case]) -> bool {
    span(cases) == cases.len() as u64 - 1 && cases.iter().all(|case| case.jump == cases[0].jump)
}

fn clusters(mut cases: &[Case]) -> Vec<&[Case]> {
    if is_dense(cases) {
        return vec![cases];
    }
    let mut clusters = Vec::new();
    while !cases.is_empty() {
        let mut length = (1..=cases.len()).take_while(|&length| is_dense(&cases[..length])).count();
        if length < SMALLEST_TABLE {
            length = (1..=length).take_while(|&length| is_range(&cases[..length])).count();
        }
        clusters.extend(cases.split_off(..length));
    }
    clusters
}

/// Ends the block with a switch. Each case is a constant key and a position in `jumps`, whose first is the default.
pub(crate) fn switch(ops: &mut Ops<'_>, selector: Val, cases: &[(Val, usize)], jumps: &[Jump]) {
    if selector.is_wide() {
        for &(key, jump) in cases {
            let matches = ops.compare(Opcode::Eq, selector, key);
            ops.leave_if(matches, &jumps[jump]);
        }
        return ops.out.jump(&jumps[0]);
    }
    let number = |val| {
        let bits = ops.as_constant(val)?;
        Some(if spare_bits(selector.ty) == 0 { signed(bits, selector.bits()) } else { bits as i64 })
    };
    let case =
        |&(key, jump)| Case { key: number(key).expect("a verified case is a constant"), jump };
    let (mut cases, known): (Vec<_>, _) = (cases.iter().map(case).collect(), number(selector));
    if cases.is_empty() || known.is_some() {
        let taken = cases.iter().find(|case| Some(case.key) == known);
        return ops.out.jump(&jumps[taken.map_or(0, |case| case.jump)]);
    }
    cases.sort_unstable_by_key(|case| case.key);
    let selector = ops.widen(selector, false);
    search_clusters(ops, selector, &clusters(&cases), jumps);
}

fn search_clusters(ops: &mut Ops<'_>, selector: Val, clusters: &[&[Case]], jumps: &[Jump]) {
    if clusters.len() > FEW_CLUSTERS {
        let (lower, upper) = clusters.split_at(clusters.len() / 2);
        let halves = [lower, upper].map(|half| (half, ops.out.add_block()));
        let is_lower = ops.compare(Opcode::Slt, selector, upper[0][0].key);
        ops.branch(is_lower, &halves[0].1.into(), &halves[1].1.into());
        for (half, block) in halves {
            ops.out.switch_to(block);
            search_clusters(ops, selector, half, jumps);
        }
        return;
    }
    let (last, earlier) = clusters.split_last().expect("there is a case");
    for cluster in earlier {
        let next = ops.out.add_block();
        try_cluster(ops, selector, cluster, jumps, &next.into());
        ops.out.switch_to(next);
    }
    try_cluster(ops, selector, last, jumps, &jumps[0]);
}

fn try_cluster(ops: &mut Ops<'_>, selector: Val, cases: &[Case], jumps: &[Jump], otherwise: &Jump) {
    if let [only] = cases {
        let matches = ops.compare(Opcode::Eq, selector, only.key);
        return ops.branch(matches, &jumps[only.jump], otherwise);
    }
    let starts_low = (0..=MAX_LEADING_GAP).contains(&cases[0].key);
    let base = if starts_low && !is_range(cases) { 0 } else { cases[0].key };
    let mut index = ops.binary(Opcode::Sub, selector, base);
    let last = cases[cases.len() - 1].key.wrapping_sub(base);
    if is_range(cases) {
        let is_inside = ops.compare(Opcode::Ule, index, last);
        return ops.branch(is_inside, &jumps[cases[0].jump], otherwise);
    }
    if index.ty != Type::I32 {
        let is_outside = ops.compare(Opcode::Ugt, index, last);
        ops.leave_if(is_outside, otherwise);
        index = ops.resize(index, Type::I32, false);
    }
    jump_table(ops, index, base, cases, jumps, otherwise);
}

/// A gap takes the same way as an index out of range: no later test matches it.
fn jump_table(
    ops: &mut Ops<'_>,
    index: Val,
    base: i64,
    cases: &[Case],
    jumps: &[Jump],
    otherwise: &Jump,
) {
    let entry_of = |case: &Case| case.key.abs_diff(base) as usize;
    let mut entries = vec![0; entry_of(&cases[cases.len() - 1]) + 1];
    let (mut edges, mut positions) = (vec![otherwise], FxHashMap::default());
    for case in cases {
        entries[entry_of(case)] = *positions.entry(case.jump).or_insert_with(|| {
            edges.push(&jumps[case.jump]);
            edges.len() as u32 - 1
        });
    }
    ops.out.branch_table(index.value(), &entries, &edges);
}
