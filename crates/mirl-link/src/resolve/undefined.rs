//! Makes imports of the names that no object defines.
//!
//! Invariant: a name is imported only if some object needs it, which a weak reference does not,
//! unless a dynamic loader may find a definition for it.
//! Imports are made in the order of their first reference.

use cranelift_entity::SecondaryMap;
use mirl_object::internal::{DEFAULT_IMPORT_MODULE, GOT_DATA, GOT_FUNCTION};
use mirl_object::{RelocValue, SharedSymbol, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use super::dynamic::{Offer, offers};
use super::kind::Kind;
use crate::error::LinkError;
use crate::load::LoadedLibrary;
use crate::options::{Options, Unresolved};
use crate::program::{
    FunctionDef, FunctionSource, GlobalDef, GlobalSource, Import, MemoryDef, ObjectFile, ObjectId,
    Program, TableDef, TagDef, Target, TypeId,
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
    is_hidden: bool,
    /// The first object that says where to import the name from.
    imported_by: Option<ObjectId>,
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
            is_hidden: false,
            imported_by: None,
            import_module: None,
            import_name: None,
        }
    }

    /// Takes one reference into account, and returns whether it agrees with the earlier ones.
    fn add(&mut self, Reference { file, symbol, .. }: Reference<'o>) -> bool {
        fn agree<'o>(known: &mut Option<&'o str>, new: Option<&'o str>) -> bool {
            new.is_none_or(|new| *known.get_or_insert(new) == new)
        }
        self.needed |= !symbol.flags().contains(SymbolFlags::WEAK);
        self.must_be_defined |= !symbol.flags().contains(SymbolFlags::IMPORT_IF_UNDEFINED);
        self.lost_with_comdat |= symbol.kind().is_defined();
        self.is_hidden |= symbol.flags().contains(SymbolFlags::HIDDEN);
        self.imported_by = self.imported_by.or(symbol.is_explicit_import().then_some(file));
        agree(&mut self.import_module, symbol.import_module())
            && agree(&mut self.import_name, symbol.import_name())
    }

    /// Whether the host is known or allowed to have the name.
    fn is_hosts(&self, options: &Options) -> bool {
        self.imported_by.is_some()
            || self.may_be_undefined
            || options.allow_undefined
            || options.import_undefined && !self.typed_by.symbol.kind().is_data()
            || !self.must_be_defined && options.host_has(self.typed_by.symbol.name())
    }

    /// Whether a dynamic loader is to look for the name, though no library of the link has it.
    fn is_left_to_loader(&self, options: &Options) -> bool {
        let is_pic = options.output.is_position_independent();
        if self.import_module.is_some_and(|module| module != DEFAULT_IMPORT_MODULE) {
            false
        } else if !self.needed {
            is_pic && !self.is_hidden
        } else {
            options.unresolved == Unresolved::ImportDynamic
                || is_pic && (options.unresolved != Unresolved::Error || self.is_hosts(options))
        }
    }
}

