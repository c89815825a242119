//! What a constant-time function is given that must not show in its timing.

use std::ops::{Bound, Range, RangeBounds};

/// The secrets among a function's parameters. Positions count from 0. All else that it is given is public.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Secrets {
    /// Sorted, without repeats.
    values: Vec<u32>,
    /// Sorted, and apart from each other.
    pointees: Vec<(u32, Range<u64>)>,
}

fn half_open(bytes: &impl RangeBounds<u64>) -> Range<u64> {
    let edge = |bound: Bound<&u64>, past_included: bool, unbounded| match bound {
        Bound::Included(&at) => at.saturating_add(past_included.into()),
        Bound::Excluded(&at) => at.saturating_add((!past_included).into()),
        Bound::Unbounded => unbounded,
    };
    edge(bytes.start_bound(), false, 0)..edge(bytes.end_bound(), true, u64::MAX)
}

impl Secrets {
    /// No secrets yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// These annotations, changed so that the value of a parameter is secret or is not.
    #[must_use]
    pub fn value(mut self, position: u32, is_secret: bool) -> Self {
        match (self.values.binary_search(&position), is_secret) {
            (Err(free), true) => self.values.insert(free, position),
            (Ok(known), false) => _ = self.values.remove(known),
            _ => {}
        }
        self
    }

    /// These annotations, changed so that some `bytes` behind a pointer parameter are secret or are not; `..` is all of them.
    #[must_use]
    pub fn pointee(mut self, position: u32, bytes: impl RangeBounds<u64>, is_secret: bool) -> Self {
        let bytes = half_open(&bytes);
        let outside = |(own, known): (u32, Range<u64>)| match own == position && !bytes.is_empty() {
            true => {
                [known.start..known.end.min(bytes.start), known.start.max(bytes.end)..known.end]
                    .map(|rest| (own, rest))
            }
            false => [(own, known), (own, 0..0)],
        };
        self.pointees = self
            .pointees
            .into_iter()
            .flat_map(outside)
            .chain(is_secret.then(|| (position, bytes.clone())))
            .collect();
        self.pointees.retain(|(_, bytes)| !bytes.is_empty());
        self.pointees.sort_by_key(|(position, bytes)| (*position, bytes.start));
        self
    }

    /// The positions of the parameters whose values are secret.
    pub fn values(&self) -> &[u32] {
        &self.values
    }

    /// The secret bytes behind pointer parameters, by position. A range that ends at `u64::MAX` has no end.
    pub fn pointees(&self) -> &[(u32, Range<u64>)] {
        &self.pointees
    }
}
