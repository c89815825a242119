//! The WebAssembly code that a body was read from, with which a compiler can do no worse than its input.

use crate::{HeapType, Signature, Symbol};

/// The locals and the code of a function, without the indices that depend on the module around it.
#[derive(Clone, Debug, Default)]
pub struct OriginalCode<'a> {
    /// All else, with each constant and offset in its shortest form.
    pub bytes: Vec<u8>,
    /// Each index, after the position in `bytes` before which it belongs.
    pub indices: Vec<(usize, OriginalIndex<'a>)>,
    /// The locals that have names, by rising index.
    pub local_names: Vec<(u32, &'a str)>,
}

/// What an index in [`OriginalCode`] stands for.
#[derive(Clone, Copy, Debug)]
pub enum OriginalIndex<'a> {
    /// A function, a global, a tag, a table, a memory or a segment.
    Symbol(Symbol),
    /// The memory of an access. It follows the alignment, which does not yet say so.
    AccessedMemory(Symbol),
    /// The defined type that a reference refers to.
    Referent(HeapType),
    /// The defined type that an instruction works on.
    Operand(HeapType),
    /// The type of a block.
    Block(&'a Signature),
    /// The type of a call through a table.
    Call(&'a Signature),
}

impl OriginalCode<'_> {
    /// The size in bytes, if each index takes one.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.indices.len()
    }

    /// The symbols that the code names.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        use OriginalIndex::*;
        self.indices.iter().filter_map(|&(_, index)| match index {
            Symbol(symbol) | AccessedMemory(symbol) => Some(symbol),
            Referent(_) | Operand(_) | Block(_) | Call(_) => None,
        })
    }
}
