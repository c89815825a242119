//! The words that say how a global or a function links.

use std::borrow::Cow;

use mirl_ir::{Declaration, Item, Linkage, Visibility};

use super::symbol_name;
use crate::error::{Error, Result};
use crate::syntax::{Cursor, Name};

/// The words before the type of a global or a function.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Qualifiers {
    linkage: Option<Linkage>,
    hidden: bool,
    /// The text holds a copy of a definition that belongs to another object.
    pub(super) copy_of_import: bool,
    pub(super) unnamed_address: bool,
    pub(super) thread_local: bool,
    pub(super) externally_initialized: bool,
    pub(super) address_space: u64,
}

impl Qualifiers {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let mut read = Self::default();
        loop {
            match cursor.peek_word() {
                b"private" | b"internal" => read.linkage = Some(Linkage::Local),
                b"linkonce_odr" => read.linkage = Some(Linkage::LinkOnce),
                b"linkonce" | b"weak" | b"weak_odr" | b"common" => {
                    read.linkage = Some(Linkage::Weak);
                }
                b"external" => read.linkage = Some(Linkage::Import),
                b"extern_weak" => read.linkage = Some(Linkage::WeakImport),
                b"available_externally" => read.copy_of_import = true,
                b"appending" => return Err(cursor.unsupported("the linkage")),
                b"hidden" => read.hidden = true,
                b"unnamed_addr" => read.unnamed_address = true,
                b"thread_local" => read.thread_local = true,
                b"externally_initialized" => read.externally_initialized = true,
                b"addrspace" => {
                    read.address_space = cursor.address_space()?;
                    continue;
                }
                b"dso_local"
                | b"dso_preemptable"
                | b"default"
                | b"protected"
                | b"dllimport"
                | b"dllexport"
                | b"local_unnamed_addr" => {}
                _ => return Ok(read),
            }
            cursor.word();
            cursor.skip_brackets(b'(', b')')?;
        }
    }

    /// Whether a global with these words goes without an initializer.
    pub(super) fn is_external(&self) -> bool {
        self.linkage.is_some_and(|linkage| !linkage.is_definition())
    }

    pub(super) fn declaration(&self, item: impl Into<Item>, has_contents: bool) -> Declaration {
        let linkage = match (has_contents && !self.copy_of_import, self.linkage) {
            (true, Some(linkage)) if linkage.is_definition() => linkage,
            (true, _) => Linkage::Export,
            (false, Some(Linkage::WeakImport)) => Linkage::WeakImport,
            (false, _) => Linkage::Import,
        };
        let mut declaration = Declaration::new(item, linkage);
        declaration.unnamed_address = self.unnamed_address;
        if self.hidden {
            declaration.visibility = Visibility::Hidden;
        }
        declaration
    }
}

/// The name of the group after the word `comdat`: that in brackets, or else the symbol's own.
pub(super) fn comdat_name<'a>(cursor: &mut Cursor<'a>, own: Name<'a>) -> Result<Cow<'a, str>> {
    let at = cursor.offset();
    let mut name = own;
    if cursor.eat(b'(') {
        name = cursor.name(b'$')?;
        cursor.expect(b')')?;
    }
    match name {
        Name::Text(spelling) => symbol_name(spelling, at),
        Name::Number(_) => Err(Error::invalid(at, "a comdat must have a name")),
    }
}
