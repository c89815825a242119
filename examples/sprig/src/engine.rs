//! Objects as the engine's structs and arrays.
//!
//! A variant and a closure type are open structs. Each case and each lambda is a struct that extends one.

use std::collections::HashMap;

use mirl::{
    ConstOp, Declaration, Flags, Global, HeapDefinition, HeapField, HeapType, HeapTypesDraft,
    Linkage, Module, Opcode, Segment, Signature, Symbol, Type, Value,
};

use crate::Result;
use crate::heap::{Builder, Heap};
use crate::types::{Record, Ty, Variants};

/// What a heap type stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Ty(Ty),
    /// The function in a closure.
    Code(Vec<Ty>, Ty),
    Record(Record),
}

#[derive(Default)]
pub(crate) struct EngineHeap {
    variants: Variants,
    known: HashMap<Key, HeapType>,
    /// The one object of each case that has no fields.
    constants: HashMap<HeapType, Symbol>,
}

/// Heap types that are made together, since they may name one another.
struct Batch<'a> {
    known: &'a mut HashMap<Key, HeapType>,
    draft: HeapTypesDraft,
    new: Vec<Key>,
}

impl Batch<'_> {
    fn heap_type(&mut self, key: Key) -> HeapType {
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let declared = self.draft.declare(match &key {
            Key::Ty(Ty::Data(name)) | Key::Record(Record { name, .. }) => name,
            Key::Ty(Ty::Fn(..)) => "closure",
            Key::Ty(Ty::Str) => "str",
            Key::Ty(_) => "array",
            Key::Code(..) => "code",
        });
        self.new.push(key.clone());
        self.known.insert(key, declared);
        declared
    }

    fn ty(&mut self, ty: &Ty) -> Type {
        if *ty == Ty::Int { Type::I32 } else { self.heap_type(Key::Ty(ty.clone())).reference() }
    }

    /// The field that all closures of type `ty` start with. A variant has none.
    fn code_field(&mut self, ty: &Ty) -> Option<HeapField> {
        Some(HeapField::new(self.heap_type(code_key(ty)?).reference()).named("code"))
    }

    fn definition(&mut self, key: &Key) -> HeapDefinition {
        match key {
            Key::Ty(Ty::Str) => HeapDefinition::array(HeapField::mutable(Type::I8)),
            Key::Ty(Ty::Array(element)) => {
                HeapDefinition::array(HeapField::mutable(self.ty(element)))
            }
            Key::Ty(ty) => HeapDefinition::structure(self.code_field(ty)).open(),
            Key::Code(params, result) => {
                let closure = Ty::Fn(params.clone(), result.clone().into());
                let params: Vec<Type> =
                    [&closure].into_iter().chain(params).map(|ty| self.ty(ty)).collect();
                HeapDefinition::function(Signature::new(params, [self.ty(result)]))
            }
            Key::Record(record) => {
                let mut fields = Vec::from_iter(self.code_field(&record.ty));
                fields.extend(record.fields.iter().map(|ty| HeapField::new(self.ty(ty))));
                HeapDefinition::structure(fields)
                    .extends(self.heap_type(Key::Ty(record.ty.clone())))
            }
        }
    }
}

fn code_key(closure: &Ty) -> Option<Key> {
    let Ty::Fn(params, result) = closure else { return None };
    Some(Key::Code(params.clone(), (**result).clone()))
}

impl EngineHeap {
    /// The heap type for `key`. It is added with all that it leads to, unless the module has it.
    fn heap_type(&mut self, module: &mut Module, key: Key) -> Result<HeapType> {
        let mut batch =
            Batch { known: &mut self.known, draft: HeapTypesDraft::new(), new: Vec::new() };
        let wanted = batch.heap_type(key);
        let mut defined = 0;
        while let Some(key) = batch.new.get(defined).cloned() {
            let definition = batch.definition(&key);
            batch.draft.define(batch.known[&key], definition);
            if let Key::Ty(Ty::Data(name)) = &key {
                self.variants[name]
                    .iter()
                    .for_each(|case| _ = batch.heap_type(Key::Record(case.clone())));
            }
            defined += 1;
        }
        // Two cases with the same fields are different types only in one group. Supertypes come first there.
        batch.new.sort_by_key(|key| matches!(key, Key::Record(_)));
        batch.draft.group(&batch.new.iter().map(|key| batch.known[key]).collect::<Vec<_>>());
        let added = module.add_heap_types(batch.draft)?;
        for key in batch.new {
            self.known.entry(key).and_modify(|heap| *heap = added.get(*heap));
        }
        Ok(added.get(wanted))
    }

