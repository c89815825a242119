//! How large each function and each piece of data came out.

use mirl_link::internal::Placement;
use mirl_object::internal::{Object, SymbolKind};

/// Names with their sizes in bytes, in no particular order.
#[derive(Debug)]
pub struct Sizes {
    /// The bodies of functions.
    pub functions: Vec<(String, u64)>,
    /// Data segments, as they lie in memory.
    pub data: Vec<(String, u64)>,
}

impl Sizes {
    pub(super) fn of_object(object: &Object<'_>) -> Self {
        // Aliases and merged functions share a body, which goes by its first name.
        let mut names = vec![""; object.functions.len()];
        for symbol in object.symbols.iter().rev() {
            if let SymbolKind::Function(index) = symbol.kind {
                names[index as usize] = &symbol.name;
            }
        }
        let bodies = object.functions.iter().map(|function| function.body.len() as u64);
        let data = object.segments.iter().map(|segment| (&*segment.name, segment.contents.size()));
        Self { functions: owned(names.into_iter().zip(bodies)), data: owned(data) }
    }

    pub(super) fn of_module(placement: &Placement<'_>) -> Self {
        Self {
            functions: owned(placement.function_sizes()),
            data: owned(placement.segment_sizes()),
        }
    }
}

fn owned<'a>(sizes: impl Iterator<Item = (&'a str, u64)>) -> Vec<(String, u64)> {
    sizes.map(|(name, size)| (name.to_owned(), size)).collect()
}
