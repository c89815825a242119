//! Finds what can be reached from the exports, the constructors and whatever is marked to stay.
//!
//! Invariant: every hole in a live definition has a value, so no later step fails on one. Debug
//! sections keep nothing alive. Cost: one visit of each live relocation, from a work list.

use cranelift_entity::{EntitySet, SecondaryMap};
use mirl_object::internal::{Reloc, RelocValue, SegmentFlags, SymbolFlags};
use rustc_hash::FxHashMap;

use crate::custom;
use crate::error::{LinkError, LinkWarning};
use crate::exports::Exports;
use crate::options::Options;
use crate::program::{
    Address, FunctionId, FunctionSource, Generated, GlobalId, Input, InputId, Program, SegmentId,
    TLS_BASE, TagId, Target, TypeId,
};

#[derive(Default)]
pub(crate) struct Live {
    /// The objects whose constructors run.
    pub(crate) inputs: EntitySet<InputId>,
    pub(crate) tags: EntitySet<TagId>,
    pub(crate) functions: EntitySet<FunctionId>,
    pub(crate) globals: EntitySet<GlobalId>,
    pub(crate) segments: EntitySet<SegmentId>,
    pub(crate) types: EntitySet<TypeId>,
    pub(crate) address_taken: EntitySet<FunctionId>,
    /// How many holes hold each function's index.
    pub(crate) calls: SecondaryMap<FunctionId, u32>,
    pub(crate) table: bool,
    /// What position-independent code finds through a global, each with its rank in the order of discovery.
    pub(crate) pointers: FxHashMap<Target, u32>,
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

    /// What of all this the constructors can reach, if nothing has run before them.
    pub(crate) fn of_constructors(&self, program: &Program<'_>) -> Result<Self, LinkError> {
        let mut reached = Self::default();
        let mut marker = Marker::new(program, &mut reached);
        program.constructors.iter().for_each(|&constructor| marker.function(constructor));
        // A walk from `__start_NAME` gets to these, though no relocation names them.
        let in_groups = self.segments.iter().filter(|&id| program.segments[id].group.is_some());
        in_groups.for_each(|id| marker.segment(id));
        marker.finish()?;
        Ok(reached)
    }

    /// Keeps a function, but not what it refers to. Tells whether it is new.
    pub(crate) fn keep(&mut self, program: &Program<'_>, function: FunctionId) -> bool {
        self.types.insert(program.functions[function].ty);
        self.functions.insert(function)
    }

    /// Whether what a hole names is kept, and has the index, slot or address that the hole asks for.
    pub(crate) fn has_value(&self, input: &Input<'_>, reloc: &Reloc) -> bool {
        let value = reloc.kind.value();
        if value == RelocValue::TypeIndex {
            return self.types.contains(input.types[reloc.index as usize]);
        }
        let binding = input.binding(reloc);
        match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => self.functions.contains(callee),
            (_, _, Target::Global(global)) => self.globals.contains(global),
            (RelocValue::GlobalIndex, _, target) => self.pointers.contains_key(&target),
            (_, _, Target::Tag(tag)) => self.tags.contains(tag),
            (_, _, Target::Function(function)) => self.address_taken.contains(function),
            (_, _, Target::Data(Address::InSegment(segment, _))) => self.segments.contains(segment),
            (_, _, target) => target != Target::Missing,
        }
    }

    pub(crate) fn warnings(&self, program: &Program<'_>) -> Vec<LinkWarning> {
        let warning = |id| {
            let function = &program.functions[id];
            let FunctionSource::Generated(Generated::MismatchStub(input)) = function.source else {
                return None;
            };
            Some(LinkWarning::SignatureMismatch {
                name: function.name.to_owned(),
                object: program.inputs[input].name(),
            })
        };
        self.functions.iter().filter_map(warning).collect()
    }
}

struct Marker<'p> {
    program: &'p Program<'p>,
    live: &'p mut Live,
    /// The holes of live definitions that are still to be followed.
    pending: Vec<(InputId, &'p [Reloc])>,
    /// The live objects whose constructors and retained segments are still to be marked.
    pending_inputs: Vec<InputId>,
}

impl<'p> Marker<'p> {
    fn new(program: &'p Program<'p>, live: &'p mut Live) -> Self {
        Self { program, live, pending: Vec::new(), pending_inputs: Vec::new() }
    }

