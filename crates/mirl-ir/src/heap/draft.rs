//! Heap types that name one another in any order, and how they become groups of a module.
//!
//! A group that is not stated is a strongly connected component. Its members are ordered by depth and then by name,
//! so modules that give the same names to the same types get the same group, whatever their order of declaration.
//! Cost: linear, but for a sort of each such group.

use cranelift_entity::EntityRef;

use super::{
    Entry, HeapDefinition, HeapId, HeapType, HeapTypeCause, HeapTypeError, components, group_key,
};
use crate::{Module, Type, Types};

/// The id of the first type of a draft. No module has so many.
const FIRST_DRAFTED: usize = 1 << 26;

/// Heap types that are not yet part of a module, and so can name one another.
///
/// ```
/// use mirl_ir::{HeapDefinition, HeapField, HeapTypesDraft, Module, Type};
///
/// let mut draft = HeapTypesDraft::new();
/// let (tree, forest) = (draft.declare("tree"), draft.declare("forest"));
/// draft.define(tree, HeapDefinition::structure([Type::I32, forest.reference()]));
/// draft.define(forest, HeapDefinition::array(HeapField::mutable(tree.nullable())));
///
/// let mut module = Module::new();
/// let added = module.add_heap_types(draft)?;
/// assert_eq!(module.types().group(added.get(tree)).len(), 2);
/// # Ok::<(), mirl_ir::HeapTypeError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct HeapTypesDraft {
    names: Vec<String>,
    definitions: Vec<(HeapType, HeapDefinition)>,
    groups: Vec<Vec<HeapType>>,
}

impl HeapTypesDraft {
    /// A draft with no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a type. The result stands for it in this draft alone; [`HeapTypeMap::get`] tells what it is in the module.
    pub fn declare(&mut self, name: &str) -> HeapType {
        self.names.push(name.to_owned());
        drafted(self.names.len() - 1)
    }

    /// Says what a declared type is. It may name any type of the draft, and any that the module has already.
    pub fn define(&mut self, declared: HeapType, definition: HeapDefinition) {
        self.definitions.push((declared, definition));
    }

    /// States that exactly these types form a recursion group, in this order.
    ///
    /// Types of the same structure are one type, unless their groups or their places there differ. So variants that a
    /// `ref.test` has to tell apart belong in one group.
    pub fn group(&mut self, members: &[HeapType]) {
        self.groups.push(members.to_vec());
    }
}

/// What the types of a [draft](HeapTypesDraft) have become in their module.
#[derive(Clone, Debug)]
pub struct HeapTypeMap(Vec<HeapType>);

impl HeapTypeMap {
    /// What a type of the draft has become. Any other stays as it is.
    pub fn get(&self, declared: HeapType) -> HeapType {
        position_of(declared).and_then(|position| self.0.get(position)).copied().unwrap_or(declared)
    }

    /// What a reference to a type of the draft has become. Any other type stays as it is.
    pub fn ty(&self, ty: Type) -> Type {
        ty.heap_type().map_or(ty, |heap| Type::reference(self.get(heap), ty.is_nullable()))
    }
}

fn drafted(position: usize) -> HeapType {
    HeapType::Defined(HeapId::new(FIRST_DRAFTED + position))
}

fn position_of(heap: HeapType) -> Option<usize> {
    heap.id()?.index().checked_sub(FIRST_DRAFTED)
}

/// Heap types.
impl Module {
    /// Adds the types of `draft`. A group that the module has already is not added again, and keeps its names.
    ///
    /// # Errors
    /// The first rule that a type breaks. The module then stays as it was.
    pub fn add_heap_types(&mut self, draft: HeapTypesDraft) -> Result<HeapTypeMap, HeapTypeError> {
        let mut pending = Pending::new(self, draft)?;
        let mut types = self.types().fork();
        let mut added = HeapTypeMap((0..pending.names.len()).map(drafted).collect());
        for group in pending.ordered_groups()? {
            pending.intern(&mut types, &group, &mut added)?;
        }
        let mut new = types.into_own().1.added.into_iter().peekable();
        while let Some(size) = new.peek().map(|first| first.group.len()) {
            self.types_mut().heap.push_group(new.by_ref().take(size).collect());
        }
        Ok(added)
    }

