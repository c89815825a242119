//! The grammar of a metadata node: a tuple, or a kind with fields.

use smallvec::SmallVec;

use crate::error::Result;
use crate::syntax::{Cursor, Name, unescape};

/// What a field holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Field<'a> {
    /// It is not there, is `null`, or is of no use to mirl.
    #[default]
    Absent,
    /// `!7`
    Reference(u64),
    /// A node that is written in place, at this offset.
    Node(usize),
    /// The lowest 64 bits.
    Number(u64),
    /// With its escapes.
    Text(&'a [u8]),
    /// A keyword, or several with bars between them.
    Words(&'a [u8]),
}

#[derive(Debug, Default)]
pub(crate) struct Node<'a> {
    /// Empty for a tuple.
    pub(crate) kind: &'a [u8],
    /// Those of a tuple or an expression have empty keys.
    fields: SmallVec<[(&'a [u8], Field<'a>); 6]>,
}

/// Moves to the bracket that opens a node.
#[inline]
pub(super) fn kind<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    cursor.eat_keyword("distinct");
    if cursor.eat(b'!') { cursor.word() } else { b"" }
}

impl<'a> Node<'a> {
    #[inline]
    pub(super) fn read(mut cursor: Cursor<'a>) -> Result<Self> {
        let mut node = Self { kind: kind(&mut cursor), fields: SmallVec::new() };
        let close = if cursor.eat(b'{') { b'}' } else { cursor.expect(b'(').map(|()| b')')? };
        while cursor.next_item(node.fields.is_empty(), close)? {
            let word = cursor.peek_word();
            let key = if cursor.peek_at(word.len()) == b':' { word } else { b"" };
            cursor.advance(key.len() + usize::from(!key.is_empty()));
            node.fields.push((key, Field::read(&mut cursor)?));
        }
        Ok(node)
    }

    #[inline]
    pub(crate) fn get(&self, key: &str) -> Field<'a> {
        self.fields
            .iter()
            .find(|(own, _)| *own == key.as_bytes())
            .map_or(Field::Absent, |&(_, field)| field)
    }

    pub(super) fn items(&self) -> impl Iterator<Item = Field<'a>> {
        self.fields.iter().map(|&(_, field)| field)
    }

    #[inline]
    pub(super) fn number(&self, key: &str) -> Option<u64> {
        if let Field::Number(number) = self.get(key) { Some(number) } else { None }
    }

    /// A line or a column; zero if there is none.
    #[inline]
    pub(crate) fn small(&self, key: &str) -> u32 {
        self.number(key).and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    pub(super) fn word(&self, key: &str) -> &'a [u8] {
        if let Field::Words(words) = self.get(key) { words } else { b"" }
    }

    pub(super) fn has_flag(&self, flag: &str) -> bool {
        self.word("flags")
            .split(|&byte| byte == b'|')
            .any(|own| own.trim_ascii() == flag.as_bytes())
    }

    /// Bytes that are not UTF-8 become replacement characters.
    pub(super) fn text(&self, key: &str) -> String {
        let Field::Text(spelling) = self.get(key) else { return String::new() };
        String::from_utf8_lossy(&unescape(spelling)).into_owned()
    }
}

impl<'a> Cursor<'a> {
    /// The name and the node of one attachment, such as `!dbg !7`.
    #[inline]
    pub(crate) fn attachment(&mut self) -> Result<(&'a [u8], Field<'a>)> {
        let mut ahead = *self;
        self.skip_attachment()?;
        let name = kind(&mut ahead);
        let at = ahead.offset();
        Ok((
            name,
            match ahead.name(b'!') {
                Ok(Name::Number(number)) => Field::Reference(number),
                _ => Field::Node(at),
            },
        ))
    }
}

impl<'a> Field<'a> {
    /// Reads up to the next comma or closing bracket.
    #[inline]
    pub(crate) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let start = *cursor;
        let field = match (cursor.peek(), cursor.peek_at(1)) {
            (b'!', b'0'..=b'9') if let Name::Number(number) = cursor.name(b'!')? => {
                Self::Reference(number)
            }
            (b'!', b'{' | b'A'..=b'Z') => Self::Node(start.offset()),
            (b'"', _) => Self::Text(cursor.string()?),
            (b'0'..=b'9' | b'-', _) => Self::Number(cursor.integer()?),
            (b'A'..=b'Z', _) => Self::Words(b""),
            _ => Self::Absent,
        };
        cursor.skip_item()?;
        let spelling = || start.rest()[..cursor.offset() - start.offset()].trim_ascii();
        Ok(if let Self::Words(_) = field { Self::Words(spelling()) } else { field })
    }
}
