//! The YAML form of the entries of wasm's own sections.

use std::borrow::Cow;

use super::error::{Fault, Inexpressible, YamlError};
use super::scalars::{FlagWords, hex, print_list};
use super::tree::Node;
use super::{Fields, INDEX, Printer, Record, Scalar, records};
use crate::binary::{Binary, Reader, fields};
use crate::coded::coded;
use crate::error::ReadError;
use crate::file::limit_flags::{HAS_MAX, HAS_PAGE_SIZE, IS_64, IS_SHARED};
use crate::file::{
    Body, Constant, DataSegment, ElementFlags, ElementSegment, Export, Expression, ExternalKind,
    GlobalEntry, Import, ImportType, Limits, Table, Tag, limit_flags,
};
use crate::types::GlobalType;
use crate::types::{FuncType, ValType};

const LIMIT_FLAGS: FlagWords = FlagWords(&[
    (HAS_MAX, "HAS_MAX"),
    (IS_SHARED, "IS_SHARED"),
    (IS_64, "IS_64"),
    (HAS_PAGE_SIZE, "HAS_PAGE_SIZE"),
]);

records! {
    Export<'_> { name: "Name", kind: "Kind", index: "Index" }
    GlobalType { value: "Type", mutable: "Mutable" }
    Locals { ty: "Type", count: "Count" }
}

impl Record for FuncType {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self::new(
            fields.get::<Vec<ValType>>("ParamTypes")?,
            fields.get::<Vec<ValType>>("ReturnTypes")?,
        ))
    }

    fn print(&self, out: &mut Printer) {
        out.put_with("ParamTypes", |text| print_list(text, self.params(), ValType::print));
        out.put_with("ReturnTypes", |text| print_list(text, self.results(), ValType::print));
    }
}

impl Import<'_> {
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let ty = match fields.get("Kind")? {
            ExternalKind::Function => ImportType::Function(fields.get("SigIndex")?),
            ExternalKind::Tag => ImportType::Tag(fields.get("SigIndex")?),
            ExternalKind::Memory => ImportType::Memory(fields.record("Memory")?),
            ExternalKind::Global => ImportType::Global(GlobalType {
                value: fields.get("GlobalType")?,
                mutable: fields.get("GlobalMutable")?,
            }),
            // Its index is not checked, as older versions of LLVM print 0 for each.
            ExternalKind::Table => ImportType::Table(Fields::of(fields.node("Table")?, |table| {
                table.get::<u32>(INDEX)?;
                Table::parse(table)
            })?),
        };
        Ok(Self { module: fields.get("Module")?, field: fields.get("Field")?, ty })
    }

    /// `tables` counts the tables among the imports so far.
    pub(super) fn print(&self, tables: &mut u32, out: &mut Printer) {
        out.put("Module", &self.module);
        out.put("Field", &self.field);
        out.put("Kind", &self.ty.kind());
        match &self.ty {
            ImportType::Function(ty) | ImportType::Tag(Tag { ty }) => out.put("SigIndex", ty),
            ImportType::Memory(limits) => out.record("Memory", limits),
            ImportType::Global(ty) => {
                out.put("GlobalType", &ty.value);
                out.put("GlobalMutable", &ty.mutable);
            }
            ImportType::Table(table) => out.nested("Table", |out| {
                out.put(INDEX, tables);
                table.print(out);
                *tables += 1;
            }),
        }
    }
}

impl Scalar for Tag {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        u32::parse(node).map(|ty| Self { ty })
    }

    fn print(&self, text: &mut String) {
        self.ty.print(text);
    }
}

impl Record for Table {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self { element: fields.get("ElemType")?, limits: fields.record("Limits")? })
    }

    fn print(&self, out: &mut Printer) {
        out.put("ElemType", &self.element);
        out.record("Limits", &self.limits);
    }
}

