//! The YAML form of the entries of wasm's own sections.

use std::borrow::Cow;

use super::error::{Fault, YamlError, YamlWriteError};
use super::scalars::{FlagWords, hex};
use super::tree::Node;
use super::{Fields, INDEX, Printer, Record, Scalar, records};
use crate::binary::{Binary, Reader, fields};
use crate::coded::coded;
use crate::constant::ConstOp;
use crate::error::ReadError;
use crate::file::limit_flags::{HAS_MAX, HAS_PAGE_SIZE, IS_64, IS_SHARED};
use crate::file::{
    Body, DataEntry, ElementEntry, ElementFlags, ExportEntry, Expression, ExternalKind,
    GlobalEntry, Import, ImportType, TableEntry, Tag, limit_flags,
};
use crate::types::{GlobalType, Limits, TableType, ValType};

/// In place of `Functions`, for elements that are not all functions.
const EXPRESSIONS: &str = "Expressions";
/// In place of `Locals`, for locals with padding that relocations count on.
const RAW_LOCALS: &str = "RawLocals";

const LIMIT_FLAGS: FlagWords = FlagWords(&[
    (HAS_MAX, "HAS_MAX"),
    (IS_SHARED, "IS_SHARED"),
    (IS_64, "IS_64"),
    (HAS_PAGE_SIZE, "HAS_PAGE_SIZE"),
]);

records! {
    ExportEntry<'_> { name: "Name", kind: "Kind", index: "Index" }
    GlobalType { value: "Type", mutable: "Mutable" }
    Locals { ty: "Type", count: "Count" }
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
                TableType::parse(table)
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

impl Record for TableType {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self { element: fields.get("ElemType")?, limits: fields.record("Limits")? })
    }

    fn print(&self, out: &mut Printer) {
        out.put("ElemType", &self.element);
        out.record("Limits", &self.limits);
    }
}

impl Record for TableEntry<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let init = fields.find("InitExpr").map(|node| Fields::of(node, Expression::parse));
        Ok(Self { ty: TableType::parse(fields)?, init: init.transpose()? })
    }

    fn print(&self, out: &mut Printer) {
        self.ty.print(out);
        self.init.iter().for_each(|init| out.record("InitExpr", init));
    }
}

impl Record for Limits {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let known = |node: Node<'_>| match LIMIT_FLAGS.parse(node)? {
            flags @ ..=limit_flags::ALL => Ok(flags),
            _ => Err(node.error(Fault::Expected("only the flags that limits have"))),
        };
        let page_size_log2 = |node: Node<'_>| match u32::parse(node)? {
            size if size.is_power_of_two() => Ok(size.ilog2() as u8),
            _ => Err(node.error(Fault::Expected("a power of two"))),
        };
        let flags = fields.find("Flags").map_or(Ok(0), known)?;
        // As in LLVM, these count only with their flags.
        let (maximum, _) = (fields.or_default("Maximum")?, fields.find("PageSize"));
        Ok(Self {
            minimum: fields.get("Minimum")?,
            maximum: (flags & HAS_MAX != 0).then_some(maximum),
            is_64: flags & IS_64 != 0,
            is_shared: flags & IS_SHARED != 0,
            page_size_log2: (flags & HAS_PAGE_SIZE != 0)
                .then(|| page_size_log2(fields.node("PageSize")?))
                .transpose()?,
        })
    }

    fn print(&self, out: &mut Printer) {
        if let flags @ 1.. = self.flags() {
            out.put_with("Flags", LIMIT_FLAGS.show(flags));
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
            Opcode::GlobalGet => ConstOp::Global(fields.get(INDEX)?),
            Opcode::I32Const => ConstOp::I32(fields.get("Value")?),
            Opcode::I64Const => ConstOp::I64(fields.get("Value")?),
            Opcode::F32Const => ConstOp::F32(fields.get("Value")?),
            Opcode::F64Const => ConstOp::F64(fields.get("Value")?),
            Opcode::RefNull => {
                let node = fields.node("Type")?;
                let ValType::Ref(ty) = ValType::parse(node)? else {
                    return Err(node.error(Fault::Expected("the type of a reference")));
                };
                ConstOp::Null(ty.heap())
            }
        }))
    }

    fn print(&self, out: &mut Printer) {
        fn plain(out: &mut Printer, opcode: Opcode, key: &str, operand: &impl Scalar) {
            out.put("Opcode", &opcode);
            out.put(key, operand);
        }
        match self.constant().filter(|&constant| Self::from(constant) == *self) {
            Some(ConstOp::Global(index)) => plain(out, Opcode::GlobalGet, INDEX, &index),
            Some(ConstOp::I32(value)) => plain(out, Opcode::I32Const, "Value", &value),
            Some(ConstOp::I64(value)) => plain(out, Opcode::I64Const, "Value", &value),
            Some(ConstOp::F32(bits)) => plain(out, Opcode::F32Const, "Value", &bits),
            Some(ConstOp::F64(bits)) => plain(out, Opcode::F64Const, "Value", &bits),
            // That includes `REF_NULL`, which LLVM prints but cannot write.
            _ => {
                out.put("Extended", &true);
                out.put("Body", &self.0);
            }
        }
    }
}

