//! Distinct names, numbered in the order of their arrival and stored end to end.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug, Default)]
pub(super) struct NameTable {
    text: String,
    ends: Vec<usize>,
    numbers: HashTable<u32>,
}

fn slice<'a>(text: &'a str, ends: &[usize], number: u32) -> &'a [u8] {
    let start = number.checked_sub(1).map_or(0, |previous| ends[previous as usize]);
    &text.as_bytes()[start..ends[number as usize]]
}

impl NameTable {
    /// The number of a new name, or as an error that of the same name from before.
    pub(super) fn insert(&mut self, name: &str) -> Result<u32, u32> {
        let Self { text, ends, numbers } = self;
        let entry = numbers.entry(
            FxBuildHasher.hash_one(name.as_bytes()),
            |&number| slice(text, ends, number) == name.as_bytes(),
            |&number| FxBuildHasher.hash_one(slice(text, ends, number)),
        );
        match entry {
            Entry::Occupied(known) => Err(*known.get()),
            Entry::Vacant(free) => {
                let number = *free.insert(ends.len() as u32).get();
                text.push_str(name);
                ends.push(text.len());
                Ok(number)
            }
        }
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<u32> {
        let hash = FxBuildHasher.hash_one(name);
        self.numbers.find(hash, |&number| slice(&self.text, &self.ends, number) == name).copied()
    }

    pub(super) fn get(&self, number: u32) -> &str {
        let end = self.ends[number as usize];
        &self.text[end - slice(&self.text, &self.ends, number).len()..end]
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }
}
