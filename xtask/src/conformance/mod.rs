//! Runs GCC's execute tests and Csmith's programs as llc compiles them and as mirl does, and compares.

mod comparison;
mod sources;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use self::comparison::{Judge, Outcome};
use crate::Result;

/// A few programs use what wasm lacks. More refusals than this are a fault.
const MAX_REFUSED_PERCENT: usize = 2;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask conformance --gcc 100 --csmith 10")]
pub(crate) struct Arguments {
    /// How many of GCC's tests to run, always the same ones [default: all]
    #[arg(long, value_name = "COUNT")]
    gcc: Option<usize>,
    /// How many programs Csmith writes, from seed 1 on.
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    csmith: u32,
    /// Run only these C files.
    #[arg(conflicts_with_all = ["gcc", "csmith"])]
    files: Vec<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let programs = if arguments.files.is_empty() {
        [sources::gcc(arguments.gcc)?, sources::csmith(arguments.csmith)?].concat()
    } else {
        arguments.files.iter().map(|file| sources::named(file)).collect::<Result<_>>()?
    };
    let judge = Judge::new(root)?;
    println!("comparing {} programs", programs.len());
    report(compare_all(&judge, &programs)?)
}

/// Each outcome, with the name of its build.
fn compare_all(judge: &Judge, programs: &[PathBuf]) -> Result<Vec<(Outcome, String)>> {
    let queue = Mutex::new(programs.iter());
    let next = || queue.lock().ok()?.next();
    let work = || -> std::result::Result<Vec<_>, String> {
        let compare = |program: &PathBuf| judge.compare(program).map_err(|it| it.to_string());
        std::iter::from_fn(next).map(compare).collect()
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let mut outcomes = Vec::new();
        for thread in threads {
            outcomes.extend(thread.join().map_err(|_| "a thread panicked")??.into_iter().flatten());
        }
        Ok(outcomes)
    })
}

fn report(outcomes: Vec<(Outcome, String)>) -> Result {
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|(it, _)| test(it)).count();
    let agree = count(|it| matches!(it, Outcome::Agrees | Outcome::PrintsAddresses));
    let refused = count(|it| matches!(it, Outcome::Refused(_)));
    let wrong = count(|it| matches!(it, Outcome::Wrong(_)));
    let left_out = count(|it| matches!(it, Outcome::LeftOut(_)));

    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (outcome, build) in outcomes.into_iter().filter(|(it, _)| *it != Outcome::Agrees) {
        groups.entry(outcome).or_default().push(build);
    }
    for (outcome, mut builds) in groups {
        builds.sort();
        println!("{outcome}:\n    {}", builds.join(", "));
    }
    println!(
        "{agree} builds agree, {refused} are refused, {wrong} are wrong; {left_out} IR files are left out"
    );
    if wrong > 0 || agree == 0 || refused * 100 > (agree + refused) * MAX_REFUSED_PERCENT {
        return Err("mirl does not conform".into());
    }
    Ok(())
}
