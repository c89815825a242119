//! Gives every symbol the index, address and table slot that it has if the object stands alone.
//!
//! A linker replaces them all. They make the object a valid module that a disassembler can read.
//! Cost: a few visits of each symbol, and one of each relocation.

use crate::model::{FIRST_TABLE_SLOT, Object};
use crate::reloc::{Reloc, RelocKind, RelocValue};
use crate::symbol::SymbolKind;

#[derive(Default)]
pub(super) struct Plan {
    pub(super) imported_functions: u32,
    /// Whether the object imports the table of functions, which then has the index 0.
    pub(super) has_table: bool,
    pub(super) has_other_tables: bool,
    pub(super) imports_other_tables: bool,
    /// By symbol: its index in wasm's index space of its kind. It is 0 for data and sections.
    pub(super) indices: Vec<u32>,
    /// The functions and data that have an entry in the global offset table, sorted. Each is an imported global.
    pub(super) got: Vec<u32>,
    /// The index of the first of those globals.
    got_start: u32,
    /// By function index: its table slot, or 0 if its address is not taken.
    slots: Vec<u32>,
    /// The function in each slot from [`FIRST_TABLE_SLOT`] on.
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
        plan.find_got_entries(object);
        plan.number_symbols(object);
        plan.fill_table(object);
        plan.number_tables_and_memories(object);
        plan.place_segments(object);
        plan
    }

    /// The provisional value of a relocation, before its addend.
    pub(super) fn value(&self, object: &Object<'_>, reloc: &Reloc) -> u64 {
        let symbol = reloc.index as usize;
        match reloc.kind.value() {
            RelocValue::TypeIndex | RelocValue::ElementIndex => reloc.index.into(),
            RelocValue::DataIndex => object.segments.len() as u64 + u64::from(reloc.index),
            RelocValue::GlobalIndex if let Ok(entry) = self.got.binary_search(&reloc.index) => {
                u64::from(self.got_start) + entry as u64
            }
            RelocValue::FunctionIndex
            | RelocValue::GlobalIndex
            | RelocValue::TagIndex
            | RelocValue::TableNumber
            | RelocValue::MemoryIndex => self.indices[symbol].into(),
            RelocValue::TableSlot => self.slots[self.indices[symbol] as usize].into(),
            RelocValue::SlotFromBase => {
                self.slots[self.indices[symbol] as usize].saturating_sub(FIRST_TABLE_SLOT).into()
            }
            RelocValue::Address
            | RelocValue::AddressFromSite
            | RelocValue::TlsOffset
            | RelocValue::FunctionOffset
            | RelocValue::SectionOffset => self.position(object.symbols[symbol].kind),
        }
    }

    /// The address of defined data, or the offset of a defined function's body. Otherwise 0.
    fn position(&self, kind: SymbolKind) -> u64 {
        if let SymbolKind::Data { segment, offset, .. } = kind {
            self.addresses[segment as usize] + offset
        } else if let SymbolKind::Function(function) = kind {
            self.code_offsets.get(function as usize).map_or(0, |&start| start as u64)
        } else {
            0
        }
    }

    fn find_got_entries(&mut self, object: &Object<'_>) {
        let relocs = object.functions.iter().flat_map(|function| &function.relocs);
        let globals = relocs.filter(|reloc| reloc.kind.value() == RelocValue::GlobalIndex);
        let symbols = globals.map(|reloc| reloc.index);
        self.got = symbols.filter(|&it| !object.symbols[it as usize].kind.is_global()).collect();
        self.got.sort_unstable();
        self.got.dedup();
    }

    fn number_symbols(&mut self, object: &Object<'_>) {
        let count = |is_import: fn(SymbolKind) -> bool| {
            object.symbols.iter().filter(|symbol| is_import(symbol.kind)).count() as u32
        };
        self.imported_functions = count(|kind| kind.is_function() && !kind.is_defined());
        self.got_start = count(|kind| kind.is_global() && !kind.is_defined());
        let imported_globals = self.got_start + self.got.len() as u32;
        let imported_tags = count(|kind| kind.is_tag() && !kind.is_defined());

        let (mut functions, mut globals, mut tags) = (0, 0, 0);
        let next = |imports: &mut u32| std::mem::replace(imports, *imports + 1);
        self.indices.reserve_exact(object.symbols.len());
        for symbol in &object.symbols {
            self.has_table |= matches!(symbol.kind, SymbolKind::FunctionTable);
            self.indices.push(match symbol.kind {
                SymbolKind::UndefinedFunction { .. } => next(&mut functions),
                SymbolKind::UndefinedGlobal(_) => next(&mut globals),
                SymbolKind::UndefinedTag { .. } => next(&mut tags),
                SymbolKind::Function(function) => self.imported_functions + function,
                SymbolKind::Global(global) => imported_globals + global,
                SymbolKind::Tag(tag) => imported_tags + tag,
                SymbolKind::Data { .. }
                | SymbolKind::UndefinedData
                | SymbolKind::FunctionTable
                | SymbolKind::Table(_)
                | SymbolKind::UndefinedTable(_)
                | SymbolKind::DefaultMemory
                | SymbolKind::Memory(_)
                | SymbolKind::UndefinedMemory(_)
                | SymbolKind::Section(_) => 0,
            });
        }
    }

    /// The table of functions and the default memory come first, if the object has them.
    fn number_tables_and_memories(&mut self, object: &Object<'_>) {
        let (mut tables, mut memories) = (u32::from(self.has_table), u32::from(!object.standalone));
        for (symbol, index) in object.symbols.iter().zip(&mut self.indices) {
            if let SymbolKind::UndefinedTable(_) = symbol.kind {
                (*index, tables) = (tables, tables + 1);
            } else if let SymbolKind::UndefinedMemory(_) = symbol.kind {
                (*index, memories) = (memories, memories + 1);
            }
        }
        self.imports_other_tables = tables > u32::from(self.has_table);
        self.has_other_tables = self.imports_other_tables || !object.tables.is_empty();
        if object.tables.is_empty() && object.memories.is_empty() {
            return;
        }
        for (symbol, index) in object.symbols.iter().zip(&mut self.indices) {
            if let SymbolKind::Table(table) = symbol.kind {
                *index = tables + table;
            } else if let SymbolKind::Memory(memory) = symbol.kind {
                *index = memories + memory;
            }
        }
    }

    fn fill_table(&mut self, object: &Object<'_>) {
        self.slots = vec![0; self.imported_functions as usize + object.functions.len()];
        let in_code = object.functions.iter().flat_map(|function| &function.relocs);
        let in_data = object.segments.iter().flat_map(|segment| &segment.relocs);
        for reloc in in_code.chain(in_data) {
            let value = reloc.kind.value();
            // Without reference-types, its type is the only relocation in a `call_indirect`.
            self.has_table |= reloc.kind == RelocKind::TypeIndexLeb && !object.standalone;
            if matches!(value, RelocValue::TableSlot | RelocValue::SlotFromBase) {
                self.give_slot(self.indices[reloc.index as usize]);
            }
        }
    }

    fn give_slot(&mut self, function: u32) {
        self.has_table = true;
        if self.slots[function as usize] == 0 {
            self.slots[function as usize] = FIRST_TABLE_SLOT + self.elements.len() as u32;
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
