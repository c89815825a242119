//! Reads the debug info within a body.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Parser;
use super::cursor::{Cursor, Name};
use super::resolve::{Draft, Local};
use crate::body::Origin;
use crate::debug::body_info::{Base, BodyDebugInfo, Site, StackLocation, ValueLocation};
use crate::debug::{InlinedCall, Location, Part};
use crate::notes::{Anchor, DebugEntry};
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::{Block, Slot, Value};

/// The debug info of a body, until all its names are known.
#[derive(Default)]
pub(super) struct DraftDebugInfo<'a> {
    info: Box<BodyDebugInfo>,
    /// Whether the body states any.
    are_stated: bool,
    /// The location of the coming instructions, and its line until one has come.
    location: Option<Location>,
    location_line: Option<Cursor<'a>>,
    calls: FxHashMap<Cow<'a, str>, InlinedCall>,
    /// The name that each of these bindings starts from.
    bases: Vec<(Block, usize, Name<'a>)>,
    /// The slot of each stack location.
    slots: Vec<Name<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn at_body_fact(&self) -> bool {
        self.at.kind() == Kind::DebugEntry
            || self.at.kind() == Kind::Word && self.at.text().starts_with("debug.")
    }

    pub(super) fn body_fact(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        draft.debug_info.are_stated = true;
        let anchor = match self.at.text() {
            "debug.at" => {
                self.at.advance();
                draft.debug_info.location =
                    (!self.at.eat("none")).then(|| self.location(&draft.debug_info)).transpose()?;
                draft.debug_info.location_line = Some(start);
                return Ok(());
            }
            "debug.slot" => self.stack_location(&mut draft.debug_info)?,
            "debug.value" | "debug.address" => {
                let block = draft.open_block(start)?;
                self.binding(&mut draft.debug_info, block)?
            }
            _ if start.kind() == Kind::DebugEntry => self.inlined_call(draft)?,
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
        let DraftDebugInfo { info, location, location_line, .. } = &mut draft.debug_info;
        info.add_site(Site { text: Origin::at(offset), location: *location });
        *location = location.filter(|_| !ends_block);
        if let Some(line) = location_line.take() {
            self.mark(line, Some(draft.function), Anchor::Location(inst));
        }
    }

    fn inlined_call(&mut self, draft: &mut Draft<'a>) -> Parsed<Anchor> {
        let name = self.at.name(Kind::DebugEntry, "a name")?;
        self.at.expect("=")?;
        self.at.expect("debug.call")?;
        let location = self.location(&draft.debug_info)?;
        let call = draft.debug_info.info.calls.push(location);
        if draft.debug_info.calls.insert(name.text.clone(), call).is_some() {
            return Err(name.error(Cause::Duplicate));
        }
        draft.body.notes_mut().debug_names.insert(DebugEntry::Call(call), name.text.into());
        Ok(Anchor::DebugEntry(DebugEntry::Call(call)))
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
        let name = self.at.name(Kind::DebugEntry, "a call, such as `!name`")?;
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

    fn stack_location(&mut self, draft: &mut DraftDebugInfo<'a>) -> Parsed<Anchor> {
        let part = self.part(draft)?;
        draft.slots.push(self.at.name(Kind::Local, "a slot")?);
        draft.info.stack_locations.push(StackLocation {
            part,
            slot: Slot::from_bits(0),
            offset: self.at.displacement()?.unwrap_or(0),
        });
        Ok(Anchor::StackLocation(draft.slots.len() - 1))
    }

    fn binding(&mut self, draft: &mut DraftDebugInfo<'a>, block: Block) -> Parsed<Anchor> {
        let (is_address, position) =
            (self.at.text() == "debug.address", draft.info.bindings[block].len());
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
        draft.info.bind(
            block,
            part,
            offset.map(|offset| ValueLocation { base: Base::Zero, offset, is_address }),
        );
        Ok(Anchor::Binding(block, position))
    }
}

impl Draft<'_> {
    pub(super) fn resolve_debug_info(&mut self) -> Parsed<()> {
        let DraftDebugInfo { mut info, are_stated, bases, slots, .. } =
            std::mem::take(&mut self.debug_info);
        for (block, position, name) in bases {
            let base = match self.local(&name)? {
                Local::Value(value) => Base::Value(value),
                Local::Slot(slot) => Base::Slot(slot),
            };
            info.bindings[block][position]
                .location
                .iter_mut()
                .for_each(|location| location.base = base);
        }
        for (stored, name) in info.stack_locations.iter_mut().zip(slots) {
            let Local::Slot(slot) = self.local(&name)? else {
                return Err(name.error(|name| Cause::WrongFact(name, "a slot")));
            };
            stored.slot = slot;
        }
        if are_stated {
            self.body.adopt_debug_info(info);
        }
        Ok(())
    }
}
