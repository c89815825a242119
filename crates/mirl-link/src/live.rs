//! Finds what can be reached from the exports, the constructors and whatever is flagged to stay.
//!
//! Invariant: every relocation in a live definition has a value, so no later step fails on one. Debug
//! sections keep nothing alive. Cost: one visit of each live relocation, from a work list.

use cranelift_entity::{EntitySet, SecondaryMap};
use mirl_object::{Reloc, RelocValue, SegmentFlags, SymbolFlags};
use rustc_hash::FxHashMap;

use crate::error::{LinkError, LinkWarning};
use crate::exports::Exports;
use crate::options::Options;
use crate::program::{
    Address, FunctionId, FunctionSource, Generated, GlobalId, GlobalSource, ObjectFile, ObjectId,
    Program, SegmentId, TLS_BASE, TagId, Target, TypeId,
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
    pub(crate) types: EntitySet<TypeId>,
    pub(crate) address_taken: EntitySet<FunctionId>,
    /// How many relocations hold each function's index.
    pub(crate) calls: SecondaryMap<FunctionId, u32>,
    pub(crate) table: bool,
    /// The targets whose address position-independent code reads from a global, each with its rank in the
    /// order of discovery.
    pub(crate) got: FxHashMap<Target, u32>,
}

impl Live {
    pub(crate) fn mark(
        program: &Program<'_>,
        exports: &Exports<'_>,
        options: &Options,
    ) -> Result<Self, LinkError> {
        let mut live = Self { table: options.import_table, ..Self::default() };
        let mut marker = Marker::new(program, &mut live);
        marker.roots(exports, options);
        marker.finish()?;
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
        self.types.insert(program.functions[function].ty);
        self.functions.insert(function)
    }

    /// Whether what a relocation names is kept, and has the index, slot or address that the relocation asks for.
    pub(crate) fn has_value(&self, file: &ObjectFile<'_>, reloc: &Reloc) -> bool {
        let value = reloc.kind().value();
        if value == RelocValue::TypeIndex {
            return self.types.contains(file.types[reloc.index() as usize]);
        }
        let binding = file.binding(reloc);
        match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => self.functions.contains(callee),
            (_, _, Target::Global(global)) => self.globals.contains(global),
            (RelocValue::GlobalIndex, _, target) => self.got.contains_key(&target),
            (_, _, Target::Tag(tag)) => self.tags.contains(tag),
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
            Some(LinkWarning::SignatureMismatch {
                name: function.name.to_owned(),
                object: program.objects[file].name.to_owned(),
            })
        };
        self.functions.iter().filter_map(warning).collect()
    }
}

struct Marker<'p> {
    program: &'p Program<'p>,
    live: &'p mut Live,
    /// The relocations of live definitions that are still to be followed.
    pending: Vec<(ObjectId, &'p [Reloc])>,
    /// The live objects whose constructors and retained segments are still to be marked.
    pending_objects: Vec<ObjectId>,
}

impl<'p> Marker<'p> {
    fn new(program: &'p Program<'p>, live: &'p mut Live) -> Self {
        Self { program, live, pending: Vec::new(), pending_objects: Vec::new() }
    }

    fn roots(&mut self, exports: &Exports<'_>, options: &Options) {
        let program = self.program;
        exports.iter().for_each(|(_, target)| self.target(target));
        let kept = options.keep_symbols.iter().filter_map(|name| program.find(name));
        kept.for_each(|target| self.target(target));
        for (id, file) in &program.objects {
            if !file.role.is_lazy {
                self.object(id);
            }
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
            self.pending.extend(sections.map(|section| (id, section.relocs())));
        }
    }

    fn finish(mut self) -> Result<(), LinkError> {
        let objects = &self.program.objects;
        loop {
            if let Some((file, relocs)) = self.pending.pop() {
                relocs.iter().try_for_each(|reloc| self.reloc(&objects[file], reloc))?;
            } else if let Some(file) = self.pending_objects.pop() {
                self.implied_by(&objects[file])?;
            } else {
                return Ok(());
            }
        }
    }

