//! Finds what can be reached from the exports, the constructors and whatever is flagged to stay.
//!
//! Invariant: every relocation in a live definition has a value, so no later step fails on one. Debug
//! sections keep nothing alive. Cost: one visit of each live relocation, from a work list.

mod constants;
mod faults;

use cranelift_entity::{EntitySet, SecondaryMap};
use mirl_object::{Reloc, RelocKind, RelocValue, SegmentFlags, SymbolFlags};
use rustc_hash::FxHashMap;

use self::constants::Holder;
use self::faults::{Fault, Faults, Site};
use crate::error::{LinkError, LinkWarning};
use crate::exports::Exports;
use crate::options::Options;
use crate::program::{
    Address, DataId, ElementId, FunctionId, FunctionSource, Generated, GlobalId, GlobalSource,
    MEMORY_BASE, MemoryId, OWN_MEMORY, OWN_TABLE, ObjectFile, ObjectId, Program, SegmentId,
    TABLE_BASE, TLS_BASE, TableId, TagId, Target, TypeId, is_absolute,
};
use crate::tombstone::tombstone;

#[derive(Default)]
pub(crate) struct Live {
    /// The objects whose constructors run.
    pub(crate) objects: EntitySet<ObjectId>,
    pub(crate) tags: EntitySet<TagId>,
    pub(crate) functions: EntitySet<FunctionId>,
    pub(crate) globals: EntitySet<GlobalId>,
    pub(crate) segments: EntitySet<SegmentId>,
    pub(crate) tables: EntitySet<TableId>,
    pub(crate) memories: EntitySet<MemoryId>,
    pub(crate) element_segments: EntitySet<ElementId>,
    pub(crate) data_segments: EntitySet<DataId>,
    /// Whether code names a data segment.
    pub(crate) counts_data: bool,
    /// How often something other than a type names each type. Those that it names in turn are kept too.
    pub(crate) type_uses: SecondaryMap<TypeId, u32>,
    pub(crate) global_uses: SecondaryMap<GlobalId, u32>,
    /// The functions that code takes with `ref.func`, which is valid only if something outside the code names them.
    pub(crate) referenced: EntitySet<FunctionId>,
    /// The functions that a constant expression or a stated segment names.
    pub(crate) declared: EntitySet<FunctionId>,
    pub(crate) address_taken: EntitySet<FunctionId>,
    /// How many relocations hold each function's index.
    pub(crate) calls: SecondaryMap<FunctionId, u32>,
    /// The targets whose address position-independent code reads from a global of the module's own, each with
    /// its rank in the order of discovery.
    pub(crate) got: FxHashMap<Target, u32>,
    /// The uses of undefined symbols that are only worth a warning.
    unresolved: Faults,
}

impl Live {
    pub(crate) fn mark(
        program: &Program<'_>,
        exports: &Exports<'_>,
        options: &Options,
    ) -> Result<Self, LinkError> {
        let mut live = Self::default();
        let mut marker = Marker::new(program, &mut live);
        marker.roots(exports, options);
        let outcome = marker.finish();
        let faults = outcome.as_ref().err().into_iter().flat_map(LinkError::each);
        LinkError::all(exports.undefined.iter().chain(faults).cloned().collect())?;
        if let Some(segment) = live.segments.iter().next().filter(|_| program.is_standalone) {
            let object = program.objects[program.segments[segment].file].name.to_owned();
            return Err(LinkError::Unsupported {
                what: "data for the default memory in a standalone module",
                object,
            });
        }
        Ok(live)
    }

    /// Keeps a function, and all that it refers to.
    pub(crate) fn reach(
        &mut self,
        program: &Program<'_>,
        function: FunctionId,
    ) -> Result<(), LinkError> {
        let mut marker = Marker::new(program, self);
        marker.function(function);
        marker.finish()
    }

