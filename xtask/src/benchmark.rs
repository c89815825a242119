//! Times two programs. They take turns, so that a busy machine slows both alike.

use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

/// What a whole process takes.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) elapsed_seconds: f64,
    pub(crate) cpu_seconds: f64,
    pub(crate) mebibytes: f64,
}

/// Prints the median times of two named commands.
pub(crate) fn compare((us, ours): (&str, Command), (them, theirs): (&str, Command)) -> Result {
    let costs = medians([ours, theirs], 11)?;
    let elapsed = costs.map(|cost| cost.elapsed_seconds * 1e3);
    let cpu = costs.map(|cost| cost.cpu_seconds * 1e3);
    for (clock, [ours, theirs]) in [("elapsed", elapsed), ("CPU", cpu)] {
        println!("{clock}: {us} {ours:.0} ms, {them} {theirs:.0} ms, ratio {:.2}", ours / theirs);
    }
    Ok(())
}

/// For each program, the median of each of its costs.
pub(crate) fn medians<const N: usize>(
    mut programs: [Command; N],
    rounds: usize,
) -> Result<[Cost; N]> {
    let mut runs = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (program, runs) in programs.iter_mut().zip(&mut runs) {
            runs.push(cost(program)?);
        }
    }
    Ok(runs.map(|runs| Cost {
        elapsed_seconds: median(&runs, |run| run.elapsed_seconds),
        cpu_seconds: median(&runs, |run| run.cpu_seconds),
        mebibytes: median(&runs, |run| run.mebibytes),
    }))
}

fn median(runs: &[Cost], quantity: fn(&Cost) -> f64) -> f64 {
    let mut values: Vec<_> = runs.iter().map(quantity).collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn cost(program: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let ended =
        program.spawn().map_err(|error| format!("cannot run {program:?}: {error}"))?.wait4()?;
    if !ended.status.success() {
        return Err(format!("{program:?} ended with {}", ended.status).into());
    }
    Ok(Cost {
        elapsed_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}
