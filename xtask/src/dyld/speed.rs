//! Times the loading of an object with 200,000 relocations. The two programs take turns.

use std::fs;
use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

use super::{Workshop, command};
use crate::Result;

/// Each has four relocations.
const FUNCTIONS: usize = 50_000;
const ROUNDS: usize = 11;

pub(super) fn measure(workshop: &Workshop<'_>) -> Result {
    let source = workshop.scratch.join("relocations.s");
    fs::write(&source, assembly())?;
    let object = workshop.compile("clang-22", &source)?;
    let mut jitlink = command("llvm-jitlink-22 -noexec");
    jitlink.arg(&object);
    let mut programs = [workshop.dyld(&[object]), jitlink].map(|program| (program, Vec::new()));
    for _ in 0..ROUNDS {
        for (program, runs) in &mut programs {
            runs.push(milliseconds(program)?);
        }
    }
    for (index, clock) in ["elapsed", "CPU"].into_iter().enumerate() {
        let [ours, theirs] = programs.each_mut().map(|(_, runs)| {
            runs.sort_by(|a, b| a[index].total_cmp(&b[index]));
            runs[ROUNDS / 2][index]
        });
        println!(
            "{clock}: mirl dyld {ours:.0} ms, llvm-jitlink {theirs:.0} ms, ratio {:.2}",
            ours / theirs
        );
    }
    Ok(())
}

/// Global functions and variables that refer to each other by PLT32, PC32, GOTPCREL and 64.
fn assembly() -> String {
    let functions = (0..FUNCTIONS).map(|i| {
        let other = (i * 7919 + 1) % FUNCTIONS;
        format!(
            ".text\n.globl f{i}, v{i}\nf{i}: call f{other}\nlea v{i}(%rip), %rax\n\
             mov v{other}@GOTPCREL(%rip), %rax\nret\n.data\nv{i}: .quad f{other}\n"
        )
    });
    functions.chain([".text\n.globl main\nmain: xor %eax, %eax\nret\n".to_owned()]).collect()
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
