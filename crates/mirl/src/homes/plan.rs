//! Decides which bindings become stores, and what homes those need.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Dominators};
use mirl_ir::debug::Part;
use mirl_ir::internal::{Base, Binding, Body, BodyDebugInfo, ValueLocation};
use mirl_ir::{Block, Type, TypeKind, Value};
use mirl_legal::Context;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger variable is left where it is, which for so large a value is memory.
const MAX_HOME_BYTES: u64 = 1024;
/// The widest integer that a value is extended to, to fill its variable.
const MAX_INT_BYTES: u64 = 16;

/// The room for one variable, or for the address of a part of one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Home {
    pub(super) variable: Part,
    pub(super) size: u64,
    pub(super) align: u32,
    pub(super) holds_address: bool,
    /// Whether the whole variable is never anywhere else, so that it needs no binding.
    pub(super) is_always_there: bool,
}

/// A binding's value is written as a `ty`, at an offset in the home of this number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Store {
    pub(super) home: usize,
    pub(super) offset: u32,
    pub(super) ty: Type,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) homes: Vec<Home>,
    /// For each binding of each reachable block, in the graph's order. One without a store stays as it is.
    pub(super) stores: Vec<Option<Store>>,
    numbers: FxHashMap<(Part, bool), usize>,
    /// The variables that are at some time not in their homes.
    elsewhere: FxHashSet<Part>,
    stored: Vec<Part>,
    dominators: Dominators,
    /// The block of each value whose definition has been passed.
    defined_in: SecondaryMap<Value, Option<Block>>,
}

impl Plan {
    pub(super) fn compute(
        &mut self,
        cx: &Context<'_>,
        body: &Body,
        info: &BodyDebugInfo,
        cfg: &Cfg,
    ) {
        self.homes.clear();
        self.stores.clear();
        self.numbers.clear();
        self.stored.clear();
        self.defined_in.clear();
        self.elsewhere.clear();
        self.elsewhere.extend(info.stack_locations.iter().map(|stated| whole(stated.part)));
        self.dominators.compute(cfg);
        for &block in cfg.order() {
            let mut bindings = body.bindings(block);
            body.params(block).iter().for_each(|&param| self.defined_in[param] = Some(block));
            for &inst in body.insts(block) {
                for binding in BodyDebugInfo::take_due(&mut bindings, body.origin(inst)) {
                    self.add(cx, body, block, binding);
                }
                body.results(inst).for_each(|result| self.defined_in[result] = Some(block));
            }
            bindings.iter().for_each(|binding| self.add(cx, body, block, binding));
        }
        self.find_steady_homes(cx);
    }

    fn add(&mut self, cx: &Context<'_>, body: &Body, block: Block, binding: &Binding) {
        // The verifier does not ask that a bound value is defined where it is bound.
        let is_defined = |location: &ValueLocation| match location.base {
            Base::Value(value) => {
                self.defined_in[value].is_some_and(|own| self.dominators.dominates(own, block))
            }
            Base::Zero | Base::Slot(_) => true,
        };
        let (part, location) = (binding.part, binding.location.filter(is_defined));
        let store = location.and_then(|location| self.store(cx, body, part, location));
        if store.is_some_and(|store| !self.homes[store.home].holds_address) {
            self.stored.push(part);
        } else {
            self.elsewhere.insert(whole(part));
        }
        self.stores.push(store);
    }

    fn store(
        &mut self,
        cx: &Context<'_>,
        body: &Body,
        part: Part,
        location: ValueLocation,
    ) -> Option<Store> {
        let holds_address = location.is_address;
        let (variable, offset, room) = match part.bytes {
            _ if holds_address => (part, 0, Some(pointer_bytes(cx).into())),
            Some((offset, size)) => (whole(part), offset, Some(size.into())),
            None => (part, 0, size_of(cx, part)),
        };
        let ty =
            stored_type(body, location, room).filter(|&ty| !cx.module().types().holds_roots(ty))?;
        let layout = cx.abi().layouts().of(ty);
        let end = layout.size.saturating_add(offset.into());
        if layout.size == 0 || end > MAX_HOME_BYTES || room.is_some_and(|room| layout.size > room) {
            return None;
        }
        let home = *self.numbers.entry((variable, holds_address)).or_insert_with(|| {
            let is_always_there = false;
            self.homes.push(Home { variable, size: 0, align: 1, holds_address, is_always_there });
            self.homes.len() - 1
        });
        let Home { size, align, .. } = &mut self.homes[home];
        (*size, *align) = (end.max(*size), layout.align.min(cx.target().stack_align()).max(*align));
        Some(Store { home, offset, ty })
    }

    /// A variable is always in its home if all its bindings are stores, and they leave out none of its bytes.
    fn find_steady_homes(&mut self, cx: &Context<'_>) {
        self.stored.sort_unstable();
        for parts in self.stored.chunk_by(|a, b| a.is_same_variable(*b)) {
            let variable = whole(parts[0]);
            let covered =
                parts.iter().filter_map(|part| part.bytes).fold(0, |end, (start, size)| {
                    let (start, size) = (u64::from(start), u64::from(size));
                    if start <= end { u64::max(end, start + size) } else { end }
                });
            let is_whole = parts[0].bytes.is_none() || Some(covered) == size_of(cx, variable);
            self.homes[self.numbers[&(variable, false)]].is_always_there =
                is_whole && !self.elsewhere.contains(&variable);
        }
    }
}

/// The type to store `location` as, where its variable has `room` bytes. An integer is made to fill those.
fn stored_type(body: &Body, location: ValueLocation, room: Option<u64>) -> Option<Type> {
    let filling =
        room.filter(|&room| room <= MAX_INT_BYTES).and_then(|it| Type::int(it as u32 * 8));
    let ty = match location.base {
        // Such an address is the same everywhere, and needs no home.
        Base::Zero | Base::Slot(_) if location.is_address => return None,
        Base::Zero => return filling,
        Base::Slot(_) => return Some(Type::PTR),
        Base::Value(value) => body.ty(value),
    };
    match ty.kind() {
        TypeKind::Int(bits) => (bits <= 64 || location.offset == 0).then(|| filling.unwrap_or(ty)),
        TypeKind::Ptr => Some(ty),
        TypeKind::Float(_) | TypeKind::Vector { .. } | TypeKind::Aggregate => {
            (location.offset == 0 && !location.is_address).then_some(ty)
        }
        // A reference has no bytes, and the copy of a root would not follow its object.
        TypeKind::Void | TypeKind::Reference { .. } | TypeKind::Root => None,
    }
}

fn whole(mut part: Part) -> Part {
    part.bytes = None;
    part
}

fn size_of(cx: &Context<'_>, part: Part) -> Option<u64> {
    let info = cx.module().debug();
    info.size_of(info.variables[part.variable].ty, pointer_bytes(cx))
}

fn pointer_bytes(cx: &Context<'_>) -> u32 {
    cx.target().pointer_bits() / 8
}