    /// What of the live definitions the constructors can reach, if nothing has run before them.
    pub(crate) fn of_constructors(&self, program: &Program<'_>) -> Result<Self, LinkError> {
        let mut reached = Self::default();
        let mut marker = Marker::new(program, &mut reached);
        program.constructors.iter().for_each(|&constructor| marker.function(constructor));
        // A walk from `__start_NAME` gets to these, though no relocation names them.
        let in_named_sections =
            self.segments.iter().filter(|&id| program.segments[id].named_section.is_some());
        in_named_sections.for_each(|id| marker.segment(id));
        marker.finish()?;
        Ok(reached)
    }

    /// Keeps a function, but not what it refers to. Returns whether the function was not kept before.
    pub(crate) fn keep(&mut self, program: &Program<'_>, function: FunctionId) -> bool {
        let is_new = self.functions.insert(function);
        if is_new {
            self.use_type(program.functions[function].ty);
        }
        is_new
    }

    fn use_type(&mut self, ty: TypeId) {
        self.type_uses[ty] += 1;
    }

    /// Whether `target` exists and is kept.
    pub(crate) fn contains(&self, target: Target) -> bool {
        match target {
            Target::Function(function) => self.functions.contains(function),
            Target::Data(Address::InSegment(segment, _)) => self.segments.contains(segment),
            Target::Data(_) => true,
            Target::Global(global) => self.globals.contains(global),
            Target::Tag(tag) => self.tags.contains(tag),
            Target::Table(table) => self.tables.contains(table),
            Target::Memory(memory) => self.memories.contains(memory),
            Target::Null | Target::Missing => false,
        }
    }

    /// Whether what a relocation names is kept, and has the index, slot or address that the relocation asks for.
    pub(crate) fn has_value(&self, file: &ObjectFile<'_>, reloc: &Reloc) -> bool {
        let value = reloc.kind().value();
        if value == RelocValue::TypeIndex {
            return self.type_uses[file.types[reloc.index() as usize]] > 0;
        }
        let binding = file.binding(reloc);
        if let (RelocValue::GlobalIndex, Some(got)) = (value, binding.got.expand()) {
            return self.globals.contains(got);
        }
        match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => self.functions.contains(callee),
            (_, _, Target::Global(global)) => self.globals.contains(global),
            (RelocValue::GlobalIndex, _, target) => self.got.contains_key(&target),
            (_, _, Target::Tag(tag)) => self.tags.contains(tag),
            (_, _, Target::Table(table)) => self.tables.contains(table),
            (_, _, Target::Function(function)) => self.address_taken.contains(function),
            (_, _, Target::Data(Address::InSegment(segment, _))) => self.segments.contains(segment),
            (_, _, target) => target != Target::Missing,
        }
    }

    pub(crate) fn warnings(&self, program: &Program<'_>) -> Vec<LinkWarning> {
        let warning = |id| {
            let function = &program.functions[id];
            let FunctionSource::Generated(Generated::MismatchStub(file)) = function.source else {
                return None;
            };
            let defined = program.functions[program.find(function.name)?.function()?].ty;
            Some(LinkWarning::SignatureMismatch {
                name: program.demangle(function.name).into(),
                object: program.objects[file].name.to_owned(),
                called: program.signature(function.ty).clone(),
                definer: program.origin(function.name).to_owned(),
                defined: program.signature(defined).clone(),
                legend: program.legend([function.ty, defined]),
            })
        };
        let undefined =
            self.unresolved.errors(program).into_iter().map(|it| LinkWarning::Undefined(it.into()));
        undefined.chain(self.functions.iter().filter_map(warning)).collect()
    }
}

struct Marker<'p> {
    program: &'p Program<'p>,
    live: &'p mut Live,
    /// The relocations of live definitions that are still to be followed.
    pending: Vec<(ObjectId, Site, &'p [Reloc])>,
    /// The live objects whose constructors and retained segments are still to be marked.
    pending_objects: Vec<ObjectId>,
    pending_constants: Vec<Holder>,
    faults: Faults,
}