    /// Adds one type that does not name itself.
    ///
    /// # Errors
    /// The first rule that it breaks.
    pub fn add_heap_type(
        &mut self,
        name: &str,
        definition: HeapDefinition,
    ) -> Result<HeapType, HeapTypeError> {
        let mut draft = HeapTypesDraft::new();
        let declared = draft.declare(name);
        draft.define(declared, definition);
        Ok(self.add_heap_types(draft)?.get(declared))
    }
}

/// A draft in which each type has one definition, and at most one place in the stated groups.
struct Pending {
    names: Vec<String>,
    definitions: Vec<HeapDefinition>,
    groups: Vec<Vec<usize>>,
    /// The stated group of each type.
    stated: Vec<Option<usize>>,
}

impl Pending {
    fn new(module: &Module, draft: HeapTypesDraft) -> Result<Self, HeapTypeError> {
        let HeapTypesDraft { names, definitions: given, groups } = draft;
        let count = names.len();
        let mut this =
            Self { names, definitions: Vec::new(), groups: Vec::new(), stated: vec![None; count] };
        let own = |heap: HeapType| {
            position_of(heap).filter(|&position| position < count).ok_or_else(|| {
                let name = module.types().heap_name(heap).unwrap_or("?").to_owned();
                HeapTypeError { name, position: 0, cause: HeapTypeCause::Foreign }
            })
        };
        let mut definitions = vec![None; count];
        for (declared, definition) in given {
            let position = own(declared)?;
            this.check_members(module, position, &definition)?;
            if definitions[position].replace(definition).is_some() {
                return Err(this.error(position, HeapTypeCause::Redefined));
            }
        }
        for (position, definition) in definitions.into_iter().enumerate() {
            this.definitions
                .push(definition.ok_or_else(|| this.error(position, HeapTypeCause::Undefined))?);
        }
        for group in groups {
            let members: Vec<usize> = group.into_iter().map(own).collect::<Result<_, _>>()?;
            for &member in &members {
                if this.stated[member].replace(this.groups.len()).is_some() {
                    return Err(this.error(member, HeapTypeCause::Regrouped));
                }
            }
            this.groups.push(members);
        }
        Ok(this)
    }

    fn error(&self, position: usize, cause: HeapTypeCause) -> HeapTypeError {
        HeapTypeError { name: self.names[position].clone(), position, cause }
    }

    fn check_members(
        &self,
        module: &Module,
        position: usize,
        own: &HeapDefinition,
    ) -> Result<(), HeapTypeError> {
        let is_known = |ty: Type| {
            let in_draft =
                ty.heap_type().and_then(position_of).is_some_and(|other| other < self.names.len());
            in_draft || module.types().is_value_type(ty)
        };
        let wrong_field = own.fields().iter().position(|field| !is_field_type(field.ty));
        let cause = match (wrong_field, own.types().find(|&ty| !is_known(ty))) {
            (Some(field), _) => {
                HeapTypeCause::Field(field, module.type_name(own.fields()[field].ty))
            }
            (None, Some(ty)) if ty.is_reference() => HeapTypeCause::Foreign,
            (None, Some(ty)) => HeapTypeCause::Parameter(module.type_name(ty)),
            (None, None) if own.fields().len() > HeapType::MAX_FIELDS => {
                HeapTypeCause::TooManyFields
            }
            (None, None) => return Ok(()),
        };
        Err(self.error(position, cause))
    }