impl ElementEntry<'_> {
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let known = |node: Node<'_>| {
            ElementFlags::new(u32::parse(node)?)
                .ok_or_else(|| node.error(Fault::Number { min: 0, max: 7 }))
        };
        let flags = fields.find("Flags").map_or(Ok(ElementFlags(0)), known)?;
        let (table, ty) = (fields.or_default("TableNumber")?, fields.optional("ElemKind")?);
        let has_offset = fields.find("Offset").is_some() || flags.has_offset();
        let offset = has_offset.then(|| fields.record("Offset")).transpose()?;
        let (mut functions, mut expressions) = (Vec::<u32>::new(), Vec::new());
        if !flags.has_expressions() {
            functions = fields.get("Functions")?;
        } else if fields.find(EXPRESSIONS).is_some() {
            expressions = fields.list(EXPRESSIONS)?;
        } else {
            let functions: Vec<u32> = fields.get("Functions")?;
            expressions.extend(
                functions.into_iter().map(|index| Expression::from(ConstOp::Function(index))),
            );
        }
        Ok(Self {
            flags,
            table: if flags.has_table() { table } else { 0 },
            offset: offset.filter(|_| flags.has_offset()),
            ty: ty
                .filter(|_| flags.has_type() && flags.has_expressions())
                .unwrap_or(ValType::FUNCREF),
            functions,
            expressions,
        })
    }

    pub(super) fn print(&self, out: &mut Printer) {
        out.put_unless_default("Flags", &self.flags.0);
        if self.flags.has_table() {
            out.put("TableNumber", &self.table);
        }
        if self.flags.has_type() {
            out.put("ElemKind", &self.ty);
        }
        // LLVM wants an offset even of a passive segment.
        out.record("Offset", self.offset.as_ref().unwrap_or(&ConstOp::I32(0).into()));
        let function = |element: &Expression<'_>| {
            if let Some(ConstOp::Function(index)) = element.constant() { Some(index) } else { None }
        };
        let functions =
            self.functions.iter().copied().map(Some).chain(self.expressions.iter().map(function));
        match functions.collect::<Option<Vec<_>>>() {
            Some(functions) => out.put("Functions", &functions),
            None => out.list(EXPRESSIONS, &self.expressions),
        }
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
        match fields.optional::<Cow<'_, [u8]>>(RAW_LOCALS)? {
            Some(raw) => bytes.extend_from_slice(&raw),
            None => fields.list::<Locals>("Locals")?.write(&mut bytes),
        }
        bytes.extend_from_slice(&fields.get::<Cow<'_, [u8]>>("Body")?);
        Ok(Self(bytes.into()))
    }

    /// A list of locals drops any padding, so they stay bytes if relocations count on that.
    pub(super) fn print(&self, has_relocs: bool, out: &mut Printer) -> Result<(), YamlWriteError> {
        let mut input = Reader::new(&self.0);
        let locals: Vec<Locals> =
            input.read().or(Err(YamlWriteError("the locals of a function")))?;
        let mut shortest = Vec::new();
        locals.write(&mut shortest);
        if has_relocs && shortest.len() != input.offset() {
            out.put(RAW_LOCALS, &Cow::Borrowed(&self.0[..input.offset()]));
        } else {
            out.each("Locals", &locals, Locals::print);
        }
        out.put("Body", &Cow::Borrowed(input.rest()));
        Ok(())
    }
}

impl Record for DataEntry<'_> {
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
