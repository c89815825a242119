//! The object's types. A heap type is added when it is first used, with its group and all that this names.

use std::collections::BTreeSet;

use mirl_ir::{
    Composite, Convention, Global, HeapField, HeapId, HeapType, Limits, Memory, Signature, Symbol,
    Table, Type,
};
use mirl_object::{
    CompositeType, FieldType, FuncType, GlobalType, RefType, StorageType, SubType, TableType,
    ValType,
};

use super::assembly::Assembly;
use crate::error::{EmitError, Limit, Owner};
use crate::types::{func_type, machine_type, ref_type, val_type};

impl Assembly<'_> {
    /// The index of the machine type of `symbol`, which has `signature`.
    pub(super) fn lowered_type(
        &mut self,
        symbol: Symbol,
        signature: &Signature,
    ) -> Result<u32, EmitError> {
        let machine = self.cx.abi().lower(signature);
        Limit::Parameters
            .check(machine.params.len() as u64, Owner::of(self.cx.module(), symbol))?;
        Ok(self.function_type(machine.heap_type, &func_type(&machine)))
    }

    /// The index of the `stated` type of a function, or else of the plain type `ty`.
    pub(super) fn function_type(&mut self, stated: Option<HeapType>, ty: &FuncType) -> u32 {
        match stated {
            Some(heap) => self.defined_index(heap),
            None => self.type_index(ty),
        }
    }

    pub(super) fn type_index(&mut self, ty: &FuncType) -> u32 {
        if let Some(&known) = self.types.get(ty) {
            return known;
        }
        let own = self.placed_function(ty);
        let index = self.object.add_type(own);
        self.types.insert(ty.clone(), index);
        index
    }

    pub(super) fn global_type(&mut self, global: &Global) -> GlobalType {
        let ty = match global.ty.is_reference() {
            true => ValType::Ref(self.reference_type(global.ty)),
            false => {
                let lowered = self.cx.abi().machine_values(Convention::C, global.ty).next();
                val_type(machine_type(lowered.expect("a global is one machine value")))
            }
        };
        GlobalType::new(ty, global.mutable)
    }

    pub(super) fn table_type(&mut self, table: &Table) -> TableType {
        TableType::new(self.reference_type(table.element), limits(table.limits))
    }

    /// The object's form of the source type `ty`.
    pub(super) fn reference_type(&mut self, ty: Type) -> RefType {
        self.placed_reference(ref_type(self.cx.machine_reference(ty)))
    }

    pub(super) fn defined_index(&mut self, heap: HeapType) -> u32 {
        self.heap_index(heap.id().expect("the module defines the type").index() as u32)
    }

    /// The object's index of the heap type whose id has the index `id`.
    #[inline]
    pub(super) fn heap_index(&mut self, id: u32) -> u32 {
        if self.heap_types[id as usize].is_none() {
            self.add_groups(HeapType::Defined(HeapId::from_bits(id)));
        }
        self.heap_types[id as usize].expect("its group has been added")
    }

    /// The ids of a group come after those of all groups that it names, so their order is one that an object allows.
    fn add_groups(&mut self, wanted: HeapType) {
        let types = self.cx.module().types();
        let (mut firsts, mut pending) = (BTreeSet::new(), vec![wanted]);
        while let Some(heap) = pending.pop() {
            let first = types.group(heap).next().and_then(HeapType::id);
            if first.is_some_and(|first| {
                self.heap_types[first.index()].is_none() && firsts.insert(first.as_bits())
            }) {
                let named = types
                    .group(heap)
                    .filter_map(|own| types.definition(own))
                    .flat_map(|own| own.types());
                pending.extend(named.filter_map(Type::heap_type));
            }
        }
        for first in firsts {
            let group = types.group(HeapType::Defined(HeapId::from_bits(first)));
            let start = self.object.types().len() as u32;
            (0..group.len() as u32)
                .for_each(|at| self.heap_types[(first + at) as usize] = Some(start + at));
            let members: Vec<SubType> = group.clone().map(|heap| self.sub_type(heap)).collect();
            self.object.add_rec_group(members);
            group.zip(start..).for_each(|(heap, index)| self.add_type_names(heap, index));
        }
    }

    /// All that `heap` names has its index.
    fn sub_type(&mut self, heap: HeapType) -> SubType {
        let own = self.cx.machine_definition(heap).expect("the module defines the type");
        let composite = match &own.composite {
            Composite::Struct(fields) => {
                CompositeType::Struct(fields.iter().map(|field| self.field_type(field)).collect())
            }
            Composite::Array(element) => CompositeType::Array(self.field_type(element)),
            Composite::Function(signature) => {
                CompositeType::Func(self.placed_function(&func_type(signature)))
            }
        };
        SubType::new(composite, own.supertype.map(|above| self.defined_index(above)), !own.open)
    }

    fn field_type(&mut self, field: &HeapField) -> FieldType {
        let storage = match field.ty {
            Type::I8 => StorageType::I8,
            Type::I16 => StorageType::I16,
            ty => self.placed(val_type(machine_type(ty))).into(),
        };
        FieldType::new(storage, field.mutable)
    }

    fn placed_function(&mut self, ty: &FuncType) -> FuncType {
        let [params, results] = [ty.params(), ty.results()]
            .map(|list| Vec::from_iter(list.iter().map(|&ty| self.placed(ty))));
        FuncType::new(params, results)
    }

    /// `ty`, with the object's index in place of that of an id.
    fn placed(&mut self, ty: ValType) -> ValType {
        if let ValType::Ref(reference) = ty {
            ValType::Ref(self.placed_reference(reference))
        } else {
            ty
        }
    }

    fn placed_reference(&mut self, ty: RefType) -> RefType {
        let mirl_object::HeapType::Concrete(id) = ty.heap() else { return ty };
        RefType::new(mirl_object::HeapType::Concrete(self.heap_index(id)), ty.is_nullable())
    }

    /// Refuses a function type that is used, and that no engine takes.
    pub(super) fn check_function_types(&self) -> Result<(), EmitError> {
        let types = self.cx.module().types();
        for (heap, index) in types.heap_types().zip(&self.heap_types) {
            if let Some(ty) = index.and_then(|index| self.object.types().func(index)) {
                let owner = Owner {
                    name: types.heap_name(heap).unwrap_or_default(),
                    origin: Default::default(),
                };
                Limit::Parameters.check(ty.params().len().max(ty.results().len()) as u64, owner)?;
            }
        }
        Ok(())
    }
}

pub(super) fn memory_type(memory: &Memory) -> mirl_object::Limits {
    limits(memory.limits).with_shared(memory.shared)
}

fn limits(own: Limits) -> mirl_object::Limits {
    mirl_object::Limits::new(own.minimum, own.maximum).with_64(own.index == Type::I64)
}
