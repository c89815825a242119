//! Debug information changes no code, and what it shows of optimised code is what the source says.

use mirl::{Module, Opcode, OptLevel, Options, OutputKind, Target};
use mirl_interp::internal::{ENTRY, ROWS, generate};
use mirl_tests::{Case, Val};

use super::probes::{Answers, observe};
use super::reader::code_range;
use super::{LEVELS, compile, described};
use crate::instrument::PRELUDE;
use crate::random::{seeds, with_exceptions};

#[test]
fn code_is_the_same_with_and_without() {
    let targets: Vec<_> = Target::built_in().map(with_exceptions).collect();
    for seed in seeds() {
        let target = &targets[seed as usize / 2 % targets.len()];
        let program = generate(seed, target);
        let text = program.module.to_string();
        let outputs =
            &[OutputKind::Object, OutputKind::Module][..2 - usize::from(program.needs_library)];
        let (plain, with_facts) = (Module::parse(&text).unwrap(), described(&text));
        // The facts have to survive their own text.
        let printed = with_facts.to_string();
        let reread = Module::parse(&printed).unwrap();
        assert!(reread.to_string() == printed, "seed {seed}");
        for (level, output) in
            LEVELS.into_iter().flat_map(|level| outputs.iter().map(move |&output| (level, output)))
        {
            let options =
                Options::new().target(target.clone()).level(level).output(output).threads(1);
            let code = |module, options: Options| {
                let bytes = mirl::compile(module, &options).unwrap().into_bytes();
                bytes[code_range(&bytes)].to_vec()
            };
            // Once they are printed the variables are stated, and so are uses without optimisation.
            let described = if level == OptLevel::None { &with_facts } else { &reread };
            assert!(
                code(&plain, options.clone()) == code(described, options.debug(true)),
                "seed {seed}, {level:?}, {output:?}"
            );
        }
    }
}

/// The name of the result, if `line` asks what the compiler knows.
fn name_of_query(line: &str) -> Option<&str> {
    let (name, instruction) = line.trim().strip_prefix('%')?.split_once(" = ")?;
    Opcode::from_name(instruction.split(' ').next()?)?.default_answer().map(|_| name)
}

/// Gives how many answers could be compared.
fn assert_among(optimised: &Answers, plain: &Answers, context: &str) -> usize {
    let compared = optimised
        .iter()
        .filter_map(|(question, shown)| Some((question, shown, plain.get(question)?)));
    compared
        .inspect(|(question, shown, right)| {
            assert!(
                shown.is_subset(right),
                "{context}: {question:?} shows {shown:x?}, but is {right:x?}"
            )
        })
        .count()
}

#[test]
fn random_programs_show_the_same_values_when_optimised() {
    let (target, mut compared) = (with_exceptions(Target::named("wasm32").unwrap()), 0);
    for seed in seeds().filter(|seed| seed % 2 == 0 || seed % 8 == 1) {
        let mut program = generate(seed, &target);
        if program.needs_library {
            continue;
        }
        program.module.set_features(target.features());
        let text = program.module.to_string() + PRELUDE;
        let module = described(&text);
        let [plain, mut optimised] = [OptLevel::None, OptLevel::Speed].map(|level| {
            observe(&compile(&module, level), 8, |runner| {
                (0..ROWS).for_each(|row| _ = runner.call(ENTRY, &[Val::I32(row as i32)]))
            })
        });
        // What the compiler knows depends on the level.
        let queries: Vec<_> = text.lines().filter_map(name_of_query).collect();
        optimised.retain(|question, _| !queries.contains(&question.1.as_str()));
        compared += assert_among(&optimised, &plain, &format!("seed {seed}"));
    }
    assert!(compared > 100, "only {compared} values were shown");
}

/// Each file has `; shows: NAME` for the variables that must still be seen somewhere.
#[test]
fn variables_follow_each_pass() {
    insta::glob!("cases/*.mirl", |path| {
        let text = std::fs::read_to_string(path).unwrap() + PRELUDE;
        let (case, module) = (Case::parse(&text), described(&text));
        let [plain, optimised] = [OptLevel::None, OptLevel::Speed]
            .map(|level| observe(&compile(&module, level), 1, |runner| case.assert_runs(runner)));
        assert_among(&optimised, &plain, &path.to_string_lossy());
        for name in text.lines().filter_map(|line| line.strip_prefix("; shows: ")) {
            assert!(
                optimised.keys().any(|question| question.1 == name && plain.contains_key(question)),
                "`{name}` is never shown"
            );
        }
    });
}
