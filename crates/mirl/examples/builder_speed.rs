//! Measures the way from the builder to a final module, with no text to read, on one thread.
//!
//! Run it with `--release`, as `cargo xtask bench` does. Each figure is the median of several runs, and
//! includes building, verifying, compiling and linking.

mod workload;

use std::hint::black_box;
use std::time::Duration;

use mirl::{FunctionBuilder, Linkage, Module, OptLevel, Options, Type};

use self::workload::{LOOP_INSTRUCTIONS, add_loop, median, signature, time};

/// The size of the large module.
const FUNCTIONS: usize = 1000;
const LOOPS: usize = 10;

fn main() {
    let instructions = |functions, loops| functions * (loops * LOOP_INSTRUCTIONS + 1);
    let (many, few) = (instructions(FUNCTIONS, LOOPS), instructions(1, 1));
    println!("| Level | Million instructions a second, of {many} | One function of {few}, µs |");
    println!("|---|--:|--:|");
    for (name, level) in [("-O0", OptLevel::None), ("-O2", OptLevel::Speed)] {
        let options = Options::new().level(level).threads(1);
        let large = median_time(7, || compile(FUNCTIONS, LOOPS, &options));
        let small = median_time(1001, || compile(1, 1, &options));
        let (rate, delay) = (many as f64 / large.as_secs_f64() / 1e6, small.as_secs_f64() * 1e6);
        println!("| `{name}` | {rate:.2} | {delay:.0} |");
    }
}

fn median_time(runs: usize, work: impl Fn()) -> Duration {
    median((0..runs).map(|_| time(&work)))
}

fn compile(functions: usize, loops: usize, options: &Options) {
    let mut module = Module::new();
    for index in 0..functions {
        let function = module.declare_function(&format!("f{index}"), Linkage::Export, signature());
        let mut builder = FunctionBuilder::new(&mut module, function.expect("the name is new"));
        // No two functions are the same.
        let seed = builder.iconst(Type::I32, index as i64);
        let hash = (0..loops).fold(seed, |hash, _| add_loop(&mut builder, hash));
        builder.ret(&[hash]);
        builder.finish().expect("the function is valid");
    }
    black_box(mirl::compile(&module, options).expect("the module compiles"));
}
