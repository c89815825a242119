//! Measures the way from the builder to a final module on one thread, beside other ways to compile the same functions.
//!
//! Run it with `--release`, as `cargo xtask bench` does. The ways take turns, so that a busy machine slows all alike,
//! and each figure is the median of several rounds.

mod cranelift;
#[path = "../../../../crates/mirl/examples/workload/mod.rs"]
mod workload;

use std::hint::black_box;
use std::time::Duration;

use mirl::{FunctionBuilder, Linkage, Module, OptLevel, Options, Type};

use self::cranelift::Cranelift;
use self::workload::{LOOP_INSTRUCTIONS, add_loop, median, signature, time};

const WAYS: [&str; 4] =
    ["The builder, `-O0`", "The builder, `-O2`", "mirl text, `-O0`", "Cranelift, `opt_level=none`"];

/// A module of so many functions, each with so many loops.
#[derive(Clone, Copy)]
struct Size {
    functions: usize,
    loops: usize,
}

impl Size {
    fn instructions(self) -> usize {
        self.functions * (self.loops * LOOP_INSTRUCTIONS + 1)
    }
}

fn main() {
    let (large, small) = (Size { functions: 1000, loops: 10 }, Size { functions: 1, loops: 1 });
    let (many, few) = (large.instructions(), small.instructions());
    let (large, small) = (median_times(large, 7), median_times(small, 1001));
    println!(
        "| Way | Million instructions a second, of {many} | Time over Cranelift's | One function of {few}, µs |"
    );
    println!("|---|--:|--:|--:|");
    let [.., of_cranelift] = large;
    for ((way, large), small) in WAYS.into_iter().zip(large).zip(small) {
        let (rate, delay) = (many as f64 / large.as_secs_f64() / 1e6, small.as_secs_f64() * 1e6);
        println!(
            "| {way} | {rate:.2} | {:.3} | {delay:.0} |",
            large.div_duration_f64(of_cranelift)
        );
    }
}

/// The time of each of the [`WAYS`].
fn median_times(size: Size, rounds: usize) -> [Duration; WAYS.len()] {
    let (text, mut cranelift) = (build(size).to_string(), Cranelift::new());
    let round = |_| {
        [
            time(|| compile(&build(size), OptLevel::None)),
            time(|| compile(&build(size), OptLevel::Speed)),
            time(|| compile(&Module::parse(&text).expect("the text is valid"), OptLevel::None)),
            time(|| (0..size.functions).for_each(|index| cranelift.compile(index, size.loops))),
        ]
    };
    let rounds: Vec<_> = (0..rounds).map(round).collect();
    std::array::from_fn(|way| median(rounds.iter().map(|times| times[way])))
}

fn build(Size { functions, loops }: Size) -> Module {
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
    module
}

fn compile(module: &Module, level: OptLevel) {
    let options = Options::new().level(level).threads(1);
    black_box(mirl::compile(module, &options).expect("the module compiles"));
}
