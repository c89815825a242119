//! Keeps text that comes from an input from steering a terminal.

use std::borrow::Cow;

pub(crate) fn is_plain(text: &str) -> bool {
    !text.contains(is_control)
}

/// `text`, with each character that a terminal would act on written as an escape. Tabs and line feeds stay.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    replace_controls(text, |c| c.escape_unicode().to_string())
}

/// The same for JSON, which stays JSON of the same meaning.
pub(crate) fn escape_json(json: &str) -> Cow<'_, str> {
    replace_controls(json, |c| format!("\\u{:04x}", u32::from(c)))
}

fn replace_controls(text: &str, spell: fn(char) -> String) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) { escaped += &spell(c) } else { escaped.push(c) }
    }
    escaped.into()
}

/// As [`escape`], for a name, which may not start a line of its own either.
pub(crate) fn escape_name(name: &str) -> String {
    escape(name).replace('\n', "\\n")
}

/// Unicode's control characters, and those that break a line or change the direction of text.
fn is_control(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
