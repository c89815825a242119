//! Finds how each slot is accessed, and cuts the promotable ones into cells.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst, Variables};
use mirl_ir::{Opcode, Slot, Type, Value, Var};

use crate::alias::is_ordered;
use crate::roots::respects_roots;
use crate::work::{Context, Work};

/// A slot with more cells stays in memory: each of them may become a parameter of every merge.
const MAX_CELLS: usize = 64;
/// A longer copy keeps its slots in memory.
const MAX_COPY_BYTES: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Access {
    pub(super) offset: i64,
    pub(super) ty: Type,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) offset: i64,
    pub(super) ty: Type,
    pub(super) var: Var,
}

#[derive(Clone, Debug, Default)]
struct Survey {
    escapes: bool,
    is_copied: bool,
    /// Whether a root is accessed as anything else. No collector would find it in such a variable.
    hides_roots: bool,
    /// Sorted by offset, without repeats.
    accesses: Vec<Access>,
    cells: Option<std::ops::Range<usize>>,
}

#[derive(Debug, Default)]
pub(super) struct Cells {
    slots: SecondaryMap<Slot, Survey>,
    cells: Vec<Cell>,
    /// Whether a copy or fill that can be split touches a slot.
    pub(super) has_copies: bool,
}

/// The length of a copy or fill that may be split into loads and stores.
pub(super) fn splittable_length(body: &Body, inst: &Inst) -> Option<u64> {
    let is_bulk = match inst.opcode {
        Opcode::MemCopy | Opcode::MemMove => true,
        Opcode::MemFill => body.opcode(inst.operand(1)) == Opcode::Const,
        _ => false,
    };
    (is_bulk && !is_ordered(inst))
        .then(|| body.as_constant(inst.operand(2)))?
        .filter(|&length| length <= MAX_COPY_BYTES)
}

impl Cells {
    pub(super) fn survey(&mut self, cx: &Context<'_>, work: &Work) {
        let body = &work.body;
        for slot in body.slots.keys() {
            let mut accesses = std::mem::take(&mut self.slots[slot].accesses);
            accesses.clear();
            self.slots[slot] = Survey { accesses, ..Survey::default() };
        }
        self.slots.resize(body.slots.len());
        self.has_copies = false;
        for &block in work.cfg.order() {
            for &value in body.insts(block) {
                for (position, &operand) in body.operands(value).iter().enumerate() {
                    if body.opcode(operand) == Opcode::SlotAddress {
                        self.note(cx, body, value, position, body.inst(operand));
                    }
                }
            }
            for &arg in body.edges(block).flat_map(|edge| body.args(edge)) {
                if body.opcode(arg) == Opcode::SlotAddress {
                    self.slots[body.inst(arg).slot()].escapes = true;
                }
            }
        }
        for survey in self.slots.values_mut().filter(|survey| !survey.escapes) {
            survey.accesses.sort_by_key(|access| access.offset);
            survey.accesses.dedup();
        }
    }

    #[inline]
    fn note(
        &mut self,
        cx: &Context<'_>,
        body: &Body,
        user: Value,
        position: usize,
        address: &Inst,
    ) {
        let (inst, slot, offset) = (body.inst(user), body.slots[address.slot()], address.offset());
        let survey = &mut self.slots[address.slot()];
        let size = match inst.opcode {
            Opcode::LifetimeStart | Opcode::LifetimeEnd => return,
            Opcode::Load | Opcode::Store if position == 0 && !is_ordered(inst) => {
                let access = Access {
                    offset,
                    ty: body.ty(if inst.opcode == Opcode::Load { user } else { inst.operand(1) }),
                };
                if survey.accesses.last() != Some(&access) {
                    survey.accesses.push(access);
                }
                let holds_roots = |ty| cx.module.types().holds_roots(ty);
                // A variable of an aggregate would start with arbitrary roots.
                survey.hides_roots |= access.ty.is_aggregate() && holds_roots(access.ty)
                    || holds_roots(slot.ty) && !respects_roots(cx, slot, offset as u64, access.ty);
                Some(cx.layouts.store_size(access.ty)).filter(|&size| size > 0)
            }
            _ => {
                let length = splittable_length(body, inst);
                survey.is_copied = true;
                self.has_copies |= length.is_some();
                length
            }
        };
        let room = cx.slot_size(slot).min(i32::MAX as u64);
        survey.escapes |= u64::try_from(offset)
            .ok()
            .zip(size)
            .is_none_or(|(offset, size)| offset.saturating_add(size) > room);
    }

    /// The accesses of the slot at `address`, if it is one whose address goes nowhere.
    pub(super) fn accesses(&self, address: &Inst) -> Option<&[Access]> {
        let survey =
            (address.opcode == Opcode::SlotAddress).then(|| &self.slots[address.slot()])?;
        (!survey.escapes).then_some(&survey.accesses)
    }

    /// Cuts the slots into cells, and says whether any can be promoted.
    pub(super) fn partition(&mut self, cx: &Context<'_>, variables: &mut Variables) -> bool {
        self.cells.clear();
        for survey in self
            .slots
            .values_mut()
            .filter(|survey| !survey.escapes && !survey.is_copied && !survey.hides_roots)
        {
            let Some(cells) = cut(cx, &survey.accesses) else { continue };
            let start = self.cells.len();
            self.cells.extend(cells.into_iter().map(|Access { offset, ty }| Cell {
                offset,
                ty,
                var: variables.declare(ty),
            }));
            survey.cells = Some(start..self.cells.len());
        }
        self.slots.values().any(|survey| survey.cells.is_some())
    }

    #[inline]
    pub(super) fn is_promoted(&self, slot: Slot) -> bool {
        self.slots[slot].cells.is_some()
    }

    /// The cells of a slot; none unless it is promoted.
    #[inline]
    pub(super) fn of(&self, slot: Slot) -> &[Cell] {
        &self.cells[self.slots[slot].cells.clone().unwrap_or_default()]
    }

    /// The cell that holds an address in a promoted slot.
    #[inline]
    pub(super) fn find(&self, address: &Inst) -> Cell {
        let cells = self.of(address.slot());
        cells[cells.partition_point(|cell| cell.offset <= address.offset()) - 1]
    }
}

/// The offset and type of each cell, unless one would have to be an integer of more than 64 bits.
fn cut(cx: &Context<'_>, accesses: &[Access]) -> Option<smallvec::SmallVec<[Access; 4]>> {
    let mut cells = smallvec::SmallVec::<[Access; 4]>::new();
    let end = |access: &Access| access.offset + cx.layouts.store_size(access.ty) as i64;
    // Whether the last cell joins accesses of several types.
    let mut is_mixed = false;
    for access in accesses {
        match cells.last_mut() {
            Some(cell) if cell == access => {}
            // A copy moves an address as an integer. As a pointer it keeps its object.
            Some(cell)
                if !is_mixed
                    && cell.offset == access.offset
                    && ([cell.ty, access.ty] == [Type::PTR, cx.pointer]
                        || [cell.ty, access.ty] == [cx.pointer, Type::PTR]) =>
            {
                cell.ty = Type::PTR;
            }
            Some(cell) if access.offset < end(cell) => {
                let size = end(cell).max(end(access)) - cell.offset;
                if size > 8 || !cell.ty.is_scalar() || !access.ty.is_scalar() {
                    return None;
                }
                (cell.ty, is_mixed) = (Type::working_int(8 * size as u32), true);
            }
            _ => {
                cells.push(*access);
                is_mixed = false;
            }
        }
    }
    (cells.len() <= MAX_CELLS).then_some(cells)
}
