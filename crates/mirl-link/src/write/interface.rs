//! Writes the imports and the exports.

use wasm_encoder::{Encode, ExportKind, ExportSection, SectionId};

use super::Writer;
use super::lists::List;
use crate::program::Target;

impl Writer<'_> {
    pub(super) fn imports(&mut self) {
        let program = self.program;
        let list = List::of(&self.layout.imports, |&target, out| {
            let import = program.import(target).expect("only imports are listed");
            import.module.encode(out);
            import.name.encode(out);
            kind(target).encode(out);
            match target {
                Target::Function(id) => {
                    self.layout.indices.types.index(program.functions[id].ty).encode(out)
                }
                Target::Global(id) => self.with_type_indices(&program.globals[id].ty).encode(out),
                Target::Tag(id) => self.encode_tag_type(id, out),
                Target::Table(id) => self.table_type(id).encode(out),
                Target::Memory(id) => self.memory_type(id).encode(out),
                Target::Data(_) | Target::Null | Target::Missing => {
                    unreachable!("these have no import")
                }
            }
        });
        self.add_list(SectionId::Import, &list);
    }

    pub(super) fn exports(&mut self) {
        let indices = &self.layout.indices;
        let mut next_global = (indices.globals.order.len() + indices.got.len()) as u32;
        let mut section = ExportSection::new();
        if let Some(name) = self.exports.memory {
            section.export(name, ExportKind::Memory, 0);
        }
        for (name, target) in self.exports.iter() {
            section.export(name, kind(target), indices.of(target).unwrap_or(next_global));
            next_global += u32::from(matches!(target, Target::Data(_)));
        }
        self.add_unless(section.is_empty(), &section);
    }
}

/// Data is exported as a global that holds its address.
fn kind(target: Target) -> ExportKind {
    match target {
        Target::Function(_) => ExportKind::Func,
        Target::Global(_) | Target::Data(_) => ExportKind::Global,
        Target::Tag(_) => ExportKind::Tag,
        Target::Table(_) => ExportKind::Table,
        Target::Memory(_) => ExportKind::Memory,
        Target::Null | Target::Missing => unreachable!("only what exists is imported or exported"),
    }
}
