//! Numbers the labels whose address is taken, from 1 in each function, in the order of their blocks.
//!
//! WebAssembly has no address for code. A number stands for one, and `indirectbr` switches on it. Globals and
//! other bodies use these numbers too, so they come from one search of the whole text. A mention in a string
//! or a comment only wastes a number.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::{Cursor, FunctionBody};
use crate::name::Name;

/// LLVM cuts the names of blocks at 1,024 bytes, each of which may be escaped.
const LONGEST_LABEL: usize = 4096;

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
fn renumber(labels: &mut FxHashMap<Key, u32>, body: Cursor<'_>) {
    let (mut starts, text) = (FxHashMap::default(), body.rest());
    for colon in memchr::memchr_iter(b':', text) {
        let before = &text[colon.saturating_sub(LONGEST_LABEL)..colon];
        let Some(line_end) = mirl_text::last_line_end(before) else { continue };
        let mut line = body.moved_to(body.offset() + colon - before.len() + line_end);
        if let Ok(label) = line.bare_name()
            && line.offset() == body.offset() + colon
        {
            starts.insert(Key::from(label), colon);
        }
    }
    let mut order: Vec<_> = labels.iter_mut().collect();
    order.sort_unstable_by_key(|(label, number)| {
        (starts.get(label).copied().unwrap_or(usize::MAX), **number)
    });
    (1..).zip(order).for_each(|(place, (_, number))| *number = place);
}
