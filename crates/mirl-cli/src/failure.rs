//! Why the program stops, and how it tells the user.

use std::cell::LazyCell;
use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};

use mirl::ct::Finding;
use mirl::{EmitError, Unsupported};
use mirl_text::LineIndex;

use crate::source::Source;
use crate::{findings, input, terminal};

/// Rendered messages, with the exit code that they lead to.
#[derive(Debug)]
pub(crate) struct Failure {
    messages: Vec<String>,
    code: u8,
}

impl Failure {
    /// A refused input, or a file that cannot be read or written.
    pub(crate) fn new(message: impl Display) -> Self {
        Self { messages: vec![render(Group::with_title(title(Level::ERROR, message)))], code: 1 }
    }

    /// Several faults that have no place in a source.
    pub(crate) fn of_each(messages: impl IntoIterator<Item = impl Display>) -> Self {
        let lines =
            messages.into_iter().map(|it| render(Group::with_title(title(Level::ERROR, it))));
        Self { messages: vec![Vec::from_iter(lines).join("\n")], code: 1 }
    }

    pub(crate) fn wrong_call(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }

    /// A fault in `source`, with its line if the offset is known. In a binary file that is shown as it is.
    pub(crate) fn at(source: &Source, offset: Option<usize>, message: impl Display) -> Self {
        Self::at_each(source, [(offset, message)])
    }

    pub(crate) fn at_each(
        source: &Source,
        faults: impl IntoIterator<Item = (Option<usize>, impl Display)>,
    ) -> Self {
        let lines = LazyCell::new(|| LineIndex::new(source.text_or_bytes()));
        let name = terminal::escape_name(&source.name);
        let messages = faults.into_iter().map(|(offset, message)| {
            let title = title(Level::ERROR, message);
            let Some(offset) = offset else {
                return render(title.element(Origin::path(&name)));
            };
            if source.is_bitcode() {
                return render(title.element(Origin::path(format!("{name}, at bit {offset}"))));
            }
            if source.is_wasm() {
                return render(title.element(Origin::path(format!("{name}, at byte {offset:#x}"))));
            }
            let (number, line, word) = excerpt(source.text_or_bytes(), &lines, offset);
            let snippet = Snippet::source(line).line_start(number).path(&name);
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
            mirl::Error::Unsupported(refusal) => match refusal.cause() {
                Unsupported::Feature(_, name) => {
                    return Self::at(source, refusal.offset(), with_feature_flag(error, name));
                }
                _ => refusal.offset(),
            },
            // It names the input at fault, which need not be the source.
            mirl::Error::Link(error) => return Self::of_each(error.each()),
            // Without the feature these are plain imports, which a library or a host may have.
            mirl::Error::Emit(EmitError::UnknownImport { name, offset, .. })
                if matches!(name.strip_prefix('_').unwrap_or(name), "setjmp" | "longjmp") =>
            {
                let feature = "exception-handling";
                let cause =
                    format!("nothing defines `{name}`, which needs the feature `{feature}`");
                return Self::at(source, *offset, with_feature_flag(cause, feature));
            }
            mirl::Error::Read(error) if let Some(error) = error.downcast_ref() => {
                return input::llvm_failure(source, error);
            }
            mirl::Error::Read(error) if let Some(error) = error.downcast_ref() => {
                return input::wasm_failure(source, error);
            }
            _ => error.offset(),
        };
        Self::at(source, offset, error)
    }

    pub(crate) fn of_findings(source: &Source, all: &[Finding]) -> Self {
        let mut messages = findings::Messages::new(source);
        Self { messages: all.iter().map(|finding| messages.of(finding)).collect(), code: 1 }
    }

    pub(crate) fn report(&self) -> ExitCode {
        show(&self.messages.join("\n\n"));
        ExitCode::from(self.code)
    }
}

/// A `refusal` for want of a feature, with the flag for that.
pub(crate) fn with_feature_flag(refusal: impl Display, feature: &str) -> String {
    format!("{refusal}; `--feature +{feature}` turns it on")
}

pub(crate) fn warn(message: impl Display) {
    show(&render(Group::with_title(title(Level::WARNING, message))));
}

/// Writes plain text to standard error.
pub(crate) fn tell(text: &str) {
    show(&terminal::escape(text));
}

/// Writes a rendered message to standard error, with colour only on a terminal. If that fails, there is
/// nobody left to tell.
pub(crate) fn show(rendered: &str) {
    _ = writeln!(anstream::stderr(), "{rendered}");
}

pub(crate) fn title(level: Level<'static>, message: impl Display) -> Title<'static> {
    level.primary_title(terminal::escape(&message.to_string()).into_owned())
}

pub(crate) fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group])
}

/// The number and text of the line that holds `offset`, and the word that starts there.
fn excerpt(text: &[u8], lines: &LineIndex<'_>, offset: usize) -> (usize, String, Range<usize>) {
    let number = lines.line_of(offset);
    let Range { start, end } = lines.range(number);
    let offset = offset.clamp(start, end);
    let [before, after] = [&text[start..offset], text[offset..end].trim_ascii_end()]
        .map(|part| terminal::escape(&String::from_utf8_lossy(part)).into_owned());
    let word = after.find(|c: char| c.is_whitespace() || ",()".contains(c)).unwrap_or(after.len());
    (number, [&*before, &*after].concat(), before.len()..before.len() + word)
}
