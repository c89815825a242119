//! `sandbox MODULE ARG...` runs a WASI program that may read the present folder, for `cargo xtask conformance`.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use wasmtime::{Config, Engine, Linker, Module, OptLevel, Result, Store, ensure};
use wasmtime_wasi::{FsPerms, HostMonotonicClock, HostWallClock, I32Exit, WasiCtxBuilder, p1};

/// Tests take their seeds from the clock and show their progress by it, and must print the same in every run.
struct StoppedClock;

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::from_secs(1 << 30)
    }
}

impl HostMonotonicClock for StoppedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    ensure!(!arguments.is_empty(), "name a module");
    let engine =
        Engine::new(Config::new().cranelift_opt_level(OptLevel::None).max_wasm_stack(2 << 20))?;
    let module = Module::from_file(&engine, &arguments[0])?;

    let mut wasi = WasiCtxBuilder::new();
    // Every build of a program has the same name, in case it prints that.
    wasi.inherit_stdout().inherit_stderr().arg("program").args(&arguments[1..]);
    wasi.wall_clock(StoppedClock).monotonic_clock(StoppedClock);
    wasi.preopened_dir(".", ".", FsPerms::ReadOnly)?;
    let (mut store, mut linker) = (Store::new(&engine, wasi.build_p1()), Linker::new(&engine));
    p1::add_to_linker_sync(&mut linker, |wasi| wasi)?;
    let instance = linker.instantiate(&mut store, &module)?;
    match instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ()) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(error) => Ok(ExitCode::from(error.downcast::<I32Exit>()?.0 as u8)),
    }
}
