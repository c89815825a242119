//! The binary form of the entries of wasm's own sections.

use std::borrow::Cow;

use wasm_encoder::Encode;

use super::values::fields;
use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::{
    Body, DataEntry, ElementEntry, ElementFlags, ExportEntry, ExternalKind, GlobalEntry, Import,
    ImportType, TableEntry, Tag,
};
use crate::types::ValType;

/// Stands before a table that has an expression for its elements.
const WITH_INIT: [u8; 2] = [0x40, 0];
const EXCEPTION: u8 = 0;
/// Stands for `funcref` before a list of function indices.
const FUNCTION_ELEMENTS: u8 = 0;

fields! {
    Import<'a> { module, field, ty }
    GlobalEntry<'a> { ty, init }
    ExportEntry<'a> { name, kind, index }
}

impl<'a> Binary<'a> for TableEntry<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let has_init = input.take_one_of([WITH_INIT[0]]).is_some();
        if has_init {
            input.expect("form of table", WITH_INIT[1])?;
        }
        Ok(Self { ty: input.read()?, init: input.read_if(has_init)? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        if self.init.is_some() {
            out.extend(WITH_INIT);
        }
        self.ty.write(out);
        self.init.iter().for_each(|init| init.write(out));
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

impl<'a> Binary<'a> for ElementEntry<'a> {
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
                .unwrap_or(ValType::FUNCREF),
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

impl<'a> Binary<'a> for DataEntry<'a> {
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

impl DataEntry<'_> {
    /// Writes what stands before the size of the segment's bytes.
    pub(super) fn write_head(&self, out: &mut Vec<u8>) {
        self.flags().write(out);
        self.memory.iter().for_each(|memory| memory.write(out));
        self.offset.iter().for_each(|offset| offset.write(out));
    }
}
