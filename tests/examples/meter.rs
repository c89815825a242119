//! `meter MODULE... -- MODULE...` runs builds of one WASI program, for `cargo xtask bench`.
//!
//! All must succeed and print the same. For each before the `--` it prints a line with the size of the code
//! section, the fuel of a run, and the best CPU time of several, which leaves out the engine's compiler.

use std::time::Duration;
use std::{env, fs};

use wasmparser::Parser;
use wasmtime::{Config, Engine, Linker, Module, Result, Store, ensure};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{I32Exit, WasiCtxBuilder, p1};

const ROUNDS: usize = 5;
const CODE_SECTION: u8 = 10;
const FULL_TANK: u64 = 1 << 62;

struct Run {
    output: Vec<u8>,
    fuel: u64,
    time: Duration,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let mut groups = arguments.split(|argument| argument == "--");
    let (timed, others) = (groups.next().unwrap_or_default(), groups.flatten());
    let (plain, metered) = (engine(false)?, engine(true)?);

    let mut checked: Vec<Run> = Vec::new();
    for path in timed.iter().chain(others) {
        checked.push(run(&Module::from_file(&metered, path)?)?);
        let is_alike = checked.iter().all(|run| run.output == checked[0].output);
        ensure!(is_alike, "{path} does not print what {} does", arguments[0]);
    }

    let modules = timed.iter().map(|path| Module::from_file(&plain, path));
    let modules = modules.collect::<Result<Vec<_>>>()?;
    let mut best = vec![Duration::MAX; modules.len()];
    for _ in 0..ROUNDS {
        for (module, best) in modules.iter().zip(&mut best) {
            *best = run(module)?.time.min(*best);
        }
    }
    for ((path, run), time) in timed.iter().zip(checked).zip(best) {
        println!("{:?}", (code_bytes(&fs::read(path)?)?, run.fuel, time.as_secs_f64()));
    }
    Ok(())
}

fn engine(counts_fuel: bool) -> Result<Engine> {
    Engine::new(Config::new().consume_fuel(counts_fuel).max_wasm_stack(2 << 20))
}

fn run(module: &Module) -> Result<Run> {
    let stdout = MemoryOutputPipe::new(1 << 20);
    let wasi = WasiCtxBuilder::new().stdout(stdout.clone()).inherit_stderr().build_p1();
    let (mut store, mut linker) = (Store::new(module.engine(), wasi), Linker::new(module.engine()));
    p1::add_to_linker_sync(&mut linker, |wasi| wasi)?;
    // An engine that counts no fuel refuses this.
    _ = store.set_fuel(FULL_TANK);
    let instance = linker.instantiate(&mut store, module)?;
    let start = instance.get_typed_func::<(), ()>(&mut store, "_start")?;

    let before = clock();
    let ended = start.call(&mut store, ());
    let time = clock() - before;
    if let Err(error) = ended
        && !matches!(error.downcast_ref(), Some(I32Exit(0)))
    {
        return Err(error);
    }
    let fuel = store.get_fuel().map_or(0, |left| FULL_TANK - left);
    Ok(Run { output: stdout.contents().into(), fuel, time })
}

fn code_bytes(module: &[u8]) -> Result<u64> {
    for payload in Parser::new(0).parse_all(module) {
        if let Some((CODE_SECTION, range)) = payload?.as_section() {
            return Ok(range.count() as u64);
        }
    }
    Ok(0)
}

#[cfg(unix)]
fn clock() -> Duration {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    now.try_into().unwrap_or_default()
}

/// The time of day stands in for CPU time.
#[cfg(not(unix))]
fn clock() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
