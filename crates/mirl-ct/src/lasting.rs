//! What memory may hold between calls, and whenever code that is not followed has run.
//!
//! Invariant: it only grows, and holds no pointer to a local object.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Data, Difference, Global, Item, Piece, Symbol};

use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::program::Program;
use crate::provenance::{Object, Provenance};
use crate::survey::Survey;
use crate::trail::{Taint, Trail};

/// A global with more cells and pointers is kept as one cell, so that many small changes do not each copy it.
const MAX_SIZE: usize = 256;

/// In a longer table, pointers to data count as of unknown origin, so that a look-up need not visit them all.
const MAX_TABLE: usize = 1024;

/// Secrets by the ways that lead to them. None of the ways is certain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exposure {
    /// One that some global holds.
    pub(crate) in_global: Taint,
    /// One that a pointer of unknown origin may lead to.
    pub(crate) escaped: Taint,
    /// One that was stored through such a pointer, and so may be in any global that has escaped.
    pub(crate) scattered: Taint,
    /// One in a global that unchecked code reads, which an import may call back.
    pub(crate) read_by_callback: Taint,
    /// One that a function whose address is taken hands to its caller.
    pub(crate) from_indirect_call: Taint,
}

#[derive(Debug)]
pub(crate) struct Lasting {
    globals: SecondaryMap<Symbol, Option<Rc<Contents>>>,
    is_collapsed: SecondaryMap<Symbol, bool>,
    unwritten: Rc<Contents>,
    foreign: Rc<Contents>,
    pub(crate) exposure: Exposure,
    /// The globals that have grown, for the runs that read them to be done again.
    pub(crate) grown: Vec<Symbol>,
}

impl Lasting {
    pub(crate) fn new(program: &Program<'_>, survey: &Survey, trail: &mut Trail) -> Self {
        let (globals, is_collapsed, unwritten, exposure, grown) = Default::default();
        let foreign = Rc::new(Contents::spread(ALL, &Fact::foreign()));
        let mut lasting = Self { globals, is_collapsed, unwritten, foreign, exposure, grown };
        for symbol in program.module.symbols() {
            match &program.module.declaration(symbol).item {
                Item::Data(Data { secret: true, .. })
                | Item::Global(Global { secret: true, .. }) => {
                    let taint =
                        trail.source(format!("the global `{}`", program.module.name(symbol)));
                    lasting.set(survey, symbol, Contents::spread(ALL, &Fact::secret(taint)));
                }
                Item::Data(data) => {
                    lasting.globals[symbol] = Some(Rc::new(first_contents(program, symbol, data)));
                }
                Item::Global(_) | Item::Function(_) | Item::Alias(_) | Item::Tag(_) => {}
                Item::Table(_) | Item::Memory(_) | Item::Segment(_) => {}
            }
        }
        lasting
    }

    pub(crate) fn of(&self, object: Object) -> &Rc<Contents> {
        match object {
            Object::Symbol(symbol) => self.globals[symbol].as_ref().unwrap_or(&self.foreign),
            Object::Slot(..) | Object::Frame(_) | Object::Stack(_) => &self.unwritten,
            Object::Outside | Object::Pointee(_) | Object::Variadic(_) => &self.foreign,
        }
    }

    /// Adds what a run has left in a global.
    pub(crate) fn keep(&mut self, survey: &Survey, global: Symbol, left: &Contents) {
        // Every mutable global may hold any escaped pointer already, and that covers those which are dropped here.
        let portable = |fact: &Fact| Fact {
            targets: fact.targets.iter().copied().filter(|target| !target.is_local()).collect(),
            provenance: Provenance::ESCAPED,
            ..fact.blurred()
        };
        let old = Rc::clone(self.of(Object::Symbol(global)));
        let mut new = old.join(&left.map(portable), true);
        self.is_collapsed[global] |= new.size() > MAX_SIZE;
        if self.is_collapsed[global] {
            new = Contents::spread(ALL, &Fact::foreign().tainted(new.taint().doubted()));
        }
        if new != *old {
            self.set(survey, global, new);
        }
    }

    /// Notes a secret that a pointer of unknown origin may lead to.
    pub(crate) fn expose(&mut self, taint: Taint) {
        self.exposure.escaped.add(taint.doubted());
    }

    fn set(&mut self, survey: &Survey, global: Symbol, contents: Contents) {
        let (taint, usage) = (contents.taint().doubted(), &survey.symbols[global]);
        self.exposure.in_global.add(taint);
        if usage.escapes {
            self.expose(taint);
        }
        if usage.is_read_unchecked {
            self.exposure.read_by_callback.add(taint);
        }
        self.globals[global] = Some(Rc::new(contents));
        self.grown.push(global);
    }
}

/// The addresses in an initializer. Unless the data is constant and final, anything may have taken their place.
fn first_contents(program: &Program<'_>, symbol: Symbol, data: &Data) -> Contents {
    let is_certain = data.constant && program.address_resolution(symbol).is_known();
    let is_data = |symbol| program.module.signature(symbol).is_none();
    let held = data.initializer.pieces().iter().flat_map(Piece::symbols);
    let is_long = held.filter(|&symbol| is_data(symbol)).count() > MAX_TABLE;
    let filler = if is_certain && !is_long { Fact::default() } else { Fact::foreign() };
    let (mut contents, mut start) = (Contents::spread(ALL, &filler), 0);
    for piece in data.initializer.pieces() {
        let bytes = start..start + i128::from(piece.size(program.pointer_bits / 8));
        let held = match *piece {
            _ if is_long && piece.symbols().all(is_data) => None,
            Piece::Address(symbol, offset) if is_certain => {
                Some(program.address_of(symbol, offset))
            }
            // A difference, added to a pointer, leads to the data that it counts up to.
            Piece::Address(symbol, offset)
            | Piece::Difference(Difference { of: symbol, offset, .. }) => {
                Some(Fact::from_any([&program.address_of(symbol, offset), &filler]))
            }
            Piece::Bytes(_) | Piece::Zeros(_) | Piece::Scalar(..) => None,
        };
        if let Some(held) = held {
            contents.replace(&bytes, Contents::whole(bytes.clone(), &held));
        }
        start = bytes.end;
    }
    contents
}
