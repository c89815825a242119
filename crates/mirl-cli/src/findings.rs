//! Shows what the constant-time check found, each with its line of source.
//!
//! Cost: each file of source is read and split into lines once.

use std::collections::HashMap;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};
use mirl::ct::Finding;

use crate::failure::{render, title};
use crate::source::Source;
use crate::terminal::{escape, escape_name};

/// A larger file is not opened for the sake of a few lines.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// Makes the messages for the findings in one input.
pub(crate) struct Messages<'a> {
    input: &'a Source,
    /// The lines of each file that a finding has named. One that is not at hand has none.
    files: HashMap<String, Vec<String>>,
}

impl<'a> Messages<'a> {
    pub(crate) fn new(input: &'a Source) -> Self {
        Self { input, files: HashMap::new() }
    }

    pub(crate) fn of(&mut self, finding: &Finding) -> String {
        let (cause, place) = (finding.cause(), finding.place());
        let level = if cause.is_leak() { Level::ERROR } else { Level::WARNING };
        let title = title(level, format_args!("{cause}, in `{}`", place.function));
        let group = Group::with_title(title);
        let group = match &place.line {
            Some((file, line)) if let Some(text) = self.source_line(file, *line) => {
                let code = text.len() - text.trim_start().len()..text.len();
                let snippet =
                    Snippet::source(text).line_start(*line as usize).path(escape_name(file));
                group.element(snippet.annotation(AnnotationKind::Primary.span(code)))
            }
            Some((file, line)) => {
                group.element(Origin::path(escape_name(file)).line(*line as usize))
            }
            None => group.element(Origin::path(escape_name(&self.input.name))),
        };
        let notes = finding.to_string();
        render(group.elements(notes.lines().skip(1).map(|note| Level::NOTE.message(escape(note)))))
    }

    fn source_line(&mut self, file: &str, line: u32) -> Option<String> {
        let all = self.files.entry(file.to_owned()).or_insert_with(|| {
            if file == self.input.name {
                lines(self.input)
            } else {
                open(file).as_ref().map(lines).unwrap_or_default()
            }
        });
        all.get(line as usize - 1).map(|text| escape(text).into_owned())
    }
}

fn open(file: &str) -> Option<Source> {
    // With a folder in front, the name `-` is not standard input.
    let path = Path::new(".").join(file);
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_SOURCE_BYTES)?;
    Source::read(&path).ok()
}

fn lines(source: &Source) -> Vec<String> {
    let text = source.text_or_bytes();
    mirl_text::lines(text)
        .map(|line| String::from_utf8_lossy(&text[line]).trim_end().to_owned())
        .collect()
}
