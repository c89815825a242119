//! Branches whose arms end alike, or nearly so, give the same results once their tails are merged.

use mirl::opt::{Goal, Pass, Pipeline};
use mirl::{Module, Target};
use mirl_interp::{Bits, Interpreter};

use crate::random::seeds_or;

/// An arm of the steps that `choices` pick. Each step defines one value, and takes its operands from those before.
fn arm(name: char, choices: &[[usize; 3]]) -> String {
    let mut values = vec!["%x".to_owned(), "%y".to_owned(), "i32 7".to_owned()];
    let mut text = format!("{name}:\n");
    for (position, &[kind, a, b]) in choices.iter().enumerate() {
        let own = format!("%{name}{position}");
        let [first, second] = [a, b].map(|back| &values[values.len() - 1 - back]);
        let at = format!("{own}_at = ptr.add nowrap %base, {}\n", 4 * b);
        text += &match kind {
            0 => format!("{own} = sub {first}, {second}\n"),
            1 => format!("{at}{own} = load i32 {own}_at\n"),
            2 => format!("{own} = call @note({first})\n"),
            _ => format!("{at}{own} = xor {first}, 9\nstore {own}_at, {own}\n"),
        };
        values.push(own);
    }
    text + &format!("br merge({})\n", values[values.len() - 1])
}

fn program(random: &mut fastrand::Rng) -> String {
    let choice = |random: &mut fastrand::Rng| [5, 3, 3].map(|count| random.usize(..count));
    let model: Vec<_> = (0..6).map(|_| choice(random)).collect();
    let arms = ['a', 'b', 'c'].map(|name| {
        let mut choices = model.clone();
        let (step, part) = (random.usize(..model.len()), random.usize(..3));
        choices[step][part] = choice(random)[part];
        arm(name, &choices)
    });
    format!(
        "mirl 1
        export data @cells align 8 = zeros 16
        func @note(%value: i32) -> i32 {{
          %old = load i32 @cells + 4
          %scaled = mul %old, 31
          %new = add %scaled, %value
          store @cells + 4, %new
          ret %old
        }}
        export func @f(%way: i32, %x: i32, %y: i32) -> (i32, i64, i64) {{
        entry:
          %base = ptr.add @cells, 0
          switch %way, a [1: b, 2: c]
        {}
        merge(%result: i32):
          %low = load i64 @cells
          %high = load i64 @cells + 8
          ret %result, %low, %high
        }}",
        arms.concat()
    )
}

#[test]
fn merged_tails_keep_their_results() {
    let (target, mut merged) = (Target::named("wasm32").unwrap(), 0);
    for seed in seeds_or(0..200) {
        let text = program(&mut fastrand::Rng::with_seed(seed));
        let plain = Module::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let after = |passes: &[Pass]| {
            let (mut module, pipeline) = (plain.clone(), Pipeline::new(Goal::Size));
            pipeline.then(passes.to_vec()).verify_each(true).run(&mut module, &target).unwrap();
            module
        };
        let results = |module: &Module| {
            let mut interpreter = Interpreter::new(module, &target).unwrap();
            [0u64, 1, 2, 1, 0, 2]
                .map(|way| interpreter.call("f", &[way, 1000 + way, 55].map(Bits::from)).unwrap())
        };
        let once = after(&[Pass::MergeTails]);
        merged += usize::from(once.to_string() != after(&[]).to_string());
        let twice = after(&[Pass::Simplify, Pass::MergeTails, Pass::MergeTails, Pass::Sink]);
        for module in [once, twice] {
            assert_eq!(results(&module), results(&plain), "seed {seed}\n{plain}\n{module}");
        }
    }
    assert!(merged > 0);
}
