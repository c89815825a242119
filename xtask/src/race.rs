//! Times two programs. They take turns, so that a busy machine slows both alike.

use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

const ROUNDS: usize = 11;

/// Prints the median times of two named commands.
pub(crate) fn compare((us, ours): (&str, Command), (them, theirs): (&str, Command)) -> Result {
    let times = medians(&mut [ours, theirs], ROUNDS)?;
    for (clock, [ours, theirs]) in ["elapsed", "CPU"].into_iter().zip(times) {
        println!("{clock}: {us} {ours:.0} ms, {them} {theirs:.0} ms, ratio {:.2}", ours / theirs);
    }
    Ok(())
}

/// The median elapsed times of the two programs in milliseconds, and then their CPU times.
pub(crate) fn medians(programs: &mut [Command; 2], rounds: usize) -> Result<[[f64; 2]; 2]> {
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (program, runs) in programs.iter_mut().zip(&mut runs) {
            runs.push(milliseconds(program)?);
        }
    }
    Ok([0, 1].map(|clock| {
        runs.each_mut().map(|runs| {
            runs.sort_by(|a, b| a[clock].total_cmp(&b[clock]));
            runs[rounds / 2][clock]
        })
    }))
}

/// The elapsed time and the CPU time of a run.
fn milliseconds(program: &mut Command) -> Result<[f64; 2]> {
    let start = Instant::now();
    let ended =
        program.spawn().map_err(|error| format!("cannot run {program:?}: {error}"))?.wait4()?;
    if !ended.status.success() {
        return Err(format!("{program:?} ended with {}", ended.status).into());
    }
    Ok([start.elapsed(), ended.rusage.utime + ended.rusage.stime].map(|it| it.as_secs_f64() * 1e3))
}
