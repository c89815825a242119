//! The example back end against the interpreter. It names only public items, so this shows that they are enough.

use std::process::Command;

use mirl_interp::internal::{ENTRY, ROWS, generate};
use mirl_interp::{Bits, Error, Interpreter};
use mirl_ir::{Features, Module, Target};

use crate::backend::write_program;
use crate::wasm32;

/// All that the back end has. Without them, the legaliser expands more and builds more helpers.
const FEATURES: Features =
    Features::SIGN_EXT.union(Features::NONTRAPPING_FPTOINT).union(Features::BULK_MEMORY);

fn targets() -> [Target; 2] {
    [
        wasm32().with_features(FEATURES),
        Target::named("wasm64").unwrap().with_features(Features::empty()),
    ]
}

type Call<'a> = (&'a str, Vec<u64>);

/// A line for each call: its result, or that it traps.
fn interpret(module: &Module, target: &Target, calls: &[Call<'_>]) -> Vec<String> {
    let mut interpreter = Interpreter::new(module, target).unwrap();
    let answer = |(name, args): &Call<'_>| match interpreter
        .call(name, &args.iter().copied().map(Bits::from).collect::<Vec<_>>())
    {
        Ok(results) => results[0].low_u64().to_string(),
        Err(Error::Trapped { .. }) => "trap".to_owned(),
        Err(error) => panic!("{error}"),
    };
    calls.iter().map(answer).collect()
}

fn run_as_c(program: &str, calls: &[Call<'_>]) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let [source, executable] = ["module.c", "module"].map(|name| directory.path().join(name));
    std::fs::write(&source, program).unwrap();
    let compiled = Command::new("cc").arg(&source).arg("-lm").arg("-o").arg(&executable).output();
    let compiled =
        compiled.expect("`cc` runs; on Debian it is in the packages `gcc` and `libc6-dev`");
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    let mut command = Command::new(executable);
    for (name, args) in calls {
        command.arg(name).args(args.iter().map(u64::to_string));
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Each export of a case takes two `i64`s and gives one.
#[test]
fn written_cases_agree_with_the_interpreter() {
    const NUMBERS: [u64; 7] = [0, 1, 2, 7, 0xfedc_ba98_7654_3210, 1 << 63, u64::MAX];
    let module = Module::parse(include_str!("cases/to_c.mirl")).unwrap();
    let mut calls = Vec::new();
    for name in ["irreducible", "table", "memory", "calls_in_turn", "wide", "floats"] {
        calls.extend(NUMBERS.iter().flat_map(|&a| NUMBERS.map(|b| (name, vec![a, b]))));
    }
    for target in targets() {
        let program = write_program(&module, &target).unwrap();
        for feature in ["goto dispatch_", "(const u32[])", "function_at(v", "mirl_udiv_i128("] {
            assert!(program.contains(feature), "the cases lack `{feature}`");
        }
        let answers =
            interpret(&module, &target, &calls).into_iter().zip(run_as_c(&program, &calls));
        assert_eq!(answers.len(), calls.len());
        for (call, (expected, found)) in calls.iter().zip(answers) {
            assert_eq!(found, expected, "for {call:?} on {}", target.name());
        }
    }
}

/// `MIRL_SEEDS=100..200` tries other seeds.
#[test]
fn random_programs_agree_with_the_interpreter() {
    let seeds = std::env::var("MIRL_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").expect("MIRL_SEEDS is a range");
    let calls: Vec<_> = (0..ROWS).map(|row| (ENTRY, vec![row])).collect();
    let mut has_dispatch = false;
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let target = &targets()[seed as usize % 2];
        let random = generate(seed, target);
        match write_program(&random.module, target) {
            Ok(program) => {
                assert_eq!(
                    run_as_c(&program, &calls),
                    interpret(&random.module, target, &calls),
                    "seed {seed}"
                );
                has_dispatch |= program.contains("goto dispatch_");
            }
            Err(error) => {
                let is_library =
                    random.needs_library && error.to_string().contains("the library function");
                assert!(is_library, "seed {seed}: {error}");
            }
        }
    }
    assert!(has_dispatch, "no program with irreducible flow was compared");
}

#[test]
fn what_the_back_end_lacks_is_refused_by_name() {
    let target = Target::named("wasm32-wasip1-threads").unwrap().with_features(Features::all());
    for (item, lacks) in [
        ("func @f(%x: <4 x i32>) {\n ret\n}", "the type `v128`"),
        ("func @f() -> (i32, i32) {\n ret 1, 2\n}", "functions with several results"),
        ("func @f() {\n fence\n ret\n}", "`fence`"),
        (
            "func @f() {\n call musttail @g()\n ret\n}\nfunc @g() {\n ret\n}",
            "`call` with the flags {\"musttail\"}",
        ),
        ("func @f(%x: f32) {\n sin %x\n ret\n}", "the library function `sinf`"),
        ("import func @now() -> i64", "imports, such as `now`"),
        ("func @f() {\n ret\n}\nconstructor @f", "constructors"),
    ] {
        let error = write_program(&Module::parse(&format!("mirl 1\n{item}")).unwrap(), &target)
            .unwrap_err();
        assert_eq!(error.to_string(), format!("the C back end lacks {lacks}"));
    }
}
