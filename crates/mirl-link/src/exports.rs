//! Decides what the module exports.
//!
//! Invariant: no two exports have one name. They keep the order of the input, after the memory.

use std::collections::hash_map::Entry;

use mirl_object::internal::SymbolFlags;
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::options::{ExportScope, Options};
use crate::program::{CALL_CTORS_NAME, FunctionId, Input, Program, Target};
use crate::resolve::OWN_DATA;

/// What a host needs to give a new thread its thread-locals.
const FOR_THREADS: [&str; 3] = ["__wasm_init_tls", "__tls_size", "__tls_align"];

/// The exports other than the memory. No target is null or missing.
#[derive(Default)]
pub(crate) struct Exports<'o> {
    list: Vec<(&'o str, Target)>,
    positions: FxHashMap<&'o str, usize>,
    pub(crate) memory: Option<&'o str>,
}

impl<'o> Exports<'o> {
    pub(crate) fn collect(program: &Program<'o>, options: &'o Options) -> Result<Self, LinkError> {
        let mut exports = Self { memory: options.export_memory.as_deref(), ..Self::default() };
        for input in program.inputs.values() {
            exports.add_symbols(program, input, options.export_scope)?;
        }
        if let Some(entry) = &options.entry {
            exports.add_entry(program, entry)?;
        }
        let for_threads = FOR_THREADS.into_iter().filter(|_| program.shared_memory);
        for name in options.exports.iter().map(String::as_str).chain(for_threads) {
            let target = program
                .names
                .get(name)
                .ok_or_else(|| LinkError::UndefinedExport { name: name.to_owned() })?;
            exports.add(name, *target)?;
        }
        let own = OWN_DATA
            .iter()
            .map(|own| own.0)
            .chain([CALL_CTORS_NAME])
            .filter(|_| options.export_scope == ExportScope::All);
        for name in options.optional_exports.iter().map(String::as_str).chain(own) {
            if let Some(&target) =
                program.names.get(name).filter(|&&target| !is_import(program, target))
            {
                exports.add(name, target)?;
            }
        }
        for (name, target) in exports.iter() {
            if matches!(target, Target::Data(address) if !program.is_fixed(address)) {
                return Err(LinkError::ThreadLocalMismatch { name: name.to_owned() });
            }
        }
        Ok(exports)
    }

    fn add_symbols(
        &mut self,
        program: &Program<'o>,
        input: &Input<'o>,
        scope: ExportScope,
    ) -> Result<(), LinkError> {
        for (symbol, binding) in input.object.symbols.iter().zip(&input.symbols) {
            let is_visible = !symbol.flags.contains(SymbolFlags::HIDDEN);
            let by_scope = scope == ExportScope::All || is_visible && scope == ExportScope::Visible;
            let is_in_scope = binding.prevails
                && symbol.is_offered()
                && match binding.target {
                    Target::Function(_) => {
                        by_scope || is_visible && input.object.exports_visible_functions
                    }
                    Target::Data(address) => by_scope && program.is_fixed(address),
                    _ => false,
                };
            let is_present = !matches!(binding.target, Target::Null | Target::Missing);
            if is_in_scope || is_present && symbol.is_exported() {
                self.add(symbol.export_name.as_deref().unwrap_or(&symbol.name), binding.target)?;
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, program: &Program<'o>, name: &'o str) -> Result<(), LinkError> {
        let function = self.function(name).or_else(|| program.names.get(name)?.function());
        match function.map(Target::Function).filter(|&target| !is_import(program, target)) {
            Some(target) => self.add(name, target),
            None => Err(LinkError::UndefinedEntry { name: name.to_owned() }),
        }
    }

    /// Adds an export, unless exactly that one is there already.
    pub(crate) fn add(&mut self, name: &'o str, target: Target) -> Result<(), LinkError> {
        match self.positions.entry(name) {
            Entry::Vacant(entry) if Some(name) != self.memory => {
                entry.insert(self.list.len());
                self.list.push((name, target));
            }
            Entry::Occupied(entry) if self.list[*entry.get()].1 == target => {}
            _ => return Err(LinkError::DuplicateExport { name: name.to_owned() }),
        }
        Ok(())
    }

    /// The function that is exported as `name`.
    pub(crate) fn function(&self, name: &str) -> Option<FunctionId> {
        self.list[*self.positions.get(name)?].1.function()
    }

    /// Makes the existing export `name` stand for another function.
    pub(crate) fn redirect(&mut self, name: &str, function: FunctionId) {
        self.list[self.positions[name]].1 = Target::Function(function);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'o str, Target)> {
        self.list.iter().copied()
    }
}

fn is_import(program: &Program<'_>, target: Target) -> bool {
    target.function().is_some_and(|id| program.functions[id].import().is_some())
}
