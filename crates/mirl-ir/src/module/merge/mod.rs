//! Adds to a module all of another, or what a fork of it has gained.
//!
//! Invariant: every clash is found before the first change, so an error leaves the module as it was.
//! Cost: linear in what is added, and a body whose ids all stay is not even read. Only a definition that takes the
//! place of another costs a look at the whole module, for its aliases.

mod agreement;
mod debug_info;
mod error;
mod preemption;
mod renumbering;
mod source;
mod symbols;

use std::sync::Arc;

use cranelift_entity::EntityRef;

pub(super) use self::debug_info::DebugAdditions;
pub use self::error::MergeError;
pub use self::preemption::Preempted;
use self::renumbering::IdMap;
pub use self::renumbering::Renumbering;
use self::symbols::Resolved;
use super::names::Names;
use crate::body::Body;
use crate::heap::{Entry, group_key};
use crate::layout::DataLayout;
use crate::table::{IdTable, Layer};
use crate::{
    Aggregate, Constructor, CustomSection, Declaration, Export, Features, HeapType, Module,
    RelocationModel, Symbol, Type, TypeError,
};

/// What is to be added, with the ids that it had where it was made. Those below each layer's first are the module's.
#[derive(Debug)]
pub(super) struct Additions {
    pub(super) types: Layer<Aggregate>,
    pub(super) heap_types: Layer<Entry>,
    pub(super) type_names: Vec<(Type, String)>,
    pub(super) names: Names,
    pub(super) declarations: Layer<Declaration>,
    pub(super) changes: Vec<Change<Symbol, Declaration>>,
    pub(super) bodies: Vec<NewBody>,
    pub(super) comdats: Names,
    pub(super) constructors: Vec<Constructor>,
    pub(super) custom_sections: Vec<CustomSection>,
    pub(super) exports: Vec<Export>,
    pub(super) is_standalone: bool,
    pub(super) display_name: Option<String>,
    /// The target and the features that the module is to state from now on.
    pub(super) target: Option<String>,
    pub(super) features: Option<Features>,
    /// If any part needs position-independent code, the whole does.
    pub(super) relocation_model: RelocationModel,
    /// The data layout that the additions assume, and whether they hold sizes that it gave.
    pub(super) layout: Option<DataLayout>,
    pub(super) fixes_layout: bool,
    pub(super) debug: DebugAdditions,
}

#[derive(Debug)]
pub(super) struct NewBody {
    pub(super) function: Symbol,
    /// A fork may also have taken the function's body away.
    pub(super) body: Option<Arc<Body>>,
    /// Whether it was meant to take the place of another.
    pub(super) replaces: bool,
}

/// An entry of the module that a fork has changed.
#[derive(Debug)]
pub(super) struct Change<K, V> {
    key: K,
    old: V,
    new: V,
}

impl<K: EntityRef, V: Clone + PartialEq> Change<K, V> {
    /// Takes from `layer` its changes to the entries of `parent`.
    pub(super) fn all(parent: &IdTable<K, V>, layer: &mut Layer<V>) -> Vec<Self> {
        let changes = std::mem::take(&mut layer.changed).into_iter().filter_map(|(index, new)| {
            let (key, old) = (K::new(index), parent.get(K::new(index))?);
            (*old != new).then(|| Self { key, old: old.clone(), new })
        });
        changes.collect()
    }

    /// Whether the entry has meanwhile been changed in another way.
    fn conflicts_with(&self, table: &IdTable<K, V>) -> bool {
        table.get(self.key).is_none_or(|now| *now != self.old && *now != self.new)
    }
}

impl Additions {
    /// Whether `module` has all that the additions take for granted.
    pub(super) fn follow(&self, module: &Module) -> bool {
        self.types.first <= module.types.aggregates.len()
            && self.heap_types.first <= module.types.heap.entries.len()
            && self.declarations.first <= module.declarations.len()
            && self.comdats.first <= module.comdats.len()
            && self.debug.follow(&module.debug)
    }
}

impl Module {
    pub(super) fn add(&mut self, mut additions: Additions) -> Result<Renumbering, MergeError> {
        self.check_layout(&additions)?;
        let mut ids = Renumbering::default();
        let new_types = self.number_types(&mut additions.types, &mut ids)?;
        let new_groups = self.number_heap_types(&mut additions.heap_types, &mut ids)?;
        ids.comdats = self.number_comdats(&additions.comdats);
        additions.debug.number(&self.debug, &mut ids)?;
        let resolved = Resolved::new(self, &additions, &new_types, &mut ids)?;
        self.check_changes(&mut additions, &ids)?;

        self.adopt_target(&additions);
        for aggregate in new_types {
            self.types.intern(aggregate).expect("the type was valid where it was made");
        }
        new_groups.into_iter().for_each(|group| self.types.heap.push_group(group));
        for (ty, name) in &additions.type_names {
            self.name_type(ids.ty(*ty), name);
        }
        additions.comdats.iter().for_each(|name| _ = self.comdat(name));
        for Change { key, new, .. } in additions.changes {
            self.declarations.set(key, new);
        }
        for Constructor { function, priority } in additions.constructors {
            if !resolved.is_discarded(function) {
                self.add_constructor(ids.symbol(function), priority);
            }
        }
        if !additions.custom_sections.is_empty() {
            Arc::make_mut(&mut self.custom_sections).extend(additions.custom_sections);
        }
        additions.debug.add_to(&mut self.debug, &ids, |symbol| !resolved.meets_definition(symbol));
        resolved.declare(self, &additions.names, additions.declarations.added, &ids);
        for Export { name, symbol } in &additions.exports {
            self.add_export(name, ids.symbol(*symbol));
        }

        let (keeps_code, keeps_debug_info) = (ids.keeps_code(), ids.keeps_debug_info());
        for NewBody { function, mut body, .. } in additions.bodies {
            let Some(owner) = resolved.definer(function) else { continue };
            if let Some(body) = body.as_mut().map(Arc::make_mut) {
                if !keeps_code {
                    ids.renumber_code(body);
                }
                if let Some(info) = body.debug_info.as_mut().filter(|_| !keeps_debug_info) {
                    ids.renumber_debug_info(info);
                }
            }
            self.bodies.set(owner, body);
        }
        Ok(ids)
    }

