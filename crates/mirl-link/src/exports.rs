//! Decides what the module exports.
//!
//! Invariant: no two exports have one name. They keep the order of the input: the default memory, those that
//! objects list, and then those that symbols and options ask for.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use mirl_object::{FUNCTION_TABLE, Symbol, SymbolFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::live::Live;
use crate::options::{ExportScope, Options, OutputKind};
use crate::program::{
    APPLY_DATA_RELOCS, Address, CALL_CTORS_NAME, FunctionId, NamedSectionId, OWN_MEMORY, OWN_TABLE,
    ObjectFile, Program, SECTION_END, SECTION_START, Target,
};
use crate::resolve::OWN_DATA;

/// What a host needs to give a new thread its thread-locals.
const FOR_THREADS: [&str; 3] = ["__wasm_init_tls", "__tls_size", "__tls_align"];

/// The exports other than the memory. No target is null or missing.
#[derive(Default)]
pub(crate) struct Exports<'o> {
    list: Vec<(Cow<'o, str>, Target)>,
    positions: FxHashMap<Cow<'o, str>, usize>,
    /// These wait for [`Self::add_optional_bounds`].
    optional_bounds: Vec<(&'o str, NamedSectionId, Target)>,
    pub(crate) memory: Option<&'o str>,
    /// What the options ask for and nothing defines. The link fails with these and the other undefined symbols.
    pub(crate) undefined: Vec<LinkError>,
}

impl<'o> Exports<'o> {
    /// Stub libraries have `asked` for some exports besides those of the options.
    pub(crate) fn collect(
        program: &Program<'o>,
        asked: &'o [String],
        options: &'o Options,
    ) -> Result<Self, LinkError> {
        let memory = options
            .export_memory
            .as_deref()
            .filter(|_| program.output != OutputKind::Shared && !program.is_standalone);
        let mut exports = Self { memory, ..Self::default() };
        for file in program.objects.values() {
            exports.add_listed(file)?;
        }
        for file in program.objects.values() {
            exports.add_symbols(program, file, options.export_scope)?;
        }
        if let Some(entry) = options.entry.as_ref().filter(|_| !program.is_standalone) {
            exports.add_entry(program, entry)?;
        }
        let for_threads = FOR_THREADS.into_iter().filter(|_| program.shared_memory);
        let table = (options.export_table && !program.is_standalone).then_some(FUNCTION_TABLE);
        let for_loader = program.dynamic.is_some().then_some(APPLY_DATA_RELOCS);
        for name in options
            .exports
            .iter()
            .chain(asked)
            .map(String::as_str)
            .chain(table)
            .chain(for_threads)
            .chain(for_loader)
        {
            match program.find(name) {
                Some(target) => exports.add(name, target)?,
                None => exports
                    .undefined
                    .push(LinkError::UndefinedExport { name: program.demangle(name).into() }),
            }
        }
        let own = (options.export_scope == ExportScope::All).then(|| own_symbols(program));
        for name in
            options.optional_exports.iter().map(String::as_str).chain(own.into_iter().flatten())
        {
            match program.find(name) {
                Some(bound @ Target::Data(Address::SectionStart(id) | Address::SectionEnd(id))) => {
                    exports.optional_bounds.push((name, id, bound))
                }
                Some(target) if !is_import(program, target) => exports.add(name, target)?,
                _ => {}
            }
        }
        Ok(exports)
    }

    /// Exports the ends of named sections that are asked for only if they exist, which they do if something in them is kept.
    pub(crate) fn add_optional_bounds(
        &mut self,
        program: &Program<'o>,
        live: &Live,
    ) -> Result<(), LinkError> {
        if self.optional_bounds.is_empty() {
            return Ok(());
        }
        let kept = FxHashSet::from_iter(
            live.segments.iter().filter_map(|id| program.segments[id].named_section),
        );
        for (name, named_section, bound) in std::mem::take(&mut self.optional_bounds) {
            if kept.contains(&named_section) {
                self.add(name, bound)?;
            }
        }
        Ok(())
    }

    /// Exports the definitions that the loader needs if no other module replaces them.
    pub(crate) fn add_fallbacks(
        &mut self,
        program: &Program<'o>,
        live: &Live,
    ) -> Result<(), LinkError> {
        let Some(dynamic) = &program.dynamic else { return Ok(()) };
        let functions =
            live.functions.iter().map(|id| (program.functions[id].name, Target::Function(id)));
        let globals = live.globals.iter().map(|id| (program.globals[id].name, Target::Global(id)));
        let mut fallbacks = functions
            .chain(globals)
            .filter_map(|(name, import)| Some((name, *dynamic.fallbacks.get(&import)?)));
        fallbacks.try_for_each(|(name, own)| self.add(name, own))
    }

    /// Exports both ends of a named section, if C can name them and no object has another use for the names.
    pub(crate) fn add_bounds(
        &mut self,
        program: &Program<'o>,
        named_section: NamedSectionId,
    ) -> Result<(), LinkError> {
        let name = program.named_sections[named_section];
        let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        for (prefix, bound) in [
            (SECTION_START, Address::SectionStart(named_section)),
            (SECTION_END, Address::SectionEnd(named_section)),
        ] {
            let name = [prefix, name].concat();
            if is_identifier && !program.names.contains_key(&*name) {
                self.add(name, Target::Data(bound))?;
            }
        }
        Ok(())
    }

    /// One whose symbol is undefined is left out here, and reported with the other undefined symbols.
    fn add_listed(&mut self, file: &ObjectFile<'o>) -> Result<(), LinkError> {
        for export in file.object.exports() {
            let target = file.symbols[export.symbol() as usize].target;
            if !matches!(target, Target::Null | Target::Missing) {
                self.add(export.name(), target)?;
            }
        }
        Ok(())
    }

    fn add_symbols(
        &mut self,
        program: &Program<'o>,
        file: &ObjectFile<'o>,
        scope: ExportScope,
    ) -> Result<(), LinkError> {
        for (symbol, binding) in file.object.symbols().iter().zip(&file.symbols) {
            let is_visible = !symbol.flags().contains(SymbolFlags::HIDDEN);
            let by_scope = scope == ExportScope::All || is_visible && scope == ExportScope::Visible;
            let has_one_address =
                !matches!(binding.target, Target::Data(address) if !program.is_fixed(address));
            let by_object = is_visible
                && file.role.exports_visible
                && !program.is_standalone
                && has_one_address;
            let is_in_scope =
                binding.prevails && symbol.is_external_definition() && (by_scope || by_object);
            let is_present = !matches!(binding.target, Target::Null | Target::Missing);
            // A definition that has lost asks for nothing, but a reference may ask for an export.
            let has_lost = symbol.is_external_definition() && !binding.prevails;
            if is_in_scope
                || is_present && asks_for_export(program, symbol, binding.target) && !has_lost
            {
                self.add(symbol.export_name().unwrap_or(symbol.name()), binding.target)?;
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, program: &Program<'o>, name: &'o str) -> Result<(), LinkError> {
        let function = self.function(name).or_else(|| program.names.get(name)?.function());
        match function.map(Target::Function).filter(|&target| !is_import(program, target)) {
            Some(target) => self.add(name, target)?,
            None => self.undefined.push(LinkError::UndefinedEntry { name: name.to_owned() }),
        }
        Ok(())
    }

    /// Adds an export, unless exactly that one is there already.
    pub(crate) fn add(
        &mut self,
        name: impl Into<Cow<'o, str>>,
        target: Target,
    ) -> Result<(), LinkError> {
        let name = name.into();
        match self.positions.entry(name.clone()) {
            Entry::Vacant(entry) if Some(&*name) != self.memory => {
                entry.insert(self.list.len());
                self.list.push((name, target));
            }
            Entry::Vacant(_) if target == Target::Memory(OWN_MEMORY) => {}
            Entry::Occupied(entry) if self.list[*entry.get()].1 == target => {}
            Entry::Vacant(_) | Entry::Occupied(_) => {
                return Err(LinkError::DuplicateExport { name: name.into() });
            }
        }
        Ok(())
    }

    /// The function that is exported as `name`.
    pub(crate) fn function(&self, name: &str) -> Option<FunctionId> {
        self.list[*self.positions.get(name)?].1.function()
    }

    /// The exported functions, each of which may be replaced by another.
    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = (&str, &mut FunctionId)> {
        self.list.iter_mut().filter_map(|(name, target)| {
            let Target::Function(function) = target else { return None };
            Some((&**name, function))
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, Target)> {
        self.list.iter().map(|(name, target)| (&**name, *target))
    }
}

/// For Emscripten, LLVM gives the export flag to every no-strip symbol. `wasm-ld` does not heed it on a local one, whose
/// name other objects may have too, or on a table that is imported.
fn asks_for_export(program: &Program<'_>, symbol: &Symbol<'_>, target: Target) -> bool {
    let is_only_kept = symbol.flags().contains(SymbolFlags::LOCAL | SymbolFlags::NO_STRIP)
        || target == Target::Table(OWN_TABLE) && program.imports_table;
    symbol.export_name().is_some() || symbol.is_exported() && !is_only_kept
}

/// The linker's own symbols that [`ExportScope::All`] exports.
fn own_symbols(program: &Program<'_>) -> Vec<&'static str> {
    if program.is_standalone {
        return Vec::new();
    }
    // The rest are the loader's, and it would take a constant for an offset.
    if program.is_pic() {
        return vec![CALL_CTORS_NAME, "__dso_handle", "__data_end"];
    }
    let mut names = OWN_DATA.map(|(name, _)| name).to_vec();
    names.extend([CALL_CTORS_NAME, "__memory_base", "__table_base"]);
    names.extend((!program.imports_table).then_some(FUNCTION_TABLE));
    if program.features.contains("mutable-globals") {
        let has_thread_locals = program.segments.values().any(|segment| segment.is_thread_local());
        names.push("__stack_pointer");
        names.extend((program.shared_memory || has_thread_locals).then_some("__tls_base"));
    }
    names
}

fn is_import(program: &Program<'_>, target: Target) -> bool {
    target.function().is_some_and(|id| program.functions[id].import().is_some())
}
