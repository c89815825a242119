//! Counted loops of every form give the same results after the loop passes. Their bounds lie near the ends of the range.

use mirl::opt::{Goal, Pipeline};
use mirl::{Features, Module, Target};
use mirl_interp::{Bits, Error, Interpreter, Trap};

use crate::random::seeds_or;

const TESTS: [&str; 10] = ["ne", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/// What a turn may do. `%at` and `%from` walk two arrays, and `%next_sum` is what the loop gives.
const TURNS: [&str; 14] = [
    "%next_sum = add %sum, 3",
    "%scaled = mul %sum, 5 | %wide = sext %i to i64 | %next_sum = add %scaled, %wide",
    "store %at, i32 0x01010101 | %next_sum = add %sum, 1",
    "store %at, i32 0x01020304 | %next_sum = add %sum, 1",
    "%item = load i32 %from | store %at, %item | %next_sum = add %sum, 1",
    "%item = load i32 %at | %after = ptr.add inbounds %at, 4 | store %after, %item | %next_sum = add %sum, 1",
    "%old = load i32 @total | %item = load i32 %from | %new = xor %old, %item | store @total, %new | %next_sum = zext %new to i64",
    "%old = load i32 @left + 8 | %new = add %old, 7 | store @left + 8, %new | store %at, %old | %next_sum = add %sum, 1",
    "%item = load i32 %from | %wide = zext %item to i64 | %next_sum = add nowrap %sum, %wide",
    "%item = load i32 %from | %wide = sext %item to i64 | %next_sum = or %wide, %sum | store %at, %index",
    "%item = load i32 %from | %is_low = icmp.ult %item, 30000 | %new = select %is_low, %item, %offset | store %at, %new | %next_sum = add %sum, 1",
    "%item = load i32 %at | %new = add %item, %index | %near = ptr.add inbounds %at, GAP | store %near, %new, align 1 | %next_sum = add %sum, 1",
    "%near = ptr.add inbounds %at, GAP | store %near, %index, align 1 | %item = load i32 %at | %wide = zext %item to i64 | %next_sum = xor %sum, %wide",
    "%near = ptr.add inbounds %at, GAP | %item = load i32 %near, align 1 | %new = sub %index, %item | store %at, %new | %next_sum = add %sum, 1",
];

fn program(random: &mut fastrand::Rng) -> (String, u32) {
    let width = [8, 32, 32, 32][random.usize(..4)];
    let test = TESTS[random.usize(..TESTS.len())];
    let direction = if test.contains('g') || test == "ne" && random.bool() { -1 } else { 1 };
    let step = direction * [1, 1, 2, 3][random.usize(..4)];
    let turn = TURNS[random.usize(..TURNS.len())].replace(" | ", "\n");
    let turn = turn.replace("GAP", ["1", "4", "7", "8", "12", "15", "16", "20"][random.usize(..8)]);
    let tested = ["%i", "%next"][random.usize(..2)];
    let (first, bound) = match random.u8(..4) {
        0 => ("2".to_owned(), (2 + step * random.i32(0..40)).to_string()),
        _ => ("%first".to_owned(), "%bound".to_owned()),
    };
    let table: Vec<String> = (0..256).map(|_| format!("i32 {}", random.u16(..))).collect();
    let text = format!(
        "mirl 1
        export data @left align 4 = zeros 1024
        export data @right align 4 = [{}]
        export data @total align 4 = zeros 4
        export func @f(%first: i{width}, %bound: i{width}) -> (i64, i{width}, i64) {{
          %naive = slot i64
        entry:
          store %naive, i64 1
          %one = load i64 %naive
          br loop({first}, 0, %one)
        loop(%i: i{width}, %index: i32, %sum: i64):
          %offset = shl %index, 2
          %at = ptr.add inbounds @left, %offset
          %from = ptr.add inbounds @right, %offset
          {turn}
          %next = add %i, {step}
          %next_index = add %index, 1
          %goes_on = icmp.{test} {tested}, {bound}
          br_if %goes_on, loop(%next, %next_index, %next_sum), exit
        exit:
          %digest = call @digest(%next_index)
          ret %next_sum, %i, %digest
        }}
        func @digest(%count: i32) -> i64 inline never {{
          %offset = shl %count, 2
          %end = ptr.add @left, %offset
          %last = ptr.add %end, -4
          %edge = load i64 %last, align 4
          %start = load i64 @left + 4, align 4
          %total = load i32 @total
          %wide = zext %total to i64
          %mixed = mul %edge, 31
          %both = add %mixed, %start
          %head = load <32 x i64> @left, align 4
          %sum = reduce.add %head
          %most = add %both, %sum
          %all = xor %most, %wide
          ret %all
        }}",
        table.join(", ")
    );
    (text, width)
}

#[test]
fn counted_loops_keep_their_results() {
    let (mut compared, mut vectorised) = (0, 0);
    for seed in seeds_or(0..240) {
        let features = if seed % 2 == 0 { Features::empty() } else { Features::SIMD128 };
        let target = Target::named("wasm32").unwrap().enable(features);
        let random = &mut fastrand::Rng::with_seed(seed);
        let (text, width) = program(random);
        let plain = Module::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let mut optimised = plain.clone();
        Pipeline::standard(Goal::Speed).run(&mut optimised, &target).unwrap();
        vectorised += usize::from(optimised.to_string().contains(" x i32>"));
        for _ in 0..8 {
            let middle = [0, 1 << (width - 1), 100][random.usize(..3)];
            let near = [(); 2].map(|()| {
                Bits::from((middle + random.i64(-20..20)) as u64 & u64::MAX >> (64 - width))
            });
            let run = |module, fuel| {
                let mut interpreter = Interpreter::new(module, &target).unwrap();
                interpreter.set_fuel(fuel);
                interpreter.call("f", &near)
            };
            match run(&plain, 1000) {
                Err(Error::Trapped { trap: Trap::OutOfFuel, .. }) => continue,
                expected => assert_eq!(
                    run(&optimised, 2000).unwrap(),
                    expected.unwrap(),
                    "seed {seed}, {near:?}\n{optimised}"
                ),
            }
            compared += 1;
        }
    }
    assert!(compared > 0 && vectorised > 0);
}
