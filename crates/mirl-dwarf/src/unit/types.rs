//! The entries of types. Each gets its entry when it is first named, and its attributes at the end, so
//! types may refer to each other in any way and nothing recurses.

use gimli::write::{AttributeValue, UnitEntryId};
use gimli::{DwAte, DwTag};
use mirl_ir::debug::{Encoding, Member, Type};
use mirl_ir::internal::TypeInfo;

use super::Unit;

fn tag_and_name(ty: &TypeInfo) -> (DwTag, &str) {
    match ty {
        TypeInfo::Base { name, .. } => (gimli::DW_TAG_base_type, name),
        TypeInfo::Pointer(_) => (gimli::DW_TAG_pointer_type, ""),
        TypeInfo::Constant(_) => (gimli::DW_TAG_const_type, ""),
        TypeInfo::Volatile(_) => (gimli::DW_TAG_volatile_type, ""),
        TypeInfo::Alias { name, .. } => (gimli::DW_TAG_typedef, name),
        TypeInfo::Array { .. } => (gimli::DW_TAG_array_type, ""),
        TypeInfo::Record { name, is_union: true, .. } => (gimli::DW_TAG_union_type, name),
        TypeInfo::Record { name, .. } => (gimli::DW_TAG_structure_type, name),
        TypeInfo::Enum { name, .. } => (gimli::DW_TAG_enumeration_type, name),
        TypeInfo::Function { .. } => (gimli::DW_TAG_subroutine_type, ""),
    }
}

fn code(encoding: Encoding) -> DwAte {
    match encoding {
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::Unsigned => gimli::DW_ATE_unsigned,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::Complex => gimli::DW_ATE_complex_float,
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::SignedChar => gimli::DW_ATE_signed_char,
        Encoding::UnsignedChar => gimli::DW_ATE_unsigned_char,
        Encoding::Unicode => gimli::DW_ATE_UTF,
    }
}

impl Unit<'_> {
    /// An entry without a type is `void`.
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: Option<Type>) {
        let Some(ty) = ty else { return };
        let own = self.types[ty].unwrap_or_else(|| {
            let (tag, name) = tag_and_name(&self.info.types[ty]);
            let own = self.add_entry(None, tag, name);
            self.types[ty] = Some(own);
            self.unfilled_types.push((ty, own));
            own
        });
        self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(own));
    }

    pub(super) fn fill_types(&mut self) {
        while let Some((ty, entry)) = self.unfilled_types.pop() {
            self.fill_type(ty, entry);
        }
    }

    fn fill_type(&mut self, ty: Type, entry: UnitEntryId) {
        let info = self.info;
        match info.types[ty] {
            TypeInfo::Base { encoding, size, .. } => {
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(code(encoding)));
                self.set_number(entry, gimli::DW_AT_byte_size, size);
            }
            TypeInfo::Pointer(of)
            | TypeInfo::Constant(of)
            | TypeInfo::Volatile(of)
            | TypeInfo::Alias { of, .. } => self.set_type(entry, of),
            TypeInfo::Array { element, length } => {
                self.set_type(entry, Some(element));
                let range = self.add_entry(Some(entry), gimli::DW_TAG_subrange_type, "");
                length
                    .into_iter()
                    .for_each(|length| self.set_number(range, gimli::DW_AT_count, length));
            }
            TypeInfo::Record { size: None, .. } => {
                self.set(entry, gimli::DW_AT_declaration, AttributeValue::FlagPresent)
            }
            TypeInfo::Record { size: Some(size), ref members, .. } => {
                self.set_number(entry, gimli::DW_AT_byte_size, size);
                members.iter().for_each(|member| self.add_member(entry, member));
            }
            TypeInfo::Enum { base, ref cases, .. } => self.fill_enum(entry, base, cases),
            TypeInfo::Function { ref params, result, variadic } => {
                self.set_signature(entry, result);
                for &param in params {
                    let own = self.add_entry(Some(entry), gimli::DW_TAG_formal_parameter, "");
                    self.set_type(own, Some(param));
                }
                if variadic {
                    self.add_entry(Some(entry), gimli::DW_TAG_unspecified_parameters, "");
                }
            }
        }
    }

    pub(super) fn set_signature(&mut self, entry: UnitEntryId, result: Option<Type>) {
        self.set(entry, gimli::DW_AT_prototyped, AttributeValue::FlagPresent);
        self.set_type(entry, result);
    }

    fn add_member(&mut self, owner: UnitEntryId, member: &Member) {
        let entry = self.add_entry(Some(owner), gimli::DW_TAG_member, &member.name);
        self.set_type(entry, Some(member.ty));
        let Some((first, width)) = member.bits else {
            return self.set_number(entry, gimli::DW_AT_data_member_location, member.offset);
        };
        self.set_number(entry, gimli::DW_AT_bit_size, width);
        self.set_number(
            entry,
            gimli::DW_AT_data_bit_offset,
            member.offset.saturating_mul(8).saturating_add(first.into()),
        );
    }

    fn fill_enum(&mut self, entry: UnitEntryId, base: Type, cases: &[(String, i64)]) {
        self.set_type(entry, Some(base));
        if let Some(size) = self.info.size_of(base, self.dwarf.unit.address_size().into()) {
            self.set_number(entry, gimli::DW_AT_byte_size, size);
        }
        for (name, value) in cases {
            let case = self.add_entry(Some(entry), gimli::DW_TAG_enumerator, name);
            self.set(case, gimli::DW_AT_const_value, AttributeValue::Sdata(*value));
        }
    }
}
