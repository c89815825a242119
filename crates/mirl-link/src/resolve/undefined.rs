//! Makes imports of the functions and globals that no object defines.
//!
//! Invariant: a name is imported only if some object needs it, which a weak reference does not, and
//! only if no object insists on a definition. Imports are made in the order of their first mention.

use mirl_object::internal::{Symbol, SymbolFlags, SymbolKind};
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::error::LinkError;
use crate::options::Options;
use crate::program::{
    FunctionDef, FunctionSource, GlobalDef, GlobalSource, Import, InputId, Target,
};

/// What all the objects together say of one undefined name.
struct Wanted<'o> {
    /// The first mention, which gives the import its type.
    first: (InputId, &'o Symbol<'o>),
    needed: bool,
    must_be_defined: bool,
    import_module: Option<&'o str>,
    import_name: Option<&'o str>,
}

impl<'o> Wanted<'o> {
    fn new(input: InputId, symbol: &'o Symbol<'o>) -> Self {
        Self {
            first: (input, symbol),
            needed: false,
            must_be_defined: false,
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
        // A symbol whose definition went with its comdat counts on the kept copy, not on the host.
        self.must_be_defined |=
            symbol.flags.contains(SymbolFlags::MUST_BE_DEFINED) || symbol.kind.is_defined();
        agree(&mut self.import_module, symbol.import_module.as_deref())
            && agree(&mut self.import_name, symbol.import_name.as_deref())
    }
}

impl<'o> Resolver<'o> {
    pub(super) fn settle_undefined(&mut self, options: &'o Options) -> Result<(), LinkError> {
        for wanted in self.wanted_names()? {
            if wanted.needed && !wanted.must_be_defined {
                self.import(&wanted, options);
            }
        }
        Ok(())
    }

    fn wanted_names(&self) -> Result<Vec<Wanted<'o>>, LinkError> {
        let mut wanted = Vec::new();
        let mut positions = FxHashMap::default();
        for (id, input) in &self.program.inputs {
            for (symbol, own) in input.object.symbols.iter().zip(&input.symbols) {
                let is_reference =
                    own.target == Target::Missing && !symbol.flags.contains(SymbolFlags::LOCAL);
                if !is_reference || self.program.names.contains_key(&*symbol.name) {
                    continue;
                }
                let position = *positions.entry(&*symbol.name).or_insert_with(|| {
                    wanted.push(Wanted::new(id, symbol));
                    wanted.len() - 1
                });
                if !wanted[position].add(symbol) {
                    return Err(LinkError::ImportMismatch {
                        name: symbol.name.to_string(),
                        object: input.name(),
                    });
                }
            }
        }
        Ok(wanted)
    }

    fn import(&mut self, wanted: &Wanted<'o>, options: &'o Options) {
        let program = &mut self.program;
        let (input, symbol) = wanted.first;
        let name = &*symbol.name;
        let module = wanted.import_module.unwrap_or(&options.import_module);
        let import = Import { module, name: wanted.import_name.unwrap_or(name) };
        let target = match symbol.kind {
            SymbolKind::UndefinedFunction { ty } => {
                let ty = program.inputs[input].types[ty as usize];
                Target::Function(program.functions.push(FunctionDef {
                    name,
                    ty,
                    source: FunctionSource::Import(import),
                }))
            }
            SymbolKind::UndefinedGlobal(ty) => Target::Global(program.globals.push(GlobalDef {
                name,
                ty,
                source: GlobalSource::Import(import),
            })),
            _ => return,
        };
        program.names.insert(name, target);
    }
}
