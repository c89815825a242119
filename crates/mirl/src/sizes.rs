//! How large each function and each data segment came out.

use mirl_link::Placement;
use mirl_object::{Object, SymbolKind};

/// The parts of an output, each with its name and its size in bytes, in no particular order.
#[derive(Clone, Debug)]
pub struct Sizes {
    functions: Vec<(String, u64)>,
    data: Vec<(String, u64)>,
}

impl Sizes {
    /// The bodies of functions.
    pub fn functions(&self) -> &[(String, u64)] {
        &self.functions
    }

    /// Data segments, as they lie in memory.
    pub fn data(&self) -> &[(String, u64)] {
        &self.data
    }

    pub(crate) fn of_object(object: &Object<'_>) -> Self {
        // Aliases and folded functions share a body, which goes by its first name.
        let mut names = vec![""; object.functions().len()];
        for symbol in object.symbols().iter().rev() {
            if let SymbolKind::Function(index) = symbol.kind() {
                names[index as usize] = symbol.name();
            }
        }
        let bodies = object.functions().iter().map(|function| function.body().len() as u64);
        let data =
            object.segments().iter().map(|segment| (segment.name(), segment.contents().size()));
        Self { functions: owned(names.into_iter().zip(bodies)), data: owned(data) }
    }

    pub(crate) fn of_module(placement: &Placement<'_>) -> Self {
        Self {
            functions: owned(placement.function_sizes()),
            data: owned(placement.segment_sizes()),
        }
    }
}

fn owned<'a>(sizes: impl Iterator<Item = (&'a str, u64)>) -> Vec<(String, u64)> {
    sizes.map(|(name, size)| (name.to_owned(), size)).collect()
}
