//! Lays statements out as lines, with their comments.
//!
//! Invariant: a blank line stands only between two others that are not blank.

use crate::notes::{Anchor, Notes};

/// A list is broken into lines if it would be wider than this.
const WIDTH: usize = 100;

pub(super) const INDENT: &str = "  ";

pub(super) struct Page<'a> {
    text: String,
    wants_gap: bool,
    /// Where the comments of the coming lines are.
    pub(super) notes: &'a Notes,
    pub(super) indent: &'static str,
}

impl<'a> Page<'a> {
    pub(super) fn new(notes: &'a Notes) -> Self {
        Self { text: String::new(), wants_gap: false, notes, indent: "" }
    }

    /// Leaves a blank line before the next one.
    pub(super) fn gap(&mut self) {
        self.wants_gap = !self.text.is_empty();
    }

    pub(super) fn line(&mut self, anchor: Anchor, text: &str) {
        self.nested_line(anchor, "", text);
    }

    /// The `}` of a body. The comments above it are indented like the instructions.
    pub(super) fn close_body(&mut self) {
        self.indent = "";
        self.comments_above(Anchor::End, INDENT);
        self.write_beside(Anchor::End, "", "}");
    }

    /// The `}` of a `rec`.
    pub(super) fn close_group(&mut self) {
        self.indent = "";
        self.write(&["}"]);
    }

    /// Items between `open` and `close`: on one line if they fit and have no comments, else one to a line.
    pub(super) fn list(
        &mut self,
        anchor: Anchor,
        open: &str,
        items: Vec<(Anchor, String)>,
        close: &str,
    ) {
        let texts: Vec<_> = items.iter().map(|(_, text)| text.as_str()).collect();
        let joined = format!("{open}{}{close}", texts.join(", "));
        let fits = items.is_empty() || self.indent.len() + joined.chars().count() <= WIDTH;
        if fits && !items.iter().any(|(item, _)| self.has_comments(*item)) {
            return self.line(anchor, &joined);
        }
        self.line(anchor, open.trim_end());
        for (item, text) in items {
            self.nested_line(item, INDENT, &(text + ","));
        }
        self.write(&[close.trim_start()]);
    }

    pub(super) fn has_comments(&self, anchor: Anchor) -> bool {
        self.notes.comments.contains_key(&anchor)
    }

    pub(super) fn finish(mut self) -> String {
        self.wants_gap = false;
        self.comments_above(Anchor::End, "");
        self.text
    }

    fn nested_line(&mut self, anchor: Anchor, indent: &str, text: &str) {
        self.comments_above(anchor, indent);
        self.write_beside(anchor, indent, text);
    }

    fn comments_above(&mut self, anchor: Anchor, indent: &str) {
        for comment in
            self.notes.comments.get(&anchor).into_iter().flat_map(|comments| &comments.above)
        {
            if comment.is_empty() { self.gap() } else { self.write(&[indent, comment]) }
        }
    }

    fn write_beside(&mut self, anchor: Anchor, indent: &str, text: &str) {
        match self.notes.comments.get(&anchor).and_then(|comments| comments.beside.as_deref()) {
            Some(comment) => self.write(&[indent, text, " ", comment]),
            None => self.write(&[indent, text]),
        }
    }

    fn write(&mut self, parts: &[&str]) {
        if std::mem::take(&mut self.wants_gap) {
            self.text.push('\n');
        }
        self.text.push_str(self.indent);
        self.text.extend(parts.iter().copied());
        self.text.push('\n');
    }
}
