//! The globals and sections to which LLVM gives a meaning of its own.

use std::collections::BTreeMap;

use mirl_ir::{Initializer, Item, Piece, Symbol, Type};

use super::Index;
use super::startup::Structor;
use super::target::is_emscripten;
use crate::error::{Error, Result};
use crate::name::Name;
use crate::types::Ty;

/// The priority of a constructor that states none.
const LAST_PRIORITY: u32 = 65535;

/// One of LLVM's arrays of symbols.
#[derive(Clone, Copy)]
pub(super) enum List {
    Used,
    Constructors,
    Destructors,
}

impl List {
    /// The list that has this reserved `name`. `None` for one that is safe to ignore.
    pub(super) fn named(name: Name<'_>, at: usize) -> Result<Option<Self>> {
        match name {
            Name::Text(b"llvm.used" | b"llvm.compiler.used") => Ok(Some(Self::Used)),
            Name::Text(b"llvm.global_ctors") => Ok(Some(Self::Constructors)),
            Name::Text(b"llvm.global_dtors") => Ok(Some(Self::Destructors)),
            Name::Text(b"llvm.global.annotations") => Ok(None),
            _ => Err(Error::unsupported(at, format_args!("`@{name}`"))),
        }
    }
}

impl Index {
    /// Acts on a `list` of type `ty`.
    pub(super) fn apply_list(
        &mut self,
        list: List,
        ty: Ty,
        entries: &Initializer,
        at: usize,
    ) -> Result<()> {
        match list {
            List::Used => {
                // `EMSCRIPTEN_KEEPALIVE` and `EM_JS` count on the export.
                let exports = self.module.target().is_some_and(|it| is_emscripten(it.as_bytes()));
                for symbol in entries.pieces().iter().flat_map(Piece::symbols) {
                    let name = exports.then(|| self.module.name(symbol).to_owned());
                    let declaration = self.module.declaration_mut(symbol);
                    declaration.retained = true;
                    if declaration.linkage.is_external_definition()
                        && declaration.export_name.is_none()
                    {
                        declaration.export_name = name;
                    }
                }
            }
            List::Constructors => {
                self.structors(ty, entries, at)?
                    .into_iter()
                    .for_each(|entry| self.add_constructor(entry));
            }
            List::Destructors => self.register_destructors(self.structors(ty, entries, at)?, at),
        }
        Ok(())
    }

    /// The entries that have a function, of an array of priorities, functions, and perhaps keys.
    fn structors(&self, ty: Ty, array: &Initializer, at: usize) -> Result<Vec<Structor>> {
        let Some(entry) = self.types.member(ty, 0).map(|first| first.ty) else {
            return Ok(Vec::new());
        };
        let function = match self.types.leaves(entry, at)?[..] {
            [priority, function, ..] if (priority.ty, function.ty) == (Type::I32, Type::PTR) => {
                function.offset
            }
            _ => return Err(Error::invalid(at, "this must list priorities and functions")),
        };
        let (stride, pointer_bytes) =
            (self.types.layout(entry).size, self.types.bits(Type::PTR) / 8);
        let mut entries = BTreeMap::<u64, (u32, [Option<Symbol>; 2])>::new();
        let mut start = 0;
        for piece in array.pieces() {
            if let Piece::Bytes(bytes) = piece {
                for (offset, &byte) in
                    (start..).zip(bytes).filter(|(offset, _)| offset % stride < 4)
                {
                    entries.entry(offset / stride).or_default().0 |=
                        u32::from(byte) << (offset % stride * 8);
                }
            } else if let &Piece::Address(symbol, _) = piece {
                entries.entry(start / stride).or_default().1
                    [usize::from(start % stride != function)] = Some(symbol);
            }
            start += piece.size(pointer_bytes);
        }
        let complete = |(priority, [function, key]): (u32, [_; 2])| {
            Some(Structor { function: function?, priority, key })
        };
        Ok(entries.into_values().filter_map(complete).collect())
    }

    /// The functions that a section called `.init_array` or `.init_array.PRIORITY` lists are constructors.
    pub(super) fn apply_init_arrays(&mut self) {
        for symbol in self.module.symbols() {
            let Item::Data(data) = &mut self.module.declaration_mut(symbol).item else { continue };
            let Some(priority) = data.section.as_deref().and_then(init_array_priority) else {
                continue;
            };
            data.section = None;
            for piece in data.initializer.pieces().to_vec() {
                if let Piece::Address(function, _) = piece {
                    self.add_constructor(Structor { function, priority, key: None });
                }
            }
        }
    }
}

fn init_array_priority(section: &str) -> Option<u32> {
    match section.strip_prefix(".init_array")? {
        "" => Some(LAST_PRIORITY),
        suffix => suffix.strip_prefix('.')?.parse().ok(),
    }
}

/// Refuses the module-level assembly at `at`, unless it is blank.
pub(crate) fn admit_module_assembly(text: &[u8], at: usize) -> Result<()> {
    if text.trim_ascii().is_empty() {
        Ok(())
    } else {
        Err(Error::unsupported(at, "module-level assembly"))
    }
}