impl Record for Limits {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let known = |node: Node<'_>| match LIMIT_FLAGS.parse(node)? {
            flags @ ..=limit_flags::ALL => Ok(flags),
            _ => Err(node.error(Fault::Expected("only the flags that limits have"))),
        };
        let page_size_log2 = |node: Node<'_>| match u32::parse(node)? {
            size if size.is_power_of_two() => Ok(size.ilog2()),
            _ => Err(node.error(Fault::Expected("a power of two"))),
        };
        let flags = fields.find("Flags").map_or(Ok(0), known)?;
        // As in LLVM, these count only with their flags.
        let (maximum, _) = (fields.or_default("Maximum")?, fields.find("PageSize"));
        Ok(Self {
            minimum: fields.get("Minimum")?,
            maximum: (flags & HAS_MAX != 0).then_some(maximum),
            memory64: flags & IS_64 != 0,
            shared: flags & IS_SHARED != 0,
            page_size_log2: (flags & HAS_PAGE_SIZE != 0)
                .then(|| page_size_log2(fields.node("PageSize")?))
                .transpose()?,
        })
    }

    fn print(&self, out: &mut Printer) {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        if let flags @ 1.. = bytes[0] {
            out.put_with("Flags", LIMIT_FLAGS.show(flags.into()));
        }
        out.put_with("Minimum", hex(self.minimum));
        self.maximum.into_iter().for_each(|maximum| out.put_with("Maximum", hex(maximum)));
        self.page_size_log2
            .into_iter()
            .for_each(|log2| out.put_with("PageSize", hex(1_u32 << log2)));
    }
}

impl Record for GlobalEntry<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self { ty: GlobalType::parse(fields)?, init: fields.record("InitExpr")? })
    }

    fn print(&self, out: &mut Printer) {
        self.ty.print(out);
        out.record("InitExpr", &self.init);
    }
}

coded! {
    enum Opcode: "opcode" {
        GlobalGet = 0x23 "GLOBAL_GET",
        I32Const = 0x41 "I32_CONST",
        I64Const = 0x42 "I64_CONST",
        F32Const = 0x43 "F32_CONST",
        F64Const = 0x44 "F64_CONST",
        RefNull = 0xd0 "REF_NULL",
    }
}

impl Record for Expression<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        if fields.or_default("Extended")? {
            return fields.get("Body").map(Self);
        }
        Ok(Self::from(match fields.get("Opcode")? {
            Opcode::GlobalGet => Constant::Global(fields.get(INDEX)?),
            Opcode::I32Const => Constant::I32(fields.get("Value")?),
            Opcode::I64Const => Constant::I64(fields.get("Value")?),
            Opcode::F32Const => Constant::F32(fields.get("Value")?),
            Opcode::F64Const => Constant::F64(fields.get("Value")?),
            Opcode::RefNull => Constant::Null(fields.get("Type")?),
        }))
    }

    fn print(&self, out: &mut Printer) {
        fn plain(out: &mut Printer, opcode: Opcode, key: &str, operand: &impl Scalar) {
            out.put("Opcode", &opcode);
            out.put(key, operand);
        }
        match self.constant().filter(|&constant| Self::from(constant) == *self) {
            Some(Constant::Global(index)) => plain(out, Opcode::GlobalGet, INDEX, &index),
            Some(Constant::I32(value)) => plain(out, Opcode::I32Const, "Value", &value),
            Some(Constant::I64(value)) => plain(out, Opcode::I64Const, "Value", &value),
            Some(Constant::F32(bits)) => plain(out, Opcode::F32Const, "Value", &bits),
            Some(Constant::F64(bits)) => plain(out, Opcode::F64Const, "Value", &bits),
            // That includes `REF_NULL`, which LLVM prints but cannot write.
            _ => {
                out.put("Extended", &true);
                out.put("Body", &self.0);
            }
        }
    }
}

