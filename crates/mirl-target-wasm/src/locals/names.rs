//! Names each local after the first value in it that has a name, or else that a variable is bound to.

use mirl_ir::internal::{Base, Body, ValueLocation};

use super::Locals;
use crate::encoded::LocalName;

impl Locals {
    /// The names that there are, by rising index.
    pub(crate) fn names(&self, body: &Body) -> Box<[(u32, LocalName)]> {
        if !body.has_names() && body.debug_info.is_none() {
            return Box::default();
        }
        let mut names = vec![None; self.count() as usize];
        // A parameter without a name must not seem to be a later value.
        let params = body.params(body.entry());
        let local_of = |value| {
            self.try_of(value)
                .filter(|&local| params.get(local as usize).is_none_or(|&own| own == value))
        };
        for value in body.values() {
            if let Some((local, name)) = local_of(value).zip(body.value_name(value)) {
                names[local as usize].get_or_insert_with(|| LocalName::Stated(name.to_owned()));
            }
        }
        for binding in body.debug_info.iter().flat_map(|info| info.bindings.values().flatten()) {
            if let Some(ValueLocation { base: Base::Value(value), offset: 0, is_address: false }) =
                binding.location
                && let Some(local) = local_of(value)
            {
                names[local as usize].get_or_insert(LocalName::Variable(binding.part.variable));
            }
        }
        names.into_iter().zip(0..).filter_map(|(name, local)| Some((local, name?))).collect()
    }
}
