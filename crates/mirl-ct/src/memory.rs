//! The contents of all objects at one point of a program. States share the objects that they have not changed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Piece;
use mirl_ir::{Data, Item, Module, Symbol};

use crate::contents::{ALL, Contents};
use crate::fact::{Fact, Object};
use crate::program::Program;
use crate::range::Range;
use crate::trail::{Taint, Trail};

/// What objects hold until they are written.
#[derive(Debug, Default)]
pub(crate) struct Initial {
    symbols: SecondaryMap<Symbol, Option<Rc<Contents>>>,
    blank: Rc<Contents>,
    /// That of a secret global, if there is one.
    pub(crate) taint: Taint,
}

impl Initial {
    pub(crate) fn new(program: &Program<'_>, trail: &mut Trail) -> Self {
        let mut initial = Self::default();
        for symbol in program.module.symbols() {
            let contents = match &program.module.declaration(symbol).item {
                Item::Data(Data { secret: true, .. })
                | Item::Variable(mirl_ir::Variable { secret: true, .. }) => {
                    initial.taint =
                        trail.source(format!("the global `{}`", program.module.name(symbol)));
                    Contents::spread(ALL, &Fact::default().tainted(initial.taint))
                }
                Item::Data(data) => addresses_in(program, data),
                _ => continue,
            };
            initial.symbols[symbol] = Some(Rc::new(contents));
        }
        initial
    }

    fn of(&self, object: Object) -> &Rc<Contents> {
        let own =
            if let Object::Symbol(symbol) = object { self.symbols[symbol].as_ref() } else { None };
        own.unwrap_or(&self.blank)
    }
}

fn addresses_in(program: &Program<'_>, data: &Data) -> Contents {
    let (mut contents, mut start) = (Contents::default(), 0);
    for piece in data.initializer.pieces() {
        let bytes = start..start + i128::from(piece.size(program.pointer_bits / 8));
        if let Piece::Address(symbol, offset) = *piece {
            let address = address_of(program.module, symbol, offset);
            let held = if data.constant { address } else { Fact::from_any([&address]) };
            contents.replace(&bytes, Contents::whole(bytes.clone(), &held));
        }
        start = bytes.end;
    }
    contents
}

/// The address of a symbol, looking through an alias.
pub(crate) fn address_of(module: &Module, symbol: Symbol, offset: i64) -> Fact {
    let (symbol, base) = match &module.declaration(symbol).item {
        Item::Alias(alias) => (alias.of, alias.offset),
        _ => (symbol, 0),
    };
    Fact::pointer(Object::Symbol(symbol), Range::just(i128::from(base) + i128::from(offset)))
}

/// The objects that have been written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Memory(pub(crate) BTreeMap<Object, Rc<Contents>>);

impl Memory {
    pub(crate) fn get<'m>(&'m self, initial: &'m Initial, object: Object) -> &'m Rc<Contents> {
        self.0.get(&object).unwrap_or_else(|| initial.of(object))
    }

    pub(crate) fn get_mut(&mut self, initial: &Initial, object: Object) -> &mut Contents {
        Rc::make_mut(self.0.entry(object).or_insert_with(|| Rc::clone(initial.of(object))))
    }

    /// How many objects and cells it has.
    pub(crate) fn size(&self) -> usize {
        self.0.values().map(|contents| 1 + contents.len()).sum()
    }

    /// Says whether it changed.
    pub(crate) fn join(&mut self, initial: &Initial, other: &Self, widens: bool) -> bool {
        let mut has_changed = false;
        for object in self.0.keys().chain(other.0.keys()).copied().collect::<BTreeSet<_>>() {
            let (own, new) = (self.get(initial, object), other.get(initial, object));
            if let Some(joined) =
                (own != new).then(|| own.join(new, widens)).filter(|joined| *joined != **own)
            {
                self.0.insert(object, Rc::new(joined));
                has_changed = true;
            }
        }
        has_changed
    }

    /// `objects`, and all that pointers lead to from there.
    pub(crate) fn reachable(
        &self,
        initial: &Initial,
        objects: impl IntoIterator<Item = Object>,
    ) -> BTreeSet<Object> {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(objects));
        while let Some(object) = waiting.pop() {
            if reached.insert(object) {
                waiting.extend(self.get(initial, object).facts().flat_map(|fact| &fact.targets));
            }
        }
        reached
    }
}
