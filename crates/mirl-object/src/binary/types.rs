//! The binary form of types.

use wasm_encoder::Encode;

use super::values::fields;
use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::limit_flags::{ALL, HAS_MAX, HAS_PAGE_SIZE, IS_64, IS_SHARED};
use crate::reloc::{Reloc, RelocKind};
use crate::types::{
    AbstractHeapType, CompositeType, FieldType, FuncType, GlobalType, HeapType, Limits, RefType,
    StorageType, SubType, TableType, Types, ValType,
};

const I8: u8 = 0x78;
const I16: u8 = 0x77;
const REF: u8 = 0x64;
const REF_NULL: u8 = 0x63;
const FUNC: u8 = 0x60;
const STRUCT: u8 = 0x5f;
const ARRAY: u8 = 0x5e;
const SUB: u8 = 0x50;
const SUB_FINAL: u8 = 0x4f;
const REC: u8 = 0x4e;

fields! {
    FieldType { storage, mutable }
    GlobalType { value, mutable }
    TableType { element, limits }
}

impl ValType {
    /// Appends the binary form to the `body` of a function, with a relocation for the index of a concrete type.
    #[inline]
    pub fn append_to(self, body: &mut Vec<u8>, relocs: &mut Vec<Reloc>) {
        if let Some(heap) = self.write_head(body) {
            heap.append_to(body, relocs);
        }
    }

    /// Writes the first byte, and returns the heap type that must follow it, if one must.
    #[inline]
    fn write_head(self, out: &mut Vec<u8>) -> Option<HeapType> {
        if let (None, Self::Ref(ty)) = (self.byte(), self) {
            out.push(if ty.is_nullable() { REF_NULL } else { REF });
            return Some(ty.heap());
        }
        out.extend(self.byte());
        None
    }
}

impl HeapType {
    /// Appends the binary form to the `body` of a function, with a relocation for the index of a concrete type.
    pub fn append_to(self, body: &mut Vec<u8>, relocs: &mut Vec<Reloc>) {
        match self {
            Self::Abstract(kind) => body.push(kind as u8),
            Self::Concrete(index) => {
                let reloc = relocs.push_mut(Reloc::new(
                    RelocKind::TypeIndexSleb,
                    body.len() as u32,
                    index,
                    0,
                ));
                body.resize(reloc.end(), 0);
            }
        }
    }
}

impl Binary<'_> for ValType {
    #[inline]
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        match input.take_one_of([REF, REF_NULL]) {
            Some(prefix) => Ok(RefType::new(input.read()?, prefix == REF_NULL).into()),
            None => input.code("value type", Self::from_byte),
        }
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        if let Some(heap) = self.write_head(out) {
            heap.write(out);
        }
    }
}

/// One signed LEB, in which the abstract types are the negative numbers.
impl Binary<'_> for HeapType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        if let Some(0x40..0x80) = input.rest().first() {
            return input.coded::<AbstractHeapType>().map(Self::Abstract);
        }
        let fault = input.malformed("a heap type is neither abstract nor an index");
        input.read::<i64>()?.try_into().map(Self::Concrete).or(Err(fault))
    }

    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Abstract(kind) => out.push(kind as u8),
            Self::Concrete(index) => i64::from(index).write(out),
        }
    }
}

impl Binary<'_> for StorageType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        match input.take_one_of([I8, I16]) {
            Some(packed) => Ok(if packed == I8 { Self::I8 } else { Self::I16 }),
            None => input.read().map(Self::Val),
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::I8 => out.push(I8),
            Self::I16 => out.push(I16),
            Self::Val(ty) => ty.write(out),
        }
    }
}

impl Binary<'_> for CompositeType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        if input.take_one_of([STRUCT]).is_some() {
            Ok(Self::Struct(input.read::<Vec<_>>()?.into()))
        } else if input.take_one_of([ARRAY]).is_some() {
            input.read().map(Self::Array)
        } else {
            input.expect("form of type", FUNC)?;
            Ok(Self::Func(FuncType::new(
                input.read::<Vec<ValType>>()?,
                input.read::<Vec<ValType>>()?,
            )))
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Func(ty) => {
                out.push(FUNC);
                write_list(out, ty.params());
                write_list(out, ty.results());
            }
            Self::Struct(fields) => {
                out.push(STRUCT);
                write_list(out, fields);
            }
            Self::Array(element) => {
                out.push(ARRAY);
                element.write(out);
            }
        }
    }
}

fn write_list<'a>(out: &mut Vec<u8>, items: &[impl Binary<'a>]) {
    (items.len() as u32).write(out);
    items.iter().for_each(|item| item.write(out));
}

impl Binary<'_> for SubType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        let Some(prefix) = input.take_one_of([SUB, SUB_FINAL]) else {
            return input.read::<CompositeType>().map(Self::from);
        };
        let count = input.number("number of supertypes", |count| (count <= 1).then_some(count))?;
        Ok(Self {
            supertype: input.read_if(count == 1)?,
            composite: input.read()?,
            is_final: prefix == SUB_FINAL,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        if !self.is_final || self.supertype.is_some() {
            out.push(if self.is_final { SUB_FINAL } else { SUB });
            write_list(out, self.supertype.as_slice());
        }
        self.composite.write(out);
    }
}

/// A group of one type is written as that type, which means the same.
impl Binary<'_> for Types {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        let mut types = Self::default();
        for _ in 0..input.count()? {
            match input.take_one_of([REC]) {
                Some(_) => types.push_group(input.read::<Vec<_>>()?),
                None => types.push_group([input.read()?]),
            };
        }
        Ok(types)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.groups().count().encode(out);
        for group in self.groups() {
            if let [single] = self.members(group.clone()) {
                single.write(out);
            } else {
                out.push(REC);
                write_list(out, self.members(group));
            }
        }
    }
}

impl Limits {
    pub(crate) fn flags(self) -> u32 {
        let rows = [
            (HAS_MAX, self.maximum.is_some()),
            (IS_SHARED, self.is_shared),
            (IS_64, self.is_64),
            (HAS_PAGE_SIZE, self.page_size_log2.is_some()),
        ];
        rows.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| flag).sum()
    }
}

impl Binary<'_> for Limits {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        let flags = input.number("form of limits", |flags| (flags <= ALL).then_some(flags))?;
        let page_size = |input: &mut Reader<'_>| {
            input.number("page size", |log2| (log2 < 32).then_some(log2 as u8))
        };
        Ok(Self {
            is_shared: flags & IS_SHARED != 0,
            is_64: flags & IS_64 != 0,
            minimum: input.read()?,
            maximum: input.read_if(flags & HAS_MAX != 0)?,
            page_size_log2: (flags & HAS_PAGE_SIZE != 0).then(|| page_size(input)).transpose()?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.flags().write(out);
        self.minimum.write(out);
        self.maximum.iter().for_each(|maximum| maximum.write(out));
        out.extend(self.page_size_log2);
    }
}
