//! The binary form of the entries of wasm's own sections.

use std::borrow::Cow;

use wasm_encoder::Encode;

use crate::types::{FuncType, ValType};

use super::values::fields;
use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::{
    Body, DataSegment, ElementFlags, ElementSegment, Export, ExternalKind, GlobalEntry, Import,
    ImportType, Limits, Table, Tag, limit_flags,
};
use crate::types::GlobalType;

const FUNCTION_TYPE: u8 = 0x60;
const EXCEPTION: u8 = 0;
/// Stands for `funcref` before a list of function indices.
const FUNCTION_ELEMENTS: u8 = 0;

fields! {
    Import<'a> { module, field, ty }
    Table { element, limits }
    GlobalType { value, mutable }
    GlobalEntry<'a> { ty, init }
    Export<'a> { name, kind, index }
}

impl Binary<'_> for FuncType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        input.expect("form of type", FUNCTION_TYPE)?;
        Ok(Self::new(input.read::<Vec<ValType>>()?, input.read::<Vec<ValType>>()?))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(FUNCTION_TYPE);
        for types in [self.params(), self.results()] {
            types.len().encode(out);
            types.iter().for_each(|ty| ty.write(out));
        }
    }
}

impl Binary<'_> for ImportType {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        Ok(match input.read()? {
            ExternalKind::Function => Self::Function(input.read()?),
            ExternalKind::Table => Self::Table(input.read()?),
            ExternalKind::Memory => Self::Memory(input.read()?),
            ExternalKind::Global => Self::Global(input.read()?),
            ExternalKind::Tag => Self::Tag(input.read()?),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.kind().write(out);
        match self {
            Self::Function(ty) => ty.write(out),
            Self::Table(table) => table.write(out),
            Self::Memory(limits) => limits.write(out),
            Self::Global(ty) => ty.write(out),
            Self::Tag(tag) => tag.write(out),
        }
    }
}

impl Binary<'_> for Limits {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        use limit_flags::*;
        let flags = input.number("form of limits", |flags| (flags <= ALL).then_some(flags))?;
        let page_size =
            |input: &mut Reader<'_>| input.number("page size", |log2| (log2 < 32).then_some(log2));
        Ok(Self {
            shared: flags & IS_SHARED != 0,
            memory64: flags & IS_64 != 0,
            minimum: input.read()?,
            maximum: input.read_if(flags & HAS_MAX != 0)?,
            page_size_log2: (flags & HAS_PAGE_SIZE != 0).then(|| page_size(input)).transpose()?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.encode(out);
    }
}

impl Binary<'_> for Tag {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        input.expect("attribute of a tag", EXCEPTION)?;
        Ok(Self { ty: input.read()? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(EXCEPTION);
        self.ty.write(out);
    }
}

impl<'a> Binary<'a> for ElementSegment<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let flags = input.number("form of element segment", ElementFlags::new)?;
        let table = input.read_if(flags.has_table())?.unwrap_or(0);
        let offset = input.read_if(flags.has_offset())?;
        if flags.has_type() && !flags.has_expressions() {
            input.expect("kind of element", FUNCTION_ELEMENTS)?;
        }
        Ok(Self {
            flags,
            table,
            offset,
            ty: input
                .read_if(flags.has_type() && flags.has_expressions())?
                .unwrap_or(ValType::FuncRef),
            functions: input.read_if(!flags.has_expressions())?.unwrap_or_default(),
            expressions: input.read_if(flags.has_expressions())?.unwrap_or_default(),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.flags.0.write(out);
        if self.flags.has_table() {
            self.table.write(out);
        }
        self.offset.iter().for_each(|offset| offset.write(out));
        if self.flags.has_expressions() {
            if self.flags.has_type() {
                self.ty.write(out);
            }
            self.expressions.write(out);
        } else {
            out.extend(self.flags.has_type().then_some(FUNCTION_ELEMENTS));
            self.functions.write(out);
        }
    }
}

impl<'a> Binary<'a> for Body<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        input.read().map(Self)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

impl<'a> Binary<'a> for DataSegment<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let flags = input.number("form of data segment", |flags| {
            (flags <= Self::WITH_MEMORY).then_some(flags)
        })?;
        Ok(Self {
            memory: input.read_if(flags == Self::WITH_MEMORY)?,
            offset: input.read_if(flags != Self::PASSIVE)?,
            contents: input.read::<Cow<'_, [u8]>>()?.into(),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_head(out);
        self.contents.borrowed().into_vec().as_slice().encode(out);
    }
}

impl DataSegment<'_> {
    /// Writes what stands before the size of the segment's bytes.
    pub(super) fn write_head(&self, out: &mut Vec<u8>) {
        self.flags().write(out);
        self.memory.iter().for_each(|memory| memory.write(out));
        self.offset.iter().for_each(|offset| offset.write(out));
    }
}
