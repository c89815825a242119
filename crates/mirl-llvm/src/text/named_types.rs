//! Reads the definitions of named types, each after those that it holds.
//!
//! Cost: two scans of each definition, with an explicit stack.

use rustc_hash::FxHashMap;

use super::Cursor;
use super::outline::Named;
use super::types::TypeNames;
use crate::error::{Error, Result};
use crate::name::Name;
use crate::types::{Ty, Types};

pub(super) fn read<'a>(
    definitions: &[Named<'a>],
    types: &mut Types,
) -> Result<FxHashMap<Name<'a>, Ty>> {
    let mut unvisited = FxHashMap::default();
    for definition in definitions {
        if unvisited.insert(definition.name, definition).is_some() {
            return Err(Error::redefined(definition.at, '%', definition.name));
        }
    }
    let mut named = FxHashMap::default();
    let mut open = Vec::new();
    for root in definitions {
        open.extend(unvisited.remove(&root.name).map(|root| (root, root.cursor)));
        while let Some((definition, mentions)) = open.last_mut() {
            if let Some(name) = next_mention(mentions)? {
                open.extend(unvisited.remove(&name).map(|inner| (inner, inner.cursor)));
            } else {
                // A type that holds itself meets its own name before that is defined.
                named.insert(
                    definition.name,
                    define(definition, types, &mut TypeNames::new(&named))?,
                );
                open.pop();
            }
        }
    }
    Ok(named)
}

fn next_mention<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Name<'a>>> {
    while !cursor.at_end() {
        if cursor.peek() == b'%' {
            return cursor.name(b'%').map(Some);
        }
        cursor.skip_token()?;
    }
    Ok(None)
}

fn define<'a>(definition: &Named<'a>, types: &mut Types, names: &mut TypeNames<'a>) -> Result<Ty> {
    let Named { at, mut cursor, .. } = *definition;
    cursor.expect_keyword("type")?;
    let opaque = cursor.eat_keyword("opaque");
    let ty = if opaque { types.add_struct(&[], false, at)? } else { cursor.ty(types, names)? };
    cursor.expect_end().map(|()| ty)
}
