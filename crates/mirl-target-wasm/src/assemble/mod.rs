//! Gathers a module's functions and data into one object, and writes it or has it linked.
//!
//! Invariant: the object depends only on the module, never on which thread encoded what. Functions arrive
//! in the order of their symbols, and everything else is numbered as it is first met.

mod data;
mod describe;
mod functions;
mod sizes;
mod symbols;
mod twins;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Threading;
use mirl_ir::{Capabilities, Features, Item, Symbol};
use mirl_legal::{Context, Libcall};
use mirl_object::internal::{
    Contents, CustomSection, Feature, FeaturePolicy, FuncType, InitFunction, Object,
};
use rustc_hash::FxHashMap;

pub use self::describe::Descriptions;
use self::describe::Marked;
pub use self::sizes::Sizes;
use self::twins::Twins;
use crate::code::Encoded;
use crate::error::EmitError;

/// An object or a final module.
#[derive(Debug)]
pub struct Emitted {
    /// Its binary form.
    pub contents: Contents<'static>,
    /// What the linker had to say.
    pub warnings: Vec<mirl_link::LinkWarning>,
    /// Its source map, as JSON.
    pub source_map: Option<String>,
    /// The sizes of its parts.
    pub sizes: Option<Sizes>,
}

/// The object of one module.
#[derive(Debug)]
pub struct Assembly<'m> {
    cx: &'m Context<'m>,
    object: Object<'m>,
    /// The object's symbol for each of the module's. An import gets one when it is first used.
    symbols: SecondaryMap<Symbol, Option<u32>>,
    synthetics: [Option<u32>; 3],
    libcalls: FxHashMap<String, u32>,
    types: FxHashMap<FuncType, u32>,
    /// The helpers that are called, with their symbols, until their code is added.
    missing_helpers: Vec<(u32, Libcall)>,
    marked: Vec<Marked>,
    assumes_one_thread: bool,
}

impl<'m> Assembly<'m> {
    /// Assembles the module. `codes` holds each function that it defines, in the order of their symbols.
    /// If `merges`, functions with the same code may become one.
    pub fn new(cx: &'m Context<'m>, codes: Vec<Encoded>, merges: bool) -> Result<Self, EmitError> {
        let (module, target) = (cx.module, cx.target);
        let missing = Capabilities::all().difference(target.capabilities());
        if missing != Capabilities::empty() {
            return Err(EmitError::Capabilities(missing));
        }
        let object = Object {
            name: "the module".into(),
            memory64: target.pointer_bits() == 64,
            shared_memory: matches!(target.threading(), Threading::Threaded { .. }),
            exports_visible: true,
            comdats: module.comdats().map(|comdat| module.comdat_name(comdat).into()).collect(),
            ..Object::default()
        };
        let (symbols, synthetics, libcalls, types, missing_helpers, assumes_one_thread) =
            Default::default();
        let mut assembly = Self {
            cx,
            object,
            symbols,
            synthetics,
            libcalls,
            types,
            missing_helpers,
            marked: Vec::new(),
            assumes_one_thread,
        };
        let twins = if merges { twins::find(cx, &codes) } else { Twins::new() };
        assembly.define_symbols(&twins)?;
        assembly.add_functions(codes, &twins)?;
        assembly.add_data()?;
        assembly.add_helpers()?;
        assembly.check_libcall_names()?;
        assembly.add_module_facts()?;
        Ok(assembly)
    }

    /// The relocatable object.
    pub fn write(mut self, wanted: Descriptions<'_>) -> Result<Emitted, EmitError> {
        self.check_export_names()?;
        self.alias_data_exports()?;
        let sections = self.describer(wanted).dwarf()?;
        self.object.add_sections(sections);
        let sizes = wanted.sizes.then(|| Sizes::of_object(&self.object));
        let contents =
            self.object.write_sparse().map_err(|error| EmitError::Object(error.to_string()))?;
        Ok(Emitted { contents, warnings: Vec::new(), source_map: None, sizes })
    }