impl<'o> Resolver<'o> {
    pub(super) fn import_undefined(
        &mut self,
        libraries: &'o [LoadedLibrary<'o>],
        allowed_undefined: &FxHashSet<&str>,
        options: &'o Options,
    ) {
        let offers = offers(libraries);
        let mut is_needed = Vec::from_iter(libraries.iter().map(|library| !library.is_on_demand));
        let names = self.undefined_names(allowed_undefined);
        // A symbol whose definition went with its comdat counts on the kept copy, not on the host.
        for undefined in names.iter().filter(|undefined| !undefined.lost_with_comdat) {
            let Reference { file, symbol, .. } = undefined.typed_by;
            let (name, offer) = (symbol.name(), offers.get(symbol.name()).copied());
            let is_dynamic = offer.is_some() || undefined.is_left_to_loader(options);
            let is_hosts = undefined.needed && undefined.is_hosts(options);
            if is_dynamic || is_hosts {
                let declarer =
                    offer.map_or(self.program.objects[file].name, |it| libraries[it.library].name);
                self.program.declarers.insert(name, declarer);
                self.import(undefined, offer, is_dynamic, options);
            }
            if is_dynamic && !undefined.needed {
                self.dynamic().weak_imports.insert(name);
            }
            if let Some(offer) = offer {
                is_needed[offer.library] = true;
            } else if undefined.needed && !is_hosts && options.unresolved == Unresolved::Warn {
                self.unresolved.insert(name);
            }
        }
        let mut listed = FxHashSet::default();
        for (library, _) in libraries.iter().zip(is_needed).filter(|&(_, is_needed)| is_needed) {
            self.dynamic()
                .needed
                .extend(Some(library.file_name()).filter(|&name| listed.insert(name)));
        }
    }

    fn undefined_names(&mut self, allowed_undefined: &FxHashSet<&str>) -> Vec<UndefinedName<'o>> {
        let (program, mut errors) = (&self.program, Vec::new());
        let (mut names, mut positions) = (Vec::new(), FxHashMap::default());
        let mut callees = SecondaryMap::<ObjectId, Option<FxHashSet<u32>>>::new();
        for reference in self.references() {
            let name = reference.symbol.name();
            let position = *positions.entry(name).or_insert_with(|| {
                names.push(UndefinedName::new(reference, allowed_undefined.contains(name)));
                names.len() - 1
            });
            let undefined = &mut names[position];
            if !undefined.add(reference) {
                let [object, other] =
                    [reference.file, undefined.imported_by.unwrap_or(reference.file)]
                        .map(|id| program.objects[id].name.to_owned());
                errors.push(LinkError::ImportMismatch {
                    name: program.demangle(name).into(),
                    object,
                    other,
                });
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
        self.errors.append(&mut errors);
        names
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
                && !matches!(symbol.kind(), SymbolKind::DefaultMemory)
                && self.program.find(symbol.name()).is_none()
        })
    }

    /// Imports a name, with the type that a library's `offer` has. If it `is_dynamic`, its address is imported too.
    fn import(
        &mut self,
        undefined: &UndefinedName<'o>,
        offer: Option<Offer<'o>>,
        is_dynamic: bool,
        options: &'o Options,
    ) {
        let Reference { file, symbol, .. } = undefined.typed_by;
        let name = symbol.name();
        let field = undefined.import_name.unwrap_or(name);
        let is_hosts = offer.is_none() && !undefined.may_be_undefined && options.host_has(field);
        let default = if is_hosts { &options.import_module } else { DEFAULT_IMPORT_MODULE };
        let import = Import { module: undefined.import_module.unwrap_or(default), name: field };
        let offered_type =
            offer.and_then(|offer| self.offered_type(undefined.typed_by, offer, options));
        let program = &mut self.program;
        let type_of = |own: u32| offered_type.unwrap_or(program.objects[file].types[own as usize]);
        let target = match symbol.kind() {
            SymbolKind::UndefinedFunction { ty } => {
                let source = FunctionSource::Import(import);
                let id = program.functions.push(FunctionDef { name, ty: type_of(ty), source });
                // A loader knows only the functions of `env`. Any other gets a slot of this module's.
                if is_dynamic && import.module == DEFAULT_IMPORT_MODULE {
                    self.import_address(name, Import { module: GOT_FUNCTION, name: field });
                }
                Target::Function(id)
            }
            SymbolKind::UndefinedGlobal(ty) => {
                let (ty, source) =
                    (program.objects[file].with_type_ids(&ty), GlobalSource::Import(import));
                Target::Global(program.globals.push(GlobalDef { name, ty, source }))
            }
            SymbolKind::UndefinedTag { ty } => Target::Tag(program.tags.push(TagDef {
                name,
                ty: type_of(ty),
                import: Some(import),
            })),
            SymbolKind::UndefinedTable(ty) => {
                let ty = program.objects[file].with_type_ids(&ty);
                Target::Table(program.tables.push(TableDef {
                    name,
                    ty,
                    import: Some(import),
                    definition: None,
                }))
            }
            SymbolKind::UndefinedMemory(limits) => {
                Target::Memory(program.memories.push(MemoryDef {
                    name,
                    limits,
                    import: Some(import),
                }))
            }
            SymbolKind::UndefinedData if is_dynamic => {
                self.import_address(name, Import { module: GOT_DATA, name });
                return;
            }
            // Without a loader data cannot be imported, the next two are the linker's, and the rest are definitions.
            SymbolKind::UndefinedData
            | SymbolKind::FunctionTable
            | SymbolKind::DefaultMemory
            | SymbolKind::Table(_)
            | SymbolKind::Memory(_)
            | SymbolKind::Function(_)
            | SymbolKind::Data { .. }
            | SymbolKind::Global(_)
            | SymbolKind::Tag(_)
            | SymbolKind::Section(_) => return,
        };
        self.program.names.insert(name, target);
        self.program.imports.push(target);
    }

    /// The type that a library has for a function or a tag. It is an error if the `reference` is of another kind.
    fn offered_type(
        &mut self,
        reference: Reference<'o>,
        offer: Offer<'o>,
        options: &Options,
    ) -> Option<TypeId> {
        let Reference { file, symbol, .. } = reference;
        let (agrees, ty) = match offer.symbol {
            SharedSymbol::Function(ty) => (symbol.kind().is_function(), Some(ty)),
            SharedSymbol::Tag(ty) => (symbol.kind().is_tag(), Some(ty)),
            SharedSymbol::Data => (symbol.kind().is_data() || symbol.kind().is_global(), None),
        };
        let ty = ty
            .filter(|_| options.check_library_types || !agrees)
            .map(|ty| self.library_type(offer, ty));
        if !agrees {
            let is_tag = matches!(offer.symbol, SharedSymbol::Tag(_));
            self.report_mismatch(
                file,
                symbol,
                ty.map_or(Kind::Data, if is_tag { Kind::Tag } else { Kind::Function }),
            );
        }
        ty
    }

    /// The id of the type at `index` of the library that makes the `offer`.
    fn library_type(&mut self, offer: Offer<'o>, index: u32) -> TypeId {
        if offer.types.is_plain(index) {
            return self.intern_group(offer.types.members(index..index + 1));
        }
        if !self.library_types.contains_key(&offer.library) {
            let ids = self.intern_all(offer.types);
            self.library_types.insert(offer.library, ids);
        }
        self.library_types[&offer.library][index as usize]
    }
}

fn called_symbols(file: &ObjectFile<'_>) -> FxHashSet<u32> {
    let relocs = file.object.functions().iter().flat_map(|function| function.relocs());
    relocs
        .filter(|reloc| reloc.kind().value() == RelocValue::FunctionIndex)
        .map(|reloc| reloc.index())
        .collect()
}
