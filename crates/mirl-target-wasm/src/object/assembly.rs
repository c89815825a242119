//! An object while it is filled, once all its functions are at hand.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Features, RelocationModel, Symbol, Threading};
use mirl_legal::{Context, Helper};
use mirl_object::{CustomSection, Feature, FeaturePolicy, FuncType, InitFunction, Object};
use rustc_hash::FxHashMap;

use super::debug_info::{FunctionDebugInfo, ObjectDebugInfo};
use super::folding::{self, Folds};
use super::zeros::{self, Runs};
use crate::encoded::{Code, EncodedFunction, LinkerSymbol};
use crate::error::EmitError;

pub(super) struct Assembly<'m> {
    pub(super) cx: &'m Context<'m>,
    pub(super) object: Object<'m>,
    /// The object's symbol for each of the module's. An import gets one when it is first used.
    pub(super) symbols: SecondaryMap<Symbol, Option<u32>>,
    pub(super) linker_symbols: [Option<u32>; LinkerSymbol::COUNT],
    /// The object's symbol for each libcall, by name.
    pub(super) libcalls: FxHashMap<String, u32>,
    pub(super) types: FxHashMap<FuncType, u32>,
    /// The object's index of each heap type that is used, by the index of its id.
    pub(super) heap_types: Vec<Option<u32>>,
    /// The index of each declared segment among those of its kind.
    pub(super) segments: SecondaryMap<Symbol, Option<u32>>,
    /// The helpers that are called, with their symbols, until their code is added.
    pub(super) pending_helpers: Vec<(u32, Helper)>,
    pub(super) debug_info: Vec<FunctionDebugInfo>,
    pub(super) assumes_one_thread: bool,
    pub(super) uses_exceptions: bool,
}

impl<'m> Assembly<'m> {
    /// `functions` are the context's, in its order, and `helpers` has the code of each one that is called.
    pub(super) fn new(
        cx: &'m Context<'m>,
        functions: Vec<EncodedFunction<'m>>,
        helpers: FxHashMap<Helper, Code>,
        folds_identical_code: bool,
    ) -> Result<Self, EmitError> {
        let mut assembly = Self {
            cx,
            object: Object::new(),
            symbols: SecondaryMap::new(),
            linker_symbols: Default::default(),
            libcalls: FxHashMap::default(),
            types: FxHashMap::default(),
            heap_types: vec![None; cx.module().types().heap_types().len()],
            segments: SecondaryMap::new(),
            pending_helpers: Vec::new(),
            debug_info: Vec::new(),
            assumes_one_thread: false,
            uses_exceptions: false,
        };
        assembly.object.set_memory64(cx.target().pointer_bits() == 64);
        assembly.object.set_standalone(cx.module().is_standalone());
        for comdat in cx.module().comdats() {
            assembly.object.add_comdat(cx.module().comdat_name(comdat));
        }
        let folds = if folds_identical_code { folding::find(cx, &functions) } else { Folds::new() };
        let shared = super::literals::find(cx);
        assembly.define_symbols(&folds, &shared)?;
        assembly.keep_imports()?;
        let runs = if folds_identical_code { zeros::find(cx, &functions) } else { Runs::default() };
        assembly.add_declared_contents(&runs)?;
        assembly.add_functions(functions, &folds)?;
        assembly.add_data(&shared)?;
        assembly.add_global_addresses()?;
        assembly.add_helpers(helpers)?;
        assembly.check_libcall_names()?;
        assembly.add_constructors()?;
        assembly.add_exports()?;
        assembly.check_import_names()?;
        assembly.add_display_names(&folds);
        assembly.check_function_types()?;
        // DWARF finds data by it. It is there without DWARF too, so that no index depends on that.
        if cx.target().relocation_model() == RelocationModel::Pic
            && !assembly.object.segments().is_empty()
        {
            assembly.linker_symbol(LinkerSymbol::MemoryBase)?;
        }
        assembly.add_custom_sections();
        if !cx.module().is_standalone() {
            assembly.add_features();
        }
        Ok(assembly)
    }

    pub(super) fn finish(self) -> (Object<'m>, ObjectDebugInfo<'m>) {
        let debug_info = ObjectDebugInfo::new(
            self.cx,
            &self.object,
            &self.symbols,
            |which| self.linker_symbols[which as usize],
            self.debug_info,
        );
        (self.object, debug_info)
    }

    /// The linker's code that fills a shared memory needs more than an object's own may.
    pub(super) fn check_shared_memory(&self) -> Result<(), EmitError> {
        let needed = match self.cx.target().threading() {
            Threading::Threaded { .. } if self.object.is_standalone() => Features::empty(),
            Threading::Threaded { .. } => Features::ATOMICS | Features::BULK_MEMORY,
            Threading::Single | Threading::Unstated => Features::empty(),
        };
        match needed.difference(self.cx.target().features()).names().next() {
            Some(feature) => Err(EmitError::SharedMemory(feature)),
            None => Ok(()),
        }
    }

    fn add_constructors(&mut self) -> Result<(), EmitError> {
        for constructor in self.cx.module().constructors() {
            let symbol = self.symbol(constructor.function)?;
            self.object.add_init_function(InitFunction::new(constructor.priority, symbol));
        }
        Ok(())
    }

    fn add_custom_sections(&mut self) {
        for section in self.cx.module().custom_sections() {
            self.object.add_custom_section(CustomSection::new(
                &section.name,
                &section.bytes,
                Vec::new(),
            ));
        }
    }

    fn add_features(&mut self) {
        let memory64 = self.object.is_memory64().then_some("memory64");
        let mut features = self.cx.target().features();
        // An object that has no exceptions is the same whether or not it may have them.
        if !self.uses_exceptions && self.object.tags().is_empty() {
            features = features.difference(Features::EXCEPTION_HANDLING);
        }
        for name in features.names().chain(memory64) {
            self.object.add_feature(Feature::new(FeaturePolicy::Used, name));
        }
        if self.assumes_one_thread {
            self.object.add_feature(Feature::new(FeaturePolicy::Disallowed, "shared-mem"));
        }
    }
}
