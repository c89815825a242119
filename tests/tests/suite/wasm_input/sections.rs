//! Names, custom sections and line tables.

use mirl::wasm::{Dropped, ReadOptions, read};
use mirl::{Module, OptLevel, Options, Warning};
use wasmparser::Payload;

use super::{assemble, payloads, printed, rewritten};

fn custom_sections(module: &[u8]) -> Vec<(&str, &[u8])> {
    let sections = payloads(module).filter_map(|payload| match payload {
        Payload::CustomSection(section) => Some((section.name(), section.data())),
        _ => None,
    });
    sections.collect()
}

fn through_text(module: &[u8]) -> Vec<u8> {
    let text = read(module).unwrap().into_module().unwrap().to_string();
    mirl::compile(&Module::parse(&text).unwrap(), &Options::new()).unwrap().into_bytes()
}

#[test]
fn custom_sections_stay_apart_and_in_order() {
    let module = assemble(
        r#"(module (@custom "dylink.0" (before first) "\01\04\00\00\00\00") (func (export "f"))
             (@custom "b" "one") (@custom "" "") (@custom "b" "\ff") (@custom "producers" "\00")
             (@custom "target_features" "\00"))"#,
    );
    for output in [rewritten(&module, OptLevel::Size), through_text(&module)] {
        assert_eq!(custom_sections(&output), custom_sections(&module));
        assert!(matches!(payloads(&output).nth(1), Some(Payload::CustomSection(_))));
    }
}

#[test]
fn a_section_that_points_into_the_code_is_dropped_by_name() {
    let module = assemble(
        r#"(module (@custom "sourceMappingURL" "\01m") (@custom "metadata.code.branch_hint" "\00")
             (@custom ".debug_info" "") (@custom "name" "\01\7f"))"#,
    );
    let output = mirl::rewrite(&module, &Options::new()).unwrap();
    assert_eq!(custom_sections(output.bytes()), []);
    let warnings: Vec<_> = output.warnings().iter().map(Warning::to_string).collect();
    assert_eq!(warnings.len(), 4);
    for name in ["`sourceMappingURL`", "`metadata.code.branch_hint`", "`.debug_info`", "`name`"] {
        assert!(warnings.iter().any(|warning| warning.contains(name)), "{warnings:?}");
    }
}

#[test]
fn names_survive_and_none_is_made_up() {
    let module = assemble(include_str!("names.wat"));
    for output in [rewritten(&module, OptLevel::None), through_text(&module)] {
        let text = printed(&output);
        let names = [
            "$whole",
            "$_ZN3foo3barEv",
            "$memcpy",
            "$__stack_pointer",
            "$__memory_base",
            "$memory",
            "$__indirect_function_table",
            "$.rodata",
            "$pair",
            "$left",
            "$count",
            "$_start",
            r#"$"a \u{22}b\u{22}\u{a}""#,
            "$failure",
        ];
        names.iter().for_each(|name| assert!(text.contains(name), "{name} is not in {text}"));
        assert_eq!(
            text.matches("twice").count(),
            printed(&module).matches("twice").count(),
            "{text}"
        );
        assert!(
            !text.contains("$func") && !text.contains("$env") && !text.contains("$nameless"),
            "{text}"
        );
    }
}

#[test]
fn line_tables_are_kept_on_request() {
    let text = "mirl 1\nexport func @divide(%a: i32, %b: i32) -> i32 {\nentry:\n  %sum = add %a, 1\n\n  %q = sdiv %sum, %b\n  ret %q\n}\n";
    let mut source = Module::parse(text).unwrap();
    source.describe_by_text("divide.mirl", text);
    let module = mirl::compile(&source, &Options::new().debug(true)).unwrap().into_bytes();
    assert!(matches!(read(&module).unwrap().dropped(), [Dropped::Dwarf(_)]));

    for level in mirl_tests::LEVELS {
        let output = mirl::rewrite(&module, &Options::new().level(level).debug(true)).unwrap();
        let again = ReadOptions::new().debug(true).read(output.bytes()).unwrap();
        let ir = again.into_module().unwrap().to_string();
        let before_division = ir.split_once("sdiv").unwrap().0;
        let place =
            before_division.lines().rfind(|line| line.trim().starts_with("debug.at ")).unwrap();
        assert!(ir.contains("divide.mirl") && place.contains(" 6:"), "{ir}");
    }
}
