//! The nodes that describe types. Each gets its id before any is read, since they name each other freely.
//!
//! References become pointers, a base class a member without a name, and the variants of a Rust enum a union.

use mirl_ir::debug::{Encoding, Member, Type};
use mirl_ir::internal::TypeInfo;

use super::node::{Field, Flag, Node};
use super::{Meaning, Metadata, Reader};
use crate::error::Result;

/// How many qualifiers that mirl lacks, such as `restrict`, are looked through.
const MAX_QUALIFIERS: usize = 8;

fn is_transparent(node: &Node<'_>) -> bool {
    matches!(
        node.word("tag"),
        b"DW_TAG_restrict_type" | b"DW_TAG_atomic_type" | b"DW_TAG_immutable_type"
    )
}

fn is_member(node: &Node<'_>) -> bool {
    matches!(node.word("tag"), b"DW_TAG_member" | b"DW_TAG_inheritance" | b"DW_TAG_variable")
}

fn bytes(node: &Node<'_>) -> u64 {
    node.number("size").unwrap_or(0).div_ceil(8)
}

fn encoding(word: &[u8]) -> Encoding {
    match word {
        b"DW_ATE_signed" => Encoding::Signed,
        b"DW_ATE_float" => Encoding::Float,
        b"DW_ATE_complex_float" => Encoding::Complex,
        b"DW_ATE_boolean" => Encoding::Boolean,
        b"DW_ATE_signed_char" => Encoding::SignedChar,
        b"DW_ATE_unsigned_char" => Encoding::UnsignedChar,
        b"DW_ATE_UTF" => Encoding::Unicode,
        _ => Encoding::Unsigned,
    }
}

impl<'a> Metadata<'a> {
    /// `None` is `void`.
    pub(super) fn ty(&self, mut field: Field<'a>) -> Result<Option<Type>> {
        for _ in 0..MAX_QUALIFIERS {
            if let Meaning::Type(ty) = self.meaning(field) {
                return Ok(Some(ty));
            }
            let Some(qualifier) = Some(self.node(field)?).filter(is_transparent) else { break };
            field = qualifier.get("baseType");
        }
        Ok(None)
    }

    fn elements(&self, node: &Node<'a>) -> Result<Vec<(Field<'a>, Node<'a>)>> {
        self.node(node.get("elements"))?.items().map(|item| Ok((item, self.node(item)?))).collect()
    }

    fn member(&self, node: &Node<'a>) -> Result<Option<Member>> {
        let has_place =
            is_member(node) && !node.has_flag(Flag::STATIC_MEMBER) && !node.has_flag(Flag::VIRTUAL);
        let Some(ty) = self.ty(node.get("baseType"))?.filter(|_| has_place) else {
            return Ok(None);
        };
        let bit = node.number("offset").unwrap_or(0);
        let mut member = Member::new(&node.text("name"), ty, bit / 8);
        member.bits = node.has_flag(Flag::BIT_FIELD).then(|| (bit as u32 % 8, node.small("size")));
        Ok(Some(member))
    }

    fn members(&self, record: &Node<'a>) -> Result<Vec<Member>> {
        let tag = self.member(&self.node(record.get("discriminator"))?)?;
        let mut members = Vec::from_iter(tag.map(|tag| Member::new("tag", tag.ty, tag.offset)));
        for (field, element) in self.elements(record)? {
            members.extend(match element.word("tag") {
                b"DW_TAG_variant_part" => {
                    self.ty(field)?.map(|variants| Member::new("variants", variants, 0))
                }
                _ => self.member(&element)?,
            });
        }
        Ok(members)
    }

    fn signature(&self, node: &Node<'a>) -> Result<TypeInfo> {
        let types = self
            .node(node.get("types"))?
            .items()
            .map(|item| self.ty(item))
            .collect::<Result<Vec<_>>>()?;
        let (&result, params) = types.split_first().unwrap_or((&None, &[]));
        Ok(TypeInfo::Function {
            params: params.iter().flatten().copied().collect(),
            result,
            variadic: params.last() == Some(&None),
        })
    }
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn types(&mut self, positions: impl Iterator<Item = usize>) -> Result<()> {
        let mut declared = Vec::new();
        for position in positions {
            let node = self.metadata.node_at(position)?;
            if !is_member(&node) && !is_transparent(&node) {
                let ty = self.info.pointer_type(None);
                self.metadata.meanings.to_mut()[position] = Meaning::Type(ty);
                declared.push((ty, node));
            }
        }
        for (ty, node) in declared {
            self.info.types[ty] = self.type_info(&node)?;
        }
        Ok(())
    }

    fn type_info(&mut self, node: &Node<'a>) -> Result<TypeInfo> {
        let base = self.metadata.ty(node.get("baseType"))?;
        Ok(match (node.word("tag"), base) {
            _ if node.kind == b"DISubroutineType" => self.metadata.signature(node)?,
            (
                b"DW_TAG_pointer_type"
                | b"DW_TAG_reference_type"
                | b"DW_TAG_rvalue_reference_type"
                | b"DW_TAG_unspecified_type",
                _,
            ) => TypeInfo::Pointer(base),
            (b"DW_TAG_const_type", _) => TypeInfo::Constant(base),
            (b"DW_TAG_volatile_type", _) => TypeInfo::Volatile(base),
            (b"DW_TAG_typedef" | b"DW_TAG_template_alias", _) => {
                TypeInfo::Alias { name: self.name(node)?, of: base }
            }
            (b"DW_TAG_array_type", Some(element)) => self.array(node, element)?,
            (b"DW_TAG_enumeration_type", _) => TypeInfo::Enum {
                name: self.name(node)?,
                base: base.unwrap_or_else(|| {
                    self.info.base_type("unsigned", Encoding::Unsigned, bytes(node))
                }),
                cases: self
                    .metadata
                    .elements(node)?
                    .iter()
                    .map(|(_, case)| (case.text("name"), case.number("value").unwrap_or(0) as i64))
                    .collect(),
            },
            (tag, _) if node.kind == b"DICompositeType" => TypeInfo::Record {
                name: self.name(node)?,
                is_union: matches!(tag, b"DW_TAG_union_type" | b"DW_TAG_variant_part"),
                size: (!node.has_flag(Flag::FORWARD_DECLARATION)).then(|| bytes(node)),
                members: self.metadata.members(node)?,
            },
            _ => TypeInfo::Base {
                name: node.text("name"),
                encoding: encoding(node.word("encoding")),
                size: bytes(node),
            },
        })
    }

    /// Each dimension but the first becomes a type of its own.
    fn array(&mut self, node: &Node<'a>, mut element: Type) -> Result<TypeInfo> {
        let ranges = self.metadata.elements(node)?;
        let mut lengths = ranges
            .iter()
            .map(|(_, range)| range.number("count").filter(|&count| count as i64 >= 0));
        let length = lengths.next().flatten();
        lengths.rev().for_each(|inner| element = self.info.array_type(element, inner));
        Ok(TypeInfo::Array { element, length })
    }
}
