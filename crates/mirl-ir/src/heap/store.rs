//! The defined heap types of one module, each recursion group once.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Composite, HeapDefinition, HeapField, HeapId, HeapType};
use crate::table::{IdTable, Layers};
use crate::{Param, Signature, Type, Types};

/// One stored heap type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) definition: HeapDefinition,
    /// The name that it was first given.
    pub(crate) name: String,
    /// The ids of its group.
    pub(crate) group: Range<usize>,
    /// How many supertypes it has.
    pub(crate) depth: u32,
}

/// What makes a group the group that it is.
type Key = Box<[u32]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct HeapStore {
    pub(crate) entries: IdTable<HeapId, Entry>,
    /// The first id of each group.
    known: Layers<FxHashMap<Key, usize>>,
}

impl HeapStore {
    pub(crate) fn fork(&self) -> Self {
        Self { entries: self.entries.fork(), known: self.known.fork(FxHashMap::default()) }
    }

    /// The first id of the group with this key.
    pub(crate) fn find(&self, key: &[u32]) -> Option<usize> {
        self.known.all().find_map(|known| known.get(key)).copied()
    }

    /// Adds a group that is new, and whose members have the next ids.
    pub(crate) fn push_group(&mut self, members: Vec<Entry>) {
        let group = self.entries.len()..self.entries.len() + members.len();
        let key = group_key(members.iter().map(|member| &member.definition), group.clone());
        self.known.top_mut().insert(key, group.start);
        for member in members {
            self.entries.push(Entry { group: group.clone(), ..member });
        }
    }
}

/// The key of a group whose members have the ids `group`. It names those by their positions, and holds no name.
pub(crate) fn group_key<'a>(
    members: impl Iterator<Item = &'a HeapDefinition>,
    group: Range<usize>,
) -> Key {
    let ty = |ty: Type| match ty.heap_type().and_then(HeapType::id).map(HeapId::index) {
        Some(id) if group.contains(&id) => {
            [1 + u32::from(ty.is_nullable()), (id - group.start) as u32]
        }
        Some(_) | None => [0, ty.to_immediate()],
    };
    let field = |field: &HeapField| ty(field.ty).into_iter().chain([field.mutable.into()]);
    let param = |param: &Param| ty(param.ty).into_iter().chain([param.extension as u32]);
    let mut key = Vec::new();
    for member in members {
        key.push(member.open.into());
        key.extend(ty(member.supertype.map_or(Type::VOID, HeapType::reference)));
        match &member.composite {
            Composite::Struct(fields) => key.extend([0, fields.len() as u32]),
            Composite::Array(_) => key.push(1),
            Composite::Function(Signature {
                params,
                results,
                variadic,
                convention,
                heap_type: _,
            }) => {
                key.extend([2, params.len() as u32, results.len() as u32]);
                key.extend([u32::from(*variadic), *convention as u32]);
                key.extend(params.iter().chain(results).flat_map(param));
            }
        }
        key.extend(member.fields().iter().flat_map(field));
    }
    key.into()
}

/// Heap types.
impl Types {
    #[inline]
    pub(crate) fn heap_entry(&self, heap: HeapType) -> Option<&Entry> {
        self.heap.entries.get(heap.id()?)
    }

    /// What `heap` is, if this module defines it.
    #[inline]
    pub fn definition(&self, heap: HeapType) -> Option<&HeapDefinition> {
        self.heap_entry(heap).map(|entry| &entry.definition)
    }

    /// The name that `heap` was first given, if this module defines it. It may be empty.
    pub fn heap_name(&self, heap: HeapType) -> Option<&str> {
        self.heap_entry(heap).map(|entry| entry.name.as_str())
    }

    /// Every defined heap type, by rising [id](HeapId::index): group by group, each after those that it names.
    pub fn heap_types(
        &self,
    ) -> impl DoubleEndedIterator<Item = HeapType> + ExactSizeIterator + use<> {
        self.heap.entries.keys().map(HeapType::Defined)
    }

    /// The recursion group of `heap`, in order. It is empty unless this module defines `heap`.
    pub fn group(&self, heap: HeapType) -> impl ExactSizeIterator<Item = HeapType> + Clone + use<> {
        let ids = self.heap_entry(heap).map_or(0..0, |entry| entry.group.clone());
        ids.map(|id| HeapType::Defined(HeapId::new(id)))
    }

    /// The heap type of a function with this signature, if the module defines it.
    ///
    /// Unless the signature [states one](Signature::heap_type), that is the *plain* type: it is alone in its group, is not
    /// recursive, extends nothing and is not open.
    pub fn function_type(&self, signature: &Signature) -> Option<HeapType> {
        if signature.heap_type.is_some() || self.heap.entries.is_empty() {
            return signature.heap_type;
        }
        let plain = HeapDefinition::function(signature.clone());
        let id = self.heap.find(&group_key([&plain].into_iter(), 0..0))?;
        Some(HeapType::Defined(HeapId::new(id)))
    }

    /// The signature of a function whose type is `heap`, if that is a function type of this module.
    pub fn signature_of(&self, heap: HeapType) -> Option<Signature> {
        let signature = self.definition(heap)?.signature()?;
        let is_plain = self.function_type(signature) == Some(heap);
        Some(Signature { heap_type: (!is_plain).then_some(heap), ..signature.clone() })
    }

    /// Whether `heap` is a struct that this module defines.
    pub(crate) fn is_struct(&self, heap: HeapType) -> bool {
        self.definition(heap).is_some_and(|own| matches!(own.composite, Composite::Struct(_)))
    }

    /// The field at `index` of the struct that `reference` refers to.
    #[inline]
    pub fn heap_field(&self, reference: Type, index: u32) -> Option<&HeapField> {
        match &self.definition(reference.heap_type()?)?.composite {
            Composite::Struct(fields) => fields.get(index as usize),
            Composite::Array(_) | Composite::Function(_) => None,
        }
    }

    /// The element of the array that `reference` refers to.
    #[inline]
    pub fn heap_element(&self, reference: Type) -> Option<&HeapField> {
        match &self.definition(reference.heap_type()?)?.composite {
            Composite::Array(element) => Some(element),
            Composite::Struct(_) | Composite::Function(_) => None,
        }
    }
}
