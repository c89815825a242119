//! Gives equal types one id. Two types are equal if they stand at the same place in equal recursion groups.
//!
//! The key of a group is its types, in which a member of the group is named by its place there, and any other
//! type by its id plus the size of the group. Invariant: a type names no id past its own group.
//! Cost: one hash of each group.

use mirl_object::internal::Renumber;
use mirl_object::{SubType, Types};

use super::Resolver;
use crate::program::TypeId;

impl Resolver<'_> {
    /// The id of each of the `types`, which must be checked.
    pub(super) fn intern_all(&mut self, types: &Types) -> Vec<TypeId> {
        let mut ids = Vec::<TypeId>::with_capacity(types.len());
        for group in types.groups() {
            let (members, size) = (types.members(group.clone()), group.end - group.start);
            let first = if types.is_plain(group.start) {
                self.intern_group(members)
            } else {
                let in_key = |index: u32| match index.checked_sub(group.start) {
                    Some(place) => place,
                    None => ids[index as usize].as_u32() + size,
                };
                self.intern_group(&Vec::from_iter(members.iter().map(|ty| ty.with_types(in_key))))
            };
            ids.extend((0..size).map(|place| TypeId::from_u32(first.as_u32() + place)));
        }
        ids
    }

    /// The id of the first type of the group that has this `key`. A plain type is its own key.
    pub(super) fn intern_group(&mut self, key: &[SubType]) -> TypeId {
        if let Some(&first) = self.groups.get(key) {
            return first;
        }
        let (first, size) = (self.program.types.len() as u32, key.len() as u32);
        let id = |index: u32| if index < size { first + index } else { index - size };
        self.program.types.push_group(key.iter().map(|ty| ty.with_types(id)));
        self.groups.insert(key.into(), TypeId::from_u32(first));
        TypeId::from_u32(first)
    }
}
