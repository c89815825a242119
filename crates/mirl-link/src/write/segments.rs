//! Writes the element segments, and the code with the data segments. The linker's own come before the objects'.

use cranelift_entity::EntitySet;
use mirl_object::{ConstExpr, ConstOp, DataMode, ElementMode, ElementSegment, Elements, RefType};
use wasm_encoder::{DataCountSection, Encode, RawSection, SectionId};

use super::Writer;
use super::lists::List;
use crate::live::Live;
use crate::program::{FunctionId, GlobalId, MEMORY_BASE, OWN_TABLE, TABLE_BASE};

impl Writer<'_> {
    pub(super) fn elements(&mut self, live: &Live) {
        let (indices, mut list) = (&self.layout.indices, List::default());
        let of_functions = |mode, functions: &[FunctionId]| {
            let functions = functions.iter().map(|&id| indices.functions.index(id));
            ElementSegment::new(mode, RefType::FUNC, Elements::Functions(functions.collect()))
        };
        if !indices.elements.order.is_empty() {
            let offset = self.segment_start(TABLE_BASE, self.program.first_slot.into());
            let mode = ElementMode::Active { table: indices.tables.index(OWN_TABLE), offset };
            of_functions(mode, &indices.elements.order).encode(list.push());
        }
        for &id in &indices.element_segments.order {
            let (file, segment) = self.program.element_segments[id];
            self.relocator().renumber(file, segment).encode(list.push());
        }
        let undeclared = self.undeclared_functions(live);
        if !undeclared.is_empty() {
            of_functions(ElementMode::Declarative, &undeclared).encode(list.push());
        }
        self.add_list(SectionId::Element, &list);
    }

    /// The functions that code takes with `ref.func`, and that no export, segment or constant expression names.
    fn undeclared_functions(&self, live: &Live) -> Vec<FunctionId> {
        let mut exported = EntitySet::new();
        exported.extend(self.exports.iter().filter_map(|(_, target)| target.function()));
        let is_declared = |id| {
            exported.contains(id) || live.declared.contains(id) || live.address_taken.contains(id)
        };
        live.referenced.iter().filter(|&id| !is_declared(id)).collect()
    }

    /// Returns where the contents of the code section start.
    pub(super) fn code_and_data(&mut self, live: &Live) -> usize {
        let (code, runs) = (&self.layout.code.bytes, &self.layout.image.runs);
        let mut data = List::of(runs, |run, out| {
            self.run_mode(run.address).encode(out);
            run.bytes.as_slice().encode(out);
        });
        for &id in &self.layout.indices.data_segments.order {
            let ((file, segment), out) = (self.program.data_segments[id], data.push());
            self.relocator().renumber(file, segment.mode()).encode(out);
            segment.bytes().encode(out);
        }
        let needs_count = live.counts_data || self.program.shared_memory && !runs.is_empty();
        self.add_unless(!needs_count, &DataCountSection { count: data.count });
        self.positions.code = self.positions.count;
        self.add_unless(code.is_empty(), &RawSection { id: SectionId::Code as u8, data: code });
        let code_offset = self.module.len() - code.len();
        self.positions.data = self.positions.count;
        self.add_list(SectionId::Data, &data);
        code_offset
    }

    /// Active segments would overwrite a shared memory each time a thread makes its instance.
    pub(super) fn run_mode(&self, address: u64) -> DataMode {
        match self.program.shared_memory {
            true => DataMode::Passive,
            false => {
                DataMode::Active { memory: 0, offset: self.segment_start(MEMORY_BASE, address) }
            }
        }
    }

    /// Where a segment of data or of the table starts. In position-independent output that is always its `base`.
    fn segment_start(&self, base: GlobalId, start: u64) -> ConstExpr {
        match self.program.is_pic() {
            true => ConstOp::Global(self.layout.indices.globals.index(base)).into(),
            false => self.pointer(start).into(),
        }
    }
}