    /// Marks what stays if its object does.
    fn implied_by(&mut self, file: &ObjectFile<'_>) -> Result<(), LinkError> {
        for init in file.constructors() {
            let callee = file.symbols[init.symbol() as usize].callee();
            self.function(callee.ok_or_else(|| undefined(file, init.symbol()))?);
        }
        for &id in file.segments.iter().flatten() {
            if self.program.segments[id].segment.flags().contains(SegmentFlags::RETAIN) {
                self.segment(id);
            }
        }
        Ok(())
    }

    fn reloc(&mut self, file: &ObjectFile<'_>, reloc: &Reloc) -> Result<(), LinkError> {
        let value = reloc.kind().value();
        if value == RelocValue::TypeIndex {
            self.live.types.insert(file.types[reloc.index() as usize]);
            // Without reference-types, its type is the only relocation in a `call_indirect`.
            self.live.table = true;
            return Ok(());
        }
        let binding = file.binding(reloc);
        self.check(file, reloc, binding.target)?;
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
        Ok(())
    }

    fn address(&mut self, target: Target) {
        if let Target::Function(function) = target {
            self.live.address_taken.insert(function);
            self.live.table = true;
        }
        self.target(target);
    }

    /// Refuses a relocation that would have no value, or a wrong one.
    fn check(&self, file: &ObjectFile<'_>, reloc: &Reloc, target: Target) -> Result<(), LinkError> {
        let program = self.program;
        let unsupported = |what| Err(LinkError::Unsupported { what, object: file.name.to_owned() });
        let threads_agree = match (reloc.kind().value(), target) {
            (RelocValue::SectionOffset, _) => true,
            (_, Target::Missing) => return Err(undefined(file, reloc.index())),
            (RelocValue::Address, _) if program.memory64 && !reloc.kind().encoding().is_wide() => {
                return unsupported("a 32-bit address in a 64-bit memory");
            }
            (RelocValue::TlsOffset, Target::Null) => {
                return unsupported("a weak thread-local that is undefined");
            }
            (RelocValue::TlsOffset, Target::Data(address)) => program.is_thread_local(address),
            (_, Target::Data(address)) => program.is_fixed(address),
            _ => true,
        };
        let name = || file.object.symbols()[reloc.index() as usize].name().to_string();
        if threads_agree { Ok(()) } else { Err(LinkError::ThreadLocalMismatch { name: name() }) }
    }

    fn target(&mut self, target: Target) {
        match target {
            Target::Function(function) => self.function(function),
            Target::Data(Address::InSegment(segment, _)) => self.segment(segment),
            Target::Global(global) => self.global(global),
            Target::Tag(tag) => {
                self.live.tags.insert(tag);
                self.live.types.insert(self.program.tags[tag].ty);
            }
            Target::Table => self.live.table = true,
            Target::Data(_) | Target::Null | Target::Missing => {}
        }
    }

    fn function(&mut self, id: FunctionId) {
        if self.live.keep(self.program, id) {
            match self.program.functions[id].source {
                FunctionSource::Object(file, function) => {
                    self.object(file);
                    self.pending.push((file, function.relocs()));
                }
                FunctionSource::Generated(Generated::InitTls) => {
                    _ = self.live.globals.insert(TLS_BASE)
                }
                FunctionSource::Generated(_) | FunctionSource::Import(_) => {}
            }
        }
    }

    fn global(&mut self, id: GlobalId) {
        if self.live.globals.insert(id)
            && let GlobalSource::Object(file, global) = self.program.globals[id].source
            && let Some(reloc) = global.address()
        {
            self.pending.push((file, std::slice::from_ref(reloc)));
        }
    }

    fn segment(&mut self, id: SegmentId) {
        if self.live.segments.insert(id) {
            let definition = &self.program.segments[id];
            self.object(definition.file);
            self.pending.push((definition.file, definition.segment.relocs()));
        }
    }

    fn object(&mut self, id: ObjectId) {
        if self.live.objects.insert(id) {
            self.pending_objects.push(id);
        }
    }
}

fn undefined(file: &ObjectFile<'_>, symbol: u32) -> LinkError {
    LinkError::Undefined {
        name: file.object.symbols()[symbol as usize].name().to_string(),
        object: file.name.to_owned(),
    }
}
