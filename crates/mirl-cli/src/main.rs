//! The `mirl` program. It is the only part of mirl that touches files, the terminal or the exit code.
//!
//! Exit 0 is success, 1 a refused input, 2 a wrong call, 3 a constant-time check that could not see everything.

mod arguments;
mod failure;
mod file_id;
mod findings;
mod foreign;
mod input;
mod libraries;
mod output;
mod policy;
mod size_report;
mod source;
mod terminal;
mod verbs;

use std::process::ExitCode;

use mirl::demangle;

use crate::arguments::{Arguments, Verb};
use crate::verbs::Language;

/// It asks for huge pages, which spares most page faults. `docs/performance.md` has the gain.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome = match Arguments::of_process().verb {
        Verb::Emit(arguments) => verbs::emit(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Run(arguments) => verbs::run(&arguments),
        Verb::Cc(arguments) => verbs::cc(&arguments, Language::C),
        Verb::Cxx(arguments) => verbs::cc(&arguments, Language::Cxx),
        Verb::Verify(arguments) => verbs::verify(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Fmt(arguments) => verbs::format(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Opt(arguments) => verbs::opt(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Cfg(arguments) => verbs::cfg(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Abi(arguments) => verbs::abi(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Ct(arguments) => verbs::ct(&arguments),
        Verb::Dyld(arguments) => verbs::dyld(&arguments),
        Verb::Spirv(arguments) => verbs::spirv(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Link(arguments) => verbs::link(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Obj2yaml(arguments) => verbs::obj2yaml(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Yaml2obj(arguments) => verbs::yaml2obj(&arguments).map(|()| ExitCode::SUCCESS),
        Verb::Targets => verbs::targets().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|failure| failure.report())
}
