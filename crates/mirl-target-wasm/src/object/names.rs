//! What the name section calls things, other than by their symbols.

use mirl_ir::{Composite, HeapType, Symbol};
use mirl_object::{Named, SymbolFlags};

use super::assembly::Assembly;
use super::folding::Folds;
use crate::encoded::LocalName;
use crate::error::EmitError;

impl Assembly<'_> {
    pub(super) fn add_display_names(&mut self, folds: &Folds) {
        let module = self.cx.module();
        if let Some(name) = module.display_name() {
            self.object.set_name(Named::Module, name);
        }
        for (symbol, &index) in self.symbols.iter() {
            let Some(index) = index else { continue };
            let Some(name) = module.declaration(symbol).display_name.as_deref() else { continue };
            if name.is_empty() || folds[symbol].is_some() {
                let own = &mut self.object.symbols_mut()[index as usize];
                own.set_flags(own.flags() | SymbolFlags::NAMELESS);
            } else {
                self.object.set_name(Named::Symbol(index), name);
            }
        }
    }

    pub(super) fn add_segment_name(&mut self, segment: Symbol, named: Named) {
        let module = self.cx.module();
        let name =
            module.declaration(segment).display_name.as_deref().unwrap_or(module.name(segment));
        if !name.is_empty() {
            self.object.set_name(named, name);
        }
    }

    /// Names `heap`, which is the object's type `ty`, and its fields.
    pub(super) fn add_type_names(&mut self, heap: HeapType, ty: u32) {
        let types = self.cx.module().types();
        let is_number = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(name) = types.heap_name(heap).filter(|name| !is_number(name)) {
            self.object.set_name(Named::Type(ty), name);
        }
        if let Some(Composite::Struct(fields)) = types.definition(heap).map(|own| &own.composite) {
            for (name, field) in
                fields.iter().zip(0..).filter_map(|(own, at)| Some((own.name.as_deref()?, at)))
            {
                self.object.set_name(Named::Field { ty, field }, name);
            }
        }
    }

    pub(super) fn add_local_names(
        &mut self,
        function: Symbol,
        names: Vec<(u32, LocalName)>,
    ) -> Result<(), EmitError> {
        let (symbol, info) = (self.symbol(function)?, self.cx.module().debug());
        for (local, name) in names {
            let named = Named::Local { symbol, local };
            match name {
                LocalName::Stated(name) => self.object.set_name(named, name),
                LocalName::Variable(variable) => {
                    self.object.set_name(named, &info.variables[variable].name)
                }
            }
        }
        Ok(())
    }
}
