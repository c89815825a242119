//! Objects in linear memory.
//!
//! An object starts with three words: its size in bytes, how many of its last words are pointers, and a *label*. That is
//! the tag of a case, the code of a closure, or the length of an array.

use mirl::{Data, Flags, Initializer, Module, Opcode, Signature, Symbol, Type, Value};

use crate::Result;
use crate::heap::{Builder, Heap};
use crate::types::{Record, Ty, Variants};

const WORD: i64 = 4;
const LABEL: i64 = 2 * WORD;
const HEADER: i64 = 3 * WORD;
/// No size of an array wraps.
const MAX_LENGTH: i64 = 1 << 26;

pub(crate) struct LinearHeap {
    /// The type of a pointer to an object: `root`, or `ptr` if nothing collects.
    pointer: Type,
    allocate: Symbol,
}

impl LinearHeap {
    /// Adds the allocator to the module, with the `runtime` that it calls when it has no room.
    pub(crate) fn new(module: &mut Module, pointer: Type, runtime: &str) -> Result<Self> {
        for text in [include_str!("allocate.mirl"), runtime] {
            module.merge(&Module::parse(text)?)?;
        }
        Ok(Self {
            pointer,
            allocate: module.find("sprig.allocate").ok_or("the runtime has no allocator")?,
        })
    }

    fn value_type(&self, ty: &Ty) -> Type {
        if *ty == Ty::Int { Type::I32 } else { self.pointer }
    }

    /// Where `object` is, until the next call that may collect.
    fn address(&self, b: &mut Builder<'_>, object: Value) -> Value {
        if self.pointer == Type::ROOT { b.unary(Opcode::RootToPtr, object) } else { object }
    }

    fn object(&self, b: &mut Builder<'_>, address: Value) -> Value {
        if self.pointer == Type::ROOT { b.unary(Opcode::PtrToRoot, address) } else { address }
    }

    /// The address of a new object. The caller fills it before anything else can collect.
    fn allocate(&self, b: &mut Builder<'_>, size: Value, pointers: Value, label: Value) -> Value {
        let address = b.call(self.allocate, &[size])[0];
        for (offset, word) in [(0, size), (WORD, pointers), (LABEL, label)] {
            let place = after(b, address, offset);
            b.store(place, word);
        }
        address
    }

    fn element_type(&self, array: &Ty) -> Type {
        if let Ty::Array(element) = array { self.value_type(element) } else { Type::I8 }
    }

    /// The address of a new array, whose elements are still to be written.
    fn allocate_array(&self, b: &mut Builder<'_>, ty: &Ty, length: Value) -> Value {
        let element = self.element_type(ty);
        let [limit, padded, mask, zero] =
            [MAX_LENGTH, HEADER + WORD - 1, -WORD, 0].map(|it| b.iconst(Type::I32, it));
        let (is_too_long, stride) = (b.binary(Opcode::Ugt, length, limit), b.size_of(element));
        b.unary(Opcode::TrapIf, is_too_long);
        let bytes = b.binary(Opcode::Mul, length, stride);
        let most = b.binary(Opcode::Add, bytes, padded);
        let size = b.binary(Opcode::And, most, mask);
        self.allocate(b, size, if element == self.pointer { length } else { zero }, length)
    }

    fn element_address(&self, b: &mut Builder<'_>, ty: &Ty, array: Value, index: Value) -> Value {
        let address =
            b.with_flags(Flags::NOWRAP).element_address(self.element_type(ty), array, index);
        after(b, address, HEADER)
    }

    fn checked_address(
        &mut self,
        b: &mut Builder<'_>,
        ty: &Ty,
        array: Value,
        index: Value,
    ) -> Value {
        let length = self.length(b, array);
        let is_outside = b.binary(Opcode::Uge, index, length);
        b.unary(Opcode::TrapIf, is_outside);
        let array = self.address(b, array);
        self.element_address(b, ty, array, index)
    }

    fn label(&self, b: &mut Builder<'_>, ty: Type, object: Value) -> Value {
        let address = self.address(b, object);
        let place = after(b, address, LABEL);
        b.load(ty, place)
    }
}

fn after(b: &mut Builder<'_>, address: Value, offset: i64) -> Value {
    let offset = b.iconst(Type::I32, offset);
    b.with_flags(Flags::NOWRAP).binary(Opcode::PtrAdd, address, offset)
}

/// The offset of each field of `record`, and how many of them are pointers. Those come last.
fn layout(record: &Record) -> (Vec<i64>, i64) {
    let integers = record.fields.iter().filter(|&ty| *ty == Ty::Int).count() as i64;
    let mut next = [0, integers];
    let offset = |ty: &Ty| {
        let position = &mut next[usize::from(*ty != Ty::Int)];
        HEADER + WORD * std::mem::replace(position, *position + 1)
    };
    (record.fields.iter().map(offset).collect(), record.fields.len() as i64 - integers)
}

