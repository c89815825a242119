//! Why the program stops, and how it tells the user.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use mirl::ct::Finding;

use crate::findings;
use crate::source::Source;

/// Rendered messages, with the exit code that they lead to.
#[derive(Debug)]
pub(crate) struct Failure {
    messages: Vec<String>,
    code: u8,
}

impl Failure {
    /// A refused input, or a file that cannot be read or written.
    pub(crate) fn new(message: impl Display) -> Self {
        Self {
            messages: vec![render(Group::with_title(
                Level::ERROR.primary_title(message.to_string()),
            ))],
            code: 1,
        }
    }

    pub(crate) fn wrong_call(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }

    /// A fault in `source`, with its line if the byte offset is known.
    pub(crate) fn at(source: &Source, offset: Option<usize>, message: impl Display) -> Self {
        Self::at_each(source, [(offset, message)])
    }

    pub(crate) fn at_each(
        source: &Source,
        faults: impl IntoIterator<Item = (Option<usize>, impl Display)>,
    ) -> Self {
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', &source.bytes).collect();
        let messages = faults.into_iter().map(|(offset, message)| {
            let title = Level::ERROR.primary_title(message.to_string());
            let Some(offset) = offset else {
                return render(title.element(Origin::path(&source.name)));
            };
            let (number, line, word) =
                excerpt(&source.bytes, &line_ends, offset.min(source.bytes.len()));
            let snippet = Snippet::source(line).line_start(number).path(&source.name);
            render(title.element(snippet.annotation(AnnotationKind::Primary.span(word))))
        });
        Self { messages: messages.collect(), code: 1 }
    }

    pub(crate) fn of_compilation(source: &Source, error: &mirl::Error) -> Self {
        let offset = match error {
            mirl::Error::Invalid(errors) => {
                return Self::at_each(source, errors.iter().map(|error| (error.offset(), error)));
            }
            mirl::Error::Leak(report) => return Self::of_findings(source, report.findings()),
            mirl::Error::Refused(error) => error.offset(),
            // It names the input at fault, which need not be the source.
            mirl::Error::Emit(mirl::EmitError::Link(_)) => return Self::new(error),
            mirl::Error::Emit(error) => error.offset(),
            mirl::Error::Read(error) => error.downcast_ref().map(mirl_llvm::Error::offset),
            _ => None,
        };
        Self::at(source, offset, error)
    }

    pub(crate) fn of_findings(source: &Source, all: &[Finding]) -> Self {
        let mut messages = findings::Messages::new(source);
        Self { messages: all.iter().map(|finding| messages.of(finding)).collect(), code: 1 }
    }

    pub(crate) fn report(&self) -> ExitCode {
        tell(&self.messages.join("\n\n"));
        ExitCode::from(self.code)
    }
}

pub(crate) fn warn(message: impl Display) {
    tell(&render(Group::with_title(Level::WARNING.primary_title(message.to_string()))));
}

/// Writes to standard error, with colour only on a terminal. If that fails, there is nobody left to tell.
pub(crate) fn tell(text: &str) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group])
}

/// The number and text of the line that holds `offset`, and the word that starts there.
fn excerpt(bytes: &[u8], line_ends: &[usize], offset: usize) -> (usize, String, Range<usize>) {
    let index = line_ends.partition_point(|&end| end < offset);
    let start = index.checked_sub(1).map_or(0, |previous| line_ends[previous] + 1);
    let end = line_ends.get(index).copied().unwrap_or(bytes.len());
    let (before, after) = (
        String::from_utf8_lossy(&bytes[start..offset]),
        String::from_utf8_lossy(&bytes[offset..end]),
    );
    let (before, after) = (before.trim_start_matches('\u{feff}'), after.trim_end());
    let word = after.find(|c: char| c.is_whitespace() || ",()".contains(c)).unwrap_or(after.len());
    (index + 1, [before, after].concat(), before.len()..before.len() + word)
}