    /// The final module that the object makes with further `inputs`, for the row's host.
    pub fn link(
        mut self,
        inputs: &[mirl_link::Input<'_>],
        wanted: Descriptions<'_>,
    ) -> Result<Emitted, EmitError> {
        let module = self.cx.module;
        self.check_shared_variables()?;
        self.check_shared_memory()?;
        let mut options = mirl_link::Options::default();
        if let Some(host) = self.cx.target.host() {
            let is_defined = |name: &String| {
                module
                    .find(name)
                    .is_some_and(|entry| module.declaration(entry).linkage.is_definition())
            };
            options.import_module.clone_from(&host.import_module);
            (options.image_base, options.stack_size) = (host.image_base, host.stack_size);
            options.entry = host.entry.clone().filter(is_defined);
            options.optional_exports.extend(host.entry.clone().filter(|_| !inputs.is_empty()));
        }
        // The DWARF of libraries is large, and the code that it points into cannot be shortened.
        if !inputs.is_empty() && !wanted.dwarf {
            options.strip = mirl_link::Strip::Debug;
        }
        let (describer, mut source_map, mut sizes) = (self.describer(wanted), Ok(None), None);
        let objects = mirl_link::internal::load(Some(self.object), inputs, &options)?;
        let linked = mirl_link::internal::link_described(&objects, &options, |placement| {
            sizes = wanted.sizes.then(|| Sizes::of_module(placement));
            let mut sections = Vec::new();
            source_map = describer.describe_linked(placement, &mut sections);
            sections
        })?;
        Ok(Emitted {
            contents: linked.bytes.into(),
            source_map: source_map?,
            sizes,
            warnings: linked.warnings,
        })
    }

    /// The linker's code that fills a shared memory needs more than an object's own may.
    fn check_shared_memory(&self) -> Result<(), EmitError> {
        let needed = Features::ATOMICS | Features::BULK_MEMORY;
        match needed.difference(self.cx.target.features()).names().next() {
            Some(feature) if self.object.shared_memory => Err(EmitError::SharedMemory(feature)),
            _ => Ok(()),
        }
    }

    fn add_module_facts(&mut self) -> Result<(), EmitError> {
        let module = self.cx.module;
        for constructor in module.constructors() {
            let symbol = self.symbol(constructor.function)?;
            self.object
                .init_functions
                .push(InitFunction { priority: constructor.priority, symbol });
        }
        self.object.custom_sections.extend(module.custom_sections().iter().map(|section| {
            CustomSection {
                name: section.name.as_str().into(),
                bytes: section.bytes.as_slice().into(),
                ..CustomSection::default()
            }
        }));
        let used =
            self.cx.target.features().names().chain(self.object.memory64.then_some("memory64"));
        let used = used.map(|name| (FeaturePolicy::Used, name));
        let disallowed =
            self.assumes_one_thread.then_some((FeaturePolicy::Disallowed, "shared-mem"));
        self.object.features.extend(
            used.chain(disallowed).map(|(policy, name)| Feature { policy, name: name.into() }),
        );
        Ok(())
    }

    /// In an object the linker may yet resolve such a variable, so only a final module needs the feature.
    fn check_shared_variables(&self) -> Result<(), EmitError> {
        let module = self.cx.module;
        let is_shared = |&symbol: &Symbol| {
            let declaration = module.declaration(symbol);
            let is_imported =
                !declaration.linkage.is_definition() && self.symbols[symbol].is_some();
            matches!(&declaration.item, Item::Global(variable) if variable.mutable)
                && (is_imported && module.name(symbol) != symbols::STACK_POINTER
                    || symbols::exports_variable(declaration))
        };
        match module.symbols().find(is_shared) {
            Some(variable) if !self.cx.target.features().contains(Features::MUTABLE_GLOBALS) => {
                Err(EmitError::MutableVariable(module.name(variable).to_owned()))
            }
            _ => Ok(()),
        }
    }
}
