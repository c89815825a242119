//! Checks that types name only what they may. Whether a subtype suits its supertype is left to the engine.

use super::{invalid, item};
use crate::error::{ObjectError, Place};
use crate::types::{Limits, TableType, Types, ValType};

/// The most supertypes above one type that engines accept. It also bounds the cost of comparing two types.
const MAX_DEPTH: usize = 63;

impl Types {
    pub(crate) fn check(&self) -> Result<(), ObjectError> {
        for (index, ty) in (0..).zip(self.iter()).filter(|&(index, _)| !self.is_plain(index)) {
            let (at, end) = (Place::Type(index as usize), self.group_of(index).end);
            if ty.dependencies().any(|other| other >= end) {
                return Err(invalid(
                    at,
                    "it names a type that is in no earlier recursion group, nor in its own",
                ));
            }
            let Some(supertype) = ty.supertype else { continue };
            if supertype >= index {
                return Err(invalid(at, "its supertype must come before it"));
            }
            let above = &self[supertype as usize];
            if above.is_final || above.kind() != ty.kind() {
                return Err(invalid(at, "its supertype is final, or of another form"));
            }
            if self.ancestry(supertype).nth(MAX_DEPTH).is_some() {
                return Err(invalid(at, "it has more than 63 supertypes, which engines refuse"));
            }
        }
        Ok(())
    }

    pub(super) fn check_value(&self, at: Place, ty: ValType) -> Result<(), ObjectError> {
        ty.type_index().map_or(Ok(()), |index| item(at, "type", self, index).map(drop))
    }
}

pub(super) fn check_table_type(at: Place, types: &Types, ty: TableType) -> Result<(), ObjectError> {
    if !matches!(ty.element, ValType::Ref(_))
        || ty.limits.is_shared
        || ty.limits.page_size_log2.is_some()
    {
        return Err(invalid(at, "a table holds references, is not shared, and has no pages"));
    }
    types.check_value(at, ty.element)?;
    check_range(at, ty.limits, if ty.limits.is_64 { u64::MAX } else { u32::MAX.into() })
}

/// Checks the type of a memory.
pub(super) fn check_limits(at: Place, limits: Limits) -> Result<(), ObjectError> {
    if limits.is_shared && limits.maximum.is_none() {
        return Err(invalid(at, "a shared memory must have a maximum"));
    }
    let bytes = if limits.is_64 { 1_u128 << 64 } else { 1 << 32 };
    let pages = bytes >> limits.page_size_log2.unwrap_or(16);
    check_range(at, limits, pages.try_into().unwrap_or(u64::MAX))
}

fn check_range(at: Place, limits: Limits, greatest: u64) -> Result<(), ObjectError> {
    if !(limits.minimum..=greatest).contains(&limits.maximum.unwrap_or(greatest)) {
        return Err(invalid(
            at,
            "its minimum is above its maximum, or one of them is more than addresses reach",
        ));
    }
    Ok(())
}
