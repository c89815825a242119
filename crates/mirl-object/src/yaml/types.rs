//! The YAML form of types. What LLVM's schema lacks has keys and words of its own, which other types do not print.

use std::fmt::Write;

use super::error::{Fault, YamlError};
use super::scalars::{integer, print_list, unknown};
use super::tree::Node;
use super::{Fields, Printer, Record, Scalar, records};
use crate::coded::Coded;
use crate::types::{
    AbstractHeapType, CompositeType, FieldType, FuncType, HeapType, RefType, StorageType, SubType,
    Types, ValType,
};

const SIGNATURES: &str = "Signatures";
/// On the first type of a recursion group: how many types the group has.
const GROUP: &str = "RecGroup";

/// The types that are one byte, each with its word.
const WORDS: [(u8, &str); 17] = [
    (0x7f, "I32"),
    (0x7e, "I64"),
    (0x7d, "F32"),
    (0x7c, "F64"),
    (0x7b, "V128"),
    (AbstractHeapType::Func as u8, "FUNCREF"),
    (AbstractHeapType::Extern as u8, "EXTERNREF"),
    (AbstractHeapType::Exn as u8, "EXNREF"),
    (AbstractHeapType::Any as u8, "ANYREF"),
    (AbstractHeapType::Eq as u8, "EQREF"),
    (AbstractHeapType::I31 as u8, "I31REF"),
    (AbstractHeapType::Struct as u8, "STRUCTREF"),
    (AbstractHeapType::Array as u8, "ARRAYREF"),
    (AbstractHeapType::None as u8, "NULLREF"),
    (AbstractHeapType::NoFunc as u8, "NULLFUNCREF"),
    (AbstractHeapType::NoExtern as u8, "NULLEXTERNREF"),
    (AbstractHeapType::NoExn as u8, "NULLEXNREF"),
];

records! {
    FieldType { storage: "Type", mutable: "Mutable" }
}

/// A word, or as in `REF ANY`, `REF 3` and `REF NULL 3`.
impl Scalar for ValType {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        let text = node.text()?;
        if let Some(rest) = text.strip_prefix("REF ") {
            let (heap, nullable) =
                rest.strip_prefix("NULL ").map_or((rest, false), |heap| (heap, true));
            let kind =
                AbstractHeapType::ROWS.iter().find(|row| row.2 == heap).map(|row| row.0.into());
            let heap = kind.or_else(|| integer(heap)?.try_into().ok().map(HeapType::Concrete));
            let fault =
                || node.error(Fault::Expected("the index of a type, or a heap type such as ANY"));
            return Ok(RefType::new(heap.ok_or_else(fault)?, nullable).into());
        }
        let byte = WORDS.iter().find(|row| row.1 == text).map(|row| row.0);
        let ty = byte.or_else(|| integer(text)?.try_into().ok()).and_then(Self::from_byte);
        ty.ok_or_else(|| {
            unknown(
                node,
                "value type",
                WORDS.iter().map(|row| row.1).chain(["REF TYPE", "REF NULL TYPE"]),
            )
        })
    }

    fn print(&self, text: &mut String) {
        if let Some((_, word)) = WORDS.iter().find(|row| Some(row.0) == self.byte()) {
            text.push_str(word);
        } else if let Self::Ref(ty) = self {
            text.push_str(if ty.is_nullable() { "REF NULL " } else { "REF " });
            match ty.heap() {
                HeapType::Abstract(kind) => kind.print(text),
                HeapType::Concrete(index) => _ = write!(text, "{index}"),
            }
        }
    }
}

impl Scalar for StorageType {
    fn parse(node: Node<'_>) -> Result<Self, YamlError> {
        match node.text()? {
            "I8" => Ok(Self::I8),
            "I16" => Ok(Self::I16),
            _ => ValType::parse(node).map(Self::Val),
        }
    }

    fn print(&self, text: &mut String) {
        match self {
            Self::I8 => text.push_str("I8"),
            Self::I16 => text.push_str("I16"),
            Self::Val(ty) => ty.print(text),
        }
    }
}

impl Record for SubType {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let composite = if fields.find("Fields").is_some() {
            CompositeType::Struct(fields.list("Fields")?.into())
        } else if fields.find("Element").is_some() {
            CompositeType::Array(fields.record("Element")?)
        } else {
            let [params, results]: [Vec<ValType>; 2] =
                [fields.get("ParamTypes")?, fields.get("ReturnTypes")?];
            CompositeType::Func(FuncType::new(params, results))
        };
        Ok(Self::new(
            composite,
            fields.optional("SuperType")?,
            fields.optional("Final")?.unwrap_or(true),
        ))
    }

    fn print(&self, out: &mut Printer) {
        if !self.is_final {
            out.put("Final", &false);
        }
        self.supertype.iter().for_each(|index| out.put("SuperType", index));
        match &self.composite {
            CompositeType::Func(ty) => {
                out.put_with("ParamTypes", |text| print_list(text, ty.params(), ValType::print));
                out.put_with("ReturnTypes", |text| print_list(text, ty.results(), ValType::print));
            }
            CompositeType::Struct(fields) => out.each("Fields", fields, FieldType::print),
            CompositeType::Array(element) => out.record("Element", element),
        }
    }
}

impl Record for Types {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let entry =
            |fields: &mut Fields<'_>| Ok((fields.optional::<u32>(GROUP)?, SubType::parse(fields)?));
        let (mut entries, mut types) =
            (fields.numbered(SIGNATURES, 0, entry)?.into_iter(), Self::default());
        while let Some((size, first)) = entries.next() {
            let size = size.unwrap_or(1) as usize;
            let others = entries
                .by_ref()
                .take(size.saturating_sub(1))
                .map_while(|(size, ty)| size.is_none().then_some(ty));
            let start = types.push_group([first].into_iter().chain(others)) as usize;
            if types.len() - start != size {
                let list = fields.node(SIGNATURES)?;
                let first = list.items()?.nth(start).unwrap_or(list);
                return Err(first.error(Fault::Expected(
                    "as many types as `RecGroup` says, with no group among them",
                )));
            }
        }
        Ok(types)
    }

    fn print(&self, out: &mut Printer) {
        out.numbered(SIGNATURES, 0, (0..).zip(self.iter()), |(index, ty), out| {
            let group = self.group_of(index);
            if group.start == index && group.len() > 1 {
                out.put(GROUP, &(group.end - group.start));
            }
            ty.print(out);
        });
    }
}