impl<'p> Marker<'p> {
    fn new(program: &'p Program<'p>, live: &'p mut Live) -> Self {
        Self {
            program,
            live,
            pending: Vec::new(),
            pending_objects: Vec::new(),
            pending_constants: Vec::new(),
            faults: Faults::default(),
        }
    }

    fn roots(&mut self, exports: &Exports<'_>, options: &Options) {
        let program = self.program;
        exports.iter().for_each(|(_, target)| self.target(target));
        if program.is_standalone {
            program.tables.keys().filter(|&id| id != OWN_TABLE).for_each(|id| self.table(id));
            self.live.memories.extend(program.memories.keys().filter(|&id| id != OWN_MEMORY));
        } else {
            self.live.tables.extend(program.imports_table.then_some(OWN_TABLE));
            self.live.memories.insert(OWN_MEMORY);
        }
        if options.keep_unreached {
            program.element_segments.keys().for_each(|id| self.element_segment(id));
            program.data_segments.keys().for_each(|id| self.data_segment(id));
        }
        if program.is_pic() {
            self.live.globals.extend([MEMORY_BASE, TABLE_BASE]);
        }
        let kept = options.keep_symbols.iter().filter_map(|name| program.find(name));
        kept.for_each(|target| self.target(target));
        for (id, file) in &program.objects {
            if !file.role.is_lazy {
                self.object(id);
            }
            self.stated_roots(id);
            for (symbol, binding) in file.object.symbols().iter().zip(&file.symbols) {
                if symbol.flags().contains(SymbolFlags::NO_STRIP) {
                    self.target(binding.target);
                }
            }
            if options.keep_unreached {
                file.functions.iter().flatten().for_each(|&function| self.function(function));
                file.segments.iter().flatten().for_each(|&segment| self.segment(segment));
            }
            let sections = file
                .sections
                .iter()
                .flatten()
                .filter(|section| tombstone(section.name()).is_none());
            self.pending.extend(sections.map(|section| (id, Site::Metadata, section.relocs())));
        }
    }

    fn finish(mut self) -> Result<(), LinkError> {
        loop {
            if let Some((file, site, relocs)) = self.pending.pop() {
                relocs.iter().for_each(|reloc| self.reloc(file, site, reloc));
            } else if let Some(holder) = self.pending_constants.pop() {
                self.constants_of(holder);
            } else if let Some(file) = self.pending_objects.pop() {
                self.implied_by(file);
            } else {
                return LinkError::all(self.faults.errors(self.program));
            }
        }
    }

    /// Marks what stays if its object does.
    fn implied_by(&mut self, id: ObjectId) {
        let file = &self.program.objects[id];
        for init in file.constructors() {
            match file.symbols[init.symbol() as usize].callee() {
                Some(callee) => self.function(callee),
                None => self.faults.add(id, init.symbol(), Fault::Undefined(Site::Metadata)),
            }
        }
        for &id in file.segments.iter().flatten() {
            if self.program.segments[id].segment.flags().contains(SegmentFlags::RETAIN) {
                self.segment(id);
            }
        }
    }

