//! Makes imports of the names that no object defines.
//!
//! Invariant: a name is imported only if some object needs it, which a weak reference does not.
//! Imports are made in the order of their first reference.

use cranelift_entity::SecondaryMap;
use mirl_object::{DEFAULT_IMPORT_MODULE, RelocValue, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::error::LinkError;
use crate::options::Options;
use crate::program::{
    FunctionDef, FunctionSource, GlobalDef, GlobalSource, Import, ObjectFile, ObjectId, Program,
    TagDef, Target, TypeId,
};

/// An undefined symbol of an object.
#[derive(Clone, Copy)]
struct Reference<'o> {
    file: ObjectId,
    index: u32,
    symbol: &'o Symbol<'o>,
}

impl Reference<'_> {
    fn function_type(self, program: &Program<'_>) -> Option<TypeId> {
        let file = &program.objects[self.file];
        Some(file.types[file.object.function_type(self.symbol)? as usize])
    }
}

/// What all the objects together say of one undefined name.
struct UndefinedName<'o> {
    /// The reference that gives the import its type.
    typed_by: Reference<'o>,
    needed: bool,
    /// Whether some reference does not let the name be imported unasked.
    must_be_defined: bool,
    /// Whether an input of the link lists the name as the host's.
    may_be_undefined: bool,
    lost_with_comdat: bool,
    import_module: Option<&'o str>,
    import_name: Option<&'o str>,
}

impl<'o> UndefinedName<'o> {
    fn new(typed_by: Reference<'o>, may_be_undefined: bool) -> Self {
        Self {
            typed_by,
            needed: false,
            must_be_defined: false,
            may_be_undefined,
            lost_with_comdat: false,
            import_module: None,
            import_name: None,
        }
    }

    /// Takes one reference into account, and returns whether it agrees with the earlier ones.
    fn add(&mut self, symbol: &'o Symbol<'o>) -> bool {
        fn agree<'o>(known: &mut Option<&'o str>, new: Option<&'o str>) -> bool {
            new.is_none_or(|new| *known.get_or_insert(new) == new)
        }
        self.needed |= !symbol.flags().contains(SymbolFlags::WEAK);
        self.must_be_defined |= !symbol.flags().contains(SymbolFlags::IMPORT_IF_UNDEFINED);
        self.lost_with_comdat |= symbol.kind().is_defined();
        agree(&mut self.import_module, symbol.import_module())
            && agree(&mut self.import_name, symbol.import_name())
    }

    /// A symbol whose definition went with its comdat counts on the kept copy, not on the host.
    fn is_import(&self, options: &Options) -> bool {
        let is_explicit = self.import_module.is_some() || self.import_name.is_some();
        self.needed
            && !self.lost_with_comdat
            && (is_explicit
                || self.may_be_undefined
                || options.allow_undefined
                || !self.must_be_defined && options.host_has(self.typed_by.symbol.name()))
    }
}

impl<'o> Resolver<'o> {
    pub(super) fn import_undefined(
        &mut self,
        allowed_undefined: &FxHashSet<&str>,
        options: &'o Options,
    ) -> Result<(), LinkError> {
        let names = self.undefined_names(allowed_undefined)?;
        for undefined in names.iter().filter(|undefined| undefined.is_import(options)) {
            self.import(undefined, options);
        }
        Ok(())
    }

    fn undefined_names(
        &self,
        allowed_undefined: &FxHashSet<&str>,
    ) -> Result<Vec<UndefinedName<'o>>, LinkError> {
        let program = &self.program;
        let (mut names, mut positions) = (Vec::new(), FxHashMap::default());
        let mut callees = SecondaryMap::<ObjectId, Option<FxHashSet<u32>>>::new();
        for reference in self.references() {
            let name = reference.symbol.name();
            let position = *positions.entry(name).or_insert_with(|| {
                names.push(UndefinedName::new(reference, allowed_undefined.contains(name)));
                names.len() - 1
            });
            let undefined = &mut names[position];
            if !undefined.add(reference.symbol) {
                let object = program.objects[reference.file].name.to_owned();
                return Err(LinkError::ImportMismatch { name: name.to_owned(), object });
            }
            // An object that only takes a function's address may declare it with any type.
            let Reference { file, index, .. } = undefined.typed_by;
            if reference.function_type(program) != undefined.typed_by.function_type(program)
                && !callees[file]
                    .get_or_insert_with(|| called_symbols(&program.objects[file]))
                    .contains(&index)
            {
                undefined.typed_by = reference;
            }
        }
        Ok(names)
    }

    /// Each symbol that has no definition.
    fn references(&self) -> impl Iterator<Item = Reference<'o>> {
        let all = self.program.objects.iter().flat_map(|(id, file)| {
            let symbols = (0..).zip(file.object.symbols()).zip(&file.symbols);
            let unbound = symbols.filter(|(_, own)| own.target == Target::Missing);
            unbound.map(move |((index, symbol), _)| Reference { file: id, index, symbol })
        });
        all.filter(|Reference { symbol, .. }| {
            !symbol.flags().contains(SymbolFlags::LOCAL)
                && self.program.find(symbol.name()).is_none()
        })
    }

    fn import(&mut self, undefined: &UndefinedName<'o>, options: &'o Options) {
        let program = &mut self.program;
        let Reference { file, symbol, .. } = undefined.typed_by;
        let (name, types) = (symbol.name(), &program.objects[file].types);
        let field = undefined.import_name.unwrap_or(name);
        let is_hosts = !undefined.may_be_undefined && options.host_has(field);
        let default = if is_hosts { &options.import_module } else { DEFAULT_IMPORT_MODULE };
        let import = Import { module: undefined.import_module.unwrap_or(default), name: field };
        let target = match symbol.kind() {
            SymbolKind::UndefinedFunction { ty } => {
                let source = FunctionSource::Import(import);
                Target::Function(program.functions.push(FunctionDef {
                    name,
                    ty: types[ty as usize],
                    source,
                }))
            }
            SymbolKind::UndefinedGlobal(ty) => {
                let source = GlobalSource::Import(import);
                Target::Global(program.globals.push(GlobalDef { name, ty, source }))
            }
            SymbolKind::UndefinedTag { ty } => Target::Tag(program.tags.push(TagDef {
                name,
                ty: types[ty as usize],
                import: Some(import),
            })),
            // Data cannot be imported, the table is the linker's, and the rest are definitions.
            SymbolKind::UndefinedData
            | SymbolKind::FunctionTable
            | SymbolKind::Function(_)
            | SymbolKind::Data { .. }
            | SymbolKind::Global(_)
            | SymbolKind::Tag(_)
            | SymbolKind::Section(_) => return,
        };
        program.names.insert(name, target);
    }
}

fn called_symbols(file: &ObjectFile<'_>) -> FxHashSet<u32> {
    let relocs = file.object.functions().iter().flat_map(|function| function.relocs());
    relocs
        .filter(|reloc| reloc.kind().value() == RelocValue::FunctionIndex)
        .map(|reloc| reloc.index())
        .collect()
}
