//! Decides what the module exports.
//!
//! Invariant: no two exports have one name. They keep the order of the input, after the memory.

use std::collections::hash_map::Entry;

use mirl_object::internal::SymbolFlags;
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::options::Options;
use crate::program::{FunctionId, FunctionSource, Input, Program, Target};

/// What a host needs to give a new thread its thread-locals.
const FOR_THREADS: [&str; 3] = ["__wasm_init_tls", "__tls_size", "__tls_align"];

pub(crate) const MEMORY: &str = "memory";

/// The exports other than the memory. No target is null or missing.
#[derive(Default)]
pub(crate) struct Exports<'o> {
    list: Vec<(&'o str, Target)>,
    positions: FxHashMap<&'o str, usize>,
}

impl<'o> Exports<'o> {
    pub(crate) fn collect(program: &Program<'o>, options: &'o Options) -> Result<Self, LinkError> {
        let mut exports = Self::default();
        for input in program.inputs.values() {
            exports.add_symbols(input)?;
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
        for (name, target) in exports.iter() {
            if matches!(target, Target::Data(address) if !program.is_fixed(address)) {
                return Err(LinkError::ThreadLocalMismatch { name: name.to_owned() });
            }
        }
        Ok(exports)
    }

    fn add_symbols(&mut self, input: &Input<'o>) -> Result<(), LinkError> {
        for (symbol, binding) in input.object.symbols.iter().zip(&input.symbols) {
            let is_visible = binding.prevails
                && !symbol.flags.intersects(SymbolFlags::LOCAL | SymbolFlags::HIDDEN);
            let is_present = !matches!(binding.target, Target::Null | Target::Missing);
            if is_present && (symbol.is_exported() || is_visible && symbol.kind.is_function()) {
                self.add(symbol.export_name.as_deref().unwrap_or(&symbol.name), binding.target)?;
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, program: &Program<'o>, name: &'o str) -> Result<(), LinkError> {
        let function = self.function(name).or_else(|| program.names.get(name)?.function());
        match function
            .filter(|&id| !matches!(program.functions[id].source, FunctionSource::Import(_)))
        {
            Some(function) => self.add(name, Target::Function(function)),
            None => Err(LinkError::UndefinedEntry { name: name.to_owned() }),
        }
    }

    /// Adds an export, unless exactly that one is there already.
    pub(crate) fn add(&mut self, name: &'o str, target: Target) -> Result<(), LinkError> {
        match self.positions.entry(name) {
            Entry::Vacant(entry) if name != MEMORY => {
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
