//! Writes the sections that define types, functions, tables, memories, tags and globals.

use mirl_object::{Global, GlobalType, Limits, RefType, TableType, Types};
use wasm_encoder::{Encode, RawSection, SectionId};

use super::Writer;
use super::lists::List;
use crate::program::{
    Address, GlobalSource, MemoryId, OWN_MEMORY, OWN_TABLE, TableId, TagId, Target,
};

/// The attribute of a tag.
const EXCEPTION: u8 = 0;

impl Writer<'_> {
    pub(super) fn types(&mut self) {
        let (all, mut types) = (&self.program.types, Types::default());
        while let Some(first) = self.layout.indices.types.order.get(types.len()) {
            types.push_group(
                all.members(all.group_of(first.as_u32()))
                    .iter()
                    .map(|ty| self.with_type_indices(ty)),
            );
        }
        let mut data = Vec::new();
        types.encode(&mut data);
        self.add_unless(types.is_empty(), &RawSection { id: SectionId::Type as u8, data: &data });
    }

    pub(super) fn functions(&mut self) {
        let defined = self.live_functions().filter(|function| function.import().is_none());
        let list = List::of(defined, |function, out| {
            self.layout.indices.types.index(function.ty).encode(out)
        });
        self.add_list(SectionId::Function, &list);
    }

    pub(super) fn tables(&mut self) {
        let tables = &self.program.tables;
        let defined =
            self.layout.indices.tables.order.iter().filter(|&&id| tables[id].import.is_none());
        let list = List::of(defined, |&id, out| match tables[id].definition {
            Some((file, table)) => self.relocator().renumber(file, table).encode(out),
            None => self.table_type(id).encode(out),
        });
        self.add_list(SectionId::Table, &list);
    }

    pub(super) fn table_type(&self, id: TableId) -> TableType {
        if id != OWN_TABLE {
            return self.with_type_indices(&self.program.tables[id].ty);
        }
        let minimum =
            u64::from(self.program.first_slot) + self.layout.indices.elements.order.len() as u64;
        let is_fixed = !self.options.growable_table && !self.program.imports_table;
        TableType::new(
            RefType::FUNCREF,
            Limits::new(minimum, is_fixed.then_some(minimum)).with_64(self.program.memory64),
        )
    }

    pub(super) fn memories(&mut self) {
        let all = self.layout.indices.memories.order.iter();
        let defined = all.filter(|&&id| self.program.memories[id].import.is_none());
        let list = List::of(defined, |&id, out| self.memory_type(id).encode(out));
        self.add_list(SectionId::Memory, &list);
    }

    pub(super) fn memory_type(&self, id: MemoryId) -> Limits {
        if id != OWN_MEMORY {
            return self.program.memories[id].limits;
        }
        let limits = Limits::new(self.layout.memory.pages, self.layout.memory.max_pages);
        limits.with_64(self.program.memory64).with_shared(self.program.shared_memory)
    }

    pub(super) fn tags(&mut self) {
        let defined = self
            .layout
            .indices
            .tags
            .order
            .iter()
            .filter(|&&id| self.program.tags[id].import.is_none());
        let list = List::of(defined, |&id, out| self.encode_tag_type(id, out));
        self.add_list(SectionId::Tag, &list);
    }

    pub(super) fn encode_tag_type(&self, id: TagId, out: &mut Vec<u8>) {
        out.push(EXCEPTION);
        self.layout.indices.types.index(self.program.tags[id].ty).encode(out);
    }

    /// Data is exported as a constant global that holds its address, or its offset if each thread has
    /// its own. Those come after all others.
    pub(super) fn globals(&mut self) {
        let (program, relocator, mut list) = (self.program, self.relocator(), List::default());
        let holding_pointer = |mutable, value| {
            Global::with_init(GlobalType::new(program.pointer_type(), mutable), self.pointer(value))
        };
        for global in self.live_globals() {
            let mutable = global.ty.is_mutable();
            let definition = match global.source {
                GlobalSource::Object(file, own) => match own.address() {
                    Some(reloc) => Global::with_init(
                        global.ty,
                        self.pointer(relocator.value(&program.objects[file], reloc)),
                    ),
                    None => relocator.renumber(file, own),
                },
                GlobalSource::Generated(value) => {
                    holding_pointer(mutable, self.layout.memory.value(value))
                }
                GlobalSource::Flag => Global::new(global.ty, 0),
                GlobalSource::Import(_) => continue,
            };
            definition.encode(list.push());
        }
        for (target, _) in self.layout.indices.got_entries() {
            let is_set_later = program.base_of(target).is_some() || program.is_per_thread(target);
            holding_pointer(is_set_later, relocator.address(target)).encode(list.push());
        }
        for (_, target) in
            self.exports.iter().filter(|(_, target)| matches!(target, Target::Data(_)))
        {
            let base =
                if program.is_per_thread(target) { Address::TlsBase } else { Address::Constant(0) };
            holding_pointer(false, relocator.address(target) - self.layout.memory.value(base))
                .encode(list.push());
        }
        self.add_list(SectionId::Global, &list);
    }
}
