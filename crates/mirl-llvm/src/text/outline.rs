//! Cuts a file into its top-level entities, without reading them.
//!
//! Invariant: an entity starts a line, and its cursor's text ends where the next entity starts. Whoever
//! reads one checks that nothing is left over, so no text is ever passed over by mistake.
//! Cost: a search for line ends between entities, and one for braces inside bodies.

use memchr::{memchr, memchr2_iter};
use mirl_text::{last_line_end, line_length};
use rustc_hash::FxHashMap;

use super::{Cursor, unescape};
use crate::error::{Cause, Error, Result};
use crate::index::admit_module_assembly;
use crate::name::Name;
use crate::vocabulary::Class;

/// `name = ...`, with the cursor after the `=`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Named<'a> {
    pub(super) name: Name<'a>,
    pub(super) at: usize,
    pub(super) cursor: Cursor<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FunctionText<'a> {
    pub(super) name: Name<'a>,
    pub(super) at: usize,
    /// After `declare` or `define`, up to the body.
    pub(super) header: Cursor<'a>,
    /// From the `{` to the `}`.
    pub(super) body: Option<Cursor<'a>>,
}

#[derive(Debug, Default)]
pub(super) struct Outline<'a> {
    /// After each `target`.
    pub(super) targets: Vec<Cursor<'a>>,
    pub(super) types: Vec<Named<'a>>,
    pub(super) globals: Vec<Named<'a>>,
    pub(super) functions: Vec<FunctionText<'a>>,
    pub(super) attribute_groups: Vec<Named<'a>>,
    /// The named metadata, and the nodes that may be custom sections or module flags. Each is after its `=`.
    pub(super) metadata: FxHashMap<Name<'a>, Cursor<'a>>,
    /// One more than the highest number of a node.
    pub(super) node_limit: u64,
    /// The number of each node, and the offset after its `=`, if debug info are wanted.
    pub(super) nodes: Option<Vec<(u64, usize)>>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(text: &'a [u8], keeps_nodes: bool) -> Result<Self> {
        let mut scanner = Scanner { text, cursor: Cursor::new(text, start_of_text(text)?) };
        let mut outline = Self { nodes: keeps_nodes.then(Vec::new), ..Self::default() };
        let mut last = scanner.cursor;
        while !scanner.cursor.at_end() {
            last = scanner.cursor;
            outline.add_entity(&mut scanner)?;
        }
        check_complete(last)?;
        Ok(outline)
    }

    fn add_entity(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = scanner.cursor;
        match start.peek() {
            b'%' => self.types.push(scanner.named(b'%')?),
            b'@' => self.globals.push(scanner.named(b'@')?),
            b'$' => check_comdat(scanner.named(b'$')?.cursor)?,
            b'!' => self.add_metadata(&mut scanner.cursor)?,
            b'^' => scanner.cursor.skip_line(),
            _ => match scanner.cursor.word() {
                b"define" => self.functions.push(scanner.definition(start.offset())?),
                b"declare" => self.functions.push(scanner.declaration(start.offset())?),
                b"attributes" => self.attribute_groups.push(scanner.named(b'#')?),
                b"target" => self.targets.push(scanner.rest_of_entity()),
                b"module" => check_module_asm(scanner.rest_of_entity())?,
                b"source_filename" | b"uselistorder" | b"uselistorder_bb" => {
                    scanner.cursor.skip_line();
                }
                _ => return Err(start.expected("a definition or a declaration")),
            },
        }
        Ok(())
    }

    fn add_metadata(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (at, mut node) = (cursor.offset(), *cursor);
        cursor.skip_line();
        let name = node.name(b'!')?;
        node.expect(b'=')?;
        let is_kept = match name {
            Name::Text(word) => Class::NamedMetadata.admit(word, at).map(|()| true)?,
            Name::Number(number) => {
                self.node_limit = self.node_limit.max(number.saturating_add(1));
                self.nodes.iter_mut().for_each(|nodes| nodes.push((number, node.offset())));
                node.rest().starts_with(b"!{!\"") || module_flag_key(node).is_some()
            }
        };
        self.metadata.extend(is_kept.then_some((name, node)));
        Ok(())
    }
}

/// The offset after a byte order mark, if the file is UTF-8 text at all.
fn start_of_text(text: &[u8]) -> Result<usize> {
    match text {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, ..] | [0, 1..=127, ..] => {
            Err(Error::new(0, Cause::Utf16))
        }
        _ => Ok(mirl_text::start(text)),
    }
}

