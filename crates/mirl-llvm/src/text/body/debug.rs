//! The attachments of instructions, and debug records. Both are skipped unless debug info is wanted.

use smallvec::SmallVec;

use super::Parser;
use super::locals::Locals;
use crate::error::Result;
use crate::name::Name;
use crate::text::Cursor;
use crate::translate::{DebugOperand, DebugRecord, RecordKind, SourcePlace};

impl Parser<'_> {
    /// Reads what is attached to the instruction whose text starts with `first`.
    #[inline]
    pub(super) fn read_attachments(&mut self, first: &[u8]) -> Result<()> {
        let Some(describer) = &mut self.out.describer else {
            return self.cursor.skip_attachments();
        };
        let mut place = SourcePlace::default();
        while self.cursor.eat(b',') {
            match self.cursor.attachment()? {
                (b"dbg", location) => place = describer.place(location)?,
                (b"DIAssignID", id) => describer.assignment(id, first.starts_with(b"alloca")),
                _ => {}
            }
        }
        describer.instruction(self.out.code.at, place)
    }

    pub(super) fn read_record(&mut self) -> Result<()> {
        let (name, cursor) = (self.cursor.name(b'#')?, &mut self.cursor);
        let Some(describer) = &mut self.out.describer else {
            return cursor.skip_brackets(b'(', b')');
        };
        let mut fields = SmallVec::<[_; 7]>::new();
        cursor.expect(b'(')?;
        while cursor.next_item(fields.is_empty(), b')')? {
            fields.push((*cursor, cursor.field()?));
        }
        let [(first, _), (_, variable), (_, expression), ref between @ .., (_, location)] =
            fields[..]
        else {
            return Ok(());
        };
        let kind = match (name, between) {
            (Name::Text(b"dbg_value"), []) => RecordKind::Value,
            (Name::Text(b"dbg_declare"), []) => RecordKind::Declare,
            (Name::Text(b"dbg_assign"), &[(_, id), (address, _), (_, expression)]) => {
                RecordKind::Assign { id, address: operand(address, &mut self.locals), expression }
            }
            _ => RecordKind::Other,
        };
        let (operand, place) = (operand(first, &mut self.locals), describer.place(location)?);
        describer.record(self.out.block, DebugRecord { kind, operand, variable, expression, place })
    }
}

fn operand<'a>(mut cursor: Cursor<'a>, locals: &mut Locals<'a>) -> Option<DebugOperand> {
    let ty = cursor.leaf_type().ok()?;
    let bits = match (cursor.peek(), cursor.peek_word()) {
        (b'%', _) => return Some(DebugOperand::Local(locals.mention(cursor.name(b'%').ok()?))),
        (_, b"null" | b"false") => 0,
        (_, b"true") => 1,
        (b'0'..=b'9' | b'-', _) if ty.is_int() => cursor.integer().ok()?,
        (b'0'..=b'9' | b'-', _) if ty.is_float() => cursor.float(ty).ok()? as u64,
        _ => return None,
    };
    DebugOperand::constant(ty, bits)
}
