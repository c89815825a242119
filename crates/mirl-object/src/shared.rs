//! Shared libraries, as a linker sees them: by the symbols that they export.

use std::borrow::Cow;

use crate::binary;
use crate::error::ObjectError;
use crate::file::{DYLINK_SECTION, ExportEntry, ExternalKind, File, ImportType, Payload};
use crate::types::Types;

/// A module that starts with a `dylink.0` section, as `DynamicLinking.md` in WebAssembly/tool-conventions describes.
#[derive(Clone, Debug)]
pub struct SharedLibrary<'a> {
    types: Types,
    symbols: Vec<(Cow<'a, str>, SharedSymbol)>,
}

/// What a shared library exports by some name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedSymbol {
    /// A function with the type at this index of [`SharedLibrary::types`].
    Function(u32),
    /// Data. The export is a global that holds its offset.
    Data,
    /// An exception tag with the type at this index.
    Tag(u32),
}

/// Whether `bytes` start as a [`SharedLibrary`] does.
pub fn is_shared_library(bytes: &[u8]) -> bool {
    let Some([_, _, _, _, 0, section @ ..]) = bytes.strip_prefix(binary::MAGIC) else {
        return false;
    };
    let mut after_size = section.iter().skip_while(|&&byte| byte >= 0x80).skip(1).copied();
    after_size.next() == Some(DYLINK_SECTION.len() as u8)
        && after_size.take(DYLINK_SECTION.len()).eq(DYLINK_SECTION.bytes())
}

impl<'a> SharedLibrary<'a> {
    /// Reads the exports of a shared library. Returns `None` if `bytes` are something else.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Option<Self>, ObjectError> {
        if !is_shared_library(bytes) {
            return Ok(None);
        }
        let (mut spaces, mut symbols) = (IndexSpaces::default(), Vec::new());
        for section in File::from_bytes(bytes)?.sections {
            match section.payload {
                Payload::Type(types) => spaces.types = types,
                Payload::Import(imports) => imports.iter().for_each(|it| spaces.import(it.ty)),
                Payload::Function(types) => spaces.functions.extend(types),
                Payload::Tag(tags) => spaces.tags.extend(tags.iter().map(|tag| tag.ty)),
                Payload::Export(exports) => {
                    for export in exports {
                        symbols.extend(spaces.symbol(&export)?.map(|it| (export.name, it)));
                    }
                }
                _ => {}
            }
        }
        spaces.types.check()?;
        Ok(Some(Self { types: spaces.types, symbols }))
    }

    /// The library's types.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The symbols that the library defines for other modules, each after its name.
    pub fn symbols(&self) -> &[(Cow<'a, str>, SharedSymbol)] {
        &self.symbols
    }
}

#[derive(Default)]
struct IndexSpaces {
    types: Types,
    /// The index of each function's type, and of each tag's.
    functions: Vec<u32>,
    tags: Vec<u32>,
}

impl IndexSpaces {
    fn import(&mut self, ty: ImportType) {
        match ty {
            ImportType::Function(ty) => self.functions.push(ty),
            ImportType::Tag(tag) => self.tags.push(tag.ty),
            ImportType::Table(_) | ImportType::Memory(_) | ImportType::Global(_) => {}
        }
    }

    fn symbol(&self, export: &ExportEntry<'_>) -> Result<Option<SharedSymbol>, ObjectError> {
        let type_in = |space: &[u32]| {
            let ty = space.get(export.index as usize).filter(|&&ty| self.types.func(ty).is_some());
            let fault = "an export has no definition or no type";
            ty.copied().ok_or(ObjectError::Inconsistent { fault })
        };
        Ok(match export.kind {
            ExternalKind::Function => Some(SharedSymbol::Function(type_in(&self.functions)?)),
            ExternalKind::Tag => Some(SharedSymbol::Tag(type_in(&self.tags)?)),
            ExternalKind::Global => Some(SharedSymbol::Data),
            ExternalKind::Table | ExternalKind::Memory => None,
        })
    }
}
