//! Replaces `[[NAME]]` and `[[NAME=default]]` in a text. One that has no value stays as it is.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub(super) fn expand<'t>(text: &'t str, macros: &BTreeMap<String, String>) -> Cow<'t, str> {
    let mut expanded = String::new();
    let mut copied = 0;
    // A macro holds no bracket, so only the last two of a run can open one.
    for (open, _) in text.match_indices('[').filter(|&(at, _)| text[..at].ends_with('[')) {
        let inside = &text[open + 1..];
        let call = &inside[..inside.find(['[', ']']).unwrap_or(0)];
        let (name, default) =
            call.split_once('=').map_or((call, None), |(name, default)| (name, Some(default)));
        if inside[call.len()..].starts_with("]]")
            && let Some(value) = macros.get(name).map(String::as_str).or(default)
        {
            expanded.extend([&text[copied..open - 1], value]);
            copied = open + "[]]".len() + call.len();
        }
    }
    if copied == 0 { text.into() } else { (expanded + &text[copied..]).into() }
}
