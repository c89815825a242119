//! Finds the constant data that needs no bytes of its own, because other data has the same, or the same and a final zero.
//!
//! A linker merges only strings that end in a zero, as the object format has no flag for anything else.
//! Cost: one hash of each candidate.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Data, Declaration, Item, Linkage, Piece, Symbol};
use mirl_legal::Context;
use rustc_hash::FxHashMap;

/// For data that shares the bytes of other data, that other.
pub(super) type Shared = SecondaryMap<Symbol, Option<Symbol>>;

/// The alignment and the contents of data, without one final zero.
#[derive(PartialEq, Eq, Hash)]
struct Key<'m> {
    align: u32,
    head: &'m [Piece],
    last_bytes: &'m [u8],
}

pub(super) fn find(cx: &Context<'_>) -> Shared {
    let mut groups = FxHashMap::default();
    // The longest of each group, and every candidate with its group.
    let (mut owners, mut members) = (Vec::<(Symbol, u64)>::new(), Vec::new());
    for symbol in cx.definitions() {
        let Some(data) = candidate(cx.module().declaration(symbol)) else { continue };
        let (group, size) = (*groups.entry(key(data)).or_insert(owners.len()), cx.data_size(data));
        match owners.get_mut(group) {
            None => owners.push((symbol, size)),
            Some(owner) if size > owner.1 => *owner = (symbol, size),
            Some(_) => {}
        }
        members.push((symbol, group));
    }
    let mut shared = Shared::new();
    for (symbol, group) in members.into_iter().filter(|&(own, group)| own != owners[group].0) {
        shared[symbol] = Some(owners[group].0);
    }
    shared
}

/// The data of `declaration`, if nothing but its bytes can be told.
fn candidate(declaration: &Declaration) -> Option<&Data> {
    let Item::Data(data) = &declaration.item else { return None };
    let is_anonymous = declaration.unnamed_address
        && declaration.linkage == Linkage::Local
        && declaration.comdat.is_none()
        && !declaration.retained;
    let is_plain = data.constant && !data.thread_local && !data.secret && data.section.is_none();
    (is_anonymous && is_plain && declaration.item.symbols().next().is_none()).then_some(data)
}

fn key(data: &Data) -> Key<'_> {
    let (head, last_bytes) = match data.initializer.pieces() {
        [head @ .., Piece::Bytes(bytes), Piece::Zeros(1)] => (head, &bytes[..]),
        [head @ .., Piece::Bytes(bytes)] => (head, bytes.strip_suffix(&[0]).unwrap_or(bytes)),
        pieces => (pieces, &[][..]),
    };
    Key { align: data.align, head, last_bytes }
}