    /// Every group, each after those that it names.
    fn ordered_groups(&mut self) -> Result<Vec<Vec<usize>>, HeapTypeError> {
        let named = |own: &HeapDefinition| {
            own.types().filter_map(|ty| position_of(ty.heap_type()?)).collect()
        };
        let mut successors: Vec<Vec<usize>> = self.definitions.iter().map(named).collect();
        // A ring through a stated group keeps it in one component.
        for group in &self.groups {
            group
                .iter()
                .zip(group.iter().cycle().skip(1))
                .for_each(|(&from, &to)| successors[from].push(to));
        }
        components(&successors).into_iter().map(|component| self.order(component)).collect()
    }

    fn order(&mut self, mut component: Vec<usize>) -> Result<Vec<usize>, HeapTypeError> {
        let Some((member, group)) =
            component.iter().find_map(|&own| Some((own, self.stated[own]?)))
        else {
            component.sort_by_cached_key(|&own| (self.depth_in_draft(own), &self.names[own], own));
            return Ok(component);
        };
        match component.iter().find(|&&other| self.stated[other] != Some(group)) {
            Some(&other) => {
                Err(self.error(member, HeapTypeCause::SplitCycle(self.names[other].clone())))
            }
            None => Ok(std::mem::take(&mut self.groups[group])),
        }
    }

    /// How many of its supertypes are in the draft. A cycle of them is cut off here, and refused later.
    fn depth_in_draft(&self, position: usize) -> usize {
        let above = |&own: &usize| position_of(self.definitions[own].supertype?);
        std::iter::successors(above(&position), above)
            .take(HeapType::MAX_DEPTH as usize + 1)
            .count()
    }

    /// Enters `group` in `types` unless that has it, and notes its ids in `added`.
    fn intern(
        &self,
        types: &mut Types,
        group: &[usize],
        added: &mut HeapTypeMap,
    ) -> Result<(), HeapTypeError> {
        let first = types.heap.entries.len();
        let number_from = |added: &mut HeapTypeMap, first: usize| {
            group
                .iter()
                .zip(first..)
                .for_each(|(&own, id)| added.0[own] = HeapType::Defined(HeapId::new(id)));
        };
        number_from(added, first);
        let mut members: Vec<Entry> = Vec::with_capacity(group.len());
        for &own in group {
            let mut definition = self.definitions[own].clone();
            definition.map_types(|ty| added.ty(ty));
            let depth = match definition.supertype {
                None => 0,
                Some(above) => {
                    let earlier = || members.get(above.id()?.index().checked_sub(first)?);
                    let above = types
                        .heap_entry(above)
                        .or_else(earlier)
                        .filter(|above| above.definition.open);
                    above.ok_or_else(|| self.error(own, HeapTypeCause::Supertype))?.depth + 1
                }
            };
            if depth > HeapType::MAX_DEPTH {
                return Err(self.error(own, HeapTypeCause::TooDeep));
            }
            members.push(Entry { definition, name: self.names[own].clone(), group: 0..0, depth });
        }
        let key =
            group_key(members.iter().map(|member| &member.definition), first..first + group.len());
        if let Some(known) = types.heap.find(&key) {
            number_from(added, known);
            return Ok(());
        }
        if first + group.len() > HeapType::MAX_DEFINED {
            return Err(self.error(group[0], HeapTypeCause::TooMany));
        }
        types.heap.push_group(members);
        group.iter().try_for_each(|&own| self.check_supertype(types, own, added.0[own]))
    }

    fn check_supertype(
        &self,
        types: &Types,
        position: usize,
        heap: HeapType,
    ) -> Result<(), HeapTypeError> {
        let own = types.definition(heap).expect("the type has just been added");
        let above = own.supertype.and_then(|above| types.definition(above));
        match above.and_then(|above| types.misfit(&own.composite, &above.composite)) {
            Some(why) => Err(self.error(position, HeapTypeCause::Mismatch(why))),
            None => Ok(()),
        }
    }
}

fn is_field_type(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
        || ty.is_v128()
        || ty.is_reference()
}
