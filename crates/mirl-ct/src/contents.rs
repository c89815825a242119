//! What is known of the bytes of one object.
//!
//! Invariant: cells are sorted and apart. Bytes in no cell have never been written.

use std::ops::Range;
use std::rc::Rc;

use crate::fact::Fact;
use crate::trail::Taint;

/// Further than any offset.
pub(crate) const ALL: Range<i128> = -(1 << 100)..1 << 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Cell {
    bytes: Range<i128>,
    fact: Fact,
    /// Whether the bytes are one value. If not, the fact holds for whatever is read from them.
    is_whole: bool,
}

impl Cell {
    fn size(&self) -> usize {
        1 + self.fact.targets.len()
    }

    fn cut(&self, bytes: Range<i128>) -> Self {
        if bytes == self.bytes {
            self.clone()
        } else {
            Self { bytes, fact: self.fact.blurred(), is_whole: false }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Contents {
    cells: Vec<Cell>,
    /// How many cells and pointers it has.
    size: usize,
}

impl FromIterator<Cell> for Contents {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let cells = Vec::from_iter(cells);
        Self { size: cells.iter().map(Cell::size).sum(), cells }
    }
}

impl Contents {
    /// Bytes that are one value.
    pub(crate) fn whole(bytes: Range<i128>, fact: &Fact) -> Self {
        Self::from_iter([Cell { bytes, fact: fact.with_range(fact.range), is_whole: true }])
    }

    /// Bytes that are made of any number of such values.
    pub(crate) fn spread(bytes: Range<i128>, fact: &Fact) -> Self {
        Self::from_iter((!bytes.is_empty()).then(|| Cell {
            bytes,
            fact: fact.blurred(),
            is_whole: false,
        }))
    }

    /// How many cells and pointers it has.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// How many cells and pointers touch `bytes`.
    pub(crate) fn size_of(&self, bytes: &Range<i128>) -> usize {
        self.cells[self.touching(bytes)].iter().map(Cell::size).sum()
    }

    /// A secret that it holds.
    pub(crate) fn taint(&self) -> Taint {
        self.facts().map(|fact| fact.taint).collect()
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.cells.iter().map(|cell| &cell.fact)
    }

    fn touching(&self, bytes: &Range<i128>) -> Range<usize> {
        let first = self.cells.partition_point(|cell| cell.bytes.end <= bytes.start);
        first..if bytes.is_empty() {
            first
        } else {
            self.cells.partition_point(|cell| cell.bytes.start < bytes.end)
        }
    }

    /// The value of exactly these bytes.
    pub(crate) fn read(&self, bytes: &Range<i128>) -> Fact {
        match &self.cells[self.touching(bytes)] {
            [] => Fact::default(),
            [only] if only.bytes.start <= bytes.start && bytes.end <= only.bytes.end => {
                only.cut(bytes.clone()).fact
            }
            _ => Fact {
                parts: Some(Rc::new(self.slice(bytes).moved(-bytes.start))),
                ..self.any_of(bytes)
            },
        }
    }

    /// What holds for any value that is read from among these bytes.
    pub(crate) fn any_of(&self, bytes: &Range<i128>) -> Fact {
        let cells = &self.cells[self.touching(bytes)];
        let covered: i128 = cells
            .iter()
            .map(|cell| cell.bytes.end.min(bytes.end) - cell.bytes.start.max(bytes.start))
            .sum();
        let gap = (cells.is_empty() || covered < bytes.end - bytes.start).then(Fact::default);
        Fact::join_all(cells.iter().map(|cell| cell.fact.blurred()).chain(gap))
            .expect("there is a cell or a gap")
    }

    pub(crate) fn slice(&self, bytes: &Range<i128>) -> Self {
        let cut = |cell: &Cell| {
            cell.cut(cell.bytes.start.max(bytes.start)..cell.bytes.end.min(bytes.end))
        };
        self.cells[self.touching(bytes)].iter().map(cut).collect()
    }

    pub(crate) fn moved(mut self, distance: i128) -> Self {
        self.cells
            .iter_mut()
            .for_each(|cell| cell.bytes = cell.bytes.start + distance..cell.bytes.end + distance);
        self
    }

    /// Puts `new`, which lies within `bytes`, in the place of what those held.
    pub(crate) fn replace(&mut self, bytes: &Range<i128>, new: Self) {
        let touching = self.touching(bytes);
        let old = &self.cells[touching.clone()];
        let before = old
            .first()
            .filter(|first| first.bytes.start < bytes.start)
            .map(|first| first.cut(first.bytes.start..bytes.start));
        let after = old
            .last()
            .filter(|last| last.bytes.end > bytes.end)
            .map(|last| last.cut(bytes.end..last.bytes.end));
        self.size += new.size + before.iter().chain(&after).map(Cell::size).sum::<usize>();
        let removed = self.cells.splice(touching, before.into_iter().chain(new.cells).chain(after));
        self.size -= removed.map(|cell| cell.size()).sum::<usize>();
    }

    /// Joins `new` into `bytes`, for a write that may not happen.
    pub(crate) fn add(&mut self, bytes: &Range<i128>, new: &Self) {
        self.replace(bytes, self.slice(bytes).join(new, false));
    }

    /// What holds for both. If it `widens`, a range that would grow is given up, so that a loop comes to an end.
    pub(crate) fn join(&self, other: &Self, widens: bool) -> Self {
        let mut edges: Vec<_> = self
            .cells
            .iter()
            .chain(&other.cells)
            .flat_map(|cell| [cell.bytes.start, cell.bytes.end])
            .collect();
        edges.sort_unstable();
        edges.dedup();
        let mut joined = Vec::<Cell>::new();
        for bytes in edges.windows(2).map(|pair| pair[0]..pair[1]) {
            let [own, new] = [self, other].map(|side| {
                side.cells[side.touching(&bytes)].first().map(|cell| cell.cut(bytes.clone()))
            });
            if own.is_none() && new.is_none() {
                continue;
            }
            let is_whole =
                [&own, &new].iter().all(|side| side.as_ref().is_some_and(|cell| cell.is_whole));
            let [own, new] = [own, new].map(|side| side.map(|cell| cell.fact).unwrap_or_default());
            let mut fact = own.join(&new);
            if widens && fact.range != own.range && fact.targets == own.targets {
                fact.range = crate::range::Range::ANY;
            }
            match joined.last_mut() {
                Some(last)
                    if !is_whole
                        && !last.is_whole
                        && last.bytes.end == bytes.start
                        && last.fact == fact =>
                {
                    last.bytes.end = bytes.end
                }
                _ => joined.push(Cell { bytes, fact, is_whole }),
            }
        }
        Self::from_iter(joined)
    }

    /// The same bytes, with what `change` makes of each fact.
    pub(crate) fn map(&self, change: impl Fn(&Fact) -> Fact) -> Self {
        let changed =
            |cell: &Cell| Cell { fact: change(&cell.fact), bytes: cell.bytes.clone(), ..*cell };
        self.cells.iter().map(changed).collect()
    }
}
