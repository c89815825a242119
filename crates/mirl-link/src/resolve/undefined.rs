//! Settles the names that no object defines as imports.
//!
//! Invariant: a name is imported only if some object needs it, which a weak reference does not.
//! Imports are made in the order of their first mention.

use cranelift_entity::SecondaryMap;
use mirl_object::internal::{DEFAULT_MODULE, RelocValue, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::error::LinkError;
use crate::options::Options;
use crate::program::{
    FunctionDef, FunctionSource, GlobalDef, GlobalSource, Import, Input, InputId, Program, TagDef,
    Target, TypeId,
};

/// A symbol of an input.
#[derive(Clone, Copy)]
struct Mention<'o> {
    input: InputId,
    index: u32,
    symbol: &'o Symbol<'o>,
}

impl Mention<'_> {
    fn function_type(self, program: &Program<'_>) -> Option<TypeId> {
        let input = &program.inputs[self.input];
        Some(input.types[input.object.function_type(self.symbol)? as usize])
    }
}

/// What all the objects together say of one undefined name.
struct Wanted<'o> {
    /// The mention that gives the import its type.
    model: Mention<'o>,
    needed: bool,
    must_be_defined: bool,
    may_be_undefined: bool,
    lost_with_comdat: bool,
    import_module: Option<&'o str>,
    import_name: Option<&'o str>,
}

impl<'o> Wanted<'o> {
    fn new(model: Mention<'o>) -> Self {
        Self {
            model,
            needed: false,
            must_be_defined: false,
            may_be_undefined: false,
            lost_with_comdat: false,
            import_module: None,
            import_name: None,
        }
    }

    /// Takes one mention into account, and tells whether it agrees with the earlier ones.
    fn add(&mut self, symbol: &'o Symbol<'o>) -> bool {
        fn agree<'o>(known: &mut Option<&'o str>, new: Option<&'o str>) -> bool {
            new.is_none_or(|new| *known.get_or_insert(new) == new)
        }
        self.needed |= !symbol.flags.contains(SymbolFlags::WEAK);
        self.must_be_defined |= symbol.flags.contains(SymbolFlags::MUST_BE_DEFINED);
        self.may_be_undefined |= symbol.flags.contains(SymbolFlags::MAY_BE_UNDEFINED);
        self.lost_with_comdat |= symbol.kind.is_defined();
        agree(&mut self.import_module, symbol.import_module.as_deref())
            && agree(&mut self.import_name, symbol.import_name.as_deref())
    }

    /// A symbol whose definition went with its comdat counts on the kept copy, not on the host.
    fn is_import(&self, options: &Options) -> bool {
        let is_stated = self.import_module.is_some() || self.import_name.is_some();
        self.needed
            && !self.lost_with_comdat
            && (is_stated
                || self.may_be_undefined
                || options.allow_undefined
                || !self.must_be_defined)
    }
}

impl<'o> Resolver<'o> {
    pub(super) fn settle_undefined(&mut self, options: &'o Options) -> Result<(), LinkError> {
        let wanted = self.wanted_names()?;
        for wanted in wanted.iter().filter(|wanted| wanted.is_import(options)) {
            self.import(wanted, options);
        }
        Ok(())
    }

    fn wanted_names(&self) -> Result<Vec<Wanted<'o>>, LinkError> {
        let program = &self.program;
        let (mut wanted, mut positions) = (Vec::new(), FxHashMap::default());
        let mut callees = SecondaryMap::<InputId, Option<FxHashSet<u32>>>::new();
        for mention in self.references() {
            let name = &*mention.symbol.name;
            let position = *positions.entry(name).or_insert_with(|| {
                wanted.push(Wanted::new(mention));
                wanted.len() - 1
            });
            let wanted = &mut wanted[position];
            if !wanted.add(mention.symbol) {
                let object = program.inputs[mention.input].name();
                return Err(LinkError::ImportMismatch { name: name.to_owned(), object });
            }
            // An object that only takes a function's address may declare it with any type.
            let Mention { input, index, .. } = wanted.model;
            if mention.function_type(program) != wanted.model.function_type(program)
                && !callees[input]
                    .get_or_insert_with(|| called_symbols(&program.inputs[input]))
                    .contains(&index)
            {
                wanted.model = mention;
            }
        }
        Ok(wanted)
    }

    /// Each symbol that has no definition.
    fn references(&self) -> impl Iterator<Item = Mention<'o>> {
        let all = self.program.inputs.iter().flat_map(|(id, input)| {
            let symbols = (0..).zip(&input.object.symbols).zip(&input.symbols);
            let unbound = symbols.filter(|(_, own)| own.target == Target::Missing);
            unbound.map(move |((index, symbol), _)| Mention { input: id, index, symbol })
        });
        all.filter(|Mention { symbol, .. }| {
            !symbol.flags.contains(SymbolFlags::LOCAL) && self.program.find(&symbol.name).is_none()
        })
    }

    fn import(&mut self, wanted: &Wanted<'o>, options: &'o Options) {
        let program = &mut self.program;
        let Mention { input, symbol, .. } = wanted.model;
        let (name, types) = (&*symbol.name, &program.inputs[input].types);
        let default = if wanted.may_be_undefined { DEFAULT_MODULE } else { &options.import_module };
        let module = wanted.import_module.unwrap_or(default);
        let import = Import { module, name: wanted.import_name.unwrap_or(name) };
        let target = match symbol.kind {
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
            SymbolKind::UndefinedTag { ty } => Target::Tag(
                program.tags.push(TagDef { ty: types[ty as usize], import: Some(import) }),
            ),
            _ => return,
        };
        program.names.insert(name, target);
    }
}

fn called_symbols(input: &Input<'_>) -> FxHashSet<u32> {
    let relocs = input.object.functions.iter().flat_map(|function| &function.relocs);
    relocs
        .filter(|reloc| reloc.kind.value() == RelocValue::FunctionIndex)
        .map(|reloc| reloc.index)
        .collect()
}
