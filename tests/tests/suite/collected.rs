//! The language with a collector gives the same output with each kind of collector, at every level.

use mirl::{Item, OptLevel, Options};
use mirl_tests::{LEVELS, Runner};
use sprig::Collector;

/// What a program prints. A `Copying` collector runs at every allocation, and spoils what it leaves.
fn output(source: &str, collector: Collector, level: OptLevel) -> String {
    let mut module = sprig::translate(source, collector).unwrap();
    if let Some(stress) = module.find("sprig.stress")
        && let Item::Global(global) = &mut module.declaration_mut(stress).item
    {
        global.initial = 1;
    }
    let mut runner =
        Runner::new(mirl::compile(&module, &Options::new().level(level)).unwrap().bytes());
    runner.call("_start", &[]).unwrap_or_else(|trap| panic!("{collector:?} at {level:?}: {trap}"));
    runner.stdout()
}

fn check(source: &str, expected: &str) {
    for collector in [Collector::Leaking, Collector::Engine, Collector::Copying] {
        for level in LEVELS {
            assert_eq!(output(source, collector, level), expected, "{collector:?} at {level:?}");
        }
    }
}

/// A program of the example, with a size that suits a test.
fn program(name: &str, size: u32) -> String {
    let path = format!("{}/../examples/sprig/programs/{name}.sprig", env!("CARGO_MANIFEST_DIR"));
    let source = std::fs::read_to_string(path).unwrap().replace("(fn size ", "(fn usual ");
    format!("{source} (fn size () int {size})")
}

#[test]
fn binary_trees() {
    check(&program("trees", 5), "depth 2: 63\ndepth 3: 60\ndepth 4: 62\nlasting: 63\n");
}

#[test]
fn closures_in_a_loop() {
    let mut checksum = 0;
    for round in 0..20 {
        let step = |x: i32| [x + 1, x * 3, x + round][round as usize % 3];
        let items = (1..=20).map(|x| step(x + checksum));
        checksum = items.fold(checksum, |total, x| (total * 31 + x + round) % 1_000_003);
    }
    check(&program("closures", 20), &format!("checksum: {checksum}\n"));
}

#[test]
fn a_hash_map() {
    let keys: Vec<String> = (0..200).map(|i| format!("key{}", i * i % 107)).collect();
    let hash = |key: &String| {
        key.bytes().fold(5381u32, |h, byte| h.wrapping_mul(33).wrapping_add(byte.into()))
    };
    let checksum: u32 = keys.iter().map(|key| hash(key) & 255).sum();
    let distinct = std::collections::HashSet::<&String>::from_iter(&keys).len();
    check(&program("map", 200), &format!("{distinct} keys\n200 uses, checksum {checksum}\n"));
}

#[test]
fn exceptions_across_frames() {
    let source = program("exceptions", 12);
    let expected = output(&source, Collector::Leaking, LEVELS[0]);
    assert!(expected.contains("uncaught: ") && !expected.contains("none"), "{expected}");
    check(&source, &expected);
}

#[test]
fn cases_with_the_same_fields_stay_apart() {
    let source = "(data sign (plus int) (minus int) (zero) (unknown))
        (fn name ((s sign)) str (match s ((plus n) (show n)) ((minus n) (show (- 0 n))) ((zero) \"0\") ((unknown) \"?\")))
        (fn main () int (let all (array 4 (unknown)))
          (put all 0 (plus 12)) (put all 1 (minus 2147483647)) (put all 2 (zero))
          (let i 0) (while (< i 4) (print (name (at all i))) (set i (+ i 1))))";
    check(source, "12\n-2147483647\n0\n?\n");
}

#[test]
fn mistakes_have_a_place() {
    for (source, message) in [
        ("(fn main () int (print 1))", "1:24: this has the wrong type"),
        ("(fn main () int (f))", "1:18: `f` is not declared"),
        (
            "(data v (a) (b)) (fn main () int (match (a) ((b) 1) ((a) 2)))",
            "1:46: expected `a`, and 0 names",
        ),
        ("(fn print () int 0)", "1:5: `print` is already declared"),
        ("(fn f () int 0)", "the program has no function `main` without parameters"),
    ] {
        assert_eq!(sprig::translate(source, Collector::Engine).unwrap_err().to_string(), message);
    }
}