    fn check_layout(&self, additions: &Additions) -> Result<(), MergeError> {
        let (own, is_stated) =
            (self.types.layouts.data(), self.fixed_layout().is_some() || self.target.is_some());
        match additions.layout {
            Some(other) if is_stated && other != own => {
                Err(MergeError::Layout { own: own.to_string(), other: other.to_string() })
            }
            _ => Ok(()),
        }
    }

    fn adopt_target(&mut self, additions: &Additions) {
        if let Some(layout) = additions.layout.filter(|_| additions.fixes_layout) {
            self.fix_layout(layout);
        }
        if let Some(target) = &additions.target {
            self.set_target(target);
        }
        self.is_standalone |= additions.is_standalone;
        self.display_name = additions.display_name.clone().or(self.display_name.take());
        self.features = additions.features.or(self.features);
        self.relocation_model = additions.relocation_model.max(self.relocation_model);
    }

    /// Gives each added aggregate its type in the module, and returns those that the module lacks.
    fn number_types(
        &self,
        types: &mut Layer<Aggregate>,
        ids: &mut Renumbering,
    ) -> Result<Vec<Aggregate>, MergeError> {
        ids.aggregates = IdMap::new(types.first);
        let mut new = Vec::new();
        for aggregate in types.added.drain(..) {
            let aggregate = aggregate.map_members(|member| ids.ty(member));
            let known = self.types.find(&aggregate).and_then(Type::aggregate_index);
            ids.aggregates.push(known.unwrap_or(self.types.aggregates.len() + new.len()));
            new.extend(known.is_none().then_some(aggregate));
        }
        let fits = self.types.aggregates.len() + new.len() <= Type::MAX_AGGREGATES;
        if fits { Ok(new) } else { Err(TypeError::TooMany.into()) }
    }

    /// Gives each added heap type its id in the module, and returns the groups that the module lacks.
    fn number_heap_types(
        &self,
        types: &mut Layer<Entry>,
        ids: &mut Renumbering,
    ) -> Result<Vec<Vec<Entry>>, MergeError> {
        ids.heap_types = IdMap::new(types.first);
        let (mut new, mut next) = (Vec::new(), self.types.heap.entries.len());
        let mut entries = types.added.drain(..).peekable();
        while let Some(size) = entries.peek().map(|first| first.group.len()) {
            let mut group: Vec<Entry> = entries.by_ref().take(size).collect();
            (next..next + size).for_each(|id| ids.heap_types.push(id));
            group.iter_mut().for_each(|member| member.definition.map_types(|ty| ids.ty(ty)));
            match self
                .types
                .heap
                .find(&group_key(group.iter().map(|it| &it.definition), next..next + size))
            {
                Some(known) => ids.heap_types.replace_last(known..known + size),
                None => {
                    new.push(group);
                    next += size;
                }
            }
        }
        if next <= HeapType::MAX_DEFINED {
            Ok(new)
        } else {
            Err(TypeError::TooManyHeapTypes.into())
        }
    }

    fn number_comdats(&self, names: &Names) -> IdMap {
        let (mut map, mut unused) = (IdMap::new(names.first), self.comdats.len()..);
        for name in names.iter() {
            let known = self.comdats.find(name.as_bytes()).map(|number| number as usize);
            map.push(known.or_else(|| unused.next()).expect("the range has no end"));
        }
        map
    }

    /// Checks what a fork has done to inherited symbols against what has happened to them meanwhile.
    fn check_changes(
        &self,
        additions: &mut Additions,
        ids: &Renumbering,
    ) -> Result<(), MergeError> {
        for change in &mut additions.changes {
            ids.renumber_declaration(&mut change.new);
            if change.conflicts_with(&self.declarations) {
                return Err(MergeError::Conflict(format!("@{}", self.name(change.key))));
            }
        }
        for &NewBody { function, replaces, .. } in &additions.bodies {
            let is_inherited = function.index() < additions.declarations.first;
            if is_inherited && !replaces && self.stored_body(function).is_some() {
                return Err(MergeError::Duplicate(self.name(function).to_owned()));
            }
        }
        Ok(())
    }
}
