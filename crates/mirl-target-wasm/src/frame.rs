//! Lays out the stack slots that a function uses.
//!
//! Small, busy slots come first, where their offsets are short. A stack protector's canary comes last, after
//! the largest buffer. A function that calls nothing leaves `__stack_pointer` alone: nobody could use the
//! bytes below it meanwhile.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, round_up};
use mirl_ir::{Slot, SlotRole, StackSlot};

use crate::uses::Uses;

const UNPLACED: u64 = u64::MAX;
/// A smaller frame that passes address zero starts in the last page of the address space, where an access traps.
const SMALLEST_CHECKED: u64 = 4096;

#[derive(Debug, Default)]
pub(crate) struct Frame {
    /// The frame's bytes: a multiple of the stack's alignment, saturating.
    pub(crate) size: u64,
    /// The alignment of the frame, if the stack's is not enough. Then the caller's top is kept in a local.
    pub(crate) over_alignment: Option<u32>,
    /// Whether the function moves `__stack_pointer`, and so has to put it back.
    pub(crate) needs_epilogue: bool,
    /// How often the frame's base is read; zero if there is no frame.
    base_uses: u32,
    offsets: SecondaryMap<Slot, u64>,
    /// The slots in use, each after its role and its size per use.
    order: Vec<(SlotRole, u64, Slot)>,
}

impl Frame {
    pub(crate) fn compute(&mut self, body: &Body, uses: &Uses, stack_align: u32) {
        self.order.clear();
        body.slots.keys().for_each(|slot| self.offsets[slot] = UNPLACED);
        self.order.extend(body.slots.keys().filter(|&slot| uses.slots[slot] > 0).map(|slot| {
            let StackSlot { count, role, .. } = body.slots[slot];
            let uses = if role == SlotRole::Plain { uses.slots[slot] } else { 1 };
            (role, count.saturating_mul(16) / u64::from(uses), slot)
        }));
        self.order.sort_unstable();

        let (mut end, mut align) = (0, stack_align);
        for &(.., slot) in &self.order {
            let slot_align = body.slots[slot].align.unwrap_or(1);
            self.offsets[slot] = round_up(end, slot_align.into());
            end = self.offsets[slot].saturating_add(body.slots[slot].count);
            align = align.max(slot_align);
        }
        self.size = round_up(end, stack_align.into());
        self.over_alignment = (align > stack_align).then_some(align);
        // An engine forgets a local after its last use, and the epilogue is such a use of the base.
        let is_kept = body.debug_info.as_ref().is_some_and(|info| info.keeps_frame);
        self.needs_epilogue =
            uses.moves_stack_top || (uses.shares_stack || is_kept) && self.size > 0;
        self.base_uses = self.order.iter().map(|&(.., slot)| uses.slots[slot]).sum::<u32>()
            + uses.stack_resets
            + u32::from(self.needs_epilogue);
    }

    pub(crate) fn exists(&self) -> bool {
        self.base_uses > 0
    }

    /// Whether the frame is so large that the stack could wrap round to addresses that are in use.
    pub(crate) fn needs_check(&self) -> bool {
        self.size >= SMALLEST_CHECKED
    }

    /// How often the frame's base is read, and how often the caller's top is.
    pub(crate) fn locals(&self) -> [u32; 2] {
        [self.base_uses, u32::from(self.over_alignment.is_some() && self.needs_epilogue)]
    }

    /// Whether the frame has room for `slot`.
    pub(crate) fn holds(&self, slot: Slot) -> bool {
        self.exists() && self.offsets[slot] != UNPLACED
    }

    #[inline]
    pub(crate) fn offset(&self, slot: Slot) -> u64 {
        self.offsets[slot]
    }
}
