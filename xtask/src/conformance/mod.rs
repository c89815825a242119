//! Runs GCC's execute tests, Csmith's programs and the tests of three libraries as LLVM compiles them and as mirl
//! does, and compares. Then builds whole projects with `mirl cc`, and runs their tests.

mod comparison;
mod libraries;
mod outcome;
pub(crate) mod projects;
mod sources;
mod toolchain;
mod unwinding;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use self::outcome::{Outcome, Outcomes};
use self::toolchain::Toolchain;
use crate::Result;

/// A few programs use what wasm lacks. More refusals than this are a fault.
const MAX_REFUSED_PERCENT: usize = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cargo xtask conformance --gcc 100 --csmith 10 --libraries 1 --projects lz4"
)]
pub(crate) struct Arguments {
    /// How many of GCC's tests to run, always the same ones [default: all]
    #[arg(long, value_name = "COUNT")]
    gcc: Option<usize>,
    /// How many programs Csmith writes, from seed 1 on.
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    csmith: u32,
    /// In how many ways to build each library and run its tests [default: all nine]
    #[arg(long, value_name = "COUNT")]
    libraries: Option<usize>,
    /// Which projects to build with `mirl cc`, such as `expat` or `lz4-O2`; none without a name [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 0..=1)]
    projects: Option<Vec<String>>,
    /// Run only these C files.
    #[arg(conflicts_with_all = ["gcc", "csmith", "libraries", "projects"])]
    files: Vec<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let programs = if arguments.files.is_empty() {
        [sources::gcc(arguments.gcc)?, sources::csmith(arguments.csmith)?].concat()
    } else {
        arguments.files.iter().map(|file| sources::named(file)).collect::<Result<_>>()?
    };
    let toolchain = Toolchain::new(root)?;
    println!("comparing {} programs", programs.len());
    let mut outcomes = in_parallel(&programs, |program| toolchain.compare(program))?.concat();
    if arguments.files.is_empty() && arguments.libraries != Some(0) {
        outcomes.extend(libraries::compare(&toolchain, arguments.libraries)?);
    }
    if arguments.files.is_empty() {
        outcomes.extend(projects::check(&toolchain.cx, arguments.projects.as_deref())?);
    }
    report(outcomes)
}

/// Does every job, on all cores, and gives the results in the order of the jobs.
fn in_parallel<J: Sync, R: Send>(
    jobs: &[J],
    perform: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(jobs.iter().enumerate());
    let work = || -> std::result::Result<Vec<_>, String> {
        let claims = std::iter::from_fn(|| queue.lock().ok()?.next());
        claims.map(|(index, job)| Ok((index, perform(job).map_err(|it| it.to_string())?))).collect()
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let mut results = BTreeMap::new();
        for thread in threads {
            results.extend(thread.join().map_err(|_| "a thread panicked")??);
        }
        Ok(results.into_values().collect())
    })
}

fn report(outcomes: Outcomes) -> Result {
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
        "{agree} builds agree, {refused} are refused, {wrong} are wrong; {left_out} are left out"
    );
    if wrong > 0 || agree == 0 || refused * 100 > (agree + refused) * MAX_REFUSED_PERCENT {
        return Err("mirl does not conform".into());
    }
    Ok(())
}
