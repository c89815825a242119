//! What an instruction itself says of a reference.

use mirl_ir::internal::{Body, Properties};
use mirl_ir::{Opcode, Type, Value};

use crate::work::Context;

/// How many casts are looked through.
const MAX_CASTS: usize = 8;

/// `reference`, and each value that it is a cast of.
#[inline]
pub(crate) fn casts(body: &Body, reference: Value) -> impl Iterator<Item = Value> {
    let operand = |&value: &Value| {
        Some(body.inst(value))
            .filter(|inst| inst.opcode == Opcode::RefCast)
            .map(|cast| cast.operand(0))
    };
    std::iter::successors(Some(reference), operand).take(MAX_CASTS)
}

/// The value that `reference` is, without its casts.
#[inline]
pub(crate) fn uncast(body: &Body, reference: Value) -> Value {
    casts(body, reference).last().unwrap_or(reference)
}

/// Whether `value` is a new object, whose type is then exactly the stated one.
#[inline]
pub(crate) fn is_allocation(body: &Body, value: Value) -> bool {
    body.opcode(value).is(Properties::ALLOCATES)
}

/// Whether two references may lead to the same object.
pub(crate) fn may_be_same_object(cx: &Context<'_>, body: &Body, a: Value, b: Value) -> bool {
    let types = cx.module.types();
    let may_be = |own: Value, other: Value| {
        let (source, ty) = (uncast(body, own), body.ty(other).with_null(true));
        if !is_allocation(body, source) {
            return types.is_subtype(body.ty(own), ty)
                || types.is_subtype(body.ty(other), body.ty(own).with_null(true));
        }
        let other = uncast(body, other);
        let is_older =
            body.opcode(other) == Opcode::Param && body.block_of_param(other) == body.entry();
        other == source
            || !is_older && !is_allocation(body, other) && types.is_subtype(body.ty(source), ty)
    };
    may_be(a, b) && may_be(b, a)
}

/// Whether `value` may be `any` of a reference type, so that a use which the program did not make could trap.
#[inline]
pub(crate) fn may_be_arbitrary(body: &Body, value: Value) -> bool {
    let opcode = body.opcode(value);
    body.ty(value).is_reference()
        && (opcode == Opcode::Any
            || opcode == Opcode::Param && body.block_of_param(value) != body.entry())
}

/// The operand that `inst` traps on if it is null.
#[inline]
pub(crate) fn dereferenced(body: &Body, inst: Value) -> Option<Value> {
    use Opcode::*;
    let is_access = matches!(
        body.opcode(inst),
        StructGet
            | StructSet
            | ArrayLen
            | ArrayGet
            | ArraySet
            | ArrayFill
            | ArrayCopy
            | I31GetS
            | I31GetU
    );
    is_access.then(|| body.operands(inst)[0])
}

/// Whether null is all that makes `opcode` trap.
pub(crate) fn traps_only_on_null(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, StructGet | StructSet | ArrayLen | I31GetS | I31GetU)
}

/// The position of the field or the element that a `get` or a `set` accesses, if that is a constant.
pub(crate) fn accessed_position(body: &Body, access: Value) -> Option<u32> {
    let inst = body.inst(access);
    match inst.opcode {
        Opcode::StructGet | Opcode::StructSet => Some(inst.immediate()),
        Opcode::ArrayGet | Opcode::ArraySet => {
            body.as_constant(inst.operand(1)).map(|index| index as u32)
        }
        _ => None,
    }
}

/// How many fields or elements `allocation` has, if it is one that states them all.
pub(crate) fn member_count(body: &Body, allocation: Value) -> Option<u32> {
    match body.opcode(allocation) {
        Opcode::StructNew | Opcode::ArrayNewFixed => Some(body.operands(allocation).len() as u32),
        Opcode::ArrayNew => {
            body.as_constant(body.inst(allocation).operand(1)).map(|length| length as u32)
        }
        _ => None,
    }
}

/// What the field or the element at `position` of `allocation` starts as.
pub(crate) fn initial_member(body: &Body, allocation: Value, position: u32) -> Option<Value> {
    member_count(body, allocation).filter(|&count| position < count)?;
    let is_uniform = body.opcode(allocation) == Opcode::ArrayNew;
    Some(body.operands(allocation)[if is_uniform { 0 } else { position as usize }])
}

/// Whether `ty` is a root, or a reference to anything but an exception. Only code with those gets the passes for them.
#[inline]
pub(crate) fn is_managed(ty: Type) -> bool {
    ty == Type::ROOT || ty.is_reference() && ty != Type::EXN
}
