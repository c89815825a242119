//! What the declarations of a module decide for functions that do not name them.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{Item, Module, Symbol};

/// If these differ between two versions of a module, so may the code of any function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    is_standalone: bool,
    /// Whether an exception may leave a call that promises not to throw.
    pub(crate) has_forced_tags: bool,
    /// Whether any function is constant-time.
    pub(crate) has_constant_time: bool,
    /// Whether a root may lie in the payload of an exception.
    pub(crate) throws_roots: bool,
    /// The global that holds the innermost frame of roots.
    pub(crate) root_frames: Option<Symbol>,
    /// How many tables the final module has. The index of the only one takes no relocation.
    pub(crate) tables: usize,
    /// How many memories the final module has.
    pub(crate) memories: usize,
}

impl Traits {
    /// The traits of all of `module`.
    pub fn of(module: &Module) -> Self {
        let mut traits = Self::before_symbols(module);
        module.symbols().for_each(|symbol| traits.add(module, symbol));
        traits
    }

    /// The linker makes a table and a memory, unless the module is standalone.
    pub(crate) fn before_symbols(module: &Module) -> Self {
        let is_standalone = module.is_standalone();
        let count = usize::from(!is_standalone);
        Self { is_standalone, tables: count, memories: count, ..Self::default() }
    }

    /// Takes account of one more symbol.
    #[inline]
    pub(crate) fn add(&mut self, module: &Module, symbol: Symbol) {
        match &module.declaration(symbol).item {
            Item::Function(function) => self.has_constant_time |= function.constant_time.is_some(),
            Item::Global(global) if global.root_frames => self.root_frames = Some(symbol),
            Item::Tag(tag) => {
                self.has_forced_tags |= tag.forced;
                self.throws_roots |= tag.payload.iter().any(|&ty| module.types().holds_roots(ty));
            }
            Item::Table(_) => self.tables += 1,
            Item::Memory(_) => self.memories += 1,
            Item::Global(_) | Item::Data(_) | Item::Alias(_) | Item::Segment(_) => {}
        }
    }
}
