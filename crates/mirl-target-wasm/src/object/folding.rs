//! Identical code folding: finds functions with the same code, of which one copy will do.
//!
//! A function takes another's place only if nobody can tell: its address is said not to matter, or neither that
//! nor a reference to it is ever taken. Cost: one hash of all code in each round.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Declaration, Item, Linkage, Piece, Resolution, Symbol};
use mirl_legal::Context;
use mirl_object::RelocKind;
use mirl_object::internal::REF_FUNC;
use rustc_hash::FxHashMap;

use crate::encoded::{Code, EncodedFunction, Referent};

/// How many levels of callers are folded.
const MAX_ROUNDS: usize = 6;

/// For each function that is folded, the earlier one whose code serves it too.
pub(super) type Folds = SecondaryMap<Symbol, Option<Symbol>>;

/// `codes` are those of the context's functions, in its order.
pub(super) fn find(cx: &Context<'_>, codes: &[EncodedFunction<'_>]) -> Folds {
    let is_taken = taken_addresses(cx, codes);
    let mut folds = Folds::new();
    // Callers of functions that are folded may be identical too. Only a standalone module pays for finding those.
    let rounds = if cx.module().is_standalone() { MAX_ROUNDS } else { 1 };
    for _ in 0..rounds {
        let (earlier, mut firsts, mut has_folded) = (folds.clone(), FxHashMap::default(), false);
        for (function, EncodedFunction { code, .. }) in cx.functions().zip(codes) {
            let declaration = cx.module().declaration(function);
            if let Some(first) = earlier[function] {
                folds[function] = folds[first].or(Some(first));
            } else if can_share_code(declaration) {
                let is_private = declaration.linkage == Linkage::Local && !is_taken[function];
                let first = *firsts.entry(after_folds(code, &earlier)).or_insert(function);
                if first != function && (is_private || declaration.unnamed_address) {
                    (folds[function], has_folded) = (Some(first), true);
                }
            }
        }
        if !has_folded {
            break;
        }
    }
    folds
}

/// `code`, with each folded function that it names replaced by the one that serves it.
fn after_folds<'c>(code: &'c Code, folds: &Folds) -> Cow<'c, Code> {
    let mut folded = Cow::Borrowed(code);
    for (position, fixup) in code.fixups.iter().enumerate() {
        if let Referent::Symbol(named) = fixup.referent
            && let Some(first) = folds[named]
        {
            folded.to_mut().fixups[position].referent = Referent::Symbol(first);
        }
    }
    folded
}

/// For each function whose code serves others too, the names of them all, with `|` in between. A display
/// name stays as it is.
pub(super) fn joint_names(cx: &Context<'_>, folds: &Folds) -> FxHashMap<Symbol, String> {
    let mut names = FxHashMap::default();
    for (function, &first) in folds.iter() {
        let is_unnamed = |&first: &Symbol| cx.module().declaration(first).display_name.is_none();
        let Some(first) = first.filter(is_unnamed) else { continue };
        let name = names.entry(first).or_insert_with(|| cx.module().name(first).to_owned());
        name.extend(["|", cx.module().name(function)]);
    }
    names
}

/// The linker may drop a weak function or a comdat, whatever else uses its code. And in an object the name
/// of an export belongs to the code, not to the symbol.
fn can_share_code(declaration: &Declaration) -> bool {
    declaration.resolution() == Resolution::Own
        && declaration.comdat.is_none()
        && declaration.export_name.is_none()
}

fn taken_addresses(cx: &Context<'_>, codes: &[EncodedFunction<'_>]) -> SecondaryMap<Symbol, bool> {
    let mut is_taken = SecondaryMap::new();
    for EncodedFunction { code, .. } in codes {
        for fixup in &code.fixups {
            let is_call = fixup.kind == RelocKind::FunctionIndexLeb
                && code.bytes[fixup.offset as usize - 1] != REF_FUNC;
            if let (Referent::Symbol(symbol), false) = (fixup.referent, is_call) {
                is_taken[symbol] = true;
            }
        }
    }
    cx.module().exports().iter().for_each(|export| is_taken[export.symbol] = true);
    for symbol in cx.definitions() {
        match &cx.module().declaration(symbol).item {
            Item::Alias(alias) => is_taken[alias.of] = true,
            Item::Data(data) => {
                for part in data.initializer.pieces() {
                    match *part {
                        Piece::Address(held, _) => is_taken[held] = true,
                        // A difference is between addresses of data.
                        Piece::Bytes(_)
                        | Piece::Zeros(_)
                        | Piece::Scalar(..)
                        | Piece::Difference(_) => {}
                    }
                }
            }
            item @ (Item::Global(_) | Item::Table(_) | Item::Segment(_)) => {
                item.symbols().for_each(|held| is_taken[held] = true);
            }
            Item::Function(_) | Item::Tag(_) | Item::Memory(_) => {}
        }
    }
    is_taken
}