    fn reloc(&mut self, id: ObjectId, site: Site, reloc: &Reloc) {
        let file = &self.program.objects[id];
        let value = reloc.kind().value();
        if !value.names_symbol() {
            return self.type_or_segment(file, reloc);
        }
        let binding = file.binding(reloc);
        if let Some(fault) = Fault::of(self.program, site, reloc, binding) {
            return self.faults.add(id, reloc.index(), fault);
        }
        if binding.is_unresolved {
            self.live.unresolved.add(id, reloc.index(), Fault::Undefined(site));
        }
        if let Some(got) = binding.got.expand()
            && (value == RelocValue::GlobalIndex
                || matches!(site, Site::Data(_)) && is_absolute(reloc))
        {
            // The loader needs the table to give a function a slot.
            self.live.tables.extend(binding.target.function().map(|_| OWN_TABLE));
            return self.global(got);
        }
        match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => {
                self.live.calls[callee] += 1;
                self.function(callee);
            }
            (RelocValue::TableSlot | RelocValue::SlotFromBase, _, target) => self.address(target),
            (RelocValue::GlobalIndex, _, target) if !matches!(target, Target::Global(_)) => {
                let rank = self.live.got.len() as u32;
                self.live.got.entry(target).or_insert(rank);
                self.address(target);
            }
            (_, _, target) => self.target(target),
        }
    }

    fn type_or_segment(&mut self, file: &ObjectFile<'_>, reloc: &Reloc) {
        if reloc.kind() == RelocKind::ElementIndexLeb {
            self.element_segment(file.element_segment(reloc.index()));
        } else if reloc.kind() == RelocKind::DataIndexLeb {
            self.live.counts_data = true;
            self.data_segment(file.data_segment(reloc.index()));
        } else {
            self.live.use_type(file.types[reloc.index() as usize]);
            // Without reference-types, its type is the only relocation in a `call_indirect`.
            if reloc.kind() == RelocKind::TypeIndexLeb && !self.program.is_standalone {
                self.live.tables.insert(OWN_TABLE);
            }
        }
    }

    fn address(&mut self, target: Target) {
        if let Target::Function(function) = target {
            self.live.address_taken.insert(function);
            self.live.tables.insert(OWN_TABLE);
        }
        self.target(target);
    }

    fn target(&mut self, target: Target) {
        match target {
            Target::Function(function) => self.function(function),
            Target::Data(Address::InSegment(segment, _)) => self.segment(segment),
            Target::Global(global) => self.global(global),
            Target::Tag(tag) => {
                self.live.tags.insert(tag);
                self.live.use_type(self.program.tags[tag].ty);
            }
            Target::Table(table) => self.table(table),
            Target::Memory(memory) => _ = self.live.memories.insert(memory),
            Target::Data(_) | Target::Null | Target::Missing => {}
        }
    }

    fn function(&mut self, id: FunctionId) {
        if self.live.keep(self.program, id) {
            match self.program.functions[id].source {
                FunctionSource::Object(file, function) => {
                    self.object(file);
                    self.pending.push((file, Site::Code(id), function.relocs()));
                    for reloc in
                        function.relocs().iter().filter(|reloc| function.is_ref_func(reloc))
                    {
                        self.live
                            .referenced
                            .extend(self.program.objects[file].binding(reloc).callee());
                    }
                }
                FunctionSource::Generated(Generated::InitTls) => {
                    _ = self.live.globals.insert(TLS_BASE)
                }
                FunctionSource::Import(_) => self.fallback(Target::Function(id)),
                FunctionSource::Generated(_) => {}
            }
        }
    }

    fn global(&mut self, id: GlobalId) {
        self.live.global_uses[id] += 1;
        if self.live.globals.insert(id) {
            self.value_type(self.program.globals[id].ty.value());
            match self.program.globals[id].source {
                GlobalSource::Object(file, global) => {
                    let reloc = global.address().map(std::slice::from_ref);
                    self.pending.extend(reloc.map(|reloc| (file, Site::Global, reloc)));
                    self.pending_constants.push(Holder::Global(id));
                }
                GlobalSource::Import(_) => self.fallback(Target::Global(id)),
                GlobalSource::Generated(_) | GlobalSource::Flag => {}
            }
        }
    }

    /// Keeps the module's own definition of a symbol that it also imports.
    fn fallback(&mut self, import: Target) {
        if let Some(&own) = self.program.dynamic.as_ref().and_then(|it| it.fallbacks.get(&import)) {
            self.target(own);
        }
    }

    fn segment(&mut self, id: SegmentId) {
        if self.live.segments.insert(id) {
            let definition = &self.program.segments[id];
            self.object(definition.file);
            self.pending.push((definition.file, Site::Data(id), definition.segment.relocs()));
        }
    }

    fn object(&mut self, id: ObjectId) {
        if self.live.objects.insert(id) {
            self.pending_objects.push(id);
        }
    }
}
