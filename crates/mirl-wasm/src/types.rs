//! WebAssembly's types as the IR's.
//!
//! Invariant: `v128` is always [`V128`] where a type is declared, so types that are equal in the module are equal in the IR.
//! Function types become heap types only in a module with typed references. In any other a signature says all.

use mirl_ir::{
    Features, HeapDefinition, HeapField, HeapType, HeapTypesDraft, Module, Signature, Type,
};
use wasmparser::{
    AbstractHeapType, CompositeInnerType, FieldType, FuncType, Payload, RecGroup, RefType,
    StorageType, SubType, ValType,
};

use crate::error::{Error, OrInvalid, Result};
use crate::names::{Named, Names};
use crate::sections::Sections;

pub(crate) const V128: Type = Type::I32.by(4).unwrap();

/// What each type index stands for.
#[derive(Default)]
pub(crate) struct TypeMap {
    /// Empty in a module without typed references.
    heap_types: Vec<HeapType>,
    /// That of a struct or an array is empty.
    signatures: Vec<Signature>,
}

impl TypeMap {
    pub(crate) fn new(
        module: &mut Module,
        sections: &Sections<'_>,
        names: &Names<'_>,
    ) -> Result<Self> {
        let mut map = Self::default();
        let section = sections.declarations.iter().find_map(|payload| match payload {
            Payload::TypeSection(section) => Some(section.clone()),
            _ => None,
        });
        let Some(section) = section else { return Ok(map) };
        let offset = section.range().start;
        let groups: Vec<RecGroup> =
            section.into_iter().collect::<wasmparser::Result<_>>().or_invalid()?;
        if !module.features().is_some_and(|it| it.contains(Features::FUNCTION_REFERENCES)) {
            let types = groups.iter().flat_map(RecGroup::types);
            map.signatures = types.map(|ty| map.plain_signature(ty.unwrap_func())).collect();
            return Ok(map);
        }
        let draft = map.draft(&groups, names);
        let added = module
            .add_heap_types(draft)
            .map_err(|error| Error::unsupported(offset, format!("a module where {error}")))?;
        for heap in &mut map.heap_types {
            *heap = added.get(*heap);
            map.signatures.push(module.types().signature_of(*heap).unwrap_or_default());
        }
        Ok(map)
    }

    /// Leaves each index standing for its type in the draft.
    fn draft(&mut self, groups: &[RecGroup], names: &Names<'_>) -> HeapTypesDraft {
        let mut draft = HeapTypesDraft::new();
        for group in groups.iter().filter(|group| group.types().len() > 0) {
            let first = self.heap_types.len();
            let indices = first as u32..(first + group.types().len()) as u32;
            for index in indices.clone() {
                self.heap_types.push(draft.declare(names.types.get(index).unwrap_or(&"")));
            }
            draft.group(&self.heap_types[first..]);
            for (index, ty) in indices.zip(group.types()) {
                draft.define(self.defined(index), self.definition(ty, names.fields.get(index)));
            }
        }
        draft
    }

    fn definition(&self, ty: &SubType, field_names: Option<&Named<'_>>) -> HeapDefinition {
        let named = |(&field, position): (&FieldType, u32)| match field_names
            .and_then(|names| names.get(position))
        {
            Some(name) => self.field(field).named(name),
            None => self.field(field),
        };
        let mut definition = match &ty.composite_type.inner {
            CompositeInnerType::Func(ty) => HeapDefinition::function(self.plain_signature(ty)),
            CompositeInnerType::Array(array) => HeapDefinition::array(self.field(array.0)),
            CompositeInnerType::Struct(own) => {
                HeapDefinition::structure(own.fields.iter().zip(0..).map(named))
            }
            CompositeInnerType::Cont(_) => unreachable!("validation refuses stack switching"),
        };
        let supertype = ty.supertype_idxs.first().and_then(|index| index.as_module_index());
        definition.supertype = supertype.map(|index| self.defined(index));
        definition.open = !ty.is_final;
        definition
    }

    fn field(&self, field: FieldType) -> HeapField {
        let ty = match field.element_type {
            StorageType::I8 => Type::I8,
            StorageType::I16 => Type::I16,
            StorageType::Val(ty) => self.value(ty),
        };
        if field.mutable { HeapField::mutable(ty) } else { HeapField::new(ty) }
    }

    fn plain_signature(&self, ty: &FuncType) -> Signature {
        let [params, results] =
            [ty.params(), ty.results()].map(|types| types.iter().map(|&ty| self.value(ty)));
        Signature::new(params, results)
    }

    pub(crate) fn signature(&self, index: u32) -> &Signature {
        &self.signatures[index as usize]
    }

    pub(crate) fn defined(&self, index: u32) -> HeapType {
        self.heap_types[index as usize]
    }

    pub(crate) fn value(&self, ty: ValType) -> Type {
        match ty {
            ValType::I32 => Type::I32,
            ValType::I64 => Type::I64,
            ValType::F32 => Type::F32,
            ValType::F64 => Type::F64,
            ValType::V128 => V128,
            ValType::Ref(ty) => self.reference(ty),
        }
    }

    pub(crate) fn reference(&self, ty: RefType) -> Type {
        Type::reference(self.heap(ty.heap_type()), ty.is_nullable())
    }

    pub(crate) fn heap(&self, ty: wasmparser::HeapType) -> HeapType {
        let ty = match ty {
            wasmparser::HeapType::Abstract { ty, .. } => ty,
            wasmparser::HeapType::Concrete(index) | wasmparser::HeapType::Exact(index) => {
                return self.defined(index.as_module_index().expect("it is as it was read"));
            }
        };
        match ty {
            AbstractHeapType::Any => HeapType::Any,
            AbstractHeapType::Eq => HeapType::Eq,
            AbstractHeapType::I31 => HeapType::I31,
            AbstractHeapType::Struct => HeapType::Struct,
            AbstractHeapType::Array => HeapType::Array,
            AbstractHeapType::None => HeapType::None,
            AbstractHeapType::Func => HeapType::Func,
            AbstractHeapType::NoFunc => HeapType::NoFunc,
            AbstractHeapType::Extern => HeapType::Extern,
            AbstractHeapType::NoExtern => HeapType::NoExtern,
            AbstractHeapType::Exn => HeapType::Exn,
            AbstractHeapType::NoExn => HeapType::NoExn,
            AbstractHeapType::Cont | AbstractHeapType::NoCont => {
                unreachable!("validation refuses stack switching")
            }
        }
    }
}

/// The fields of a struct, or the one element of an array.
pub(crate) fn fields(module: &Module, heap: HeapType) -> &[HeapField] {
    module.types().definition(heap).expect("the module defines the type").fields()
}
