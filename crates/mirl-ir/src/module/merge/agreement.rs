//! What two declarations of one symbol must agree on, and what the one that stays takes from the other.

use super::{Additions, MergeError, Renumbering};
use crate::{
    Aggregate, Declaration, Extension, Import, Inlining, Item, Linkage, Module, Signature, Symbol,
    Type,
};

/// All that the uses of a symbol rely on.
#[derive(PartialEq)]
enum Kind {
    /// Without extensions: a call follows those of the declaration that stays.
    Function(Signature),
    Data {
        thread_local: bool,
    },
    Global {
        ty: Type,
        mutable: bool,
    },
    Tag(Vec<Type>),
    /// With the types of an entry and of an index.
    Table(Type, Type),
    Memory {
        index: Type,
        shared: bool,
    },
    Segment,
    /// An alias of nothing that can have one, which the verifier will report.
    Invalid,
}

impl Kind {
    fn of(item: Option<&Item>, renumber: impl Fn(Type) -> Type) -> Self {
        match item {
            Some(Item::Function(function)) => {
                let mut signature = function.signature.clone();
                signature.map_types(renumber);
                for param in signature.params.iter_mut().chain(&mut signature.results) {
                    param.extension = Extension::None;
                }
                Self::Function(signature)
            }
            Some(Item::Data(data)) => Self::Data { thread_local: data.thread_local },
            Some(Item::Global(global)) => {
                Self::Global { ty: renumber(global.ty), mutable: global.mutable }
            }
            Some(Item::Tag(tag)) => Self::Tag(tag.payload.iter().map(|&ty| renumber(ty)).collect()),
            Some(Item::Table(table)) => Self::Table(renumber(table.element), table.limits.index),
            Some(Item::Memory(memory)) => {
                Self::Memory { index: memory.limits.index, shared: memory.shared }
            }
            Some(Item::Segment(_)) => Self::Segment,
            Some(Item::Alias(_)) | None => Self::Invalid,
        }
    }

    fn words(&self, module: &Module) -> String {
        match self {
            Self::Function(signature) => format!("a function {}", module.signature_name(signature)),
            Self::Data { thread_local: false } => "data".to_owned(),
            Self::Data { thread_local: true } => "thread-local data".to_owned(),
            Self::Global { ty, mutable: true } => {
                format!("a wasm global of type {}", module.type_name(*ty))
            }
            Self::Global { ty, mutable: false } => {
                format!("a readonly wasm global of type {}", module.type_name(*ty))
            }
            Self::Tag(payload) => {
                let types: Vec<String> = payload.iter().map(|&ty| module.type_name(ty)).collect();
                format!("a tag ({})", types.join(", "))
            }
            Self::Table(element, index) => {
                format!("a table of {} by {index}", module.type_name(*element))
            }
            Self::Memory { index, shared: false } => format!("a memory by {index}"),
            Self::Memory { index, shared: true } => format!("a shared memory by {index}"),
            Self::Segment => "a segment".to_owned(),
            Self::Invalid => "an invalid alias".to_owned(),
        }
    }
}

/// Checks that `other`, one of `additions`, declares the same thing as `symbol` of the module.
pub(super) fn check_agreement(
    module: &Module,
    symbol: Symbol,
    other: &Declaration,
    additions: &Additions,
    new_types: &[Aggregate],
    ids: &Renumbering,
) -> Result<(), MergeError> {
    let mismatch =
        |own, other| Err(MergeError::Mismatch { name: module.name(symbol).to_owned(), own, other });
    let own_kind = Kind::of(module.resolved_item(symbol), |ty| ty);
    let other_kind = Kind::of(resolved_item(module, additions, other), |ty| ids.ty(ty));
    if own_kind != other_kind {
        // The message may have to spell types that the module does not have.
        let mut both = module.fork();
        new_types.iter().for_each(|new| _ = both.types_mut().intern(new.clone()));
        return mismatch(own_kind.words(&both), other_kind.words(&both));
    }

    let own = module.declaration(symbol);
    let are_rivals = own.linkage.is_definition() && other.linkage.is_definition();
    if !are_rivals && let Some((own, other)) = differing(&own.export_name, &other.export_name) {
        return mismatch(format!("exported as {own:?}"), format!("exported as {other:?}"));
    }
    if let Some((own, other)) = differing(&own.import, &other.import) {
        return mismatch(import_words(own), import_words(other));
    }
    if let (Item::Function(own), Item::Function(other)) = (&own.item, &other.item)
        && differing(&own.constant_time, &other.constant_time).is_some()
    {
        return mismatch("constant-time".to_owned(), "has other secrets".to_owned());
    }
    Ok(())
}

/// What an added declaration stands for, looking through an alias.
fn resolved_item<'a>(
    module: &'a Module,
    additions: &'a Additions,
    declaration: &'a Declaration,
) -> Option<&'a Item> {
    let Item::Alias(alias) = &declaration.item else { return Some(&declaration.item) };
    let named = match alias.of.index().checked_sub(additions.declarations.first) {
        Some(position) => additions.declarations.added.get(position),
        None => module.get(alias.of),
    };
    named.map(|declaration| &declaration.item)
}

/// Both, if both are stated and they differ.
fn differing<'a, T: PartialEq>(own: &'a Option<T>, other: &'a Option<T>) -> Option<(&'a T, &'a T)> {
    own.as_ref().zip(other.as_ref()).filter(|(own, other)| own != other)
}

fn import_words(Import { module, name }: &Import) -> String {
    let name = name.as_ref().map(|name| format!(" as {name:?}")).unwrap_or_default();
    match module {
        Some(module) => format!("imported from {module:?}{name}"),
        None => format!("imported from the target's module{name}"),
    }
}

/// Has the declaration that stays keep the demands of the one that goes.
pub(super) fn combine(winner: &mut Declaration, loser: &Declaration) {
    fn fill<T: Clone>(own: &mut Option<T>, other: &Option<T>) {
        if own.is_none() {
            own.clone_from(other);
        }
    }
    winner.retained |= loser.retained;
    winner.unnamed_address &= loser.unnamed_address;
    // An import asks for the export of whatever defines it, and a definition only for its own.
    if !loser.linkage.is_definition() {
        fill(&mut winner.export_name, &loser.export_name);
    }
    if !winner.linkage.is_definition() {
        fill(&mut winner.import, &loser.import);
        if loser.linkage == Linkage::Import {
            winner.linkage = Linkage::Import;
        }
    }
    match (&mut winner.item, &loser.item) {
        (Item::Function(own), Item::Function(other)) => {
            fill(&mut own.constant_time, &other.constant_time);
            fill(&mut own.call_error, &other.call_error);
            fill(&mut own.call_warning, &other.call_warning);
            own.nothrow &= other.nothrow || winner.linkage.is_definition();
            own.nocollect &= other.nocollect || winner.linkage.is_definition();
            own.start |= other.start;
            if own.inlining == Inlining::Auto {
                own.inlining = other.inlining;
            }
        }
        (Item::Data(own), Item::Data(other)) => {
            own.secret |= other.secret;
            own.align = own.align.max(other.align);
        }
        (Item::Global(own), Item::Global(other)) => {
            own.secret |= other.secret;
            own.root_frames |= other.root_frames;
        }
        (Item::Tag(own), Item::Tag(other)) => own.forced |= other.forced,
        (
            Item::Function(_)
            | Item::Data(_)
            | Item::Global(_)
            | Item::Alias(_)
            | Item::Tag(_)
            | Item::Table(_)
            | Item::Memory(_)
            | Item::Segment(_),
            _,
        ) => {}
    }
}
