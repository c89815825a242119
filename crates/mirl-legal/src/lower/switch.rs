//! Turns a switch into tables and tests.
//!
//! Cases that lie close together form a cluster, which is one `br_table`. A few clusters are tested in
//! turn, and many are searched by halves. Cost: one sort; the search recurses as deep as its logarithm.

use mirl_ir::internal::{Body, Inst, signed};
use mirl_ir::{Block, Opcode, Type};
use rustc_hash::FxHashMap;

use super::Legaliser;
use super::branch::Jump;
use super::val::{Val, spare_bits};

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

impl Legaliser<'_> {
    pub(super) fn lower_switch(&mut self, source: &Body, block: Block) {
        let operands = source.operands(source.terminator(block));
        let selector = self.operand(source, operands[0]);
        let (jumps, taken) = self.distinct_jumps(source, block);
        let keys = operands[1..].iter().zip(taken).filter(|(_, jump)| *jump != 0);
        if selector.is_wide() {
            for (&key, jump) in keys {
                let key = self.operand(source, key);
                let matches = self.compare(Opcode::Eq, selector, key);
                self.leave_if(matches, &jumps[jump]);
            }
            return self.jump(&jumps[0]);
        }
        let key = |bits: u64| {
            if spare_bits(selector.ty) == 0 { signed(bits, selector.bits()) } else { bits as i64 }
        };
        let mut cases: Vec<_> =
            keys.map(|(&case, jump)| Case { key: key(source.inst(case).bits()), jump }).collect();
        if cases.is_empty() || self.as_constant(selector).is_some() {
            let known = self.as_constant(selector).map(key);
            return self.jump(
                &jumps
                    [cases.iter().find(|case| Some(case.key) == known).map_or(0, |case| case.jump)],
            );
        }
        cases.sort_unstable_by_key(|case| case.key);
        let selector = self.widen(selector, false);
        self.search(selector, &clusters(&cases), &jumps);
    }

    /// The different ways out of a switch, and which of them each case takes.
    fn distinct_jumps(&mut self, source: &Body, block: Block) -> (Vec<Jump>, Vec<usize>) {
        let (mut jumps, mut taken) = (Vec::new(), Vec::new());
        let mut first_to = FxHashMap::default();
        for edge in source.edges(block) {
            let jump = self.lower_edge(source, edge);
            let first = *first_to.entry(jump.to).or_insert(jumps.len());
            if jumps.get(first).is_some_and(|known| self.is_same_jump(known, &jump)) {
                taken.push(first);
            } else {
                taken.push(jumps.len());
                jumps.push(jump);
            }
        }
        taken.remove(0);
        (jumps, taken)
    }

    fn search(&mut self, selector: Val, clusters: &[&[Case]], jumps: &[Jump]) {
        if clusters.len() > FEW_CLUSTERS {
            let (lower, upper) = clusters.split_at(clusters.len() / 2);
            let halves = [lower, upper].map(|half| (half, self.out.body.add_block()));
            let is_lower = self.compare(Opcode::Slt, selector, upper[0][0].key);
            self.branch(is_lower, &halves[0].1.into(), &halves[1].1.into());
            for (half, block) in halves {
                self.block = block;
                self.search(selector, half, jumps);
            }
            return;
        }
        let (last, earlier) = clusters.split_last().expect("there is a case");
        for cluster in earlier {
            let next = self.out.body.add_block();
            self.try_cluster(selector, cluster, jumps, &next.into());
            self.block = next;
        }
        self.try_cluster(selector, last, jumps, &jumps[0]);
    }

    fn try_cluster(&mut self, selector: Val, cases: &[Case], jumps: &[Jump], otherwise: &Jump) {
        if let [only] = cases {
            let matches = self.compare(Opcode::Eq, selector, only.key);
            return self.branch(matches, &jumps[only.jump], otherwise);
        }
        let starts_low = (0..=MAX_LEADING_GAP).contains(&cases[0].key);
        let base = if starts_low && !is_range(cases) { 0 } else { cases[0].key };
        let mut index = self.binary(Opcode::Sub, selector, base);
        let last = cases[cases.len() - 1].key.wrapping_sub(base);
        if is_range(cases) {
            let is_inside = self.compare(Opcode::Ule, index, last);
            return self.branch(is_inside, &jumps[cases[0].jump], otherwise);
        }
        if index.ty != Type::I32 {
            let is_outside = self.compare(Opcode::Ugt, index, last);
            self.leave_if(is_outside, otherwise);
            index = self.resize(index, Type::I32, false);
        }
        self.table(index, base, cases, jumps, otherwise);
    }

    /// A gap takes the same way as an index out of range: no later test matches it.
    fn table(&mut self, index: Val, base: i64, cases: &[Case], jumps: &[Jump], otherwise: &Jump) {
        let start = self.out.tables.len();
        let length = cases[cases.len() - 1].key.abs_diff(base) as usize + 1;
        self.out.tables.push(length as u32);
        self.out.tables.resize(start + 1 + length, 0);
        self.terminate(Inst::new(Opcode::BrTable, &[index.value()]).with_immediate(start as u32));
        self.add_edge(otherwise);
        let mut positions = FxHashMap::default();
        for case in cases {
            let next_position = positions.len() as u32 + 1;
            let position = *positions.entry(case.jump).or_insert(next_position);
            if position == next_position {
                self.add_edge(&jumps[case.jump]);
            }
            self.out.tables[start + 1 + case.key.abs_diff(base) as usize] = position;
        }
    }
}
