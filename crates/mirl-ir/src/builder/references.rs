//! The builder's methods for references, and for the structs and arrays on the engine's heap.

use super::FunctionBuilder;
use crate::{Block, Flags, HeapType, Immediate, Opcode, Symbol, Type, Value, VerifyCause};

/// References. A value may stand wherever a supertype of its type is expected.
///
/// ```
/// use mirl_ir::{FunctionBuilder, HeapDefinition, Linkage, Module, Signature, Type};
///
/// let mut module = Module::new();
/// let boxed = module.add_heap_type("box", HeapDefinition::structure([Type::I32]))?;
/// let function = module.declare_function("unbox", Linkage::Export, Signature::new([Type::ANYREF], [Type::I32]))?;
///
/// let mut builder = FunctionBuilder::new(&mut module, function);
/// let (given, other) = (builder.block_params(builder.entry_block())[0], builder.create_block());
/// let object = builder.cast_or_branch(given, boxed.reference(), other, &[]);
/// let number = builder.struct_get(object, 0);
/// builder.ret(&[number]);
///
/// builder.switch_to_block(other);
/// let zero = builder.iconst(Type::I32, 0);
/// builder.ret(&[zero]);
/// builder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl FunctionBuilder<'_> {
    /// Null, as a reference to `heap`.
    pub fn null(&mut self, heap: HeapType) -> Value {
        self.constant(heap.nullable(), &[])
    }

    /// A reference to `function`, of [its type](crate::Module::reference_type).
    pub fn function_reference(&mut self, function: Symbol) -> Value {
        self.tag.put(self.body.function_reference(function, self.module.reference_type(function)))
    }

    /// Whether `reference` has the type `ty`.
    #[track_caller]
    pub fn ref_test(&mut self, reference: Value, ty: Type) -> Value {
        self.add(Opcode::RefTest, &[reference], Some(Immediate::Type(ty).bits()), None, &[])
    }

    /// `reference` as a `ty`. That traps unless it is one.
    #[track_caller]
    pub fn ref_cast(&mut self, reference: Value, ty: Type) -> Value {
        self.convert(Opcode::RefCast, ty, reference)
    }

    /// Goes to `otherwise` unless `reference` has the type `ty`. Goes on in a new block, and gives it as a `ty` there.
    #[track_caller]
    pub fn cast_or_branch(
        &mut self,
        reference: Value,
        ty: Type,
        otherwise: Block,
        args: &[Value],
    ) -> Value {
        let (fits, next) = (self.ref_test(reference, ty), self.create_block());
        self.brif(fits, next, &[], otherwise, args);
        self.switch_to_block(next);
        self.with_flags(Flags::UNCHECKED).ref_cast(reference, ty)
    }

    /// Calls the function that `reference` refers to, and gives its results.
    #[track_caller]
    pub fn call_ref(&mut self, reference: Value, args: &[Value]) -> Vec<Value> {
        let ty = self.value_type(reference);
        let signature = ty.heap_type().and_then(|heap| self.module.types().signature_of(heap));
        if signature.is_none() {
            let (found, expected) = (self.module.type_name(ty), "a reference to a function type");
            self.fail(VerifyCause::WrongKind { found, expected }, None);
        }
        self.call_indirect(&signature.unwrap_or_default(), reference, args)
    }

    /// A [`tail_call`](Self::tail_call) of the function that `reference` refers to.
    #[track_caller]
    pub fn tail_call_ref(&mut self, reference: Value, args: &[Value]) {
        let results = self.with_flags(Flags::MUST_TAIL).call_ref(reference, args);
        self.ret(&results);
    }
}

/// Structs and arrays on the engine's heap. [`instruction`](Self::instruction) makes the other array operations.
impl FunctionBuilder<'_> {
    /// A new struct with these fields.
    #[track_caller]
    pub fn struct_new(&mut self, heap: HeapType, fields: &[Value]) -> Value {
        self.typed_instruction(Opcode::StructNew, heap.reference(), fields)
    }

    /// Reads the field at `index`.
    #[track_caller]
    pub fn struct_get(&mut self, object: Value, index: u32) -> Value {
        self.add(Opcode::StructGet, &[object], Some(index), None, &[])
    }

    /// Writes the field at `index`.
    #[track_caller]
    pub fn struct_set(&mut self, object: Value, index: u32, value: Value) {
        self.add(Opcode::StructSet, &[object, value], Some(index), None, &[]);
    }

    /// A new array of `length` elements, each of which is `value`.
    #[track_caller]
    pub fn array_new(&mut self, heap: HeapType, value: Value, length: Value) -> Value {
        self.typed_instruction(Opcode::ArrayNew, heap.reference(), &[value, length])
    }

    /// Reads the element at `index`.
    #[track_caller]
    pub fn array_get(&mut self, array: Value, index: Value) -> Value {
        self.binary(Opcode::ArrayGet, array, index)
    }

    /// Writes the element at `index`.
    #[track_caller]
    pub fn array_set(&mut self, array: Value, index: Value, value: Value) {
        self.ternary(Opcode::ArraySet, array, index, value);
    }
}
