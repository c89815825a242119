//! Measures what a front end gains from building on two threads, and from a [`Compiler`] that keeps its functions.
//!
//! Run it with `--release`, as `cargo xtask bench --only rebuild` does. Each figure is the median wall time of several
//! runs, from the first declaration or the edit to the bytes of a final module.

mod workload;

use std::sync::Mutex;
use std::thread;

use mirl::{Compiled, Compiler, FunctionBuilder, Linkage, Module, OptLevel, Options, Symbol, Type};

use self::workload::{LOOP_INSTRUCTIONS, add_loop, median, signature, time};

const FUNCTIONS: usize = 5000;
const LOOPS: usize = 10;
/// Each function but the leaves calls so many others, so the call graph is a tree.
const CALLEES: usize = 4;
/// How many functions a thread builds in one fork of the module.
const CHUNK: usize = 50;
const RUNS: usize = 9;

fn main() {
    let levels = [("-O0", OptLevel::None), ("-O2", OptLevel::Speed)];
    let figures = levels.map(|(name, level)| (name, measure(level)));
    let size = LOOPS * LOOP_INSTRUCTIONS;
    println!(
        "| {FUNCTIONS} functions of about {size} instructions | Level | ms | On one thread, in full | Ratio | Goal |"
    );
    println!("|---|---|--:|--:|--:|---|");
    for (name, [full, _, edit]) in figures {
        let (what, ratio) = ("One function changed, to a new module", edit / full);
        println!(
            "| {what} | `{name}` | {edit:.1} | {full:.1} | {ratio:.3} | At most 0.1 of the time |"
        );
    }
    for (name, [full, two, _]) in figures {
        let (what, ratio) = ("Building and compiling on two threads", full / two);
        println!(
            "| {what} | `{name}` | {two:.1} | {full:.1} | {ratio:.2} | At least 1.7 times as fast |"
        );
    }
}

/// The milliseconds of a full build on one thread and on two, and of an edit. They take turns, as a machine's speed drifts.
fn measure(level: OptLevel) -> [f64; 3] {
    let options = Options::new().level(level).threads(1);
    let (mut module, functions) = build(1);
    let mut compiler = Compiler::new(options.clone());
    compiler.compile(&module).expect("the module compiles");
    let mut edit = |run: usize| {
        define(&mut module, &functions, (2 * run + 1) * FUNCTIONS / (2 * RUNS), run + 1);
        compiler.compile(&module).expect("the module compiles")
    };
    let runs: [_; RUNS] = std::array::from_fn(|run| {
        let [one, two] = [1, 2].map(|threads| time(|| build_and_compile(&options, threads)));
        [one, two, time(|| edit(run))]
    });
    let outputs = [compiler.compile(&module), mirl::compile(&module, &options)];
    let [kept, fresh] = outputs.map(|output| output.expect("the module compiles").into_bytes());
    assert!(kept == fresh, "the edits give the bytes of a fresh build");
    [0, 1, 2].map(|column| median(runs.map(|times| times[column])).as_secs_f64() * 1e3)
}

fn build_and_compile(options: &Options, threads: usize) -> (Compiled, Module) {
    let (module, _) = build(threads);
    let compiled = mirl::compile(&module, &options.clone().threads(threads));
    (compiled.expect("the module compiles"), module)
}

fn build(threads: usize) -> (Module, Vec<Symbol>) {
    let mut module = Module::new();
    let declare =
        |index| module.declare_function(&format!("f{index}"), Linkage::Export, signature());
    let functions: Vec<_> = (0..FUNCTIONS).map(declare).map(|it| it.expect("it is new")).collect();
    if threads == 1 {
        (0..FUNCTIONS).for_each(|index| define(&mut module, &functions, index, 0));
        return (module, functions);
    }

    // Each thread takes the next chunk, and builds it in a fork. The patches are applied in the order of the chunks.
    let chunks = Mutex::new((0..FUNCTIONS).step_by(CHUNK));
    let work = || {
        let claims = std::iter::from_fn(|| chunks.lock().expect("no thread panics").next());
        Vec::from_iter(claims.map(|first| {
            let mut fork = module.fork();
            let indices = first..FUNCTIONS.min(first + CHUNK);
            indices.for_each(|index| define(&mut fork, &functions, index, 0));
            (first, fork.finish())
        }))
    };
    let mut patches = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut patches = work();
        patches.extend(others.into_iter().flat_map(|it| it.join().expect("no thread panics")));
        patches
    });
    patches.sort_by_key(|&(first, _)| first);
    for (_, patch) in patches {
        module.apply(patch).expect("the patches define different functions");
    }
    (module, functions)
}

/// Gives a function its body, in place of any that it had. No two functions or versions are the same.
fn define(module: &mut Module, functions: &[Symbol], index: usize, version: usize) {
    let mut builder = FunctionBuilder::replace(module, functions[index]);
    let items = builder.block_params(builder.entry_block())[0];
    let seed = builder.iconst(Type::I32, (version * FUNCTIONS + index) as i64);
    let mut hash = (0..LOOPS).fold(seed, |hash, _| add_loop(&mut builder, hash));
    for &callee in functions.iter().skip(CALLEES * index + 1).take(CALLEES) {
        hash = builder.call(callee, &[items, hash])[0];
    }
    builder.ret(&[hash]);
    builder.finish().expect("the function is valid");
}
