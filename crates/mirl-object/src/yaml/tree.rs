//! One YAML document, as a flat list of nodes that know their place in the text.
//!
//! Invariant: a node is followed by all that it contains, so nothing recurses however deep the text nests.

use std::borrow::Cow;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::error::{Fault, Position, YamlError};

const TAG: &str = "WASM";

pub(super) struct Tree<'t>(Vec<Entry<'t>>);

struct Entry<'t> {
    shape: Shape<'t>,
    line: u32,
    column: u32,
    /// How many entries this entry and its contents take.
    extent: usize,
}

enum Shape<'t> {
    Scalar { text: Cow<'t, str>, is_plain: bool },
    Sequence,
    Mapping,
}

/// Reads the documents of a text in their order, and nothing after the last that is asked for.
pub(super) struct Documents<'t> {
    text: &'t str,
    parser: Parser<'t, StrInput<'t>>,
    /// Where the last event starts.
    at: Position,
}

impl<'t> Documents<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, parser: Parser::new_from_str(text), at: Position { line: 1, column: 1 } }
    }

    /// The document of that `number`, counted from 1, which must describe a file.
    pub(super) fn wasm(&mut self, number: usize) -> Result<Tree<'t>, YamlError> {
        let mut count = 0;
        while count != number || count == 0 {
            if !self.start_next()? {
                return Err(self.at.error(Fault::NoDocument { wanted: number, count }));
            }
            count += 1;
        }
        let start = self.at;
        self.read(TAG)?.ok_or_else(|| start.error(Fault::Expected("a mapping after `--- !WASM`")))
    }

    /// The next document, if it has this tag.
    pub(super) fn following(&mut self, tag: &str) -> Result<Option<Tree<'t>>, YamlError> {
        if self.text.contains(&["!", tag].concat()) && self.start_next()? {
            self.read(tag)
        } else {
            Ok(None)
        }
    }

    /// Goes past the start of the next document, if there is one.
    fn start_next(&mut self) -> Result<bool, YamlError> {
        loop {
            match self.event()? {
                Event::DocumentStart(_) => return Ok(true),
                Event::StreamEnd => return Ok(false),
                _ => {}
            }
        }
    }

    /// The rest of the present document, if it is a mapping with this tag.
    fn read(&mut self, tag: &str) -> Result<Option<Tree<'t>>, YamlError> {
        let (mut entries, mut open) = (Vec::<Entry<'_>>::new(), Vec::new());
        loop {
            let event = self.event()?;
            let is_tagged =
                matches!(&event, Event::MappingStart(_, Some(own)) if own.suffix == tag);
            let shape = match event {
                _ if entries.is_empty() && !is_tagged => return Ok(None),
                Event::Scalar(text, style, ..) => {
                    Shape::Scalar { text, is_plain: style == ScalarStyle::Plain }
                }
                Event::SequenceStart(..) => Shape::Sequence,
                Event::MappingStart(..) => Shape::Mapping,
                Event::SequenceEnd | Event::MappingEnd => {
                    let start: usize = open.pop().unwrap_or(0);
                    entries[start].extent = entries.len() - start;
                    continue;
                }
                Event::Alias(_) => {
                    return Err(self.at.error(Fault::Expected("a value, not an alias")));
                }
                Event::DocumentEnd | Event::StreamEnd => return Ok(Some(Tree(entries))),
                _ => continue,
            };
            open.extend((!matches!(shape, Shape::Scalar { .. })).then_some(entries.len()));
            let (line, column) = (self.at.line as u32, self.at.column as u32);
            entries.push(Entry { shape, line, column, extent: 1 });
        }
    }

    fn event(&mut self) -> Result<Event<'t>, YamlError> {
        let Some(event) = self.parser.next() else { return Ok(Event::StreamEnd) };
        let (mut event, span) = event.map_err(|error| {
            let fault = match error.info() {
                info if info.starts_with("tabs disallowed") => Fault::Tab,
                info => Fault::Syntax(info.to_owned()),
            };
            position(error.marker()).error(fault)
        })?;
        self.at = position(&span.start);
        // The parser reports a value that is left out as `~`.
        if let Event::Scalar(text, ScalarStyle::Plain, ..) = &mut event
            && span.is_empty()
        {
            *text = "".into();
        }
        Ok(event)
    }
}

impl Tree<'_> {
    pub(super) fn root(&self) -> Node<'_> {
        Node(&self.0)
    }
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}

/// An entry, followed by its contents.
#[derive(Clone, Copy)]
pub(super) struct Node<'t>(&'t [Entry<'t>]);

impl<'t> Node<'t> {
    pub(super) fn error(self, fault: Fault) -> YamlError {
        Position { line: self.0[0].line as usize, column: self.0[0].column as usize }.error(fault)
    }

    pub(super) fn text(self) -> Result<&'t str, YamlError> {
        self.scalar().ok_or_else(|| self.error(Fault::Expected("a single value")))
    }

    pub(super) fn scalar(self) -> Option<&'t str> {
        if let Shape::Scalar { text, .. } = &self.0[0].shape { Some(text) } else { None }
    }

    /// The items of a sequence. Null counts as an empty one.
    pub(super) fn items(self) -> Result<impl Iterator<Item = Self>, YamlError> {
        match &self.0[0].shape {
            Shape::Sequence => Ok(self.children()),
            Shape::Scalar { text, is_plain: true }
                if matches!(&**text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                Ok(self.children())
            }
            _ => Err(self.error(Fault::Expected("a list"))),
        }
    }

    pub(super) fn is_mapping(self) -> bool {
        matches!(self.0[0].shape, Shape::Mapping)
    }

    /// The keys and values of a mapping.
    pub(super) fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children();
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || rest.split_off(..rest.first()?.extent).map(Self))
    }
}
