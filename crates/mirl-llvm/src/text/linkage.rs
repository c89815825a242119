//! The words that say how a global or a function links.

use std::borrow::Cow;

use mirl_ir::Linkage;

use super::{Cursor, unescape};
use crate::error::{Error, Result};
use crate::index::Qualifiers;
use crate::name::Name;

/// Reads the words before the type of a global or a function.
pub(super) fn qualifiers(cursor: &mut Cursor<'_>) -> Result<Qualifiers> {
    let mut read = Qualifiers::default();
    loop {
        match cursor.peek_word() {
            b"private" | b"internal" => read.linkage = Some(Linkage::Local),
            b"linkonce_odr" => read.linkage = Some(Linkage::LinkOnce),
            b"linkonce" | b"weak" | b"weak_odr" => read.linkage = Some(Linkage::Weak),
            b"common" => (read.linkage, read.common) = (Some(Linkage::Weak), true),
            b"external" => read.linkage = Some(Linkage::Import),
            b"extern_weak" => read.linkage = Some(Linkage::WeakImport),
            b"available_externally" => read.copy_of_import = true,
            b"appending" => read.appending = true,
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

/// The name of the group after the word `comdat`: that in brackets, or else the symbol's own.
pub(super) fn comdat_name<'a>(cursor: &mut Cursor<'a>, own: Name<'a>) -> Result<Cow<'a, [u8]>> {
    let at = cursor.offset();
    let mut name = own;
    if cursor.eat(b'(') {
        name = cursor.name(b'$')?;
        cursor.expect(b')')?;
    }
    match name {
        Name::Text(spelling) => Ok(unescape(spelling)),
        Name::Number(_) => Err(Error::invalid(at, "a comdat must have a name")),
    }
}
