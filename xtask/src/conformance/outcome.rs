//! How a build compares with its reference.

use std::fmt;
use std::process::{Command, Output};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Agrees,
    /// There is no reference, for this reason.
    LeftOut(&'static str),
    PrintsAddresses,
    Refused(String),
    Wrong(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agrees => write!(f, "agree"),
            Self::LeftOut(reason) => write!(f, "left out, as {reason}"),
            Self::PrintsAddresses => write!(
                f,
                "only the exit code is compared, as llc's own output changes when memory is moved"
            ),
            Self::Refused(message) => write!(f, "refused with \"{message}\""),
            Self::Wrong(message) => write!(f, "WRONG, {message}"),
        }
    }
}

/// The outcome and the name of each build.
pub(super) type Outcomes = Vec<(Outcome, String)>;

/// A step gives its result, or the outcome with which the comparison ends.
pub(super) type Step<T = ()> = std::result::Result<T, Outcome>;

pub(super) type Attempt<T> = std::result::Result<T, Failure>;

/// How a command ended that did not succeed.
pub(super) struct Failure {
    pub(super) code: Option<i32>,
    pub(super) message: String,
}

impl Failure {
    pub(super) fn of(self, verb: &str) -> Outcome {
        Outcome::Wrong(format!("`mirl {verb}` ends with \"{}\"", self.message))
    }
}

/// The command's standard output, which need not be text.
pub(super) fn succeed(command: &mut Command) -> Attempt<Vec<u8>> {
    let Output { status, stdout, stderr } =
        command.output().map_err(|error| Failure { code: None, message: error.to_string() })?;
    if status.success() {
        return Ok(stdout);
    }
    let first = String::from_utf8_lossy(&stderr).trim_start().lines().next().map(str::to_owned);
    Err(Failure { code: status.code(), message: first.unwrap_or_else(|| status.to_string()) })
}
