//! Runs clang and the other programs of its jobs. They print their own diagnostics.

use std::io::{self, Write};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};

use crate::failure::Failure;

pub(super) type Step<T = ()> = Result<T, Stop>;

/// Why a step has no result.
#[derive(Debug)]
pub(super) enum Stop {
    /// The user has been told, and this is the exit code.
    Reported(ExitCode),
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Stop {
    /// A C compiler has no exit code of its own for a wrong call.
    pub(super) fn report(self) -> ExitCode {
        match self {
            Self::Reported(code) => code,
            Self::Failed(failure) => {
                failure.report();
                ExitCode::FAILURE
            }
        }
    }
}

pub(super) fn run(command: &mut Command) -> Step {
    let status = command.status().map_err(|error| cannot_run(command, &error))?;
    check(command, status)
}

/// The standard output of `command`, which must read all of any `input` before it writes.
pub(super) fn capture(command: &mut Command, input: Option<&[u8]>) -> Step<Vec<u8>> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let feed = |mut child: Child| {
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // If the program has stopped reading, its status says why.
            _ = pipe.write_all(input);
        }
        child.wait_with_output()
    };
    let output = command.stdout(Stdio::piped()).spawn().and_then(feed);
    let output = output.map_err(|error| cannot_run(command, &error))?;
    check(command, output.status).map(|()| output.stdout)
}

pub(super) fn check(command: &Command, status: ExitStatus) -> Step {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Stop::Reported(u8::try_from(code).unwrap_or(1).into())),
        None => {
            let program = command.get_program().display();
            Err(Failure::new(format_args!("{program} ended with {status}")).into())
        }
    }
}

pub(super) fn cannot_run(command: &Command, error: &io::Error) -> Failure {
    Failure::new(format_args!("cannot run {}: {error}", command.get_program().display()))
}
