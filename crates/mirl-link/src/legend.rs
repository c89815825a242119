//! Explains the numbers of types in a message. They count through the whole link, so no object has them.

use std::collections::BTreeSet;
use std::fmt::Write;

use mirl_object::Named;

use crate::program::{Program, TypeId};

/// The most types that one message explains.
const MOST: usize = 6;

impl Program<'_> {
    /// Describes each of `types` that is more than parameters and results, and the types that those name.
    pub(crate) fn legend(&self, types: impl IntoIterator<Item = TypeId>) -> Box<str> {
        let mut shown = BTreeSet::new();
        for id in types.into_iter().map(TypeId::as_u32) {
            let ty = &self.types[id as usize];
            let says_more = ty.as_func().is_none() || !ty.is_final() || ty.supertype().is_some();
            shown.extend((says_more || self.types.group_of(id).len() > 1).then_some(id));
            shown.extend(ty.dependencies());
        }
        let mut legend = String::new();
        for id in shown.into_iter().take(MOST) {
            let name = self.type_name(TypeId::from_u32(id)).map(|name| format!(" (`{name}`)"));
            _ = write!(
                legend,
                "; type {id}{} is `{}`",
                name.unwrap_or_default(),
                self.types[id as usize]
            );
            let group = self.types.group_of(id);
            if group.len() > 1 {
                _ = write!(
                    legend,
                    " in a recursion group of types {} to {}",
                    group.start,
                    group.end - 1
                );
            }
        }
        legend.into()
    }

    fn type_name(&self, id: TypeId) -> Option<&str> {
        self.objects.values().find_map(|file| {
            let index = file.types.iter().position(|&own| own == id)?;
            file.object.name(Named::Type(index as u32))
        })
    }
}
