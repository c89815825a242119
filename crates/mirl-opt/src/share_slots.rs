//! Lets slots whose lifetimes never meet use the same bytes.
//!
//! Instructions lie on one line of positions, and each slot gets the hull of all that a `lifetime.start` reaches
//! before a further marker. Cost: one sweep, walks with a budget in step with the function, and a linear scan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Base, BodyDebugInfo};
use mirl_ir::{Block, Opcode, Slot, StackSlot, Type};

use crate::work::{Context, Known, Work};

/// The edges that all walks together may follow, for each block.
const BUDGET_PER_BLOCK: usize = 32;
/// How many free slots are looked at for the best fit.
const MAX_CANDIDATES: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Marker {
    slot: Slot,
    block: Block,
    position: u32,
    is_start: bool,
}

#[derive(Debug, Default)]
struct Timeline {
    blocks: SecondaryMap<Block, Range<u32>>,
    /// The last slot whose walk entered each block.
    seen: SecondaryMap<Block, Option<Slot>>,
    budget: usize,
}

pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    if work.body.slots.len() < 2 {
        return false;
    }
    work.analyse(Known::Cfg);
    let mut timeline =
        Timeline { budget: BUDGET_PER_BLOCK * work.body.block_count(), ..Timeline::default() };
    let mut markers = timeline.markers(work);
    // A collector reads the roots of a slot by its type, in use or not.
    markers.retain(|marker| !cx.module.types().holds_roots(work.body.slots[marker.slot].ty));
    let hull = |own: &[Marker]| Some((timeline.hull(work, own)?, own[0].slot));
    let mut hulls: Vec<_> = markers.chunk_by(|a, b| a.slot == b.slot).filter_map(hull).collect();
    hulls.sort_by_key(|(hull, _)| hull.start);
    let hosts = choose_hosts(cx, work, &hulls);
    for value in work.body.values() {
        let inst = *work.body.inst(value);
        if inst.opcode == Opcode::SlotAddress
            && let Some(host) = hosts[inst.slot()]
        {
            *work.body.inst_mut(value) = inst.with_immediate(host.as_bits());
        }
    }
    work.body.debug_info.iter_mut().for_each(|info| move_variables(info, &hosts));
    hosts.values().any(Option::is_some)
}

/// Has the variables that lay in a slot lie in its host.
fn move_variables(info: &mut BodyDebugInfo, hosts: &SecondaryMap<Slot, Option<Slot>>) {
    let bases = info
        .bindings
        .values_mut()
        .flatten()
        .filter_map(|binding| binding.location.as_mut())
        .map(|location| &mut location.base);
    let bound =
        bases.filter_map(|base| if let Base::Slot(slot) = base { Some(slot) } else { None });
    for slot in bound.chain(info.stack_locations.iter_mut().map(|stored| &mut stored.slot)) {
        *slot = hosts[*slot].unwrap_or(*slot);
    }
}

impl Timeline {
    /// Every marker, by slot and then by position.
    fn markers(&mut self, work: &Work) -> Vec<Marker> {
        let (body, mut markers, mut end) = (&work.body, Vec::new(), 0);
        for &block in work.cfg.order() {
            self.blocks[block] = end..end + body.insts(block).len() as u32;
            for (inst, position) in body.insts(block).iter().map(|&inst| body.inst(inst)).zip(end..)
            {
                if matches!(inst.opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                    let slot = body.inst(inst.operand(0)).slot();
                    markers.push(Marker {
                        slot,
                        block,
                        position,
                        is_start: inst.opcode == Opcode::LifetimeStart,
                    });
                }
            }
            end = self.blocks[block].end;
        }
        markers.sort_by_key(|marker| marker.slot);
        markers
    }

    /// The positions at which one slot may be in use; `None` if it never starts, or the budget is spent.
    fn hull(&mut self, work: &Work, markers: &[Marker]) -> Option<Range<u32>> {
        let first = markers.iter().find(|marker| marker.is_start)?;
        // An end before any start counts too: it would end the life of another slot in the same bytes.
        let mut hull = markers[0].position..markers[markers.len() - 1].position + 1;
        let open_ended = markers
            .chunk_by(|a, b| a.block == b.block)
            .filter_map(|run| run.last().filter(|last| last.is_start));
        let mut left_in_use: Vec<_> = open_ended.map(|marker| marker.block).collect();
        while let Some(block) = left_in_use.pop() {
            hull.end = hull.end.max(self.blocks[block].end);
            self.budget = self.budget.checked_sub(work.body.edges(block).len())?;
            for next in work.body.edges(block).map(|edge| work.body.destination(edge)) {
                if self.seen[next].replace(first.slot) != Some(first.slot) {
                    hull.start = hull.start.min(self.blocks[next].start);
                    let following = markers.get(
                        markers.partition_point(|marker| marker.position < self.blocks[next].start),
                    );
                    left_in_use.extend(
                        following.is_none_or(|marker| marker.block != next).then_some(next),
                    );
                }
            }
        }
        Some(hull)
    }
}

/// Moves each slot into the free one that is nearest in size, which grows if it has to.
fn choose_hosts(
    cx: &Context<'_>,
    work: &mut Work,
    hulls: &[(Range<u32>, Slot)],
) -> SecondaryMap<Slot, Option<Slot>> {
    let slots = &mut work.body.slots;
    let size = |slot| cx.slot_size(slot);
    let align = |slot: StackSlot| slot.align.unwrap_or(cx.layouts.of(slot.ty).align);
    let (mut hosts, mut taken, mut free) =
        (SecondaryMap::new(), BinaryHeap::new(), Vec::<Slot>::new());
    for (hull, guest) in hulls {
        while let Some(&Reverse((end, host))) = taken.peek()
            && end <= hull.start
        {
            taken.pop();
            free.push(host);
        }
        let misfit = |&index: &usize| size(slots[free[index]]).abs_diff(size(slots[*guest]));
        let host = (0..free.len())
            .rev()
            .take(MAX_CANDIDATES)
            .min_by_key(misfit)
            .map_or(*guest, |index| free.swap_remove(index));
        if host != *guest {
            let (old, new) = (slots[host], slots[*guest]);
            slots[host] = StackSlot::new(
                Type::I8,
                size(old).max(size(new)),
                Some(align(old).max(align(new))),
                old.role.max(new.role),
            );
            hosts[*guest] = Some(host);
        }
        taken.push(Reverse((hull.end, host)));
    }
    hosts
}
