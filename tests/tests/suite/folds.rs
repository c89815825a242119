//! Each fold of `simplify` agrees with the interpreter on every input of a small width. `folds.txt` lists them.

use mirl::opt::{Goal, Pass, Pipeline};
use mirl::{Module, Target};
use mirl_interp::{Bits, Interpreter};

const COMPARISONS: &str =
    "icmp.eq icmp.ne icmp.ult icmp.ule icmp.ugt icmp.uge icmp.slt icmp.sle icmp.sgt icmp.sge";
const CONSTANTS: &str = "0 1 2 3 4 5 6 7";

/// Every body that a line stands for.
fn instances(line: &str) -> Vec<String> {
    let (body, opcodes) = line.split_once(" : ").unwrap_or((line, ""));
    let holes = [
        ("OP", opcodes),
        ("CMP2", COMPARISONS),
        ("CMP", COMPARISONS),
        ("K", CONSTANTS),
        ("L", CONSTANTS),
    ];
    let mut bodies = vec![body.replace(" | ", "\n")];
    for (hole, fillings) in holes {
        if bodies[0].contains(hole) {
            let filled =
                bodies.iter().flat_map(|body| fillings.split(' ').map(|it| body.replace(hole, it)));
            bodies = filled.collect();
        }
    }
    bodies
}

fn module(body: &str) -> Module {
    let text = format!(
        "mirl 1\nexport func @f(%x: i3, %y: i3, %c: i1) -> i8 {{\nentry:\n{body}\n%wide = zext %r to i8\nret %wide\noff:\nret 255\n}}"
    );
    Module::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Says whether `simplify` changed the body.
fn assert_agreement(body: &str, target: &Target) -> bool {
    let after = |passes: &[Pass]| {
        let mut module = module(body);
        Pipeline::new(Goal::Speed).then(passes.iter().copied()).run(&mut module, target).unwrap();
        module
    };
    let (plain, folded) = (after(&[]), after(&[Pass::Simplify]));
    if plain.to_string() == folded.to_string() {
        return false;
    }
    let [mut expected, mut found] =
        [&plain, &folded].map(|it| Interpreter::new(it, target).unwrap());
    let values = |name, count: u64| 0..if body.contains(name) { count } else { 1 };
    for (x, y) in values("%x", 8).flat_map(|x| values("%y", 8).map(move |y| (x, y))) {
        for c in values("%c", 2) {
            let arguments = [x, y, c].map(Bits::from);
            let [expected, found] =
                [&mut expected, &mut found].map(|it| it.call("f", &arguments).ok());
            assert_eq!(found, expected, "for {x}, {y}, {c}:\n{plain}\n{folded}");
        }
    }
    true
}

#[test]
fn each_fold_holds_for_every_input() {
    let target = Target::named("wasm32").unwrap();
    let lines = include_str!("folds.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with(';')) {
        let changed = instances(line).iter().filter(|body| assert_agreement(body, &target)).count();
        assert!(changed > 0, "nothing is folded in `{line}`");
    }
}
