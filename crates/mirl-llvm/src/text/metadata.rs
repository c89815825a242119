//! The grammar of metadata, and the named metadata that mirl acts on.

use mirl_ir::Module;
use smallvec::SmallVec;

use super::outline::{Outline, module_flag_key};
use super::{Cursor, unescape};
use crate::debug::{Field, Node, Nodes};
use crate::error::{Error, Result};
use crate::index::apply_module_flag;
use crate::name::{Name, text_of};

/// The numbered nodes of a text.
#[derive(Debug)]
pub(super) struct NumberedNodes<'a> {
    text: &'a [u8],
    /// The number of each, and the offset after its `=`, sorted.
    nodes: Vec<(u64, usize)>,
}

impl<'a> NumberedNodes<'a> {
    pub(super) fn new(text: &'a [u8], mut nodes: Vec<(u64, usize)>) -> Self {
        nodes.sort_unstable();
        Self { text, nodes }
    }
}

impl Nodes for NumberedNodes<'_> {
    fn count(&self) -> usize {
        self.nodes.len()
    }

    /// LLVM numbers nodes without gaps.
    fn position(&self, number: u64) -> Option<usize> {
        match self.nodes.get(number as usize) {
            Some(&(own, _)) if own == number => Some(number as usize),
            _ => self.nodes.binary_search_by_key(&number, |&(own, _)| own).ok(),
        }
    }

    fn kind(&self, position: usize) -> &[u8] {
        Cursor::new(self.text, self.nodes[position].1).node_kind()
    }

    fn node(&self, position: usize) -> Result<Node<'_>> {
        self.node_in_place(self.nodes[position].1)
    }

    fn node_in_place(&self, offset: usize) -> Result<Node<'_>> {
        Cursor::new(self.text, offset).node()
    }
}

impl<'a> Cursor<'a> {
    /// Moves to the bracket that opens a node.
    #[inline]
    fn node_kind(&mut self) -> &'a [u8] {
        self.eat_keyword("distinct");
        if self.eat(b'!') { self.word() } else { b"" }
    }

    #[inline]
    fn node(&mut self) -> Result<Node<'a>> {
        let mut node = Node { kind: self.node_kind(), fields: SmallVec::new() };
        let close = if self.eat(b'{') { b'}' } else { self.expect(b'(').map(|()| b')')? };
        while self.next_item(node.fields.is_empty(), close)? {
            let word = self.peek_word();
            let key = if self.peek_at(word.len()) == b':' { word } else { b"" };
            self.advance(key.len() + usize::from(!key.is_empty()));
            node.fields.push((key, self.field()?));
        }
        Ok(node)
    }

    /// The name and the node of one attachment, such as `!dbg !7`.
    #[inline]
    pub(crate) fn attachment(&mut self) -> Result<(&'a [u8], Field<'static>)> {
        let mut ahead = *self;
        self.skip_attachment()?;
        let name = ahead.node_kind();
        let at = ahead.offset();
        Ok((
            name,
            match ahead.name(b'!') {
                Ok(Name::Number(number)) => Field::Reference(number),
                _ => Field::Node(at),
            },
        ))
    }

    /// Reads a field, up to the next comma or closing bracket.
    #[inline]
    pub(crate) fn field(&mut self) -> Result<Field<'a>> {
        let start = *self;
        let field = match (self.peek(), self.peek_at(1)) {
            (b'!', b'0'..=b'9') if let Name::Number(number) = self.name(b'!')? => {
                Field::Reference(number)
            }
            (b'!', b'{' | b'A'..=b'Z') => Field::Node(start.offset()),
            (b'"', _) => Field::Escaped(self.string()?),
            (b'0'..=b'9' | b'-', _) => Field::Number(self.integer()?),
            (b'A'..=b'Z', _) => Field::Words(b""),
            _ => Field::Absent,
        };
        self.skip_item()?;
        let spelling = || start.rest()[..self.offset() - start.offset()].trim_ascii();
        Ok(if let Field::Words(_) = field { Field::Words(spelling()) } else { field })
    }
}

/// `!wasm.custom_sections` lists pairs of a name and contents.
pub(super) fn add_custom_sections(outline: &Outline<'_>, module: &mut Module) -> Result<()> {
    for (at, pair) in listed_nodes(outline, b"wasm.custom_sections")? {
        let pair =
            pair.ok_or_else(|| Error::invalid(at, "a custom section must be two strings"))?;
        let (name, contents) = read_pair(pair)?;
        module.add_custom_section(text_of(&unescape(name), at)?, unescape(contents).into_owned());
    }
    Ok(())
}

pub(super) fn apply_module_flags(outline: &Outline<'_>, module: &mut Module) -> Result<()> {
    for (at, flag) in listed_nodes(outline, b"llvm.module.flags")? {
        let key = flag.and_then(module_flag_key);
        let mut key = key.ok_or_else(|| {
            Error::invalid(at, "a module flag must start with a number and a key")
        })?;
        let at = key.offset();
        apply_module_flag(module, key.string()?, at)?;
    }
    Ok(())
}

/// For each entry of some named metadata, its offset, and its node if the outline has kept that.
fn listed_nodes<'a>(
    outline: &Outline<'a>,
    name: &'a [u8],
) -> Result<Vec<(usize, Option<Cursor<'a>>)>> {
    let mut nodes = Vec::new();
    let Some(mut list) = outline.metadata.get(&Name::Text(name)).copied() else { return Ok(nodes) };
    list.expect(b'!')?;
    list.expect(b'{')?;
    while list.next_item(nodes.is_empty(), b'}')? {
        nodes.push((list.offset(), outline.metadata.get(&list.name(b'!')?).copied()));
    }
    Ok(nodes)
}

fn read_pair(mut cursor: Cursor<'_>) -> Result<(&[u8], &[u8])> {
    let mut string_after = |punctuation: &[u8]| {
        punctuation.iter().try_for_each(|&byte| cursor.expect(byte))?;
        cursor.string()
    };
    Ok((string_after(b"!{!")?, string_after(b",!")?))
}
