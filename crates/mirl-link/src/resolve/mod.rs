//! Decides what every symbol means.
//!
//! Invariant: a strong definition beats a weak one, the first weak one beats later ones, and any of
//! them beats the linker's own. Only then does a name become an import, null or missing.
//! Cost: a few hash lookups for each symbol that is not local, and none for a relocation.

mod bind;
mod compatible;
mod define;
mod undefined;

use mirl_object::internal::{FuncType, Object, SymbolFlags};
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::options::Options;
use crate::program::{InputId, Program, Target, TypeId};

pub(crate) fn resolve<'o>(
    objects: &'o [Object<'o>],
    options: &'o Options,
) -> Result<Program<'o>, LinkError> {
    compatible::check(objects)?;
    let mut resolver = Resolver::default();
    resolver.program.memory64 = objects.iter().any(|object| object.memory64);
    resolver.program.shared_memory = objects.iter().any(|object| object.shared_memory);
    resolver.program.names.reserve(objects.iter().map(|object| object.symbols.len()).sum());

    resolver.define_own_symbols();
    for object in objects {
        resolver.add_object(object)?;
    }
    resolver.settle_undefined(options)?;
    resolver.bind_symbols()?;
    resolver.order_constructors();
    Ok(resolver.program)
}

/// Until [`Resolver::bind_symbols`], an input's bindings hold the symbols' own definitions, and
/// [`Target::Missing`] for a symbol that is undefined or whose comdat lost.
#[derive(Default)]
struct Resolver<'o> {
    program: Program<'o>,
    type_ids: FxHashMap<FuncType, TypeId>,
    /// The input whose copy of each comdat is kept.
    comdats: FxHashMap<&'o str, InputId>,
    /// The input that holds the prevailing definition of each name, and the flags it has there.
    definers: FxHashMap<&'o str, (InputId, SymbolFlags)>,
    /// The priority, input and symbol of each constructor.
    constructors: Vec<(u32, InputId, u32)>,
}

impl Resolver<'_> {
    fn intern(&mut self, ty: &FuncType) -> TypeId {
        if let Some(&id) = self.type_ids.get(ty) {
            return id;
        }
        let id = self.program.types.push(ty.clone());
        self.type_ids.insert(ty.clone(), id);
        id
    }

    fn order_constructors(&mut self) {
        self.constructors.sort_by_key(|&(priority, ..)| priority);
        for &(_, input, symbol) in &self.constructors {
            if self.program.inputs[input].symbols[symbol as usize].target != Target::Null {
                self.program.constructors.push((input, symbol));
            }
        }
    }
}
