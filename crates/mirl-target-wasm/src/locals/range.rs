//! A live range, on the line of positions that `liveness` numbers.

/// The positions `from..to`. A value is dead at its last read, so its local may be written right after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Range {
    pub(super) from: u32,
    pub(super) to: u32,
}

impl Range {
    pub(super) fn overlaps(self, sorted: &[Self]) -> bool {
        sorted
            .get(sorted.partition_point(|other| other.to <= self.from))
            .is_some_and(|other| other.from < self.to)
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }
}