impl ElementSegment<'_> {
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let known = |node: Node<'_>| {
            ElementFlags::new(u32::parse(node)?)
                .ok_or_else(|| node.error(Fault::Number { min: 0, max: 7 }))
        };
        let flags = fields.find("Flags").map_or(Ok(ElementFlags(0)), known)?;
        let (table, ty) = (fields.or_default("TableNumber")?, fields.optional("ElemKind")?);
        let has_offset = fields.find("Offset").is_some() || flags.has_offset();
        let offset = has_offset.then(|| fields.record("Offset")).transpose()?;
        let mut functions: Vec<u32> = fields.get("Functions")?;
        let as_expressions =
            if flags.has_expressions() { std::mem::take(&mut functions) } else { Vec::new() };
        Ok(Self {
            flags,
            table: if flags.has_table() { table } else { 0 },
            offset: offset.filter(|_| flags.has_offset()),
            ty: ty
                .filter(|_| flags.has_type() && flags.has_expressions())
                .unwrap_or(ValType::FuncRef),
            functions,
            expressions: as_expressions
                .into_iter()
                .map(|index| Constant::Function(index).into())
                .collect(),
        })
    }

    pub(super) fn print(&self, out: &mut Printer) -> Result<(), Inexpressible> {
        let mut functions = self.functions.clone();
        for expression in &self.expressions {
            let Some(Constant::Function(index)) = expression.constant() else {
                return Err(Inexpressible("an element that is not a function"));
            };
            functions.push(index);
        }
        out.put_unless_default("Flags", &self.flags.0);
        if self.flags.has_table() {
            out.put("TableNumber", &self.table);
        }
        if self.flags.has_type() {
            out.put("ElemKind", &self.ty);
        }
        // LLVM wants an offset even of a passive segment.
        out.record("Offset", self.offset.as_ref().unwrap_or(&Constant::I32(0).into()));
        out.put("Functions", &functions);
        Ok(())
    }
}

/// A number of locals of one type.
struct Locals {
    count: u32,
    ty: ValType,
}

fields! {
    Locals { count, ty }
}

impl Body<'_> {
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let mut bytes = Vec::new();
        fields.list::<Locals>("Locals")?.write(&mut bytes);
        bytes.extend_from_slice(&fields.get::<Cow<'_, [u8]>>("Body")?);
        Ok(Self(bytes.into()))
    }

    /// The text drops any padding among the locals, so it is refused if relocations count on that.
    pub(super) fn print(&self, has_relocs: bool, out: &mut Printer) -> Result<(), Inexpressible> {
        let mut input = Reader::new(&self.0);
        let locals: Vec<Locals> =
            input.read().or(Err(Inexpressible("the locals of a function")))?;
        let mut shortest = Vec::new();
        locals.write(&mut shortest);
        if has_relocs && shortest.len() != input.offset() {
            return Err(Inexpressible("a padded count of locals before a relocation"));
        }
        out.each("Locals", &locals, Locals::print);
        out.put("Body", &Cow::Borrowed(input.rest()));
        Ok(())
    }
}

impl Record for DataSegment<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        fields.optional::<u32>("SectionOffset")?;
        let node = fields.node("InitFlags")?;
        let flags = u32::parse(node)?;
        if flags > Self::WITH_MEMORY {
            return Err(node.error(Fault::Number { min: 0, max: Self::WITH_MEMORY.into() }));
        }
        Ok(Self {
            memory: (flags == Self::WITH_MEMORY).then(|| fields.get("MemoryIndex")).transpose()?,
            offset: (flags != Self::PASSIVE).then(|| fields.record("Offset")).transpose()?,
            contents: fields.get::<Cow<'_, [u8]>>("Content")?.into(),
        })
    }

    fn print(&self, out: &mut Printer) {
        out.put("InitFlags", &self.flags());
        self.memory.iter().for_each(|memory| out.put("MemoryIndex", memory));
        self.offset.iter().for_each(|offset| out.record("Offset", offset));
        out.put("Content", &Cow::from(self.contents.borrowed().into_vec()));
    }
}