impl Heap for LinearHeap {
    fn declare(&mut self, _: &Variants) {}

    fn ty(&mut self, _: &mut Module, ty: &Ty) -> Result<Type> {
        Ok(self.value_type(ty))
    }

    fn code_signature(&mut self, _: &mut Module, closure: &Ty) -> Result<Signature> {
        let Ty::Fn(params, result) = closure else { return Err("only a closure has code".into()) };
        let params = [closure].into_iter().chain(params).map(|ty| self.value_type(ty));
        Ok(Signature::new(params, [self.value_type(result)]))
    }

    fn record(
        &mut self,
        b: &mut Builder<'_>,
        record: &Record,
        code: Option<Symbol>,
        fields: &[Value],
    ) -> Result<Value> {
        if code.is_none() && fields.is_empty() {
            // The collector leaves alone what lies outside its heap.
            let mut header = Initializer::new();
            header.zeros(LABEL as u64).scalar(Type::I32, record.tag.into());
            let constant = b.module().declare_anonymous_data(Data::constant(header, WORD as u32));
            let address = b.address(constant, 0);
            return Ok(self.object(b, address));
        }
        let (offsets, pointers) = layout(record);
        let [size, pointers, tag] =
            [HEADER + WORD * fields.len() as i64, pointers, record.tag.into()]
                .map(|it| b.iconst(Type::I32, it));
        let label = code.map_or(tag, |code| b.address(code, 0));
        let address = self.allocate(b, size, pointers, label);
        for (&field, offset) in fields.iter().zip(offsets) {
            let place = after(b, address, offset);
            b.store(place, field);
        }
        Ok(self.object(b, address))
    }

    fn is_case(&mut self, b: &mut Builder<'_>, object: Value, case: &Record) -> Result<Value> {
        let (found, tag) = (self.label(b, Type::I32, object), b.iconst(Type::I32, case.tag.into()));
        Ok(b.binary(Opcode::Eq, found, tag))
    }

    fn fields(
        &mut self,
        b: &mut Builder<'_>,
        object: Value,
        record: &Record,
    ) -> Result<Vec<Value>> {
        let address = self.address(b, object);
        let read = |(ty, offset)| {
            let place = after(b, address, offset);
            b.load(self.value_type(ty), place)
        };
        Ok(record.fields.iter().zip(layout(record).0).map(read).collect())
    }

    fn call(&mut self, b: &mut Builder<'_>, closure: &Ty, args: &[Value]) -> Result<Value> {
        let (signature, code) =
            (self.code_signature(b.module(), closure)?, self.label(b, Type::PTR, args[0]));
        Ok(b.call_indirect(&signature, code, args)[0])
    }

    fn array(&mut self, b: &mut Builder<'_>, ty: &Ty, length: Value, fill: Value) -> Result<Value> {
        let address = self.allocate_array(b, ty, length);
        let [next, more, done] = [(); 3].map(|()| b.create_block());
        let [zero, one] = [0, 1].map(|number| b.iconst(Type::I32, number));
        b.jump(next, &[zero]);

        b.switch_to_block(next);
        let index = b.append_block_param(next, Type::I32);
        let is_full = b.binary(Opcode::Eq, index, length);
        b.brif(is_full, done, &[], more, &[]);

        b.switch_to_block(more);
        let (place, later) =
            (self.element_address(b, ty, address, index), b.binary(Opcode::Add, index, one));
        b.store(place, fill);
        b.jump(next, &[later]);

        b.switch_to_block(done);
        Ok(self.object(b, address))
    }

    fn string(&mut self, b: &mut Builder<'_>, text: &str) -> Result<Value> {
        let bytes = b.module().declare_anonymous_data(Data::constant(text.as_bytes(), 1));
        let (from, length) = (b.address(bytes, 0), b.iconst(Type::I32, text.len() as i64));
        let address = self.allocate_array(b, &Ty::Str, length);
        let to = after(b, address, HEADER);
        b.ternary(Opcode::MemCopy, to, from, length);
        Ok(self.object(b, address))
    }

    fn length(&mut self, b: &mut Builder<'_>, array: Value) -> Value {
        self.label(b, Type::I32, array)
    }

    fn get(&mut self, b: &mut Builder<'_>, ty: &Ty, array: Value, index: Value) -> Value {
        let place = self.checked_address(b, ty, array, index);
        b.load(self.element_type(ty), place)
    }

    fn set(&mut self, b: &mut Builder<'_>, ty: &Ty, array: Value, index: Value, value: Value) {
        let place = self.checked_address(b, ty, array, index);
        b.store(place, value);
    }
}
