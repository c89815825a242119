//! Tells which cells make up each variable that a debugger shows.

use mirl_ir::debug::Part;
use mirl_ir::internal::{Body, StackLocation, Variables};

use super::cells::{Cell, Cells};
use crate::work::Context;

pub(super) fn show_cells(cx: &Context<'_>, body: &Body, cells: &Cells, variables: &mut Variables) {
    for home in body.debug_info.iter().flat_map(|info| &info.homes) {
        for cell in cells.of(home.slot) {
            if let Some(part) = part_in(cx, home, cell) {
                variables.show(cell.var, part);
            }
        }
    }
}

/// The bytes of a variable that start with a cell. A cell may reach past their end, but not lie before them.
fn part_in(cx: &Context<'_>, home: &StackLocation, cell: &Cell) -> Option<Part> {
    let (info, mut part) = (cx.module.debug(), home.part);
    let whole =
        || info.size_of(info.variables[part.variable].ty, cx.pointer.bits() / 8)?.try_into().ok();
    let (first, size) = part.bytes.or_else(|| Some((0, whole()?)))?;
    let offset = u32::try_from(cell.offset.checked_sub(home.offset)?).ok()?;
    let taken = u32::try_from(cx.layouts.store_size(cell.ty)).ok()?.min(size.checked_sub(offset)?);
    if taken < size {
        part.bytes = Some((first.checked_add(offset)?, taken));
    }
    (taken > 0).then_some(part)
}
