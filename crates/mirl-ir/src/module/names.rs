//! Distinct names, numbered in the order of their arrival and stored end to end.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use crate::table::Layers;

#[derive(Clone, Debug, Default)]
pub(super) struct NameTable(Layers<Names>);

/// The names that one module has added.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    /// The number of the first.
    pub(super) first: usize,
    text: String,
    spans: Vec<Range<usize>>,
    /// Positions in `spans`.
    positions: HashTable<u32>,
}

impl Names {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    #[inline]
    fn find(&self, hash: u64, name: &[u8]) -> Option<u32> {
        let bytes = |position: u32| &self.text.as_bytes()[self.spans[position as usize].clone()];
        let position = self.positions.find(hash, |&position| bytes(position) == name)?;
        Some(self.first as u32 + position)
    }

    /// Gives `name` to `position`, which may be the next one. If it is taken, the error is the number that has it.
    fn put(&mut self, position: usize, hash: u64, name: &str) -> Result<u32, u32> {
        let Self { first, text, spans, positions } = self;
        let bytes = |position: u32| &text.as_bytes()[spans[position as usize].clone()];
        let entry = positions.entry(
            hash,
            |&known| bytes(known) == name.as_bytes(),
            |&known| FxBuildHasher.hash_one(bytes(known)),
        );
        match entry {
            Entry::Occupied(known) => return Err(*first as u32 + known.get()),
            Entry::Vacant(free) => free.insert(position as u32),
        };
        let span = text.len()..text.len() + name.len();
        text.push_str(name);
        match spans.get_mut(position) {
            Some(old) => *old = span,
            None => spans.push(span),
        }
        Ok((*first + position) as u32)
    }
}

impl NameTable {
    /// The number of a new name, or as an error that of the same name from before.
    pub(super) fn insert(&mut self, name: &str) -> Result<u32, u32> {
        let hash = FxBuildHasher.hash_one(name.as_bytes());
        if let Some(known) = self.0.below().find_map(|names| names.find(hash, name.as_bytes())) {
            return Err(known);
        }
        let own = self.0.top_mut();
        own.put(own.spans.len(), hash, name)
    }

    /// `stem.number`, or the same with the first later number that is free.
    pub(super) fn unused(&self, stem: &str, number: usize) -> String {
        let mut names = (number..).map(|number| format!("{stem}.{number}"));
        names.find(|name| self.find(name.as_bytes()).is_none()).expect("the table is finite")
    }

    /// Whether the name of `number` came with a fork, and so cannot be changed.
    pub(super) fn is_inherited(&self, number: u32) -> bool {
        (number as usize) < self.0.top().first
    }

    /// Frees the name of `number`, which is not inherited, by adding a suffix to it.
    pub(super) fn rename(&mut self, number: u32) {
        let old_hash = FxBuildHasher.hash_one(self.get(number).as_bytes());
        let name = self.unused(self.get(number), number as usize);
        let own = self.0.top_mut();
        let position = number as usize - own.first;
        let entry = own.positions.find_entry(old_hash, |&known| known as usize == position);
        entry.expect("each name is in the table").remove();
        let hash = FxBuildHasher.hash_one(name.as_bytes());
        own.put(position, hash, &name).expect("the name is unused");
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<u32> {
        let hash = FxBuildHasher.hash_one(name);
        let inherited = || self.0.below().find_map(|names| names.find(hash, name));
        self.0.top().find(hash, name).or_else(inherited)
    }

    pub(super) fn get(&self, number: u32) -> &str {
        let names = self.0.all().find(|names| names.first <= number as usize);
        let names = names.expect("the oldest layer starts at zero");
        &names.text[names.spans[number as usize - names.first].clone()]
    }

    pub(super) fn len(&self) -> usize {
        self.0.top().first + self.0.top().spans.len()
    }

    pub(super) fn fork(&self) -> Self {
        Self(self.0.fork(Names { first: self.len(), ..Names::default() }))
    }

    /// The names that were added since the table was forked.
    pub(super) fn into_top(self) -> Names {
        self.0.into_top()
    }

    /// All the names as one layer.
    pub(super) fn flattened(&self) -> Names {
        let mut flat = Self::default();
        (0..self.len()).for_each(|number| _ = flat.insert(self.get(number as u32)));
        flat.into_top()
    }
}