    fn record_type(&mut self, b: &mut Builder<'_>, record: &Record) -> Result<HeapType> {
        self.heap_type(b.module(), Key::Record(record.clone()))
    }
}

impl Heap for EngineHeap {
    fn declare(&mut self, variants: &Variants) {
        self.variants = variants.clone();
    }

    fn ty(&mut self, module: &mut Module, ty: &Ty) -> Result<Type> {
        Ok(if *ty == Ty::Int {
            Type::I32
        } else {
            self.heap_type(module, Key::Ty(ty.clone()))?.reference()
        })
    }

    fn code_signature(&mut self, module: &mut Module, closure: &Ty) -> Result<Signature> {
        let code = self.heap_type(module, code_key(closure).ok_or("only a closure has code")?)?;
        Ok(module.types().signature_of(code).ok_or("code is a function")?)
    }

    fn record(
        &mut self,
        b: &mut Builder<'_>,
        record: &Record,
        code: Option<Symbol>,
        fields: &[Value],
    ) -> Result<Value> {
        let (heap, code) =
            (self.record_type(b, record)?, code.map(|code| b.function_reference(code)));
        if code.is_some() || !fields.is_empty() {
            return Ok(b.struct_new(heap, &[code.as_slice(), fields].concat()));
        }
        if let Some(&constant) = self.constants.get(&heap) {
            return Ok(b.get_global(constant));
        }
        let global = Global::constant(heap.reference(), ConstOp::Struct(heap).into());
        let name = format!("case.{}", record.name);
        let constant = b.module().declare(&name, Declaration::new(global, Linkage::Local))?;
        self.constants.insert(heap, constant);
        Ok(b.get_global(constant))
    }

    fn is_case(&mut self, b: &mut Builder<'_>, object: Value, case: &Record) -> Result<Value> {
        let heap = self.record_type(b, case)?;
        Ok(b.ref_test(object, heap.reference()))
    }

    fn fields(
        &mut self,
        b: &mut Builder<'_>,
        object: Value,
        record: &Record,
    ) -> Result<Vec<Value>> {
        let (heap, first) =
            (self.record_type(b, record)?, u32::from(matches!(record.ty, Ty::Fn(..))));
        let object = b.with_flags(Flags::UNCHECKED).ref_cast(object, heap.reference());
        Ok((first..).take(record.fields.len()).map(|index| b.struct_get(object, index)).collect())
    }

    fn call(&mut self, b: &mut Builder<'_>, _: &Ty, args: &[Value]) -> Result<Value> {
        let code = b.struct_get(args[0], 0);
        Ok(b.call_ref(code, args)[0])
    }

    fn array(&mut self, b: &mut Builder<'_>, ty: &Ty, length: Value, fill: Value) -> Result<Value> {
        let heap = self.heap_type(b.module(), Key::Ty(ty.clone()))?;
        Ok(b.array_new(heap, fill, length))
    }

    fn string(&mut self, b: &mut Builder<'_>, text: &str) -> Result<Value> {
        let (ty, segment) =
            (self.ty(b.module(), &Ty::Str)?, b.module().declare_segment(Segment::bytes(text)));
        let operands =
            [b.entity(segment), b.iconst(Type::I32, 0), b.iconst(Type::I32, text.len() as i64)];
        Ok(b.typed_instruction(Opcode::ArrayNewSegment, ty, &operands))
    }

    fn length(&mut self, b: &mut Builder<'_>, array: Value) -> Value {
        b.unary(Opcode::ArrayLen, array)
    }

    fn get(&mut self, b: &mut Builder<'_>, _: &Ty, array: Value, index: Value) -> Value {
        b.array_get(array, index)
    }

    fn set(&mut self, b: &mut Builder<'_>, _: &Ty, array: Value, index: Value, value: Value) {
        b.array_set(array, index, value);
    }
}
