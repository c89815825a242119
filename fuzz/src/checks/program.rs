//! A random program gives the same answers in the interpreter, once optimised, and in an engine.

use std::path::Path;

use mirl::{Module, OptLevel, Options};
use mirl_interp::Interpreter;
use mirl_interp::internal::{ENTRY, answers};

use super::{Checked, compiler, engine, ensure, fault, refused};
use crate::verdict::{Fault, Verdict};

const LEVELS: [OptLevel; 3] = [OptLevel::None, OptLevel::Speed, OptLevel::Size];

pub(super) fn check(text: &str, mirl: &Path) -> Checked {
    let original = Module::parse(text).map_err(refused)?;
    let target = original.stated_target("wasm32").map_err(refused)?;
    let expected = answers(&original, &target).map_err(refused)?;
    for level in [OptLevel::Speed, OptLevel::Size] {
        let mut module = original.clone();
        mirl::optimise(&mut module, &Options::new().level(level).threads(1))
            .map_err(fault("the optimiser refuses"))?;
        let found = answers(&module, &target).map_err(fault("the optimised program fails"))?;
        ensure(found == expected, "the optimiser changes an answer")?;
    }

    let text = text.to_owned() + &driver(&expected);
    let mut module = Module::parse(&text).map_err(refused)?;
    module.describe_by_text("input.mirl", &text);
    // The engine is the slowest step, so each program meets it at one level. Shrinking keeps the first answer.
    let level = LEVELS[expected[0].unwrap_or(1) as usize % LEVELS.len()];
    compiler::object(&module, &target, level).map_err(|verdict| match verdict {
        Verdict::Refused => Verdict::Fault(Fault::new("a random program is refused")),
        other => other,
    })?;
    let compiled = match compiler::final_module(&module, &target, level) {
        // It calls the C library.
        Err(Verdict::Refused) => return Ok(()),
        compiled => compiled?,
    };
    let sum = Interpreter::new(&module, &target).and_then(|mut it| it.call("driver", &[]));
    let sum = sum.map_err(refused)?[0].low_u64() as i64;
    let printed = run(mirl, compiled.bytes()).map_err(fault("the engine does not start"))?;
    ensure(printed.trim() == sum.to_string(), "the engine gives another answer")
}

/// A function that adds up the rows that do not trap, so that one run of the engine tries them all.
fn driver(answers: &[Option<u64>]) -> String {
    let mut text = "\nexport func @driver() -> i64 {\n".to_owned();
    let mut sum = "0".to_owned();
    for row in (0..answers.len()).filter(|&row| answers[row].is_some()) {
        text += &format!("%row{row} = call @{ENTRY}({row})\n%sum{row} = add %row{row}, {sum}\n");
        sum = format!("%sum{row}");
    }
    text + &format!("ret {sum}\n}}\n")
}

fn run(mirl: &Path, wasm: &[u8]) -> std::io::Result<String> {
    let output = engine::run(mirl, &["run", "-", "--invoke", "driver"], wasm)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
