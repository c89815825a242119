//! Numbers the labels whose address is taken, from 1 in each function, in the order of their blocks.
//!
//! WebAssembly has no address for code. A number stands for one, and `indirectbr` switches on it. Globals and
//! other bodies use these numbers too, so they come from one search of the whole text. A mention in a string
//! or a comment only wastes a number.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::{Cursor, FunctionBody};
use crate::name::Name;

/// Owns its keys: the file keeps it in a cell, where a borrow would fix the file's lifetime.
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
    pub(super) fn new(text: &[u8], bodies: &[FunctionBody<'_>]) -> Self {
        const KEYWORD: &[u8] = b"blockaddress";
        let mut addresses = Self::default();
        for at in memmem::find_iter(text, KEYWORD) {
            if let Ok((function, label)) = Cursor::new(text, at + KEYWORD.len()).block_address() {
                let labels = addresses.functions.entry(function.into()).or_default();
                let next = labels.len() as u32 + 1;
                labels.entry(label.into()).or_insert(next);
            }
        }
        for body in bodies {
            if let Some(labels) = addresses.functions.get_mut(&body.name.into()) {
                renumber(labels, body.text);
            }
        }
        addresses
    }

    pub(super) fn get(&self, function: Name<'_>, label: Name<'_>) -> Option<u32> {
        self.functions.get(&function.into())?.get(&label.into()).copied()
    }
}

/// Numbers `labels` in the order in which they start lines of `body`. Any that start none come last, in the order that they had.
fn renumber(labels: &mut FxHashMap<Key, u32>, mut body: Cursor<'_>) {
    let mut starts = FxHashMap::default();
    while !body.at_end() {
        let (mut line, is_quoted) = (body, body.peek() == b'"');
        if (is_quoted || body.peek_at(body.peek_word().len()) == b':')
            && let Ok(label) = line.bare_name()
            && line.peek() == b':'
        {
            starts.insert(Key::from(label), body.offset());
        }
        body.skip_line();
    }
    let mut order: Vec<_> = labels.iter_mut().collect();
    order.sort_unstable_by_key(|(label, number)| {
        (starts.get(label).copied().unwrap_or(usize::MAX), **number)
    });
    (1..).zip(order).for_each(|(place, (_, number))| *number = place);
}
