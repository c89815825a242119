//! Writes a laid-out program as a module. An empty section is left out.
//!
//! Invariant: nothing here can fail, or changes an index, an address or an offset in the code.

mod definitions;
mod dylink;
mod interface;
mod lists;
mod metadata;
mod names;
mod relocs;
mod segments;

use mirl_object::internal::Renumber;
use mirl_object::{ConstOp, DYLINK_SECTION, FEATURES_SECTION, PRODUCERS_SECTION};
use wasm_encoder::{CustomSection, Module, Section, SectionId, StartSection};

use self::lists::{List, ListSection};
use self::relocs::Positions;
use crate::custom::Joined;
use crate::exports::Exports;
use crate::layout::{Layout, Relocator};
use crate::live::Live;
use crate::options::Options;
use crate::program::{FunctionDef, FunctionId, GlobalDef, Program, TypeId};

/// The custom sections that a loader looks for only at the start. Only a standalone object can state one.
const LEADING_SECTIONS: [&str; 2] = [DYLINK_SECTION, "dylink"];

/// A module that is written up to its custom sections.
#[derive(Clone)]
pub(crate) struct Unfinished {
    module: Module,
    positions: Positions,
    /// Where the contents of the code section start.
    pub(crate) code_offset: usize,
}

pub(crate) struct Writer<'l> {
    program: &'l Program<'l>,
    layout: &'l Layout,
    options: &'l Options,
    exports: &'l Exports<'l>,
    module: Module,
    positions: Positions,
}

impl<'l> Writer<'l> {
    pub(crate) fn new(
        program: &'l Program<'l>,
        layout: &'l Layout,
        options: &'l Options,
        exports: &'l Exports<'l>,
    ) -> Self {
        Self {
            program,
            layout,
            options,
            exports,
            module: Module::new(),
            positions: Positions::default(),
        }
    }

    /// Writes all of wasm's own sections, with the function `start` in the start section.
    pub(crate) fn up_to_data(mut self, start: Option<FunctionId>, live: &Live) -> Unfinished {
        self.dylink();
        let stated = self.program.objects.values().flat_map(|file| file.sections.iter().flatten());
        for section in stated.filter(|section| LEADING_SECTIONS.contains(&section.name())) {
            self.add_custom(section.name(), section.bytes());
        }
        self.types();
        self.imports();
        self.functions();
        self.tables();
        self.memories();
        self.tags();
        self.globals();
        self.exports();
        if let Some(start) = start {
            let function_index = self.layout.indices.functions.index(start);
            self.add(&StartSection { function_index });
        }
        self.elements(live);
        let code_offset = self.code_and_data(live);
        Unfinished { module: self.module, positions: self.positions, code_offset }
    }

    /// Ends a module with the objects' custom sections and the linker's own. If it has a `debug_url`, that
    /// takes the place of its DWARF.
    pub(crate) fn finish(
        mut self,
        unfinished: Unfinished,
        live: &Live,
        joined: &Joined<'_>,
        debug_url: Option<&str>,
    ) -> Vec<u8> {
        (self.module, self.positions) = (unfinished.module, unfinished.positions);
        let mut has_names = false;
        for (name, bytes) in &joined.sections.list {
            // LLVM wants the names before these, which a standalone object may state as bytes.
            if !has_names && [PRODUCERS_SECTION, FEATURES_SECTION].contains(name) {
                self.names(live);
                has_names = true;
            }
            let is_kept = (debug_url.is_none() || !name.starts_with(".debug_"))
                && !LEADING_SECTIONS.contains(name);
            self.positions.custom.push(is_kept.then_some(self.positions.count));
            if is_kept {
                self.add_custom(name, bytes);
            }
        }
        if self.options.emit_relocs {
            self.relocs(live, joined);
        }
        if !has_names {
            self.names(live);
        }
        self.metadata(debug_url);
        self.module.finish()
    }

    fn add(&mut self, section: &impl Section) {
        self.module.section(section);
        self.positions.count += 1;
    }

    fn add_custom(&mut self, name: &str, bytes: &[u8]) {
        self.add(&CustomSection { name: name.into(), data: bytes.into() });
    }

    fn add_unless(&mut self, is_empty: bool, section: &impl Section) {
        if !is_empty {
            self.add(section);
        }
    }

    fn add_list(&mut self, id: SectionId, list: &List) {
        if list.count > 0 {
            self.add(&ListSection(id, list));
        }
    }

    fn relocator(&self) -> Relocator<'l> {
        Relocator::new(self.program, self.layout)
    }

    /// A type of the program, with the module's indices in place of ids.
    fn with_type_indices<T: Renumber>(&self, ty: &T) -> T {
        ty.with_types(|id| self.layout.indices.types.index(TypeId::from_u32(id)))
    }

    fn live_functions(&self) -> impl Iterator<Item = &'l FunctionDef<'l>> {
        self.layout.indices.functions.order.iter().map(|&id| &self.program.functions[id])
    }

    fn live_globals(&self) -> impl Iterator<Item = &'l GlobalDef<'l>> {
        self.layout.indices.globals.order.iter().map(|&id| &self.program.globals[id])
    }

    fn pointer(&self, value: u64) -> ConstOp {
        if self.program.memory64 { ConstOp::I64(value as i64) } else { ConstOp::I32(value as i32) }
    }
}
