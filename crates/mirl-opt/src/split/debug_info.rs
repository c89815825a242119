//! Binds a variable to the members of a `make`, which outlive it.

use mirl_ir::internal::{Base, Binding, Body, ValueLocation};
use mirl_ir::{Block, Opcode};

use super::members::{is_split, members};
use crate::work::Context;

pub(super) fn bind_members(cx: &Context<'_>, body: &mut Body, block: Block) {
    let mut bindings = Vec::new();
    for &binding in body.bindings(block) {
        bind(cx, body, binding, &mut bindings);
    }
    body.replace_bindings(block, &bindings);
}

fn bind(cx: &Context<'_>, body: &Body, binding: Binding, out: &mut Vec<Binding>) {
    let make = match binding.location {
        Some(ValueLocation { base: Base::Value(value), offset: 0, is_address: false })
            if body.opcode(value) == Opcode::Make && is_split(cx, body.ty(value)) =>
        {
            value
        }
        _ => return out.push(binding),
    };
    out.push(Binding { location: None, ..binding });
    for (member, &value) in members(cx, body.ty(make)).zip(body.operands(make)) {
        let size = cx.layouts.store_size(member.ty);
        if let Some(part) = member.offset.and_then(|offset| binding.part.within(offset, size)) {
            let location = ValueLocation::of(body, value, false);
            bind(cx, body, Binding { part, location, ..binding }, out);
        }
    }
}
