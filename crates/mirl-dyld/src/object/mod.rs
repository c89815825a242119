//! A relocatable object, as the linker needs it: the same form for every class and byte order.
//!
//! Invariant: every index is in range, and every relocation's word lies within its section's contents.
//! So later steps check only what depends on addresses.

mod read;
mod relocations;

use std::fmt;

use crate::target::{Rule, Target};
use crate::{Access, Error, Site};

/// The priority of constructors and destructors that state none.
pub(crate) const LAST_PRIORITY: i32 = 1 << 16;

/// A relocatable ELF file that has been read and checked.
#[derive(Clone)]
pub struct Object<'data> {
    pub(crate) name: &'data str,
    pub(crate) file: &'data [u8],
    pub(crate) target: Target,
    /// The header's `e_flags`.
    pub(crate) flags: u32,
    pub(crate) parts: Vec<Part<'data>>,
    /// In the order of the file's symbol table.
    pub(crate) symbols: Vec<Symbol<'data>>,
    /// The part that is its global offset table.
    pub(crate) got: Option<usize>,
}

/// A section, before it has an address.
#[derive(Clone)]
pub(crate) struct Part<'data> {
    pub(crate) name: &'data str,
    pub(crate) access: Access,
    pub(crate) role: Role,
    /// With the room for stubs.
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    pub(crate) contents: &'data [u8],
    pub(crate) relocations: Vec<Relocation>,
}

#[derive(Clone)]
pub(crate) enum Role {
    Plain,
    /// Zeros, with no contents.
    Blank,
    /// The addresses of functions. Those of a lower priority run first.
    Constructors {
        priority: i32,
    },
    /// The addresses of functions, which run in the reverse of that order.
    Destructors {
        priority: i32,
    },
    /// The symbol and the addend of each slot.
    Got(Vec<(u32, i64)>),
}

#[derive(Clone, Copy)]
pub(crate) struct Symbol<'data> {
    pub(crate) name: &'data str,
    pub(crate) binding: Binding,
    pub(crate) place: Place,
    pub(crate) is_function: bool,
}

/// Of two definitions of a name, the one with the greater binding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Local,
    Weak,
    Common,
    Global,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Undefined,
    Absolute(u64),
    InPart {
        part: usize,
        offset: u64,
    },
    /// In a section that is not loaded, such as one of debug information.
    Unloaded,
}

#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub(crate) rule: &'static Rule,
    pub(crate) offset: usize,
    pub(crate) symbol: u32,
    /// Its index in the GOT, if the rule uses a slot.
    pub(crate) slot: u32,
    pub(crate) addend: i64,
}

impl<'data> Object<'data> {
    /// Reads `file`. Errors call it `name`.
    pub fn from_bytes(name: &'data str, file: &'data [u8]) -> Result<Self, Error> {
        read::object(name, file)
    }

    /// The symbols that it defines for other objects, with their indices.
    pub(crate) fn exports(&self) -> impl Iterator<Item = (usize, &Symbol<'data>)> {
        self.symbols.iter().enumerate().filter(|(_, symbol)| {
            symbol.binding != Binding::Local
                && matches!(symbol.place, Place::Absolute(_) | Place::InPart { .. })
        })
    }

    pub(crate) fn site(&self, part: &Part<'_>, relocation: &Relocation) -> Box<Site> {
        let symbol = self.symbols[relocation.symbol as usize].name;
        Site::new(self.name, part.name, relocation.offset as u64, symbol)
    }

    pub(crate) fn check_target(&self, expected: Target) -> Result<(), Error> {
        let (found, expected) = (self.target.name, expected.name);
        if found != expected {
            return Err(Error::WrongTarget { object: self.name.to_owned(), found, expected });
        }
        Ok(())
    }

    pub(crate) fn duplicate(&self, symbol: &str, earlier: &str) -> Error {
        let [object, symbol, earlier] = [self.name, symbol, earlier].map(str::to_owned);
        Error::Duplicate { object, symbol, earlier }
    }
}

impl Part<'_> {
    /// Where its first stub goes.
    pub(crate) fn stubs_start(&self, target: Target) -> usize {
        self.contents.len().next_multiple_of(target.machine.address.size())
    }
}

impl Symbol<'_> {
    /// The part that a common symbol has to itself.
    pub(crate) fn common_part(&self) -> Option<usize> {
        match (self.binding, self.place) {
            (Binding::Common, Place::InPart { part, .. }) => Some(part),
            _ => None,
        }
    }
}

impl fmt::Debug for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut object = f.debug_struct("Object");
        object.field("name", &self.name).field("target", &self.target.name).finish_non_exhaustive()
    }
}
