//! Writes the debug info within a body.

use super::body::BodyPrinter;
use super::debug_info::clause;
use super::displaced;
use super::page::Page;
use crate::debug::body_info::{Base, Binding, BodyDebugInfo};
use crate::debug::{InlinedCall, Location, Part};
use crate::notes::{Anchor, DebugEntry};
use crate::opcode::Properties;
use crate::{Block, Value};

/// How far the debug info of a block has been written.
#[derive(Default)]
pub(super) struct Progress {
    bindings: usize,
    location: Option<Location>,
}

impl BodyPrinter<'_> {
    /// What stands before the first block.
    pub(super) fn calls_and_homes(&self, page: &mut Page<'_>) {
        let Some(info) = &self.body.debug_info else { return };
        for (call, location) in &info.calls {
            let entry = DebugEntry::Call(call);
            page.line(
                Anchor::DebugEntry(entry),
                &format!("{} = debug.call {}", self.calls.get(entry), self.location(location)),
            );
        }
        for (position, stored) in info.stack_locations.iter().enumerate() {
            let place = displaced(self.slot_name(stored.slot), stored.offset);
            page.line(
                Anchor::StackLocation(position),
                &format!("debug.slot {}, {place}", self.part(stored.part)),
            );
        }
    }

    /// What stands before `inst`.
    pub(super) fn debug_info_before(
        &self,
        page: &mut Page<'_>,
        block: Block,
        inst: Value,
        written: &mut Progress,
    ) {
        let Some(info) = &self.body.debug_info else { return };
        let (origin, mut rest) =
            (self.body.origin(inst), &info.bindings[block][written.bindings..]);
        let is_last = self.body.opcode(inst).is(Properties::TERMINATES);
        for binding in if is_last { rest } else { BodyDebugInfo::take_due(&mut rest, origin) } {
            page.line(Anchor::Binding(block, written.bindings), &self.binding(binding));
            written.bindings += 1;
        }
        let location = info.location(origin);
        if std::mem::replace(&mut written.location, location) != location
            || page.has_comments(Anchor::Location(inst))
        {
            let text = location.map_or("none".to_owned(), |location| self.location(&location));
            page.line(Anchor::Location(inst), &format!("debug.at {text}"));
        }
    }

    fn binding(&self, Binding { part, location, .. }: &Binding) -> String {
        let Some(location) = location else {
            return format!("debug.value {}, any", self.part(*part));
        };
        let sum = match location.base {
            Base::Zero => location.offset.to_string(),
            Base::Value(value) => displaced(self.value_name(value), location.offset),
            Base::Slot(slot) => displaced(self.slot_name(slot), location.offset),
        };
        format!(
            "debug.{} {}, {sum}",
            if location.is_address { "address" } else { "value" },
            self.part(*part)
        )
    }

    fn location(&self, &Location { scope, line, column, file, inlined_at }: &Location) -> String {
        let names = &self.printer.debug_names;
        let column = if column == 0 { String::new() } else { format!(":{column}") };
        let file = clause("in", file, |file| names.get(DebugEntry::File(file)));
        format!(
            "{} {line}{column}{file}{}",
            names.get(DebugEntry::Scope(scope)),
            self.inlined_at(inlined_at)
        )
    }

    fn part(&self, Part { variable, bytes, inlined_at }: Part) -> String {
        let bytes = clause("bytes", bytes, |(offset, size)| format!("{offset} {size}"));
        format!(
            "{}{bytes}{}",
            self.printer.debug_names.get(DebugEntry::Variable(variable)),
            self.inlined_at(inlined_at)
        )
    }

    fn inlined_at(&self, call: Option<InlinedCall>) -> String {
        clause("inlined", call, |call| self.calls.get(DebugEntry::Call(call)))
    }
}
