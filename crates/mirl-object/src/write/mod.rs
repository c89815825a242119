//! Writes an object in its binary form, with the sections in the order that LLVM's reader demands.
//!
//! Invariant: the buffer is sized once, from a bound, and each byte of code and data is copied once.
//! Cost: linear, but for one sort of the members of comdats.

mod linking;
mod plan;
mod sections;
mod sink;

use crate::error::ObjectError;
use crate::model::Object;
use crate::reloc::{Reloc, RelocValue};
use crate::symbol::{Symbol, SymbolKind};
use plan::Plan;
use sink::Sink;

impl Object<'_> {
    /// The binary form, which `wasm-ld` reads.
    ///
    /// The format has no way to leave out zeroes, so here a zeroed segment takes its whole size.
    pub fn write(&self) -> Result<Vec<u8>, ObjectError> {
        self.check()?;
        let capacity = i32::try_from(size_bound(self)).map_err(|_| ObjectError::TooLarge)? as usize;
        let mut writer = Writer {
            object: self,
            plan: Plan::new(self),
            out: Sink::new(capacity),
            code: Placed::default(),
            data: Placed::default(),
            first_custom_section: 0,
        };
        writer.module_sections();
        writer.linking_sections();
        debug_assert!(writer.out.bytes.len() <= capacity, "the bound on the size is too low");
        Ok(writer.out.bytes)
    }
}

struct Writer<'o> {
    object: &'o Object<'o>,
    plan: Plan,
    out: Sink,
    code: Placed,
    data: Placed,
    first_custom_section: u32,
}

/// Where the functions or the segments went.
#[derive(Default)]
struct Placed {
    /// The index of their section in the file.
    section: u32,
    /// The offset of each one's bytes in that section.
    offsets: Vec<u32>,
}

impl Writer<'_> {
    /// Appends `bytes`, with provisional values in their holes.
    fn relocated(&mut self, bytes: &[u8], relocs: &[Reloc]) {
        let start = self.out.bytes.len();
        self.out.bytes.extend_from_slice(bytes);
        for reloc in relocs {
            let value = self.provisional_value(reloc).wrapping_add_signed(reloc.addend);
            reloc.kind.hole().fill(&mut self.out.bytes[start + reloc.offset as usize..], value);
        }
    }

    fn provisional_value(&self, reloc: &Reloc) -> u64 {
        let symbol = reloc.index as usize;
        match reloc.kind.value() {
            RelocValue::TypeIndex => reloc.index.into(),
            RelocValue::FunctionIndex | RelocValue::GlobalIndex => self.plan.indices[symbol].into(),
            RelocValue::TableSlot => self.plan.slots[self.plan.indices[symbol] as usize].into(),
            RelocValue::TableNumber | RelocValue::SectionOffset => 0,
            RelocValue::Address | RelocValue::TlsOffset | RelocValue::FunctionOffset => {
                match self.object.symbols[symbol].kind {
                    SymbolKind::Data { segment, offset, .. } => {
                        self.plan.addresses[segment as usize] + offset
                    }
                    SymbolKind::Function(function) => self.code.offsets[function as usize].into(),
                    _ => 0,
                }
            }
        }
    }
}

/// At least the size of the binary form.
fn size_bound(object: &Object<'_>) -> u128 {
    /// The frames of all sections but the custom ones, and the imports of the memory and the table.
    const FIXED: u128 = 512;
    /// The counts, indices and flags of any one item, in all the sections that mention it.
    const ITEM: u128 = 64;
    const RELOC: usize = 21;

    fn sum<T>(items: &[T], size: impl Fn(&T) -> u128) -> u128 {
        items.iter().map(|item| ITEM + size(item)).sum()
    }
    let symbol = |symbol: &Symbol<'_>| {
        let own_names = [&symbol.import_module, &symbol.import_name, &symbol.export_name];
        2 * symbol.name.len()
            + own_names.into_iter().flatten().map(|name| name.len()).sum::<usize>()
    };
    FIXED
        + sum(&object.types, |ty| 6 * (ty.params().len() + ty.results().len()) as u128)
        + sum(&object.symbols, |item| symbol(item) as u128)
        + sum(&object.functions, |item| (item.body.len() + RELOC * item.relocs.len()) as u128)
        + sum(&object.globals, |_| 0)
        + sum(&object.segments, |item| u128::from(item.contents.size()))
        + sum(&object.segments, |item| (item.name.len() + RELOC * item.relocs.len()) as u128)
        + sum(&object.init_functions, |_| 0)
        + sum(&object.comdats, |name| name.len() as u128)
        + sum(&object.features, |item| item.name.len() as u128)
        + sum(&object.custom_sections, |item| {
            (2 * item.name.len() + item.bytes.len() + RELOC * item.relocs.len()) as u128
        })
}
