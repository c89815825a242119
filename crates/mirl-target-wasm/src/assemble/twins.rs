//! Finds functions with the same code, of which one copy will do.
//!
//! A function takes another's place only if nobody can tell: its address is said not to matter, or is never
//! taken. Cost: one hash of all code.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Piece;
use mirl_ir::{Declaration, Item, Linkage, Symbol};
use mirl_legal::Context;
use mirl_object::internal::RelocValue;
use rustc_hash::FxHashMap;

use crate::code::{Encoded, Referent};

/// For each function, the earlier one whose code serves it too.
pub(super) type Twins = SecondaryMap<Symbol, Option<Symbol>>;

pub(super) fn find(cx: &Context<'_>, codes: &[Encoded]) -> Twins {
    let is_taken = taken_addresses(cx, codes);
    let (mut twins, mut firsts) = (SecondaryMap::new(), FxHashMap::default());
    for (function, Encoded { code, .. }) in cx.functions().zip(codes) {
        let declaration = cx.module.declaration(function);
        if can_share_code(declaration) {
            let is_private = declaration.linkage == Linkage::Local && !is_taken[function];
            let first = *firsts.entry(code).or_insert(function);
            twins[function] = Some(first)
                .filter(|&first| first != function && (is_private || declaration.unnamed_address));
        }
    }
    twins
}

/// For each function whose code serves others too, all their names, with `|` in between.
pub(super) fn labels(cx: &Context<'_>, twins: &Twins) -> FxHashMap<Symbol, String> {
    let mut labels = FxHashMap::default();
    for (function, first) in
        twins.iter().filter_map(|(function, first)| Some((function, (*first)?)))
    {
        let label = labels.entry(first).or_insert_with(|| cx.module.name(first).to_owned());
        label.extend(["|", cx.module.name(function)]);
    }
    labels
}

/// The linker may drop a weak function or a group, whatever else uses its code. And in an object the name
/// of an export belongs to the code, not to the symbol.
fn can_share_code(declaration: &Declaration) -> bool {
    matches!(declaration.linkage, Linkage::Local | Linkage::Export)
        && declaration.comdat.is_none()
        && declaration.export_name.is_none()
}

fn taken_addresses(cx: &Context<'_>, codes: &[Encoded]) -> SecondaryMap<Symbol, bool> {
    let mut is_taken = SecondaryMap::new();
    for fixup in codes.iter().flat_map(|encoded| &encoded.code.fixups) {
        if let (Referent::Symbol(symbol), RelocValue::TableSlot) =
            (fixup.referent, fixup.kind.value())
        {
            is_taken[symbol] = true;
        }
    }
    for symbol in cx.definitions() {
        match &cx.module.declaration(symbol).item {
            Item::Alias(alias) => is_taken[alias.of] = true,
            Item::Data(data) => {
                for piece in data.initializer.pieces() {
                    if let Piece::Address(held, _) = *piece {
                        is_taken[held] = true;
                    }
                }
            }
            _ => {}
        }
    }
    is_taken
}
