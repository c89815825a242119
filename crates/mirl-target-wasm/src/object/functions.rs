//! Adds encoded functions to the object, and the helpers that they call.

use mirl_ir::Comdat;
use mirl_legal::Helper;
use mirl_object::{Function, Reloc, SymbolFlags, SymbolKind};
use rustc_hash::FxHashMap;

use super::assembly::Assembly;
use super::debug_info::FunctionDebugInfo;
use super::folding::Folds;
use crate::encoded::{Code, EncodedFunction, Fixup, RelocationTarget};
use crate::error::EmitError;

impl Assembly<'_> {
    pub(super) fn add_functions(
        &mut self,
        functions: Vec<EncodedFunction<'_>>,
        folds: &Folds,
    ) -> Result<(), EmitError> {
        let cx = self.cx;
        for (function, EncodedFunction { code, local_names, debug_info, .. }) in
            cx.functions().zip(functions)
        {
            if folds[function].is_some() {
                continue;
            }
            let index = self.add_function(code, cx.module().declaration(function).comdat)?;
            if !local_names.is_empty() {
                self.add_local_names(function, local_names.into_vec())?;
            }
            if let Some(info) = debug_info {
                let symbol = self.symbol(function)?;
                self.debug_info.push(FunctionDebugInfo { index, symbol, info });
            }
        }
        Ok(())
    }

    /// A helper is weak and hidden, so that a link keeps one copy and exports none.
    pub(super) fn add_helpers(
        &mut self,
        mut codes: FxHashMap<Helper, Code>,
    ) -> Result<(), EmitError> {
        while let Some((symbol, helper)) = self.pending_helpers.pop() {
            let code = codes.remove(&helper).expect("no helper is missing");
            let index = self.add_function(code, None)?;
            let symbol = &mut self.object.symbols_mut()[symbol as usize];
            symbol.set_kind(SymbolKind::Function(index));
            symbol.set_flags(SymbolFlags::WEAK | SymbolFlags::HIDDEN);
        }
        Ok(())
    }

    /// Returns the function's index in the object.
    fn add_function(&mut self, mut code: Code, comdat: Option<Comdat>) -> Result<u32, EmitError> {
        let fixups = std::mem::take(&mut code.fixups);
        let relocate = |Fixup { kind, offset, referent, addend }| {
            let index = match code.target(referent) {
                RelocationTarget::Symbol(symbol) => self.symbol(symbol)?,
                RelocationTarget::Segment(segment) => self.segment(segment)?,
                RelocationTarget::HeapType(id) => self.heap_index(id.index() as u32),
                RelocationTarget::Libcall(libcall) => self.libcall(libcall)?,
                RelocationTarget::Type(ty) => self.type_index(ty),
                RelocationTarget::Linker(symbol) => self.linker_symbol(symbol)?,
            };
            Ok(Reloc::new(kind, offset, index, addend))
        };
        // The relocations take over the memory of the fixups.
        let relocs = fixups.into_iter().map(relocate).collect::<Result<_, EmitError>>()?;
        self.assumes_one_thread |= code.assumes_one_thread;
        self.uses_exceptions |= code.uses_exceptions;
        let mut function =
            Function::new(self.function_type(code.heap_type, &code.ty), code.bytes, relocs);
        function.set_comdat(comdat.map(Comdat::as_bits));
        Ok(self.object.add_function(function))
    }
}
