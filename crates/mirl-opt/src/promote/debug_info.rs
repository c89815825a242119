//! Tells which cells make up each variable that a debugger shows.

use mirl_ir::debug::Part;
use mirl_ir::internal::{Body, StackLocation, Variables};

use super::cells::{Cell, Cells};
use crate::work::Context;

pub(super) fn show_cells(cx: &Context<'_>, body: &Body, cells: &Cells, variables: &mut Variables) {
    for stored in body.debug_info.iter().flat_map(|info| &info.stack_locations) {
        for cell in cells.of(stored.slot) {
            if let Some(part) = part_in(cx, stored, cell) {
                variables.show(cell.var, part);
            }
        }
    }
}

/// The bytes of a variable that start with a cell. A cell may reach past their end, but not lie before them.
fn part_in(cx: &Context<'_>, stored: &StackLocation, cell: &Cell) -> Option<Part> {
    let (info, mut part) = (cx.module.debug(), stored.part);
    let whole =
        || info.size_of(info.variables[part.variable].ty, cx.pointer.bits() / 8)?.try_into().ok();
    let (first, size) = part.bytes.or_else(|| Some((0, whole()?)))?;
    let offset = u32::try_from(cell.offset.checked_sub(stored.offset)?).ok()?;
    let taken = u32::try_from(cx.layouts.store_size(cell.ty)).ok()?.min(size.checked_sub(offset)?);
    if taken < size {
        part.bytes = Some((first.checked_add(offset)?, taken));
    }
    (taken > 0).then_some(part)
}
