//! Measures the way from the builder to a final module, with no text to read, on one thread.
//!
//! Run it with `--release`, as `cargo xtask bench` does. Each figure is the median of several runs, and
//! includes building, verifying, compiling and linking.

use std::hint::black_box;
use std::time::{Duration, Instant};

use mirl::{FunctionBuilder, Linkage, Module, Opcode, OptLevel, Options, Signature, Type, Value};

/// The size of the large module.
const FUNCTIONS: usize = 1000;
const LOOPS: usize = 10;
/// How many instructions `add_loop` makes. Constants and variables do not count.
const LOOP_INSTRUCTIONS: usize = 15;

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
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort();
    times[runs / 2]
}

fn compile(functions: usize, loops: usize, options: &Options) {
    let mut module = Module::new();
    for index in 0..functions {
        let signature = Signature::new([Type::PTR, Type::I32], [Type::I32]);
        let function = module.declare_function(&format!("f{index}"), Linkage::Export, signature);
        let mut builder = FunctionBuilder::new(&mut module, function.expect("the name is new"));
        // No two functions are the same.
        let seed = builder.iconst(Type::I32, index as i64);
        let hash = (0..loops).fold(seed, |hash, _| add_loop(&mut builder, hash));
        builder.ret(&[hash]);
        builder.finish().expect("the function is valid");
    }
    black_box(mirl::compile(&module, options).expect("the module compiles"));
}

/// Mixes an array into a hash, and lessens the items that are larger than that.
fn add_loop(builder: &mut FunctionBuilder<'_>, seed: Value) -> Value {
    let &[items, count] = builder.block_params(builder.entry_block()) else {
        unreachable!("the function has two parameters")
    };
    let [zero, one, four, factor] = [0, 1, 4, 31].map(|number| builder.iconst(Type::I32, number));
    let [test, body, overwrite, next, exit] = [(); 5].map(|()| builder.create_block());
    let [index, hash] = [(); 2].map(|()| builder.declare_var(Type::I32));
    builder.def_var(index, zero);
    builder.def_var(hash, seed);
    builder.jump(test, &[]);

    builder.switch_to_block(test);
    let (position, so_far) = (builder.use_var(index), builder.use_var(hash));
    let goes_on = builder.binary(Opcode::Ult, position, count);
    builder.brif(goes_on, body, &[], exit, &[]);

    builder.switch_to_block(body);
    let offset = builder.binary(Opcode::Mul, position, four);
    let address = builder.binary(Opcode::PtrAdd, items, offset);
    let item = builder.load(Type::I32, address);
    let scaled = builder.binary(Opcode::Mul, so_far, factor);
    let mixed = builder.binary(Opcode::Xor, scaled, item);
    builder.def_var(hash, mixed);
    let is_larger = builder.binary(Opcode::Ugt, item, mixed);
    builder.brif(is_larger, overwrite, &[], next, &[]);

    builder.switch_to_block(overwrite);
    let difference = builder.binary(Opcode::Sub, item, mixed);
    builder.store(address, difference);
    builder.jump(next, &[]);

    builder.switch_to_block(next);
    let following = builder.binary(Opcode::Add, position, one);
    builder.def_var(index, following);
    builder.jump(test, &[]);

    builder.switch_to_block(exit);
    so_far
}
