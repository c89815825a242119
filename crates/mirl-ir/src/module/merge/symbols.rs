//! Resolves added symbols against a module's own, by the rules of a linker.
//!
//! Invariant: a symbol of the module keeps its id, even where an added definition takes its place. An alias stays
//! with the definition that it named, so a definition that loses its name lives on as a local if it has an alias.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::agreement::{check_agreement, combine};
use super::preemption::unroot;
use super::renumbering::IdMap;
use super::{Additions, MergeError, Renumbering};
use crate::body::Body;
use crate::module::names::Names;
use crate::{Aggregate, Comdat, Declaration, Item, Linkage, Module, Symbol};

/// What becomes of one added symbol.
#[derive(Clone, Copy, Debug)]
struct Fate {
    /// The symbol of the module that its uses name.
    symbol: Symbol,
    outcome: Outcome,
    /// Whether the module had a definition of that symbol before.
    meets_definition: bool,
    /// Whether it belongs to a comdat of which the module has a copy.
    is_discarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// It meets no other.
    New,
    /// It takes the place of the module's declaration.
    Wins,
    /// The module's declaration stays.
    Loses,
}

/// The fate of every added symbol.
pub(super) struct Resolved {
    /// The index that the first added symbol had.
    first: usize,
    fates: Vec<Fate>,
    /// The local symbol that each added definition becomes which loses but has an alias.
    survivors: FxHashMap<Symbol, Symbol>,
}

/// Of two declarations the stronger stays, and of equal ones the first.
fn strength(declaration: &Declaration) -> u8 {
    match declaration.linkage {
        Linkage::Import | Linkage::WeakImport => declaration.needs_body().into(),
        Linkage::Weak | Linkage::LinkOnce => 2,
        Linkage::Export | Linkage::Local => 3,
    }
}

impl Resolved {
    /// Decides every fate, and enters the symbols in `ids`, which has the types and the comdats already.
    pub(super) fn new(
        module: &Module,
        additions: &Additions,
        new_types: &[Aggregate],
        ids: &mut Renumbering,
    ) -> Result<Self, MergeError> {
        let (first, added) = (additions.declarations.first, &additions.declarations.added);
        let rivals = additions.names.iter().zip(added);
        let rivals = rivals.map(|(name, declaration)| rival(module, name, declaration));
        let rivals: Vec<Option<Symbol>> = rivals.collect::<Result<_, _>>()?;
        let comdat_of = |added: &Declaration| added.comdat.map(|comdat| ids.comdats.get(comdat));
        let lost_comdats: FxHashSet<Comdat> = (added.iter().zip(&rivals))
            .filter_map(|(added, &rival)| {
                comdat_of(added).filter(|&comdat| {
                    rival.is_some_and(|rival| module.declaration(rival).comdat == Some(comdat))
                })
            })
            .collect();

        let mut unused = (module.declarations.len()..).map(Symbol::new);
        let mut next_symbol = || unused.next().expect("the range has no end");
        let mut fates = Vec::with_capacity(added.len());
        for (other, rival) in added.iter().zip(rivals) {
            let is_discarded = comdat_of(other).is_some_and(|own| lost_comdats.contains(&own));
            let Some(symbol) = rival else {
                let (symbol, outcome) = (next_symbol(), Outcome::New);
                fates.push(Fate { symbol, outcome, meets_definition: false, is_discarded });
                continue;
            };
            check_agreement(module, symbol, other, additions, new_types, ids)?;
            let own = module.declaration(symbol);
            let meets_definition = own.linkage.is_definition();
            let outcome = match (own.linkage, other.linkage) {
                _ if is_discarded && meets_definition => Outcome::Loses,
                (Linkage::Export, Linkage::Export) => {
                    return Err(MergeError::Duplicate(module.name(symbol).to_owned()));
                }
                _ if strength(other) > strength(own) => Outcome::Wins,
                _ => Outcome::Loses,
            };
            fates.push(Fate { symbol, outcome, meets_definition, is_discarded });
        }

        ids.symbols = IdMap::new(first);
        fates.iter().for_each(|fate| ids.symbols.push(fate.symbol.index()));
        let mut resolved = Self { first, fates, survivors: FxHashMap::default() };
        let is_lost = |fate: &Fate| fate.outcome == Outcome::Loses;
        let aliases = added.iter().zip(&resolved.fates).filter(|(_, fate)| !is_lost(fate));
        let mut aliased: Vec<Symbol> = aliases.filter_map(|(alias, _)| aliased(alias)).collect();
        aliased.retain(|&symbol| resolved.fate(symbol).is_some_and(is_lost));
        aliased.sort_unstable();
        aliased.dedup();
        resolved.survivors.extend(aliased.into_iter().map(|symbol| (symbol, next_symbol())));
        Ok(resolved)
    }

    /// `None` for a symbol that was the module's all along.
    fn fate(&self, added: Symbol) -> Option<&Fate> {
        self.fates.get(added.index().checked_sub(self.first)?)
    }

    pub(super) fn is_discarded(&self, added: Symbol) -> bool {
        self.fate(added).is_some_and(|fate| fate.is_discarded)
    }

