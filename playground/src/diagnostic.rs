//! Errors and warnings, each with its place as the editor counts it.

use std::fmt::Display;

use mirl::ct::Finding;
use mirl::{Error, ParseError};
use mirl_text::LineIndex;
use serde::Serialize;
use toy::syntax::Mistake;

use crate::input::{Input, Language};

/// Placing one takes a pass over the text, so the rest are only counted.
const MAX_DIAGNOSTICS: usize = 50;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Serialize)]
pub(crate) struct Diagnostic {
    severity: Severity,
    message: String,
    /// In UTF-16 code units. The place in a binary input is part of the message.
    offset: Option<usize>,
    /// Whether the constant-time check found it.
    finding: bool,
}

/// What has been said of one input.
#[derive(Default)]
pub(crate) struct Diagnostics {
    pub(crate) listed: Vec<Diagnostic>,
    pub(crate) omitted: usize,
}

impl Diagnostics {
    pub(crate) fn error(&mut self, input: &Input, error: &Error) {
        let mut add = |offset, message: &dyn Display| {
            self.add(input, Severity::Error, offset, message, false);
        };
        match error {
            Error::Invalid(errors) => errors.iter().for_each(|error| add(error.offset(), error)),
            Error::Link(errors) => errors.each().iter().for_each(|error| add(None, error)),
            Error::Leak(report) => self.findings(input, Severity::Error, report.findings()),
            Error::Read(cause)
                if let Some(Mistake { line, column, message }) = cause.downcast_ref() =>
            {
                let offset = LineIndex::new(&input.bytes).offset(*line as usize, *column as usize);
                add(Some(offset), message);
            }
            Error::Read(cause) => add(offset_of_reader(&**cause), error),
            _ => add(error.offset(), error),
        }
    }

    pub(crate) fn warning(&mut self, input: &Input, offset: Option<usize>, message: &dyn Display) {
        self.add(input, Severity::Warning, offset, message, false);
    }

    /// Each leak has the severity of `leaks`. Whatever else the check finds is a warning.
    pub(crate) fn findings(&mut self, input: &Input, leaks: Severity, findings: &[Finding]) {
        for finding in findings {
            let severity = if finding.cause().is_leak() { leaks } else { Severity::Warning };
            self.add(input, severity, finding.place().offset, finding, true);
        }
    }

    /// `offset` is in bytes, or in bits for bitcode.
    fn add(
        &mut self,
        input: &Input,
        severity: Severity,
        offset: Option<usize>,
        message: &dyn Display,
        finding: bool,
    ) {
        if self.listed.len() == MAX_DIAGNOSTICS {
            self.omitted += 1;
            return;
        }
        let (message, offset) = match offset {
            None => (message.to_string(), None),
            Some(at) if input.is_wasm() => (format!("{message}, at byte {at:#x}"), None),
            Some(at) if input.language == Language::Binary => {
                (format!("{message}, at bit {at}"), None)
            }
            Some(at) => (message.to_string(), Some(utf16_offset(&input.bytes, at))),
        };
        self.listed.push(Diagnostic { severity, message, offset, finding });
    }
}

fn offset_of_reader(error: &(dyn std::error::Error + 'static)) -> Option<usize> {
    (error.downcast_ref().map(ParseError::offset))
        .or_else(|| error.downcast_ref().map(mirl_llvm::Error::offset))
        .or_else(|| error.downcast_ref().map(mirl::wasm::Error::offset))
}

fn utf16_offset(text: &[u8], offset: usize) -> usize {
    let before = &text[..offset.min(text.len())];
    before.utf8_chunks().map(|chunk| chunk.valid().encode_utf16().count()).sum()
}
