//! Checks that debug info names only what exists. Whether it is true is the front end's business.

use std::fmt::Display;

use cranelift_entity::EntityRef;

use super::VerifyCause;
use super::declarations::wrong_symbol;
use crate::body::Body;
use crate::debug::body_info::{Base, BodyDebugInfo};
use crate::debug::info::ScopeInfo;
use crate::debug::{self, File, Info, Location, Part, Scope};
use crate::{Item, Module, Type};

type Checked = Result<(), VerifyCause>;

fn within(id: impl EntityRef + Display, count: usize) -> Checked {
    if id.index() < count { Ok(()) } else { Err(VerifyCause::Foreign(format!("the debug {id}"))) }
}

fn maybe_within(id: Option<impl EntityRef + Display>, count: usize) -> Checked {
    id.map_or(Ok(()), |id| within(id, count))
}

/// The first thing that is wrong with the tables of `info`. Symbols are not looked at.
pub fn debug_info_fault(info: &Info) -> Checked {
    let ty = |ty: debug::Type| within(ty, info.types.len());
    if let Some(found) = info.misused {
        return Err(VerifyCause::WrongKind {
            found: format!("the debug {found}"),
            expected: "a struct or a union",
        });
    }
    info.types.values().flat_map(|ty| ty.named()).try_for_each(ty)?;
    for (scope, body_info) in info.scopes.iter() {
        match body_info {
            ScopeInfo::Block { parent, .. } => within(*parent, scope.index())?,
            ScopeInfo::Function(function) => {
                within(function.file, info.files.len()).and(function.ty.map_or(Ok(()), ty))?
            }
        }
    }
    for variable in info.variables.values() {
        ty(variable.ty).and(within(variable.scope, info.scopes.len()))?;
    }
    info.globals
        .values()
        .try_for_each(|global| global_fault(info, global.ty, global.file, global.scope))
}

/// What is wrong with the debug info of a global variable.
pub fn global_fault(info: &Info, ty: debug::Type, file: File, scope: Option<Scope>) -> Checked {
    within(ty, info.types.len())
        .and(within(file, info.files.len()))
        .and(maybe_within(scope, info.scopes.len()))
}

/// What is wrong with a location in a function that has so many inlined calls.
#[inline]
pub fn location_fault(info: &Info, location: &Location, calls: usize) -> Checked {
    within(location.scope, info.scopes.len())?;
    maybe_within(location.file, info.files.len())?;
    maybe_within(location.inlined_at, calls)
}

/// What is wrong with a part of a variable.
#[inline]
pub fn part_fault(info: &Info, part: Part, calls: usize) -> Checked {
    within(part.variable, info.variables.len()).and(maybe_within(part.inlined_at, calls))
}

pub(super) fn check_module(module: &Module) -> Checked {
    debug_info_fault(module.debug())?;
    module.debug().globals.values().try_for_each(|global| {
        match module.resolved_item(global.symbol) {
            Some(Item::Data(_) | Item::Global(_)) => Ok(()),
            _ => Err(wrong_symbol(module, global.symbol, "data or a variable")),
        }
    })
}

pub(super) fn check_body(info: &Info, body: &Body, body_info: &BodyDebugInfo) -> Checked {
    body_info
        .calls
        .iter()
        .try_for_each(|(call, location)| location_fault(info, location, call.index()))?;
    let locations = || body_info.sites.iter().filter_map(|site| site.location.as_ref());
    locations().try_for_each(|location| location_fault(info, location, body_info.calls.len()))?;
    let mut own = locations()
        .chain(body_info.calls.values())
        .filter(|location| location.inlined_at.is_none());
    if let Some(first) = own.next()
        && own.any(|other| info.function_of(other.scope) != info.function_of(first.scope))
    {
        return Err(VerifyCause::Attribute(
            "a body",
            "locations in two functions, unless one is inlined",
        ));
    }

    let part = |part| part_fault(info, part, body_info.calls.len());
    body_info
        .stack_locations
        .iter()
        .try_for_each(|stored| part(stored.part).and(within(stored.slot, body.slots.len())))?;
    body_info.bindings.values().flatten().try_for_each(|binding| {
        part(binding.part)?;
        match binding.location.map(|location| location.base) {
            Some(Base::Slot(slot)) => within(slot, body.slots.len()),
            Some(Base::Value(value)) if value.index() >= body.value_count() => {
                Err(VerifyCause::Foreign(value.to_string()))
            }
            Some(Base::Value(value)) if body.ty(value) == Type::VOID => {
                Err(VerifyCause::NoValue(body.names().value(value)))
            }
            Some(Base::Value(value)) if body.is_edge_defined(value) => {
                Err(VerifyCause::NotDominated(body.names().value(value)))
            }
            _ => Ok(()),
        }
    })
}
