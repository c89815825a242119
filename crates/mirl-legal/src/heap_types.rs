//! The machine's form of each heap type, and the features that a type needs.
//!
//! Legal IR keeps the ids of the module's heap types. Cost: nothing for a module without any, and else linear.

use mirl_abi::Abi;
use mirl_ir::{Composite, Features, HeapDefinition, HeapType, HeapTypesDraft, Module, Type, Types};
use rustc_hash::FxHashMap;

use crate::Context;

/// What is known of each defined heap type.
#[derive(Debug, Default)]
pub(crate) struct HeapFacts {
    /// What its group needs, with all that this names.
    features: Vec<Features>,
    /// For a type that the machine takes for another, one such other.
    collisions: FxHashMap<HeapType, HeapType>,
}

impl HeapFacts {
    pub(crate) fn new(types: &Types, abi: &Abi) -> Self {
        let mut facts = Self::default();
        let mut is_exact = true;
        for first in groups(types) {
            let mut needed = Features::FUNCTION_REFERENCES;
            for own in types.group(first).map(|member| definition(types, member)) {
                let machine = lower(abi, own);
                is_exact &= machine == *own;
                needed = machine
                    .types()
                    .fold(needed | features_of(&machine), |all, ty| all | facts.of(ty));
            }
            let count = types.group(first).len();
            facts.features.extend(std::iter::repeat_n(
                if count > 1 { needed | Features::GC } else { needed },
                count,
            ));
        }
        if !is_exact {
            facts.find_collisions(types, abi);
        }
        facts
    }

    /// What a row needs for the machine type `ty`.
    pub(crate) fn of(&self, ty: Type) -> Features {
        use HeapType::{
            Any, Array, Defined, Eq, Exn, Extern, Func, I31, NoExn, NoExtern, NoFunc, Struct,
        };
        let Some(heap) = ty.heap_type() else {
            return if ty.is_vector() { Features::SIMD128 } else { Features::empty() };
        };
        let own = match heap {
            Func | Extern => Features::REFERENCE_TYPES,
            Exn | NoExn => Features::EXCEPTION_HANDLING | Features::REFERENCE_TYPES,
            Any | Eq | I31 | Struct | Array | HeapType::None | NoFunc | NoExtern => Features::GC,
            // One that has no entry yet is in the group in hand, which is therefore recursive.
            Defined(id) => self.features.get(id.index()).copied().unwrap_or(Features::GC),
        };
        if ty.is_nullable() { own } else { own | Features::FUNCTION_REFERENCES }
    }

    pub(crate) fn collision(&self, heap: HeapType) -> Option<HeapType> {
        self.collisions.get(&heap).copied()
    }

    /// Enters the machine's forms in a module of their own, where equal groups become one.
    fn find_collisions(&mut self, types: &Types, abi: &Abi) {
        let mut draft = HeapTypesDraft::new();
        let drafted: Vec<HeapType> = types.heap_types().map(|_| draft.declare("")).collect();
        let in_draft = |heap: HeapType| heap.id().map_or(heap, |id| drafted[id.index()]);
        for heap in types.heap_types() {
            let mut machine = lower(abi, definition(types, heap));
            machine.map_types(|ty| {
                ty.heap_type().map_or(ty, |own| Type::reference(in_draft(own), ty.is_nullable()))
            });
            draft.define(in_draft(heap), machine);
        }
        groups(types)
            .for_each(|first| draft.group(&types.group(first).map(in_draft).collect::<Vec<_>>()));
        let added = Module::new().add_heap_types(draft).expect("the ABI keeps a subtype a subtype");
        let mut first_of = FxHashMap::default();
        for heap in types.heap_types() {
            let first = *first_of.entry(added.get(in_draft(heap))).or_insert(heap);
            if first != heap {
                self.collisions.extend([(first, heap), (heap, first)]);
            }
        }
    }
}

/// The first type of each group.
fn groups(types: &Types) -> impl Iterator<Item = HeapType> {
    types.heap_types().filter(|&heap| types.group(heap).next() == Some(heap))
}

fn definition(types: &Types, heap: HeapType) -> &HeapDefinition {
    types.definition(heap).expect("the type is of this module")
}

/// What a definition needs, whatever types it names.
fn features_of(own: &HeapDefinition) -> Features {
    match own.signature() {
        Some(_) if own.open || own.supertype.is_some() => Features::GC,
        Some(signature) if signature.results.len() > 1 => Features::MULTIVALUE,
        Some(_) => Features::empty(),
        None => Features::GC,
    }
}

fn lower(abi: &Abi, own: &HeapDefinition) -> HeapDefinition {
    let stored =
        |ty: Type| if matches!(ty, Type::I8 | Type::I16) { ty } else { machine_storage(abi, ty) };
    let mut machine = own.clone();
    match &mut machine.composite {
        Composite::Struct(fields) => {
            fields.iter_mut().for_each(|field| field.ty = stored(field.ty))
        }
        Composite::Array(element) => element.ty = stored(element.ty),
        Composite::Function(signature) => *signature = abi.lower(signature),
    }
    machine
}

/// The one machine value that holds a field, a global or a constant of type `ty`.
pub(crate) fn machine_storage(abi: &Abi, ty: Type) -> Type {
    if ty.is_vector() { crate::emit::V128 } else { abi.parts(ty).ty }
}

impl Context<'_> {
    /// What the machine is told of `heap`, if the module defines it: its fields are `i8`, `i16` or machine types, and its
    /// signature has the ABI applied.
    pub fn machine_definition(&self, heap: HeapType) -> Option<HeapDefinition> {
        Some(lower(&self.abi, self.module.types().definition(heap)?))
    }

    /// The type that a reference has in legal IR. On a row without typed references, it has only its hierarchy,
    /// unless it is the bottom that comes with exceptions.
    pub fn machine_reference(&self, ty: Type) -> Type {
        match ty.heap_type().map(|heap| self.module.types().top(heap)) {
            Some(top) if !self.target.features().contains(Features::FUNCTION_REFERENCES) => {
                if ty.heap_type() == Some(HeapType::NoExn) {
                    ty.with_null(true)
                } else {
                    top.nullable()
                }
            }
            Some(_) | None => ty,
        }
    }
}
