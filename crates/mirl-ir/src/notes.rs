//! What a text holds besides its meaning and its names: comments, blank lines, and choices of notation.
//! The parser hangs them on anchors, and the printer takes them from there.
//!
//! Invariant: no note changes what the printed text means, so a pass may leave them stale.
//! Cost: none for a module that did not come from text.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::Edge;
use crate::{Block, Comdat, HeapType, Slot, Symbol, Type, Value, debug};

/// Something that can start a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Anchor {
    Version,
    Target,
    Layout,
    Features,
    Pic,
    Standalone,
    DisplayName,
    Feature(&'static str),
    /// The definition at this position among those of the text.
    Type(usize),
    Field(usize, usize),
    Heap(HeapType),
    HeapField(HeapType, usize),
    /// The `rec` that starts with this type.
    Group(HeapType),
    Export(usize),
    Comdat(Comdat),
    Symbol(Symbol),
    /// A piece of data, an element of a segment, or at 0 the initial value of a global.
    Piece(Symbol, usize),
    Constructor(usize),
    Section(usize),
    Slot(Slot),
    Block(Block),
    Value(Value),
    Case(Edge),
    DebugUnit,
    DebugEntry(DebugEntry),
    /// A member or a case of a debug type.
    Member(debug::Type, usize),
    DebugGlobal(usize),
    StackLocation(usize),
    Binding(Block, usize),
    /// The line that says where this instruction comes from.
    Location(Value),
    /// The end of the body or of the text.
    End,
}

/// What a name after `!` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DebugEntry {
    File(debug::File),
    Type(debug::Type),
    Scope(debug::Scope),
    Variable(debug::Variable),
    Call(debug::InlinedCall),
}

/// How an integer is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Notation {
    #[default]
    Signed,
    Unsigned,
    Hex,
}

/// A comment with its `;`, or with no text a blank line.
pub(super) struct Remark<'a> {
    pub(super) offset: usize,
    pub(super) text: &'a str,
    pub(super) follows_code: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Comments {
    /// Whole lines; an empty one is blank.
    pub(super) above: Vec<String>,
    pub(super) beside: Option<String>,
}

/// The notes of one body, or of all else in a module.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub(super) comments: FxHashMap<Anchor, Comments>,
    notations: FxHashMap<Anchor, Notation>,
    /// The results that were written with their types.
    pub(super) annotated: FxHashSet<Value>,
    /// The names of the parameters of functions without bodies.
    pub(super) param_names: FxHashMap<(Symbol, usize), String>,
    /// The types that were given names, in order. One type may have several.
    pub(super) definitions: Vec<(String, Type)>,
    /// The comdats that have lines of their own.
    pub(super) declared_comdats: FxHashSet<Comdat>,
    pub(super) debug_names: FxHashMap<DebugEntry, String>,
}

impl Notes {
    pub(super) fn add_remark(&mut self, anchor: Anchor, remark: &Remark<'_>) {
        let comments = self.comments.entry(anchor).or_default();
        let text = remark.text.to_owned();
        // A line has room for one comment beside it, so an earlier one moves above.
        let above = if remark.follows_code { comments.beside.replace(text) } else { Some(text) };
        comments.above.extend(above);
    }

    /// Puts `text` on a line of its own above `anchor`.
    pub(crate) fn add_comment(&mut self, anchor: Anchor, text: &str) {
        let lines = text.lines().map(|line| format!("; {line}"));
        self.comments.entry(anchor).or_default().above.extend(lines);
    }

    pub(super) fn set_notation(&mut self, anchor: Anchor, notation: Notation) {
        if notation != Notation::default() {
            self.notations.insert(anchor, notation);
        }
    }

    pub(super) fn notation(&self, anchor: Anchor) -> Notation {
        self.notations.get(&anchor).copied().unwrap_or_default()
    }
}
