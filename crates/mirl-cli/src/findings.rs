//! Shows what the constant-time check found, each with its line of source.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};
use mirl::ct::Finding;

use crate::failure::render;
use crate::source::Source;

/// A larger file is not opened for the sake of one line.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

pub(crate) fn message(input: &Source, finding: &Finding) -> String {
    let (level, place) =
        (if finding.cause().is_leak() { Level::ERROR } else { Level::WARNING }, finding.place());
    let mut group = Group::with_title(level.primary_title(format!(
        "{}, in `{}`",
        finding.cause(),
        place.function
    )));
    group = match &place.line {
        Some((file, line)) if let Some(text) = source_line(input, file, *line) => {
            let code = text.len() - text.trim_start().len()..text.len();
            group.element(
                Snippet::source(text)
                    .line_start(*line as usize)
                    .path(file)
                    .annotation(AnnotationKind::Primary.span(code)),
            )
        }
        Some((file, line)) => group.element(Origin::path(file).line(*line as usize)),
        None => group.element(Origin::path(&input.name)),
    };
    let notes = finding.to_string();
    render(group.elements(notes.lines().skip(1).map(|note| Level::NOTE.message(note))))
}

/// `None` if the file is not at hand.
fn source_line(input: &Source, file: &str, line: u32) -> Option<String> {
    let other;
    let source = if file == input.name {
        input
    } else {
        std::fs::metadata(file)
            .ok()
            .filter(|found| found.is_file() && found.len() <= MAX_SOURCE_BYTES)?;
        other = Source::read(&Path::new(".").join(file)).ok()?;
        &other
    };
    let text = source.bytes.split(|&byte| byte == b'\n').nth(line as usize - 1)?;
    Some(String::from_utf8_lossy(text).trim_end().to_owned())
}