/// The place of the key, if `node` starts as a module flag does.
pub(super) fn module_flag_key(mut node: Cursor<'_>) -> Option<Cursor<'_>> {
    let has_behaviour = node.eat(b'!')
        && node.eat(b'{')
        && node.eat_keyword("i32")
        && !node.word().is_empty()
        && node.eat(b',');
    (has_behaviour && node.eat(b'!') && node.peek() == b'"').then_some(node)
}

/// Finds a cut in the last entity of a file, if that is of a kind that nothing else may read to its end.
fn check_complete(mut entity: Cursor<'_>) -> Result<()> {
    if !matches!(
        (entity.peek(), entity.peek_word()),
        (b'!' | b'^', _) | (_, b"declare" | b"source_filename")
    ) {
        return Ok(());
    }
    // An entry of a summary may be a bare number.
    let mut needs_brackets = entity.peek() != b'^';
    while !entity.at_end() {
        match entity.peek() {
            b'(' => entity.skip_brackets(b'(', b')')?,
            b'{' => entity.skip_brackets(b'{', b'}')?,
            b'"' => _ = entity.string()?,
            _ => {
                entity.skip_token()?;
                continue;
            }
        }
        needs_brackets = false;
    }
    if needs_brackets { Err(entity.expected("the rest of the file")) } else { Ok(()) }
}

fn check_comdat(mut cursor: Cursor<'_>) -> Result<()> {
    cursor.expect_keyword("comdat")?;
    if !cursor.eat_keyword("any") {
        return Err(cursor.unsupported("the kind of comdat"));
    }
    cursor.expect_end()
}

fn check_module_asm(mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.offset();
    cursor.expect_keyword("asm")?;
    admit_module_assembly(&unescape(cursor.string()?), at)?;
    cursor.expect_end()
}

struct Scanner<'a> {
    text: &'a [u8],
    cursor: Cursor<'a>,
}

impl<'a> Scanner<'a> {
    /// A cursor on the text from `start` to `end`.
    fn between(&self, start: usize, end: usize) -> Cursor<'a> {
        Cursor::new(&self.text[..end], start)
    }

    /// Takes the rest of this line, and the lines that carry it on.
    fn rest_of_entity(&mut self) -> Cursor<'a> {
        let start = self.cursor.offset();
        self.cursor.skip_line();
        while !self.cursor.at_end() && !starts_entity(self.cursor) {
            self.cursor.skip_line();
        }
        self.between(start, self.cursor.offset())
    }

    fn named(&mut self, sigil: u8) -> Result<Named<'a>> {
        let at = self.cursor.offset();
        let name = self.cursor.name(sigil)?;
        self.cursor.expect(b'=')?;
        Ok(Named { name, at, cursor: self.rest_of_entity() })
    }

    fn declaration(&mut self, at: usize) -> Result<FunctionText<'a>> {
        let header = self.rest_of_entity();
        let name = take_function_name(&mut { header })?;
        Ok(FunctionText { name, at, header, body: None })
    }

    fn definition(&mut self, at: usize) -> Result<FunctionText<'a>> {
        let start = self.cursor.offset();
        let name = take_function_name(&mut self.cursor)?;
        self.cursor.skip_brackets(b'(', b')')?;
        while self.cursor.peek() != b'{' {
            match self.cursor.peek() {
                b'!' => self.cursor.skip_attachment()?,
                _ if self.cursor.at_end() => return Err(self.cursor.expected("a body")),
                _ => self.cursor.skip_token()?,
            }
        }
        let open = self.cursor.offset();
        let length = body_length(self.cursor.rest());
        let end = open + length.ok_or_else(|| self.cursor.invalid("this body is never closed"))?;
        self.cursor = self.cursor.moved_to(end);
        let (header, body) = (self.between(start, open), self.between(open, end));
        Ok(FunctionText { name, at, header, body: Some(body) })
    }
}

fn starts_entity(mut cursor: Cursor<'_>) -> bool {
    match cursor.peek() {
        sigil @ (b'%' | b'@' | b'$' | b'!' | b'^') => {
            cursor.name(sigil).is_ok() && cursor.peek() == b'='
        }
        _ => matches!(
            cursor.peek_word(),
            b"define"
                | b"declare"
                | b"attributes"
                | b"target"
                | b"module"
                | b"source_filename"
                | b"uselistorder"
                | b"uselistorder_bb"
        ),
    }
}

fn take_function_name<'a>(cursor: &mut Cursor<'a>) -> Result<Name<'a>> {
    while cursor.peek() != b'@' && !cursor.at_end() {
        cursor.skip_token()?;
    }
    cursor.name(b'@')
}

/// The length of the body that `text` starts with. Braces are rare, so only their lines are looked at.
fn body_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0usize;
    let mut settled = 0;
    for brace in memchr2_iter(b'{', b'}', text) {
        if brace < settled {
            continue;
        }
        if let Some(end) = end_of_string_or_comment(text, settled, brace) {
            settled = end;
            continue;
        }
        settled = brace + 1;
        depth = if text[brace] == b'{' { depth + 1 } else { depth - 1 };
        if depth == 0 {
            return Some(settled);
        }
    }
    None
}

/// The end of the string or comment that holds `place`, if one does. None holds `from`.
pub(super) fn end_of_string_or_comment(text: &[u8], from: usize, place: usize) -> Option<usize> {
    let line = last_line_end(&text[from..place]).map_or(from, |last| from + last);
    let mut quoted = false;
    for &byte in &text[line..place] {
        match byte {
            b'"' => quoted = !quoted,
            b';' if !quoted => return Some(place + line_length(&text[place..])),
            _ => {}
        }
    }
    quoted.then(|| memchr(b'"', &text[place..]).map_or(text.len(), |end| place + end + 1))
}
