//! Checks each mention of metadata and of an attribute group, in bodies too, since their readers skip most.
//!
//! LLVM prints both at the end of a file, so one that is cut short mentions some that it lacks.
//! Cost: one search for two bytes. Only a line with a suspect mention is looked at for strings and comments.

use memchr::memchr2_iter;
use rustc_hash::FxHashSet;

use super::Cursor;
use super::outline::{Outline, end_of_string_or_comment};
use crate::error::{Cause, Error, Result};
use crate::name::Name;
use crate::vocabulary::Class;

pub(super) fn check(text: &[u8], outline: &Outline<'_>) -> Result<()> {
    let groups = outline.attribute_groups.iter().map(|group| group.name).collect();
    let mut settled = 0;
    for at in memchr2_iter(b'!', b'#', text) {
        if at < settled || text[at..].starts_with(b"!dbg ") || text[at..].starts_with(b"!tbaa ") {
            continue;
        }
        if let Err(error) = check_mention(Cursor::new(text, at), outline.node_limit, &groups) {
            settled = end_of_string_or_comment(text, settled, at).ok_or(error)?;
        }
    }
    Ok(())
}

#[inline]
fn check_mention(
    mut cursor: Cursor<'_>,
    node_limit: u64,
    groups: &FxHashSet<Name<'_>>,
) -> Result<()> {
    let (at, sigil) = (cursor.offset(), cursor.peek());
    if !cursor.peek_at(1).is_ascii_alphanumeric() {
        return Ok(());
    }
    match (sigil, cursor.name(sigil)?) {
        (b'!', Name::Number(number)) if number < node_limit => Ok(()),
        (b'#', name) if groups.contains(&name) => Ok(()),
        (_, name @ Name::Number(_)) => {
            Err(Error::new(at, Cause::Truncated(format!("{}{name}", char::from(sigil)))))
        }
        // A kind stands before its node. Other names are of records, nodes and named metadata.
        (b'!', Name::Text(kind)) if cursor.peek() == b'!' => Class::MetadataKind.admit(kind, at),
        (_, Name::Text(_)) => Ok(()),
    }
}
