//! Reads the debug info within a body.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Parser;
use super::cursor::{Cursor, Name};
use super::resolve::{Draft, Local};
use crate::body::Origin;
use crate::debug::body_info::{Base, BodyDebugInfo, Site, StackLocation, ValueLocation};
use crate::debug::{InlinedCall, Location, Part};
use crate::notes::{Anchor, Fact};
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::{Block, Slot, Value};

/// The facts of a body, until all its names are known.
#[derive(Default)]
pub(super) struct DraftDebugInfo<'a> {
    facts: Box<BodyDebugInfo>,
    /// Whether the body states any.
    are_stated: bool,
    /// The location of the coming instructions, and its line until one has come.
    location: Option<Location>,
    location_line: Option<Cursor<'a>>,
    calls: FxHashMap<Cow<'a, str>, InlinedCall>,
    /// The name that each of these bindings starts from.
    bases: Vec<(Block, usize, Name<'a>)>,
    /// The slot of each home.
    slots: Vec<Name<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn at_body_fact(&self) -> bool {
        self.at.kind() == Kind::Fact
            || self.at.kind() == Kind::Word && self.at.text().starts_with("debug.")
    }

    pub(super) fn body_fact(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        draft.facts.are_stated = true;
        let anchor = match self.at.text() {
            "debug.at" => {
                self.at.advance();
                draft.facts.location =
                    (!self.at.eat("none")).then(|| self.location(&draft.facts)).transpose()?;
                draft.facts.location_line = Some(start);
                return Ok(());
            }
            "debug.slot" => self.home(&mut draft.facts)?,
            "debug.value" | "debug.address" => {
                let block = draft.open_block(start)?;
                self.binding(&mut draft.facts, block)?
            }
            _ if start.kind() == Kind::Fact => self.inlined_call(draft)?,
            _ => {
                return Err(
                    start.expected("`debug.at`, `debug.value`, `debug.address` or `debug.slot`")
                );
            }
        };
        self.mark(start, Some(draft.function), anchor);
        Ok(())
    }

    /// Gives an instruction, which starts at `offset`, the location that was stated last in its block.
    pub(super) fn add_site(
        &mut self,
        draft: &mut Draft<'a>,
        inst: Value,
        offset: usize,
        ends_block: bool,
    ) {
        let DraftDebugInfo { facts, location, location_line, .. } = &mut draft.facts;
        facts.add_site(Site { text: Origin::at(offset), location: *location });
        *location = location.filter(|_| !ends_block);
        if let Some(line) = location_line.take() {
            self.mark(line, Some(draft.function), Anchor::Location(inst));
        }
    }

    fn inlined_call(&mut self, draft: &mut Draft<'a>) -> Parsed<Anchor> {
        let name = self.at.name(Kind::Fact, "a name")?;
        self.at.expect("=")?;
        self.at.expect("debug.call")?;
        let location = self.location(&draft.facts)?;
        let call = draft.facts.facts.calls.push(location);
        if draft.facts.calls.insert(name.text.clone(), call).is_some() {
            return Err(name.error(Cause::Duplicate));
        }
        draft.body.notes_mut().fact_names.insert(Fact::Call(call), name.text.into());
        Ok(Anchor::Fact(Fact::Call(call)))
    }

    fn location(&mut self, draft: &DraftDebugInfo<'a>) -> Parsed<Location> {
        let (scope, line) = (self.debug_scope()?, self.at.number()?);
        let column = if self.at.eat(":") { self.at.number()? } else { 0 };
        let file = self.at.eat("in").then(|| self.debug_file()).transpose()?;
        Ok(Location { scope, line, column, file, inlined_at: self.inlined_at(draft)? })
    }

    fn inlined_at(&mut self, draft: &DraftDebugInfo<'a>) -> Parsed<Option<InlinedCall>> {
        if !self.at.eat("inlined") {
            return Ok(None);
        }
        let name = self.at.name(Kind::Fact, "a call, such as `!name`")?;
        let call = draft.calls.get(&name.text).copied();
        call.map(Some).ok_or_else(|| {
            name.error(|name| Cause::WrongFact(name, "a call that this body defines further up"))
        })
    }

    /// The word that starts a statement, the part that it is about, and the comma.
    fn part(&mut self, draft: &DraftDebugInfo<'a>) -> Parsed<Part> {
        self.at.advance();
        let part = Part {
            variable: self.debug_variable()?,
            bytes: self.pair_after("bytes")?,
            inlined_at: self.inlined_at(draft)?,
        };
        self.at.expect(",").map(|()| part)
    }

    fn home(&mut self, draft: &mut DraftDebugInfo<'a>) -> Parsed<Anchor> {
        let part = self.part(draft)?;
        draft.slots.push(self.at.name(Kind::Local, "a slot")?);
        draft.facts.homes.push(StackLocation {
            part,
            slot: Slot::from_bits(0),
            offset: self.at.displacement()?.unwrap_or(0),
        });
        Ok(Anchor::StackLocation(draft.slots.len() - 1))
    }

    fn binding(&mut self, draft: &mut DraftDebugInfo<'a>, block: Block) -> Parsed<Anchor> {
        let (is_address, position) =
            (self.at.text() == "debug.address", draft.facts.bindings[block].len());
        let part = self.part(draft)?;
        let offset = match self.at.kind() {
            Kind::Number => Some(self.at.number::<i128>()? as i64),
            _ if self.at.eat("any") => None,
            _ => {
                draft.bases.push((
                    block,
                    position,
                    self.at.name(Kind::Local, "a value, a slot, a whole number or `any`")?,
                ));
                Some(self.at.displacement()?.unwrap_or(0))
            }
        };
        draft.facts.bind(
            block,
            part,
            offset.map(|offset| ValueLocation { base: Base::Zero, offset, is_address }),
        );
        Ok(Anchor::Binding(block, position))
    }
}

impl Draft<'_> {
    pub(super) fn resolve_debug_info(&mut self) -> Parsed<()> {
        let DraftDebugInfo { mut facts, are_stated, bases, slots, .. } =
            std::mem::take(&mut self.facts);
        for (block, position, name) in bases {
            let base = match self.local(&name)? {
                Local::Value(value) => Base::Value(value),
                Local::Slot(slot) => Base::Slot(slot),
            };
            facts.bindings[block][position].holder.iter_mut().for_each(|holder| holder.base = base);
        }
        for (home, name) in facts.homes.iter_mut().zip(slots) {
            let Local::Slot(slot) = self.local(&name)? else {
                return Err(name.error(|name| Cause::WrongFact(name, "a slot")));
            };
            home.slot = slot;
        }
        if are_stated {
            self.body.adopt_debug_info(facts);
        }
        Ok(())
    }
}
