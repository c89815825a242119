//! Times two programs. They take turns, so that a busy machine slows both alike.

use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

const ROUNDS: usize = 11;

/// Prints the median times of two named commands.
pub(crate) fn compare(ours: (&str, Command), theirs: (&str, Command)) -> Result {
    let mut programs = [ours, theirs].map(|(name, program)| (name, program, Vec::new()));
    for _ in 0..ROUNDS {
        for (_, program, runs) in &mut programs {
            runs.push(milliseconds(program)?);
        }
    }
    for (index, clock) in ["elapsed", "CPU"].into_iter().enumerate() {
        let [(us, ours), (them, theirs)] = programs.each_mut().map(|(name, _, runs)| {
            runs.sort_by(|a, b| a[index].total_cmp(&b[index]));
            (*name, runs[ROUNDS / 2][index])
        });
        println!("{clock}: {us} {ours:.0} ms, {them} {theirs:.0} ms, ratio {:.2}", ours / theirs);
    }
    Ok(())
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
