//! `mirl ct`.

use std::path::PathBuf;
use std::process::ExitCode;

use mirl::Options;
use mirl::ct::{Finding, Place, Verdict};
use serde_json::{Value, json};

use super::target;
use crate::arguments::Machine;
use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output;
use crate::policy::Policy;
use crate::source::Source;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub(crate) struct Ct {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    file: PathBuf,
    /// Print the verdict and the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    policy: Policy,
}

pub(crate) fn ct(arguments: &Ct) -> Result<ExitCode, Failure> {
    let source = Source::read(&arguments.file)?;
    let input = Input::read_for(&source, true, target::enabled(&arguments.machine))?;
    let options =
        Options::new().target(target::for_input(&source, &input, &arguments.machine, "wasm32")?);
    let mut module = input.into_module(&source)?;
    let options = arguments.policy.apply_to_whole(&source, &mut module, options)?;
    let report = mirl::check_constant_time(&module, &options)
        .map_err(|error| Failure::of_compilation(&source, &error))?;
    let (verdict, code) = match report.verdict() {
        Verdict::Clean => ("clean", 0),
        Verdict::Unread => ("unread", 3),
        _ => ("leak", 1),
    };
    let checked: Vec<_> =
        module.constant_time_functions().map(|(function, _)| module.name(function)).collect();
    if checked.is_empty() {
        return nothing_marked(arguments);
    }
    if arguments.json {
        let findings: Vec<_> = report.findings().iter().map(finding_json).collect();
        let json = json!({ "verdict": verdict, "functions": checked, "findings": findings });
        output::print(terminal::escape_json(&format!("{json}\n")).as_bytes())?;
    } else {
        if !report.findings().is_empty() {
            Failure::of_findings(&source, report.findings()).report();
        }
        output::print(format!("{verdict}\n").as_bytes())?;
    }
    Ok(ExitCode::from(code))
}

/// There is no verdict to give. Without `--json` this is the way to ask whether the input can be read at all.
fn nothing_marked(arguments: &Ct) -> Result<ExitCode, Failure> {
    let message =
        "no function is constant-time, so nothing was checked; name a secret with --secret";
    if arguments.json || !arguments.policy.is_empty() {
        return Err(Failure::wrong_call(message));
    }
    failure::warn(message);
    Ok(ExitCode::SUCCESS)
}

fn finding_json(finding: &Finding) -> Value {
    let place = |place: &Place| {
        let (file, line) = place.line.clone().unzip();
        json!({ "function": place.function, "file": file, "line": line })
    };
    json!({
        "kind": finding.cause().name(),
        "leak": finding.cause().is_leak(),
        "message": finding.cause().to_string(),
        "place": place(finding.place()),
        "secret": finding.secret(),
        "path": finding.path().iter().map(place).collect::<Value>(),
        "callers": finding.callers().iter().map(place).collect::<Value>(),
    })
}
