//! Gathers a module's functions and data into one object.
//!
//! Invariant: the object depends only on the module, never on the order in which its functions were added.
//! Nothing is numbered before the end. Then functions go in the order of their symbols, and everything else
//! is numbered as it is first met.

mod assembly;
mod constants;
mod data;
mod debug_info;
mod entities;
mod exports;
mod folding;
mod functions;
mod globals;
mod literals;
mod names;
mod symbols;
mod types;
mod zeros;

use cranelift_entity::SecondaryMap;
use mirl_ir::{RelocationModel, Symbol};
use mirl_legal::{Context, FunctionId, Helper};
use mirl_object::Object;
use rustc_hash::{FxHashMap, FxHashSet};

use self::assembly::Assembly;
pub use self::debug_info::{ObjectDebugInfo, source_map_url_section};
use crate::capabilities::check_target;
use crate::encoded::{Code, EncodedFunction, RelocationTarget};
use crate::error::EmitError;

/// Makes the object of one module from its encoded functions.
///
/// It needs each of the context's [functions](Context::functions) once, and each [helper](Self::missing_helpers)
/// that they call. The order does not matter: the object is the same.
#[derive(Debug)]
pub struct ObjectBuilder<'m> {
    cx: &'m Context<'m>,
    folds_identical_code: bool,
    /// The position in `functions` of each function that the object defines.
    positions: SecondaryMap<Symbol, Option<u32>>,
    functions: Vec<Option<EncodedFunction<'m>>>,
    helpers: FxHashMap<Helper, Code>,
    /// The helpers that are called and not added, in the order of their first calls and as a set.
    missing_helpers: Vec<Helper>,
    is_missing: FxHashSet<Helper>,
}

impl<'m> ObjectBuilder<'m> {
    /// A builder with no function yet.
    ///
    /// # Errors
    /// If the target is [no WebAssembly machine](check_target).
    pub fn new(cx: &'m Context<'m>) -> Result<Self, EmitError> {
        check_target(cx.target())?;
        let (mut positions, mut functions) = (SecondaryMap::new(), Vec::new());
        for symbol in cx.functions() {
            positions[symbol] = Some(functions.len() as u32);
            functions.push(None);
        }
        Ok(Self {
            cx,
            folds_identical_code: false,
            positions,
            functions,
            helpers: FxHashMap::default(),
            missing_helpers: Vec::new(),
            is_missing: FxHashSet::default(),
        })
    }

    /// The same builder, with or without identical code folding: functions with the same code then share one
    /// copy, unless their addresses could tell. With it, a declared memory's segments also lose the zeros that it starts
    /// with anyway. It is off by default.
    #[must_use]
    pub fn fold_identical_code(self, is_wanted: bool) -> Self {
        Self { folds_identical_code: is_wanted, ..self }
    }

    /// Adds a function of the module, or a helper. A helper that nothing calls is left out of the object.
    ///
    /// # Errors
    /// If the function has been added before, or is not one of this context's. The builder is then as it was.
    pub fn add_function(&mut self, function: EncodedFunction<'m>) -> Result<(), EmitError> {
        let name = || function.name().to_owned();
        if !std::ptr::eq(function.cx, self.cx) {
            return Err(EmitError::ForeignFunction(name()));
        }
        match function.id {
            FunctionId::Symbol(symbol) => {
                let position =
                    self.positions[symbol].ok_or_else(|| EmitError::ForeignFunction(name()))?;
                if self.functions[position as usize].is_some() {
                    return Err(EmitError::DuplicateFunction(name()));
                }
                self.note_helpers(&function.code);
                self.functions[position as usize] = Some(function);
            }
            FunctionId::Helper(helper) => {
                if self.helpers.contains_key(&helper) {
                    return Err(EmitError::DuplicateFunction(name()));
                }
                self.note_helpers(&function.code);
                self.helpers.insert(helper, function.code);
                if self.is_missing.remove(&helper) {
                    let position = self.missing_helpers.iter().rposition(|&own| own == helper);
                    self.missing_helpers.remove(position.expect("the list has what the set has"));
                }
            }
        }
        Ok(())
    }

    /// The code that has been added for `function`.
    pub fn function(&self, function: Symbol) -> Option<&EncodedFunction<'m>> {
        self.functions[self.positions[function]? as usize].as_ref()
    }

    /// The helpers that the added functions call, and that are not added yet.
    ///
    /// [`Legaliser::helper`](mirl_legal::Legaliser::helper) gives the body of each, to be encoded and added as any
    /// function is. A helper may call others, so ask again until none is left. Taking the last costs least.
    pub fn missing_helpers(&self) -> &[Helper] {
        &self.missing_helpers
    }

    /// The object, in a form that [`Object::to_bytes`] can hold, and its debug info.
    ///
    /// # Errors
    /// If a function or a helper is missing, or the module holds something that an object cannot.
    pub fn finish_for_file(self) -> Result<(Object<'m>, ObjectDebugInfo<'m>), EmitError> {
        let mut assembly = self.assemble()?;
        assembly.check_export_names()?;
        assembly.alias_data_exports()?;
        assembly.construct_globals()?;
        Ok(assembly.finish())
    }

    /// The object, to be linked in memory into a final module for the same target, and its debug info.
    ///
    /// Unlike a file, it can give any symbol any export name.
    ///
    /// # Errors
    /// As for [`finish_for_file`](Self::finish_for_file), and if the final module would need a feature that the
    /// target lacks.
    pub fn finish_for_link(self) -> Result<(Object<'m>, ObjectDebugInfo<'m>), EmitError> {
        let mut assembly = self.assemble()?;
        if assembly.cx.target().relocation_model() == RelocationModel::Pic {
            assembly.construct_globals()?;
        }
        assembly.check_mutable_globals()?;
        assembly.check_shared_memory()?;
        Ok(assembly.finish())
    }

    fn note_helpers(&mut self, code: &Code) {
        if code.libcalls.is_empty() {
            return;
        }
        for relocation in code.relocations() {
            if let RelocationTarget::Libcall(libcall) = relocation.target()
                && let Some(helper) = libcall.helper
                && !self.helpers.contains_key(&helper)
                && self.is_missing.insert(helper)
            {
                self.missing_helpers.push(helper);
            }
        }
    }

    fn assemble(self) -> Result<Assembly<'m>, EmitError> {
        let cx = self.cx;
        let mut expected = cx.functions().zip(&self.functions);
        if let Some((symbol, _)) = expected.find(|(_, function)| function.is_none()) {
            return Err(EmitError::MissingFunction(cx.module().name(symbol).to_owned()));
        }
        // This reuses the vector, which `flatten` would not.
        let functions = self.functions.into_iter().map(|it| it.expect("none is missing")).collect();
        if let Some(helper) = self.missing_helpers.first() {
            return Err(EmitError::MissingFunction(helper.name()));
        }
        Assembly::new(cx, functions, self.helpers, self.folds_identical_code)
    }
}
