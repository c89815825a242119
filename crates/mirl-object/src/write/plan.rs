//! Gives every symbol the index, address and table slot that it has if the object stands alone.
//!
//! A linker replaces them all. They make the object a valid module that a disassembler can read.
//! Cost: two visits of each symbol, and one of each relocation.

use crate::model::{FIRST_SLOT, Object};
use crate::reloc::{Reloc, RelocValue};
use crate::symbol::SymbolKind;

#[derive(Default)]
pub(super) struct Plan {
    pub(super) imported_functions: u32,
    imported_globals: u32,
    imported_tags: u32,
    pub(super) has_table: bool,
    /// By symbol: the index of a function, global or tag in wasm's index space, and otherwise 0.
    pub(super) indices: Vec<u32>,
    /// By function index: its table slot, or 0 if its address is not taken.
    slots: Vec<u32>,
    /// The function in each slot from [`FIRST_SLOT`] on.
    pub(super) elements: Vec<u32>,
    /// By segment.
    pub(super) addresses: Vec<u64>,
    pub(super) data_end: u64,
    /// By function: where its body starts, once the code section is made.
    pub(super) code_offsets: Vec<usize>,
}

impl Plan {
    pub(super) fn new(object: &Object<'_>) -> Self {
        let mut plan = Self::default();
        plan.number_symbols(object);
        plan.fill_table(object);
        plan.place_segments(object);
        plan
    }

    /// What a hole holds, before its addend.
    pub(super) fn value(&self, object: &Object<'_>, reloc: &Reloc) -> u64 {
        let symbol = reloc.index as usize;
        match reloc.kind.value() {
            RelocValue::TypeIndex => reloc.index.into(),
            RelocValue::FunctionIndex | RelocValue::GlobalIndex | RelocValue::TagIndex => {
                self.indices[symbol].into()
            }
            RelocValue::TableSlot => self.slots[self.indices[symbol] as usize].into(),
            _ => match object.symbols[symbol].kind {
                SymbolKind::Data { segment, offset, .. } => {
                    self.addresses[segment as usize] + offset
                }
                SymbolKind::Function(function) => {
                    self.code_offsets.get(function as usize).map_or(0, |&start| start as u64)
                }
                _ => 0,
            },
        }
    }

    fn number_symbols(&mut self, object: &Object<'_>) {
        self.indices = vec![0; object.symbols.len()];
        for (symbol, index) in object.symbols.iter().zip(&mut self.indices) {
            let imported = match symbol.kind {
                SymbolKind::UndefinedFunction { .. } => &mut self.imported_functions,
                SymbolKind::UndefinedGlobal(_) => &mut self.imported_globals,
                SymbolKind::UndefinedTag { .. } => &mut self.imported_tags,
                _ => continue,
            };
            *index = *imported;
            *imported += 1;
        }
        for (symbol, index) in object.symbols.iter().zip(&mut self.indices) {
            match symbol.kind {
                SymbolKind::Function(function) => *index = self.imported_functions + function,
                SymbolKind::Global(global) => *index = self.imported_globals + global,
                SymbolKind::Tag(tag) => *index = self.imported_tags + tag,
                SymbolKind::FunctionTable => self.has_table = true,
                _ => {}
            }
        }
    }

    fn fill_table(&mut self, object: &Object<'_>) {
        self.slots = vec![0; self.imported_functions as usize + object.functions.len()];
        let in_code = object.functions.iter().flat_map(|function| &function.relocs);
        let in_data = object.segments.iter().flat_map(|segment| &segment.relocs);
        for reloc in in_code.chain(in_data) {
            match reloc.kind.value() {
                // Without reference-types, its type is the only hole in a `call_indirect`.
                RelocValue::TypeIndex => self.has_table = true,
                RelocValue::TableSlot => self.give_slot(self.indices[reloc.index as usize]),
                _ => {}
            }
        }
    }

    fn give_slot(&mut self, function: u32) {
        self.has_table = true;
        if self.slots[function as usize] == 0 {
            self.slots[function as usize] = FIRST_SLOT + self.elements.len() as u32;
            self.elements.push(function);
        }
    }

    fn place_segments(&mut self, object: &Object<'_>) {
        self.addresses.reserve_exact(object.segments.len());
        for segment in &object.segments {
            let address = self.data_end.next_multiple_of(1 << segment.align_log2);
            self.addresses.push(address);
            self.data_end = address + segment.contents.size();
        }
    }
}
