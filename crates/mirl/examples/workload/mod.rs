//! What the benchmarks among the examples build, and how they take a time.

use std::time::{Duration, Instant};

use mirl::{FunctionBuilder, Opcode, Signature, Type, Value};

/// How many instructions [`add_loop`] makes. Constants and variables do not count.
pub(crate) const LOOP_INSTRUCTIONS: usize = 15;

/// How long `work` takes. What it gives is dropped after that.
pub(crate) fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = std::hint::black_box(work());
    start.elapsed()
}

pub(crate) fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

/// That of each function: an array and its length, to a hash.
pub(crate) fn signature() -> Signature {
    Signature::new([Type::PTR, Type::I32], [Type::I32])
}

/// Mixes an array into a hash, and lessens the items that are larger than that.
pub(crate) fn add_loop(builder: &mut FunctionBuilder<'_>, seed: Value) -> Value {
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
