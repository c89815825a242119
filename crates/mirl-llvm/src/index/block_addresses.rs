//! Numbers the labels whose address is taken, from 1 in each function.
//!
//! WebAssembly has no address for code. A number stands for one, and `indirectbr` switches on it. Globals and
//! other bodies use these numbers too, so they come from one search of the whole text. A mention in a string
//! or a comment only wastes a number.

use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::syntax::{Cursor, Name};

/// Owns its keys: the index keeps it in a cell, where a borrow would fix the index's lifetime.
#[derive(Debug, Default)]
pub(super) struct BlockAddresses {
    functions: FxHashMap<Key, FxHashMap<Key, u32>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Number(u64),
    Text(Box<[u8]>),
}

impl From<Name<'_>> for Key {
    fn from(name: Name<'_>) -> Self {
        match name {
            Name::Number(number) => Self::Number(number),
            Name::Text(text) => Self::Text(text.into()),
        }
    }
}

impl BlockAddresses {
    pub(super) fn new(text: &[u8]) -> Self {
        const KEYWORD: &[u8] = b"blockaddress";
        let mut addresses = Self::default();
        for at in memmem::find_iter(text, KEYWORD) {
            if let Ok((function, label)) = Cursor::new(text, at + KEYWORD.len()).block_address() {
                let labels = addresses.functions.entry(function.into()).or_default();
                let next = labels.len() as u32 + 1;
                labels.entry(label.into()).or_insert(next);
            }
        }
        addresses
    }

    pub(super) fn get(&self, function: Name<'_>, label: Name<'_>) -> Option<u32> {
        self.functions.get(&function.into())?.get(&label.into()).copied()
    }
}
