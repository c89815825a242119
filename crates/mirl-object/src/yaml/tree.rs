//! One YAML document, as a flat list of nodes that know their place in the text.
//!
//! Invariant: a node is followed by all that it contains, so nothing recurses however deep the text nests.

use std::borrow::Cow;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::error::{Fault, Position, YamlError};

const TAG: &str = "WASM";

pub(super) struct Tree<'t>(Vec<Entry<'t>>);

struct Entry<'t> {
    shape: Shape<'t>,
    line: u32,
    column: u32,
    /// How many entries this one and its contents take.
    extent: usize,
}

enum Shape<'t> {
    Scalar { text: Cow<'t, str>, is_plain: bool },
    Sequence,
    Mapping,
}

impl<'t> Tree<'t> {
    /// Reads the document of that `number`, counted from 1, and nothing after it.
    pub(super) fn parse(text: &'t str, number: usize) -> Result<Self, YamlError> {
        let (mut entries, mut open, mut count) = (Vec::<Entry<'_>>::new(), Vec::new(), 0);
        let mut at = Position { line: 1, column: 1 };
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| {
                let fault = match error.info() {
                    info if info.starts_with("tabs disallowed") => Fault::Tab,
                    info => Fault::Syntax(info.to_owned()),
                };
                position(error.marker()).error(fault)
            })?;
            let previous = std::mem::replace(&mut at, position(&span.start));
            count += usize::from(matches!(event, Event::DocumentStart(_)));
            if count != number || count == 0 {
                continue;
            }
            let is_tagged =
                matches!(&event, Event::MappingStart(_, Some(tag)) if tag.suffix == TAG);
            let shape = match event {
                Event::Scalar(_, ScalarStyle::Plain, ..) if span.is_empty() => {
                    Shape::Scalar { text: "".into(), is_plain: true }
                }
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
                Event::Alias(_) => return Err(at.error(Fault::Expected("a value, not an alias"))),
                Event::DocumentEnd => return Ok(Self(entries)),
                _ => continue,
            };
            if entries.is_empty() && !is_tagged {
                return Err(previous.error(Fault::Expected("a mapping after `--- !WASM`")));
            }
            open.extend((!matches!(shape, Shape::Scalar { .. })).then_some(entries.len()));
            entries.push(Entry {
                shape,
                line: at.line as u32,
                column: at.column as u32,
                extent: 1,
            });
        }
        Err(at.error(Fault::NoDocument { wanted: number, count }))
    }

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
