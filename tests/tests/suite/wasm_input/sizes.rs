//! What the whole module gains, and that no function grows at `-Os`.

use mirl::{ModuleSource, OptLevel, Options};
use mirl_tests::rewriting::check;
use wasmparser::Payload;

use super::{assemble, bodies, payloads, printed, rewritten};

fn data_lengths(text: &str) -> Vec<usize> {
    let module = assemble(text);
    check(&module).unwrap();
    let output = rewritten(&module, OptLevel::Speed);
    let section = payloads(&output).find_map(|payload| match payload {
        Payload::DataSection(section) => Some(section),
        _ => None,
    });
    section.into_iter().flatten().map(|segment| segment.unwrap().data.len()).collect()
}

#[test]
fn zeros_leave_the_data_only_where_nothing_can_tell() {
    let data = format!(r#"(data (i32.const 4) "\00a\00b{}c\00")"#, "\\00".repeat(20));
    let own = r#"(memory (export "m") 1)"#;
    assert_eq!(data_lengths(&format!("{own} {data}")), [3, 1]);
    assert_eq!(data_lengths(&format!(r#"(import "" "m" (memory 1)) {data}"#)), [26]);
    assert_eq!(data_lengths(&format!(r#"{own} (data (i32.const 10) "x") {data}"#)), [1, 26]);
    assert_eq!(data_lengths(&format!(r#"{own} (data (i32.const 65535) "\00\00")"#)), [2]);
    let named = r#"(func (export "f") (data.drop 0))"#;
    assert_eq!(data_lengths(&format!("{own} {data} {named}")), [26]);
}

#[test]
fn functions_in_a_table_merge_unless_the_host_can_compare_them() {
    for (export, count) in [("", 2), (r#"(export "table")"#, 3)] {
        let module = assemble(&format!(
            r#"(table {export} 2 funcref) (elem (i32.const 0) $a $b)
               (func $a (result i32) i32.const 1) (func $b (result i32) i32.const 1)
               (func (export "f") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))"#
        ));
        assert_eq!(bodies(&rewritten(&module, OptLevel::Size)).len(), count);
    }
}

#[test]
fn callers_of_identical_functions_merge_too() {
    let calls = |callee: &str| format!("(call {callee} (local.get 0)) ").repeat(30);
    let pair = |side| {
        let (leaf, middle) = (calls("$host"), calls(&format!("$leaf{side}")));
        format!("(func $leaf{side} (param i32) {leaf}) (func $middle{side} (param i32) {middle})")
    };
    let module = assemble(&format!(
        r#"(import "" "host" (func $host (param i32))) {} {} (func (export "f") (param i32) {} {})"#,
        pair(1),
        pair(2),
        calls("$middle1"),
        calls("$middle2"),
    ));
    check(&module).unwrap();
    assert_eq!(bodies(&rewritten(&module, OptLevel::Size)).len(), 3);
}

#[test]
fn a_byte_that_goes_round_a_loop_needs_no_mask() {
    let module = assemble(
        r#"(memory (export "m") 1)
           (func (export "f") (param $at i32) (result i32) (local $byte i32)
             (loop $again
               (i32.store (i32.const 0) (i32.and (local.get $byte) (i32.const 255)))
               (if (i32.load (i32.const 4)) (then (local.set $byte (i32.load8_u (local.get $at)))))
               (br_if $again (local.tee $at (i32.shr_u (local.get $at) (i32.const 1)))))
             (local.get $byte))"#,
    );
    check(&module).unwrap();
    assert!(!printed(&rewritten(&module, OptLevel::Speed)).contains("i32.and"));
}

/// Each function here is exported, so all keep their order and their signatures, and each index takes one byte.
#[test]
fn no_function_grows_at_the_level_for_size() {
    let module = assemble(include_str!("compact.wat"));
    let sizes = |module| Vec::from_iter(bodies(module).iter().map(|body| body.as_bytes().len()));
    let whole = mirl::wasm::read(&module).unwrap().into_module().unwrap();
    let unguarded = mirl::compile(whole.module(), &Options::new().level(OptLevel::Size)).unwrap();
    let guarded = rewritten(&module, OptLevel::Size);
    let grows = |output| sizes(output).into_iter().zip(sizes(&module)).any(|(new, old)| new > old);
    assert!(grows(unguarded.bytes()), "mirl's own code is never larger, so this tests nothing");
    assert!(!grows(&guarded), "{}", printed(&guarded));
}

#[test]
fn old_code_brings_back_what_it_names() {
    let module = assemble(include_str!("restored.wat"));
    let text = printed(&rewritten(&module, OptLevel::Size));
    assert!(text.contains("call $same") && text.contains("global.get $zero"), "{text}");
    assert!(!printed(&rewritten(&module, OptLevel::Speed)).contains("$same"));
}
