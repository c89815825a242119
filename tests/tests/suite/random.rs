//! Random programs give the same answers in the interpreter and as wasm.
//!
//! `MIRL_SEEDS=1000..2000 cargo test --workspace --test suite random` tries other seeds.

mod library;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mirl::{Features, Module, Options, RelocationModel, Target};
use mirl_interp::internal::{Answers, ENTRY, ROWS, STACK_BYTES, Theme, answers, generate};
use mirl_tests::{LEVELS, Runner, Val, validate};

/// The seeds for a test that does much with each program.
pub(crate) fn seeds() -> Range<u64> {
    seeds_or(0..16)
}

/// The seeds that `MIRL_SEEDS` names, or else the usual ones.
pub(crate) fn seeds_or(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("MIRL_SEEDS") else { return usual };
    let bounds = range
        .split_once("..")
        .and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    bounds.expect("MIRL_SEEDS is a range, such as 1000..2000")
}

/// Every built-in row with its own features, with none, and with all.
fn targets() -> Vec<Target> {
    let variants = |row: Target| {
        [row.features(), Features::empty(), Features::all()]
            .map(|set| row.clone().with_features(set))
    };
    Target::built_in().flat_map(variants).collect()
}

/// `row` with exceptions, which the program of each odd seed then has.
pub(crate) fn with_exceptions(row: Target) -> Target {
    let features = row.features() | Features::EXCEPTION_HANDLING;
    row.with_features(features)
}

#[test]
fn programs_agree_on_every_target() {
    let targets = targets();
    seeds().step_by(4).for_each(|seed| assert_agreement(seed, &targets));
}

/// Targets share most of their code, so the same time finds more faults when each gets other programs.
#[test]
fn programs_agree_on_targets_in_turn() {
    let targets = targets();
    for seed in seeds_or(16..64) {
        assert_agreement(seed, &targets[seed as usize % targets.len()..][..1]);
    }
}

/// With no other feature, a handler gets at most one value, and no reference.
#[test]
fn programs_with_exceptions_agree() {
    let bare = Target::named("wasm32").unwrap().with_features(Features::empty());
    let targets: Vec<_> = Target::built_in().chain([bare]).map(with_exceptions).collect();
    for seed in seeds_or(64..84).filter(|seed| seed % 2 == 1) {
        assert_agreement(seed, &targets[seed as usize / 2 % targets.len()..][..1]);
    }
}

#[test]
fn position_independent_programs_agree() {
    let targets =
        Vec::from_iter(Target::built_in().map(|it| it.with_relocation_model(RelocationModel::Pic)));
    for seed in seeds_or(84..94) {
        assert_agreement(seed, &targets[seed as usize % targets.len()..][..1]);
    }
}

#[test]
fn programs_with_references_agree() {
    assert_theme_agrees(Theme::References);
}

#[test]
fn programs_with_declared_memories_agree() {
    assert_theme_agrees(Theme::Memories);
}

/// As wasm, each allocation moves all objects. In the interpreter none does.
#[test]
fn programs_with_roots_agree() {
    assert_theme_agrees(Theme::Roots);
}

fn assert_theme_agrees(theme: Theme) {
    let rows =
        ["wasm32", "wasm32", "wasm64"].map(|name| theme.target(Target::named(name).unwrap()));
    for seed in seeds_or(0..9) {
        let target = &rows[seed as usize % rows.len()];
        let module = theme.generate(seed, target);
        let text = module.to_string();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let expected = answers(&module, target).expect("the program is sound");
            assert_compiles_to(&expected, &reread(&text, false, target), target);
        }));
        if let Err(failure) = outcome {
            eprintln!("{text}\n; seed {seed} of {theme:?} fails on {}", target.name());
            resume_unwind(failure);
        }
    }
}

fn assert_agreement(seed: u64, targets: &[Target]) {
    // Most targets get the same program, which need not be interpreted again.
    let mut known = HashMap::new();
    for target in targets {
        let program = generate(seed, target);
        let text = program.module.to_string();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let key = (text.clone(), target.pointer_bits());
            let expected = known
                .entry(key)
                .or_insert_with(|| answers(&program.module, target).expect("the program is sound"));
            assert_compiles_to(expected, &reread(&text, program.needs_library, target), target);
        }));
        if let Err(failure) = outcome {
            let (name, features) = (target.name(), target.features());
            eprintln!("{text}\n; seed {seed} fails on {name} with {features:?}");
            resume_unwind(failure);
        }
    }
}

/// The module that `text` stands for. Compiling this one shows that the text lost nothing.
fn reread(text: &str, needs_library: bool, target: &Target) -> Module {
    let module = Module::parse(text).expect("what was printed parses");
    let again = module.to_string();
    assert_eq!(again.lines().count(), text.lines().count());
    for (before, after) in text.lines().zip(again.lines()) {
        assert_eq!(before, after, "the line changes once it is parsed");
    }
    if needs_library { library::add_to(text, target) } else { module }
}

fn assert_compiles_to(expected: &Answers, module: &Module, target: &Target) {
    let mut seen = HashSet::new();
    for level in LEVELS {
        let options =
            Options::new().target(target.clone()).level(level).threads(1).verify_each(true);
        let options = options.link(|link| link.stack_size = STACK_BYTES);
        let options = options.pic(target.relocation_model() == RelocationModel::Pic);
        let compiled =
            mirl::compile(module, &options).unwrap_or_else(|error| panic!("at {level:?}: {error}"));
        if seen.insert(compiled.bytes().to_vec()) {
            validate(compiled.bytes(), target)
                .unwrap_or_else(|error| panic!("at {level:?}: {error}"));
            assert_eq!(&run(compiled.bytes()), expected, "at {level:?}; wasm is on the left");
        }
    }
}

fn run(wasm: &[u8]) -> Answers {
    let mut runner = Runner::with_imports(wasm, |linker, _| library::define(linker));
    let answer =
        |row| Some(runner.call(ENTRY, &[Val::I32(row as i32)]).ok()?[0].unwrap_i64() as u64);
    (0..ROWS).map(answer).collect()
}
