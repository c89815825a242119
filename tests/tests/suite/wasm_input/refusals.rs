//! What is not a valid core module of WebAssembly 3.0 is refused, with its offset and cause.

use mirl::wasm::{Cause, read};
use mirl::{Features, Options};

use super::assemble;

fn refusal(module: &[u8]) -> (usize, Cause) {
    let error = read(module).unwrap_err();
    (error.offset(), error.cause().clone())
}

#[test]
fn an_invalid_body_is_refused_though_nothing_calls_it() {
    let module = assemble("(func i64.const 1 i32.eqz drop)");
    let (offset, kind) = refusal(&module);
    assert_eq!(module[offset], 0x45, "the offset is that of `i32.eqz`");
    assert!(matches!(kind, Cause::Invalid(cause) if cause.contains("expected i32, found i64")));
}

#[test]
fn a_module_that_is_cut_short_is_refused_unless_a_section_ends_there() {
    let module = assemble(include_str!("memory.wat"));
    for length in 0..module.len() {
        let part = &module[..length];
        match read(part) {
            Ok(_) => assert!(wasmparser::validate(part).is_ok(), "{length}"),
            Err(error) => assert!(error.offset() <= length, "{length}: {error}"),
        }
    }
}

#[test]
fn what_is_no_core_module_of_wasm_3_is_refused_by_name() {
    assert_eq!(refusal(b"\0asm\x0d\0\x01\0").1, Cause::Component);
    assert_eq!(refusal(&assemble(r#"(module (@custom "linking" "\02"))"#)).1, Cause::Object);
    assert_eq!(refusal(&assemble("(func try catch_all end)")).1, Cause::LegacyExceptions);
    for (text, name) in [
        ("(memory 1 (pagesize 1))", "`custom-page-sizes`"),
        ("(type (func)) (type (cont 0))", "`stack-switching`"),
        ("(global (shared i32) i32.const 0)", "`shared-everything-threads`"),
        ("(memory 1) (func i32.const 0 i32.const 0 memory.discard)", "`memory-control`"),
    ] {
        let message = refusal(&assemble(text)).1.to_string();
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn a_later_refusal_has_the_offset_of_its_instruction() {
    let module = assemble(
        r#"(func (export "f") (param i32) local.get 0 return_call 1) (func (export "g") (param i32))"#,
    );
    let error = mirl::rewrite(&module, &Options::new().disable(Features::TAIL_CALL)).unwrap_err();
    let mirl::Error::Unsupported(refusal) = error else { panic!("{error}") };
    assert_eq!(module[refusal.offset().unwrap()], 0x12, "the offset is that of `return_call`");
}
