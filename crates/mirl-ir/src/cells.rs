//! Cuts each small aggregate into the scalars and vectors that hold it outside memory.
//!
//! Invariant: the members of a small aggregate are small, and each of their cells lies within one of its own.
//! Cost: one forward sweep over the types, with a bounded sort for each.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::aggregate::FieldKind;
use crate::{Aggregate, Layouts, Type, Types};

/// The most cells that a small aggregate has. Each may be a local, a parameter and a result.
const MAX_CELLS: usize = 16;
const MAX_BYTES: u64 = 256;
/// The most members, with those of its members, that a small aggregate has. So walking them may recurse.
const MAX_MEMBERS: u64 = 256;
const MAX_DEPTH: u32 = 16;

/// Some bytes of a small aggregate, which are one value while the aggregate is not in memory.
///
/// A cell is usually one member. Members that share bytes, as in a union or a run of bit-fields, share an integer.
/// Padding lies in no cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// Where the cell starts, in bytes.
    pub offset: u64,
    /// How many bytes the cell covers.
    pub size: u64,
    /// A scalar or a vector.
    pub ty: Type,
}

impl Cell {
    fn integer(offset: u64, end: u64) -> Self {
        Self { offset, size: end - offset, ty: Type::working_int(8 * (end - offset) as u32) }
    }

    /// The offset of the first byte after the cell.
    pub fn end(self) -> u64 {
        self.offset + self.size
    }
}

/// The cells of every small aggregate of one module, on one target.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    aggregates: Vec<Option<Small>>,
}

#[derive(Clone, Debug, Default)]
struct Small {
    /// By rising offset.
    cells: Vec<Cell>,
    members: u64,
    depth: u32,
}

impl Cells {
    /// Cuts all of `types`.
    pub fn new(types: &Types, layouts: &Layouts) -> Self {
        let mut table = Self::default();
        for (ty, aggregate) in types.iter() {
            table.aggregates.push(table.cut(ty, aggregate, layouts));
        }
        table
    }

    /// The cells of `ty` by rising offset, if it is a small aggregate.
    #[inline]
    pub fn of(&self, ty: Type) -> Option<&[Cell]> {
        Some(&self.aggregates[ty.aggregate_index()?].as_ref()?.cells)
    }

    fn cut(&self, ty: Type, aggregate: &Aggregate, layouts: &Layouts) -> Option<Small> {
        if layouts.of(ty).size > MAX_BYTES {
            return None;
        }
        let mut small = Small::default();
        for index in 0..aggregate.member_count() {
            let field = aggregate.field(index)?;
            let first_bit = layouts.member_bit_offset(ty, index)?;
            let (offset, member) = (first_bit / 8, field.declared_type());
            small.members += 1;
            match (field.kind(), member.aggregate_index()) {
                (FieldKind::Plain, Some(inner)) => {
                    let inner = self.aggregates[inner].as_ref()?;
                    let placed = |&cell: &Cell| Cell { offset: offset + cell.offset, ..cell };
                    small.cells.extend(inner.cells.iter().map(placed));
                    small.members += inner.members;
                    small.depth = small.depth.max(inner.depth + 1);
                }
                (FieldKind::Plain, None) => {
                    small.cells.push(Cell { offset, size: layouts.store_size(member), ty: member });
                }
                (FieldKind::Bits(width), _) => {
                    let end = (first_bit + u64::from(width)).div_ceil(8);
                    small.cells.push(Cell::integer(offset, end));
                }
                (FieldKind::Padding(_) | FieldKind::Flexible, _) => {}
            }
            if small.members > MAX_MEMBERS || small.depth >= MAX_DEPTH {
                return None;
            }
        }
        merge_overlapping(&mut small.cells);
        (small.cells.len() <= MAX_CELLS).then_some(small)
    }
}

fn merge_overlapping(cells: &mut Vec<Cell>) {
    cells.sort_by_key(|cell| cell.offset);
    cells.dedup_by(|next, kept| {
        let overlaps = next.offset < kept.end();
        if overlaps && next != kept {
            *kept = Cell::integer(kept.offset, kept.end().max(next.end()));
        }
        overlaps
    });
}
