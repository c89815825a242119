//! Lays out mappings and lists as LLVM does, so that the two tools' texts can be compared.

use super::{INDEX, Record, Scalar};

/// How far a value stands from the start of its key, if the key is short enough.
const VALUE_COLUMN: usize = 17;
const INDENT: usize = 2;

#[derive(Default)]
pub(super) struct Printer {
    pub(super) text: String,
    indent: usize,
    /// Whether the next key is the first of an item of a list.
    starts_item: bool,
}

impl Printer {
    pub(super) fn put(&mut self, key: &str, value: &impl Scalar) {
        self.put_with(key, |text| value.print(text));
    }

    pub(super) fn put_unless_default<T: Scalar + Default + PartialEq>(
        &mut self,
        key: &str,
        value: &T,
    ) {
        if *value != T::default() {
            self.put(key, value);
        }
    }

    pub(super) fn put_with(&mut self, key: &str, value: impl FnOnce(&mut String)) {
        self.key(key);
        self.spaces(VALUE_COLUMN.saturating_sub(key.len() + 1).max(1));
        value(&mut self.text);
        self.text.push('\n');
    }

    pub(super) fn nested(&mut self, key: &str, contents: impl FnOnce(&mut Self)) {
        self.key(key);
        self.text.push('\n');
        self.indent += INDENT;
        contents(self);
        self.indent -= INDENT;
    }

    pub(super) fn record(&mut self, key: &str, record: &impl Record) {
        self.nested(key, |printer| record.print(printer));
    }

    /// Prints a list of mappings, even if it is empty.
    pub(super) fn each<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(T, &mut Self),
    ) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return self.put_with(key, |text| text.push_str("[]"));
        }
        self.nested(key, |printer| {
            printer.indent += INDENT;
            for item in items {
                printer.starts_item = true;
                print(item, printer);
            }
            printer.indent -= INDENT;
        });
    }

    /// Prints a list, unless it is empty.
    pub(super) fn list<T: Record>(&mut self, key: &str, items: &[T]) {
        if !items.is_empty() {
            self.each(key, items, T::print);
        }
    }

    /// Prints a list whose items state their indices.
    pub(super) fn numbered<T>(
        &mut self,
        key: &str,
        first: u32,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(T, &mut Self),
    ) {
        self.each(key, (first..).zip(items), |(index, item), printer| {
            printer.put(INDEX, &index);
            print(item, printer);
        });
    }

    fn key(&mut self, key: &str) {
        let dash = if std::mem::take(&mut self.starts_item) { "- " } else { "" };
        self.spaces(self.indent - dash.len());
        self.text.extend([dash, key, ":"]);
    }

    fn spaces(&mut self, count: usize) {
        const SPACES: &str = "                                ";
        self.text.push_str(&SPACES[..count]);
    }
}
