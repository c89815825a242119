//! The tutorial quotes real code, and what its language emits runs.

use mirl::{Features, OptLevel, Options};
use mirl_tests::{LEVELS, Runner, Val};

const NUMBERS: &str = include_str!("../../../examples/toy/programs/numbers.toy");

fn compile(source: &str, level: OptLevel) -> Vec<u8> {
    let module = toy::translate("test.toy", source).unwrap();
    mirl::compile(&module, &Options::new().level(level).debug(true)).unwrap().into_bytes()
}

fn check(source: &str, function: &str, argument: i32, expected: i32) {
    for level in LEVELS {
        let results = Runner::new(&compile(source, level)).call(function, &[Val::I32(argument)]);
        assert_eq!(results.unwrap()[0].unwrap_i32(), expected, "{function} at {level:?}");
    }
}

#[test]
fn programs_run() {
    check(NUMBERS, "fibonacci", 20, 6765);
    check(NUMBERS, "factorial", 10, 3_628_800);
    check("(fn f ((x int)) int (+ (do (let x (* x 2)) (set x (+ x 1))) x))", "f", 5, 16);
    let nested = "(struct a (x int) (s str)) (struct b (first a) (second a))
        (fn f ((n int)) int (. (. (b (a 1 \"\") (if (= n 0) (a 2 \"\") (a n \"\"))) second) x))";
    check(nested, "f", 7, 7);
}

#[test]
fn closures_variants_and_tail_calls_run() {
    let program = |name| {
        let path = format!("{}/../examples/toy/programs/{name}.toy", env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(path).unwrap()
    };
    check(&program("lists"), "weighted_sum", 1000, 500_500_000);
    check(&program("results"), "calculate", 2, 1110);
    check(&program("continuations"), "triangle", 60_000, 1_800_030_000);
    let failure = program("results").replace("(- 20 depth)", "0");
    check(&failure, "calculate", 2, -22);
    let counter = "(fn f ((n int)) int (let cell (new n))
        (let bump (lambda () int (put cell (+ (get cell) 1)))) (bump) (bump) (get cell))";
    check(counter, "f", 5, 7);
}

#[test]
fn exceptions_run() {
    let accounts = include_str!("../../../examples/toy/programs/accounts.toy");
    check(accounts, "settle", 100, 4020);
    check(accounts, "settle", 300, 10_000);
    let again = "(fn f ((n int)) int (let log 0)
        (let got (try (try (do (set log 1) (throw n)) (catch e (throw (+ e 1))) (finally (set log (* log 5))))
          (catch e e)))
        (+ got log))";
    check(again, "f", 100, 106);
}

#[test]
fn only_a_program_with_exceptions_needs_the_feature() {
    for (source, is_needed) in [(NUMBERS, false), ("(fn f () int (throw 1))", true)] {
        let module = toy::translate("test.toy", source).unwrap();
        assert_eq!(module.features().unwrap().contains(Features::EXCEPTION_HANDLING), is_needed);
        assert_eq!(module.find("toy.error").is_some(), is_needed);
    }
}

#[test]
fn a_tail_call_that_cannot_be_made_names_its_line() {
    let source = "(struct pair (a int) (b int)) (extern g (pair) int)\n(fn f () int\n  (become g (pair 1 2)))";
    let module = toy::translate("test.toy", source).unwrap();
    for level in LEVELS {
        let message = mirl::compile(&module, &Options::new().level(level)).unwrap_err().to_string();
        assert!(message.starts_with("test.toy:3:11: `f`: the required tail call"), "{message}");
    }
}

#[test]
fn a_string_reaches_an_import() {
    let source = "(extern puts (str) int) (fn f () int (puts \"héllo\"))";
    let options = Options::new().level(OptLevel::Speed).link(|link| link.allow_undefined = true);
    let wasm = mirl::compile(&toy::translate("test.toy", source).unwrap(), &options).unwrap();
    let mut runner = Runner::with_imports(wasm.bytes(), |linker, _| {
        let puts = |mut caller: wasmtime::Caller<'_, _>, address: u32| {
            let memory = caller.get_export("memory").unwrap().into_memory().unwrap();
            i32::from(memory.data(&caller)[address as usize..].starts_with("héllo\0".as_bytes()))
        };
        linker.func_wrap("env", "puts", puts).unwrap();
    });
    assert_eq!(runner.call("f", &[]).unwrap()[0].unwrap_i32(), 1);
}

#[test]
fn mistakes_have_a_place() {
    for (source, message) in [
        ("(fn f () int\n  (+ 1 \"2\"))", "2:8: this has the wrong type"),
        ("(fn f () int (do (let x 1)) x)", "1:29: `x` is not declared"),
        ("(fn f () int (f 1))", "1:15: expected 0 arguments"),
        ("(struct s) (fn s () int)", "1:16: `s` is already declared"),
        ("(variant v (a) (b)) (fn f () int (match (a) ((a) 1)))", "1:41: expected 2 arms"),
        ("(fn f () int (get 1))", "1:19: this is no reference"),
        ("(fn f () int (try 1 (catch e \"\")))", "1:30: this has the wrong type"),
        (
            "(fn f () int (try 1 (finally) (catch e 2)))",
            "1:31: expected a `catch`, a `finally`, or both in this order",
        ),
        ("(fn f () int", "1:13: expected `)`"),
        (&"(".repeat(100_000), "1:101: the lists nest too deeply"),
    ] {
        assert_eq!(toy::translate("test.toy", source).unwrap_err().to_string(), message);
    }
}

/// Each block of code starts with a comment that names its file.
#[test]
fn the_tutorials_quote_their_sources() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let pages = [
        include_str!("../../../README.md"),
        include_str!("../../../docs/tutorial.md"),
        include_str!("../../../docs/collected-language.md"),
    ];
    let blocks = pages.into_iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    let quotes: Vec<_> = blocks
        .filter(|block| {
            ["rust", "lisp", "mirl", "js"].iter().any(|language| block.starts_with(language))
        })
        .map(|block| block.splitn(3, '\n').collect::<Vec<_>>())
        .collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        let path = quote[1].trim_start_matches(['/', ';']).trim();
        let source = std::fs::read_to_string(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR")));
        assert!(
            words(&source.expect(path)).contains(&words(quote[2])),
            "{path} lacks:\n{}",
            quote[2]
        );
    }
}