    pub(super) fn meets_definition(&self, added: Symbol) -> bool {
        self.fate(added).is_some_and(|fate| fate.meets_definition)
    }

    /// The symbol of the module that gets the definition of `added`, if any does.
    pub(super) fn definer(&self, added: Symbol) -> Option<Symbol> {
        match self.fate(added) {
            None => Some(added),
            Some(Fate { outcome: Outcome::New | Outcome::Wins, symbol, .. }) => Some(*symbol),
            Some(Fate { outcome: Outcome::Loses, .. }) => self.survivors.get(&added).copied(),
        }
    }

    /// Enters the added declarations in the module, without their bodies.
    pub(super) fn declare(
        &self,
        module: &mut Module,
        names: &Names,
        added: Vec<Declaration>,
        ids: &Renumbering,
    ) {
        let displaced = self.fates.iter().filter(|fate| fate.outcome == Outcome::Wins);
        let displaced = displaced.filter(|fate| fate.meets_definition).map(|fate| fate.symbol);
        let old_aliases = aliases_of(module, &displaced.collect());
        let mut survivors = Vec::new();
        let mut losers = FxHashMap::default();
        for (position, (name, mut other)) in names.iter().zip(added).enumerate() {
            let (old, fate) = (Symbol::new(self.first + position), self.fates[position]);
            let definition = aliased(&other).and_then(|of| self.definer(of));
            ids.renumber_declaration(&mut other);
            if let (Item::Alias(alias), Some(definition)) = (&mut other.item, definition) {
                alias.of = definition;
            }
            match fate.outcome {
                Outcome::New if other.linkage == Linkage::Local => {
                    declare_local(module, name, old, other, fate.is_discarded);
                }
                Outcome::New => {
                    module.find(name).inspect(|local| module.names.rename(local.as_bits()));
                    module.declare(name, other).expect("the name has been freed");
                }
                Outcome::Wins => {
                    let own = std::mem::replace(module.declaration_mut(fate.symbol), other);
                    combine(module.declaration_mut(fate.symbol), &own);
                    losers.insert(fate.symbol, (own.item, module.bodies[fate.symbol].take()));
                }
                Outcome::Loses => {
                    combine(module.declaration_mut(fate.symbol), &other);
                    survivors.extend(self.survivors.get(&old).map(|_| (name, other.item)));
                }
            }
        }
        for (name, item) in survivors {
            module.declare_numbered(name, Declaration::new(item, Linkage::Local));
        }
        Self::keep_aliased(module, old_aliases, losers);
    }

    /// Gives the module's own `aliases` what they named before it lost its place, as a new local.
    fn keep_aliased(
        module: &mut Module,
        aliases: Vec<(Symbol, Symbol)>,
        mut losers: FxHashMap<Symbol, (Item, Option<Arc<Body>>)>,
    ) {
        let aliases = aliases.into_iter().filter(|(alias, _)| !losers.contains_key(alias));
        let aliases: Vec<_> = aliases.collect();
        let mut locals = FxHashMap::default();
        for (alias, of) in aliases {
            let local = *locals.entry(of).or_insert_with(|| {
                let (item, body) = losers.remove(&of).expect("the definition has lost");
                let stem = module.name(of).to_owned();
                let local = module.declare_numbered(&stem, Declaration::new(item, Linkage::Local));
                module.bodies.set(local, body);
                local
            });
            if let Item::Alias(alias) = &mut module.declaration_mut(alias).item {
                alias.of = local;
            }
        }
    }
}

/// The symbol of the module that an added one meets.
fn rival(module: &Module, name: &str, added: &Declaration) -> Result<Option<Symbol>, MergeError> {
    match module.find(name).filter(|_| added.linkage != Linkage::Local) {
        Some(own) if module.declaration(own).linkage != Linkage::Local => Ok(Some(own)),
        Some(own) if module.names.is_inherited(own.as_bits()) => {
            Err(MergeError::InheritedName(name.to_owned()))
        }
        Some(_) | None => Ok(None),
    }
}

fn aliased(declaration: &Declaration) -> Option<Symbol> {
    if let Item::Alias(alias) = &declaration.item { Some(alias.of) } else { None }
}

/// Each alias of one of `definitions`, with that definition.
fn aliases_of(module: &Module, definitions: &FxHashSet<Symbol>) -> Vec<(Symbol, Symbol)> {
    if definitions.is_empty() {
        return Vec::new();
    }
    let aliases =
        module.declarations.iter().filter_map(|(alias, own)| Some((alias, aliased(own)?)));
    aliases.filter(|(_, of)| definitions.contains(of)).collect()
}

/// Adds a local that was the symbol `old`. If a module chose its name, it gets the one that this module would choose.
fn declare_local(
    module: &mut Module,
    name: &str,
    old: Symbol,
    mut declaration: Declaration,
    is_discarded: bool,
) {
    if is_discarded {
        unroot(&mut declaration);
    }
    match name.rsplit_once('.') {
        Some((stem, number)) if number.parse() == Ok(old.index()) => {
            module.declare_numbered(stem, declaration)
        }
        _ if module.find(name).is_some() => module.declare_numbered(name, declaration),
        _ => module.declare(name, declaration).expect("the name is unused"),
    };
}
