//! Decides which symbols may come from other modules, by `DynamicLinking.md` in WebAssembly/tool-conventions.
//!
//! Invariant: the address of such a symbol is read from one imported global, in code and for data alike, so all
//! modules agree on it. As with `wasm-ld`, a call goes to the module's own definition unless that is weak.

use mirl_object::internal::{DEFAULT_IMPORT_MODULE, GOT_DATA, GOT_FUNCTION};
use mirl_object::{GlobalType, SharedSymbol, SymbolFlags, Types};
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::load::LoadedLibrary;
use crate::program::{
    Dynamic, FunctionDef, FunctionSource, GlobalDef, GlobalId, GlobalSource, Import, Target,
};

/// A symbol that a shared library defines.
#[derive(Clone, Copy)]
pub(super) struct Offer<'o> {
    /// The position among the libraries.
    pub(super) library: usize,
    pub(super) symbol: SharedSymbol,
    /// Those of the library.
    pub(super) types: &'o Types,
}

/// For each name, what the first library that defines it has.
pub(super) fn offers<'o>(libraries: &'o [LoadedLibrary<'o>]) -> FxHashMap<&'o str, Offer<'o>> {
    let mut offers = FxHashMap::default();
    for (library, loaded) in libraries.iter().enumerate() {
        for (name, symbol) in loaded.library.symbols() {
            offers.entry(&**name).or_insert(Offer {
                library,
                symbol: *symbol,
                types: loaded.library.types(),
            });
        }
    }
    offers
}

impl<'o> Resolver<'o> {
    /// Lets other modules replace the definitions that are neither local nor hidden.
    pub(super) fn import_replaceable(&mut self) {
        for file in self.program.objects.keys() {
            for (index, symbol) in self.program.objects[file].object.symbols().iter().enumerate() {
                let (name, own) = (symbol.name(), self.program.objects[file].symbols[index].target);
                let is_visible = symbol.is_external_definition()
                    && !symbol.flags().contains(SymbolFlags::HIDDEN);
                if is_visible && self.program.names.get(name) == Some(&own) {
                    self.import_own(name, own, symbol.flags().contains(SymbolFlags::WEAK));
                }
            }
        }
    }

    fn import_own(&mut self, name: &'o str, own: Target, is_weak: bool) {
        let import = Import { module: DEFAULT_IMPORT_MODULE, name };
        let module = match own {
            Target::Function(id) if is_weak => {
                let (ty, source) = (self.program.functions[id].ty, FunctionSource::Import(import));
                let replacement = self.program.functions.push(FunctionDef { name, ty, source });
                self.replacements.insert(name, replacement);
                self.dynamic().fallbacks.insert(Target::Function(replacement), own);
                GOT_FUNCTION
            }
            Target::Function(_) => GOT_FUNCTION,
            Target::Data(_) => GOT_DATA,
            // An exception reaches another module's handler only if both have the same tag.
            Target::Tag(id) if is_weak => return self.program.tags[id].import = Some(import),
            Target::Tag(_)
            | Target::Global(_)
            | Target::Table(_)
            | Target::Memory(_)
            | Target::Null
            | Target::Missing => {
                return;
            }
        };
        let got = self.import_address(name, Import { module, name });
        self.dynamic().fallbacks.insert(Target::Global(got), own);
    }

    /// Gives the symbol `name` an entry in the global offset table. The loader sets it once every module has its place.
    pub(super) fn import_address(&mut self, name: &'o str, import: Import<'o>) -> GlobalId {
        let ty = GlobalType::new(self.program.pointer_type(), true);
        let id =
            self.program.globals.push(GlobalDef { name, ty, source: GlobalSource::Import(import) });
        self.got.insert(name, id);
        id
    }

    pub(super) fn dynamic(&mut self) -> &mut Dynamic<'o> {
        self.program.dynamic.as_mut().expect("only a module with a loader meets other modules")
    }
}
