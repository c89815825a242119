//! Compiles an input to the bytes that `mirl emit` would write, and keeps the flags that would make it do so.

use std::collections::BTreeSet;

use mirl::{
    Compiled, EmitError, Error, ExportScope, LinkError, Linkage, OptLevel, Options, OutputKind,
    Warning,
};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostics, Severity};
use crate::input::{Input, Language};
use crate::interface;

/// How the page wants its input compiled.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub(crate) language: Language,
    level: Level,
    object: bool,
    /// Whether each line that leaks a secret is accepted, as by `--allow`.
    allow_leaks: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Level {
    O0,
    O2,
    Os,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    /// The input was refused before the check could run.
    Unchecked,
    /// No function of the output is constant-time.
    Unmarked,
    Clean,
    Unread,
    Leak,
}

pub(crate) struct Build {
    pub(crate) level: OptLevel,
    pub(crate) is_object: bool,
    /// Whether the link is that of `--export-all`.
    pub(crate) exports_all: bool,
    /// The first symbol that only a library could define. If there is one, the link is that of `--allow-undefined`.
    pub(crate) undefined: Option<String>,
    /// The function and the line of each leak that is accepted.
    pub(crate) allowed: BTreeSet<(String, u32)>,
    pub(crate) compiled: Option<Compiled>,
    pub(crate) diagnostics: Diagnostics,
    pub(crate) verdict: Verdict,
}

impl Build {
    pub(crate) fn new(input: &Input, settings: &Settings) -> Self {
        let mut build = Self {
            level: match settings.level {
                Level::O0 => OptLevel::None,
                Level::O2 => OptLevel::Speed,
                Level::Os => OptLevel::Size,
            },
            is_object: settings.object,
            exports_all: false,
            undefined: None,
            allowed: BTreeSet::new(),
            compiled: None,
            diagnostics: Diagnostics::default(),
            verdict: Verdict::Unchecked,
        };
        match build.compile(input, settings) {
            Ok(compiled) => build.accept(input, compiled),
            Err(error) => {
                if let Error::Leak(_) = error {
                    build.verdict = Verdict::Leak;
                }
                build.diagnostics.error(input, &error);
            }
        }
        build
    }

    /// The options that made the output.
    pub(crate) fn options(&self, input: &Input) -> Options {
        let kind = if self.is_object { OutputKind::Object } else { OutputKind::Module };
        let options = Options::new().level(self.level).output(kind).threads(1);
        let demangler = input.front_ends.demangler;
        let (exports_all, allow_undefined) = (self.exports_all, self.undefined.is_some());
        let options = options.link(move |link| {
            link.demangler = demangler;
            link.allow_undefined = allow_undefined;
            if exports_all {
                link.export_scope = ExportScope::All;
            }
        });
        self.allowed.iter().fold(options, |it, (function, line)| it.allow_leak(function, *line))
    }

    /// Tries again as long as one more flag would give the visitor more to see.
    fn compile(&mut self, input: &Input, settings: &Settings) -> Result<Compiled, Error> {
        loop {
            let outcome = input.compile(&self.options(input).report_sizes(true));
            let has_new_flag = match &outcome {
                Ok(compiled) => self.export_all(input, compiled),
                Err(error) => {
                    (settings.allow_leaks && self.allow_leaks(input, error))
                        || self.allow_undefined(input, error)
                }
            };
            if !has_new_flag {
                return outcome;
            }
        }
    }

    /// clang hides every function, and the link drops those. Returns whether that has happened to `compiled`.
    fn export_all(&mut self, input: &Input, compiled: &Compiled) -> bool {
        let has_hidden_function = |module: mirl::Module| {
            module.defined_functions().any(|own| module.declaration(own).linkage != Linkage::Local)
        };
        let is_needed = !(self.exports_all || self.is_object || input.is_wasm())
            && interface::exports(compiled.bytes()).is_ok_and(|exports| exports.is_empty())
            && input.module().is_ok_and(has_hidden_function);
        if is_needed {
            let message = "every function is hidden, so all are exported, as by `--export-all`";
            self.diagnostics.warning(input, None, &message);
            self.exports_all = true;
        }
        is_needed
    }

    /// Returns whether `error` names a line that was not allowed before.
    fn allow_leaks(&mut self, input: &Input, error: &Error) -> bool {
        let Error::Leak(report) = error else { return false };
        let mut is_new = false;
        for finding in report.findings().iter().filter(|it| it.cause().is_leak()) {
            let place = finding.place();
            if let Some((_, line)) = place.line
                && self.allowed.insert((place.function.clone(), line))
            {
                self.diagnostics.findings(input, Severity::Warning, std::slice::from_ref(finding));
                (self.verdict, is_new) = (Verdict::Leak, true);
            }
        }
        is_new
    }

    /// Returns whether `error` is the first about a symbol that only a library could define.
    fn allow_undefined(&mut self, input: &Input, error: &Error) -> bool {
        let (None, Some(name)) = (&self.undefined, undefined_symbol(error)) else { return false };
        let message = format_args!(
            "nothing defines `{name}`, and the playground has no C library to link with: \
             the module is linked as by `--allow-undefined`, and cannot run"
        );
        self.diagnostics.warning(input, error.offset(), &message);
        self.undefined = Some(name.to_owned());
        true
    }

    fn accept(&mut self, input: &Input, compiled: Compiled) {
        let (mut is_checked, mut is_unread) = (false, false);
        for warning in compiled.warnings() {
            match warning {
                // The page says this beside the verdict.
                Warning::ConstantTime => is_checked = true,
                Warning::Unread(finding) => {
                    is_unread = true;
                    self.diagnostics.findings(
                        input,
                        Severity::Warning,
                        std::slice::from_ref(finding),
                    );
                }
                _ => self.diagnostics.warning(input, None, warning),
            }
        }
        self.verdict = match self.verdict {
            Verdict::Leak => Verdict::Leak,
            _ if is_unread => Verdict::Unread,
            _ if is_checked => Verdict::Clean,
            _ => Verdict::Unmarked,
        };
        self.compiled = Some(compiled);
    }
}

fn undefined_symbol(error: &Error) -> Option<&str> {
    match error {
        Error::Emit(EmitError::UnknownImport { name, .. }) => Some(name),
        Error::Link(errors) => errors.each().iter().find_map(|error| match error {
            LinkError::Undefined { shown_name, .. } => Some(shown_name.as_str()),
            _ => None,
        }),
        _ => None,
    }
}
