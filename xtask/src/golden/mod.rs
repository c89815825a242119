//! The golden tables: how each of a list of C types travels, on both widths.
//!
//! Invariant: a table is written only if `mirl-abi` and clang agree on all of it. So the test below, which
//! needs no clang, holds `mirl-abi` to clang's answers.

mod clang;
mod types;

use std::path::Path;

use mirl::abi::{Abi, MachineType, Passing};
use mirl::{Extension, Features, Module, Param, Signature, Target};

use self::types::TYPES;
use crate::{Result, generated};

const ROWS: [&str; 2] = ["wasm32", "wasm64"];

/// What a compiler makes of one type `T`.
#[derive(Debug, PartialEq, Eq)]
struct Answer {
    size: u64,
    align: u64,
    argument: &'static str,
    /// The machine type of `void f(T)`.
    taking: String,
    /// The machine type of `T g(void)`.
    giving: String,
}

pub(crate) fn run(root: &Path, check: bool) -> Result {
    for row in ROWS {
        let ours = answers(row)?;
        compare(row, &ours, &clang::answers(row)?)?;
        generated::update(root, &page(row), &table(row, &ours), "golden", check)?;
        println!("{row}: no difference from clang in {} types", ours.len());
    }
    Ok(())
}

fn page(row: &str) -> String {
    format!("crates/mirl-abi/golden/{row}.md")
}

fn compare(row: &str, ours: &[Answer], theirs: &[Answer]) -> Result {
    let differences: String = TYPES
        .iter()
        .zip(ours.iter().zip(theirs))
        .filter(|(_, (ours, theirs))| ours != theirs)
        .map(|((c, _), (ours, theirs))| format!("\n{c}\n  mirl:  {ours:?}\n  clang: {theirs:?}"))
        .collect();
    if differences.is_empty() {
        return Ok(());
    }
    Err(format!("mirl and clang differ on {row}:{differences}").into())
}

fn table(row: &str, answers: &[Answer]) -> String {
    let lines = TYPES.iter().zip(answers).map(|((c, _), answer)| {
        let Answer { size, align, argument, taking, giving } = answer;
        format!("| `{c}` | {size} | {align} | {argument} | `{taking}` | `{giving}` |\n")
    });
    format!(
        "# The C ABI of {row}, with simd128\n\n\
         Written by `cargo xtask golden`, which checks every row against clang.\n\n\
         | `T` | Size | Alignment | As an argument | `void f(T)` | `T g(void)` |\n\
         |---|---|---|---|---|---|\n{}",
        lines.collect::<String>()
    )
}

fn answers(row: &str) -> Result<Vec<Answer>> {
    let target = Target::named(row)?;
    let target = target.clone().with_features(target.features() | Features::SIMD128);
    TYPES.iter().map(|(_, spelling)| answer(spelling, &target)).collect()
}

fn answer(spelling: &str, target: &Target) -> Result<Answer> {
    let module = Module::parse(&types::function_taking(spelling, target))?;
    let signature = module.find("f").and_then(|f| module.signature(f));
    let param = signature.ok_or("`f` is no function")?.params[0];
    let abi = Abi::new(module.types(), target);
    let layout = abi.layouts().of(param.ty);
    let machine_type = |params, results| {
        let lowered = abi.lower(&Signature::new::<Param>(params, results));
        format!("({}) -> ({})", list(&lowered.params), list(&lowered.results))
    };
    Ok(Answer {
        size: layout.size,
        align: layout.align.into(),
        argument: match (abi.argument(param.ty), param.extension) {
            (Passing::Ignored, _) => "ignored",
            (Passing::Direct(_), Extension::Zero) => "zero-extended",
            (Passing::Direct(_), Extension::Sign) => "sign-extended",
            (Passing::Direct(_), _) => "direct",
            _ => "by reference",
        },
        taking: machine_type(Some(param), None),
        giving: machine_type(None, Some(param)),
    })
}

fn list(values: &[Param]) -> String {
    let name = |value: &Param| match value.ty {
        other if other == MachineType::V128.ty() => "v128".to_owned(),
        ty => ty.to_string(),
    };
    values.iter().map(name).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_abi_is_that_of_the_committed_tables() -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for row in ROWS {
        let (found, expected) = (table(row, &answers(row)?), generated::read(&root, &page(row))?);
        found.lines().zip(expected.lines()).for_each(|(ours, golden)| assert_eq!(ours, golden));
        assert_eq!(found.len(), expected.len());
    }
    Ok(())
}
