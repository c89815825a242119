//! The manual's page on legal IR against the code.

use mirl_ir::{Features, Opcode, Stage};

use crate::{legalise, wasm32};

const PAGE: &str = include_str!("../../../../docs/legal-ir.md");

/// The contents of each fenced block that is marked as `language`.
fn blocks(language: &str) -> Vec<String> {
    let page = PAGE.replace('\r', "");
    page.split("```")
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_examples_are_what_the_legaliser_prints() {
    let (sources, results) = (blocks("mirl"), blocks("legal"));
    assert!(!sources.is_empty());
    let target =
        wasm32().with_features(wasm32().features() | Features::SIMD128 | Features::ATOMICS);
    let print =
        |source: &String| legalise(source, &target, |function| function.to_string()).unwrap();
    let printed: Vec<_> = sources.iter().map(print).collect();
    assert!(printed == results, "the page should show:\n{}", printed.join("\n"));
}

#[test]
fn every_opcode_of_legal_ir_is_listed() {
    for opcode in Opcode::all() {
        let entry = match opcode.stage() {
            Stage::Legal => format!("| `{opcode}` | {} |", opcode.operand_names().join(", ")),
            Stage::Both if !opcode.is_floating() => format!("`{opcode}`"),
            Stage::Both | Stage::Source => continue,
        };
        assert!(PAGE.contains(&entry), "the page lacks {entry}");
    }
}
