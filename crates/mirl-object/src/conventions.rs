//! Tells whether an object says more than `Linking.md` in WebAssembly/tool-conventions can.
//!
//! Invariant: what a linker of those conventions would drop or get wrong counts as more. Names do not, as losing
//! them changes nothing that runs. Cost: one visit of each type, symbol and relocation.

use crate::constant::ConstOp;
use crate::model::{Function, Global, Named, Object};
use crate::symbol::SymbolKind;
use crate::types::{RefType, ValType};

impl Object<'_> {
    /// Whether the object needs mirl's extensions of the object format, so that `wasm-ld` refuses its binary form.
    pub fn extends_conventions(&self) -> bool {
        let has_new_type = (0..).zip(self.types.iter()).any(|(index, ty)| {
            !self.types.is_plain(index)
                || ty.as_func().is_some_and(|ty| ty.all().iter().copied().any(is_new))
        });
        let has_new_symbol = self.symbols.iter().any(|symbol| {
            symbol.kind.is_memory()
                || matches!(symbol.kind, SymbolKind::UndefinedGlobal(ty) if is_new(ty.value))
                || matches!(symbol.kind, SymbolKind::UndefinedTable(ty) if is_new(ty.element))
        });
        let others = self
            .segments
            .iter()
            .map(|it| &it.relocs)
            .chain(self.custom_sections.iter().map(|it| &it.relocs));
        self.standalone
            || has_new_type
            || has_new_symbol
            || !self.memories.is_empty()
            || !self.element_segments.is_empty()
            || !self.data_segments.is_empty()
            || !self.exports.is_empty()
            || !self.start_functions.is_empty()
            // Only the extensions tell this name from that of its own file, which `wasm-ld -r` gives an object.
            || self.names.contains_key(&Named::Module)
            || self.tables.iter().any(|table| table.init.is_some() || is_new(table.ty.element))
            || !self.globals.iter().all(is_plain_constant)
            || self.functions.iter().any(has_new_reloc)
            || others.flatten().any(|reloc| reloc.kind.is_extension())
    }
}

fn is_new(ty: ValType) -> bool {
    matches!(ty, ValType::Ref(ty) if ![RefType::FUNCREF, RefType::EXTERNREF, RefType::EXNREF].contains(&ty))
}

fn is_plain_constant(global: &Global) -> bool {
    !is_new(global.ty.value)
        && match (global.ty.value, global.init.ops()) {
            (ValType::Ref(ty), ops) => ops == [ConstOp::Null(ty.heap())],
            (_, ops) => ops.len() == 1 && !matches!(ops[0], ConstOp::Global(_)),
        }
}

/// `ref.func` has a relocation of the conventions, but they do not have a linker declare its function.
fn has_new_reloc(function: &Function<'_>) -> bool {
    function.relocs.iter().any(|reloc| reloc.kind.is_extension() || function.is_ref_func(reloc))
}
