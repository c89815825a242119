//! Chooses where in this process objects go.
//!
//! Stubs and the GOT reach everywhere, but code may also hold a 32-bit address or distance. So objects go
//! low if they hold such addresses, and otherwise near the outside data that they refer to.

use std::ops::Range;

use super::pages::Pages;
use crate::object::{Binding, Relocation};
use crate::target::{Action, Operand, Origin, Unit};
use crate::{Error, Linker, Section};

/// Any two addresses this near to a third are within a 32-bit distance of each other.
const RADIUS: u64 = 1 << 30;
/// How many places on each side of a gap's best one are tried.
const NEIGHBOURS: u64 = 16;

/// Maps pages for the linker's sections, and lays those out in them.
pub(super) fn place(
    linker: &mut Linker<'_>,
    resolver: impl FnMut(&str) -> Option<u64>,
) -> Result<Pages, Error> {
    let alignment = linker.sections.iter().map(Section::align).max().unwrap_or(1);
    let size = (linker.lay_out(0)? + alignment).next_multiple_of(region::page::size() as u64);
    let pages = map_near(anchor(linker, resolver), size)?;
    linker.lay_out(pages.extent().start.next_multiple_of(alignment))?;
    Ok(pages)
}

fn anchor(linker: &Linker<'_>, mut resolver: impl FnMut(&str) -> Option<u64>) -> u64 {
    let mut outside = None;
    for object in linker.members.iter().map(|member| &member.object) {
        let mut seen = vec![false; object.symbols.len()];
        for &Relocation { rule, symbol, .. } in object.parts.iter().flat_map(|it| &it.relocations) {
            let Action::Put(Operand::Symbol, origin, field) = &rule.action else { continue };
            let (seen, symbol) = (&mut seen[symbol as usize], &object.symbols[symbol as usize]);
            match (origin, field.unit) {
                (Origin::Zero, Unit::Word32) => return RADIUS,
                (Origin::Place | Origin::PlacePage, Unit::Word32 | Unit::A64)
                    if outside.is_none() && !*seen && symbol.binding != Binding::Local =>
                {
                    *seen = true;
                    if !linker.globals.contains_key(symbol.name) {
                        outside = resolver(symbol.name);
                    }
                }
                _ => {}
            }
        }
    }
    // Later objects may refer both to these and to the C library's variables.
    outside.unwrap_or((libc::abort as *const ()).addr() as u64)
}

/// If there is no room near the anchor, any place will do: a relocation that cannot reach will say so.
fn map_near(anchor: u64, size: u64) -> Result<Pages, Error> {
    let window = anchor.saturating_sub(RADIUS)..anchor.saturating_add(RADIUS);
    let is_near = |pages: &Pages| {
        window.contains(&pages.extent().start) && window.contains(&pages.extent().end)
    };
    let anywhere = Pages::map(0, size)?;
    if is_near(&anywhere) {
        return Ok(anywhere);
    }
    let page = anchor - anchor % region::page::size() as u64;
    let gaps = gaps(window.clone()).into_iter().filter(|gap| gap.end - gap.start >= size);
    let mut hints: Vec<_> = gaps.map(|gap| page.clamp(gap.start, gap.end - size)).collect();
    hints.sort_by_key(|hint| hint.abs_diff(anchor));
    // Another thread may take a gap first, so each place is tried with its neighbours.
    let steps = hints.into_iter().flat_map(|hint| {
        (0..NEIGHBOURS)
            .flat_map(move |n| [hint.saturating_add(n * size), hint.saturating_sub(n * size)])
    });
    let near = steps.filter_map(|hint| Pages::map(hint, size).ok()).find(is_near);
    Ok(near.unwrap_or(anywhere))
}

/// The parts of `window` in which nothing is mapped.
fn gaps(window: Range<u64>) -> Vec<Range<u64>> {
    let start = std::ptr::without_provenance::<u8>(window.start as usize);
    let mapped = region::query_range(start, (window.end - window.start) as usize);
    let mapped = mapped.into_iter().flatten().map_while(Result::ok).map(|it| it.as_range());
    let (mut gaps, mut free) = (Vec::new(), window.start);
    for taken in mapped {
        gaps.push(free..taken.start as u64);
        free = taken.end as u64;
    }
    gaps.push(free..window.end);
    gaps.retain(|gap| !gap.is_empty());
    gaps
}