    fn roots(&mut self, exports: &Exports<'_>, options: &Options) {
        let program = self.program;
        exports.iter().for_each(|(_, target)| self.target(target));
        let kept = options.keep_symbols.iter().filter_map(|name| program.find(name));
        kept.for_each(|target| self.target(target));
        for (id, input) in &program.inputs {
            if !input.object.is_lazy {
                self.input(id);
            }
            for (symbol, binding) in input.object.symbols.iter().zip(&input.symbols) {
                if symbol.flags.contains(SymbolFlags::NO_STRIP) {
                    self.target(binding.target);
                }
            }
            if options.keep_unreached {
                input.functions.iter().flatten().for_each(|&function| self.function(function));
                input.segments.iter().flatten().for_each(|&segment| self.segment(segment));
            }
            let sections = input
                .sections
                .iter()
                .flatten()
                .filter(|section| custom::tombstone(&section.name).is_none());
            self.pending.extend(sections.map(|section| (id, &section.relocs[..])));
        }
    }

    fn finish(mut self) -> Result<(), LinkError> {
        let inputs = &self.program.inputs;
        loop {
            if let Some((input, relocs)) = self.pending.pop() {
                relocs.iter().try_for_each(|reloc| self.reloc(&inputs[input], reloc))?;
            } else if let Some(input) = self.pending_inputs.pop() {
                self.implied_by(&inputs[input])?;
            } else {
                return Ok(());
            }
        }
    }

    /// Marks what stays if its object does.
    fn implied_by(&mut self, input: &Input<'_>) -> Result<(), LinkError> {
        for init in input.constructors() {
            let callee = input.symbols[init.symbol as usize].callee();
            self.function(callee.ok_or_else(|| undefined(input, init.symbol))?);
        }
        for &id in input.segments.iter().flatten() {
            if self.program.segments[id].segment.flags.contains(SegmentFlags::RETAIN) {
                self.segment(id);
            }
        }
        Ok(())
    }

    fn reloc(&mut self, input: &Input<'_>, reloc: &Reloc) -> Result<(), LinkError> {
        let value = reloc.kind.value();
        if value == RelocValue::TypeIndex {
            self.live.types.insert(input.types[reloc.index as usize]);
            // Without reference-types, its type is the only hole in a `call_indirect`.
            self.live.table = true;
            return Ok(());
        }
        let binding = input.binding(reloc);
        self.check(input, reloc, binding.target)?;
        match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => {
                self.live.calls[callee] += 1;
                self.function(callee);
            }
            (RelocValue::TableSlot | RelocValue::SlotFromBase, _, target) => self.address(target),
            (RelocValue::GlobalIndex, _, target) if !matches!(target, Target::Global(_)) => {
                let rank = self.live.pointers.len() as u32;
                self.live.pointers.entry(target).or_insert(rank);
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

    /// Refuses a hole that would have no value, or a wrong one.
    fn check(&self, input: &Input<'_>, reloc: &Reloc, target: Target) -> Result<(), LinkError> {
        let program = self.program;
        let unsupported = |what| Err(LinkError::Unsupported { what, object: input.name() });
        let threads_agree = match (reloc.kind.value(), target) {
            (RelocValue::SectionOffset, _) => true,
            (_, Target::Missing) => return Err(undefined(input, reloc.index)),
            (RelocValue::Address, _) if program.memory64 && !reloc.kind.hole().is_wide() => {
                return unsupported("a 32-bit address in a 64-bit memory");
            }
            (RelocValue::TlsOffset, Target::Null) => {
                return unsupported("a weak thread-local that is undefined");
            }
            (RelocValue::TlsOffset, Target::Data(address)) => program.is_thread_local(address),
            (_, Target::Data(address)) => program.is_fixed(address),
            _ => true,
        };
        let name = || input.object.symbols[reloc.index as usize].name.to_string();
        if threads_agree { Ok(()) } else { Err(LinkError::ThreadLocalMismatch { name: name() }) }
    }

    fn target(&mut self, target: Target) {
        match target {
            Target::Function(function) => self.function(function),
            Target::Data(Address::InSegment(segment, _)) => self.segment(segment),
            Target::Global(global) => _ = self.live.globals.insert(global),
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
                FunctionSource::Object(input, function) => {
                    self.input(input);
                    self.pending.push((input, &function.relocs));
                }
                FunctionSource::Generated(Generated::InitTls) => {
                    _ = self.live.globals.insert(TLS_BASE)
                }
                _ => {}
            }
        }
    }

    fn segment(&mut self, id: SegmentId) {
        if self.live.segments.insert(id) {
            let definition = &self.program.segments[id];
            self.input(definition.input);
            self.pending.push((definition.input, &definition.segment.relocs));
        }
    }

    fn input(&mut self, id: InputId) {
        if self.live.inputs.insert(id) {
            self.pending_inputs.push(id);
        }
    }
}

fn undefined(input: &Input<'_>, symbol: u32) -> LinkError {
    LinkError::Undefined {
        name: input.object.symbols[symbol as usize].name.to_string(),
        object: input.name(),
    }
}
