//! The compiler behind the playground. `cargo xtask playground --check` tests the page.

use mirl_tests::{Runner, Val};
use playground::{FrontEnds, Session};
use serde_json::{Value, from_str, from_value, json};

const LEAK: &str = include_str!("../../../playground/examples/leak.mirl");

fn compile(language: &str, input: impl Into<Vec<u8>>, allow_leaks: bool) -> Session {
    let settings =
        json!({ "language": language, "level": "O2", "object": false, "allowLeaks": allow_leaks });
    Session::new(input.into(), &from_value(settings).unwrap(), FrontEnds::ALL)
}

fn ask(session: &Session, query: Value) -> Value {
    from_str(&session.answer(&from_value(query).unwrap())).unwrap()
}

fn report(session: &Session) -> Value {
    ask(session, json!({ "view": "report" }))
}

#[test]
fn an_error_is_placed_in_utf_16() {
    for (language, text) in [
        ("mirl", "; é😀\nmirl 1\nfunc @\"é😀\"() { wrong }"),
        ("llvm", "; é😀\ndefine void @\"é😀\"() { wrong }"),
        ("toy", "; é😀\n(fn é😀 () int wrong)"),
    ] {
        let before = &text[..text.find("wrong").unwrap()];
        let session = compile(language, text, false);
        assert_eq!(report(&session)["diagnostics"][0]["offset"], before.encode_utf16().count());
        assert_eq!(session.output(), None);
    }
}

#[test]
fn a_leak_is_refused_unless_it_is_allowed() {
    let (refused, allowed) = (compile("mirl", LEAK, false), compile("mirl", LEAK, true));
    assert_eq!(refused.output(), None);
    assert_eq!([&report(&refused)["verdict"], &report(&allowed)["verdict"]], ["leak"; 2]);
    let results = Runner::new(allowed.output().unwrap()).call("is_pin", &[Val::I32(1234)]);
    assert_eq!(results.unwrap()[0].unwrap_i32(), 1);
}

#[test]
fn hidden_code_that_needs_a_library_is_still_shown() {
    let text = "target triple = \"wasm32-unknown-wasip1\"
        declare void @abort()
        define hidden void @f() {
          call void @abort()
          ret void
        }";
    let report = report(&compile("llvm", text, false));
    assert_eq!(report["undefinedSymbol"], "abort");
    assert!(report["exports"].as_array().unwrap().iter().any(|export| export["name"] == "f"));
}

#[test]
fn a_text_with_debug_info_is_still_mapped_to_its_own_lines() {
    let module = toy::translate("other.toy", "(fn f ((x int)) int (* x x))").unwrap();
    let wat = ask(&compile("mirl", module.to_string(), false), json!({ "view": "wat" }));
    let map: Value = from_str(wat["sourceMap"].as_str().unwrap()).unwrap();
    assert_eq!(map["sources"], json!(["input"]));
}

#[test]
fn a_fault_in_a_binary_input_has_its_place_in_the_message() {
    let report = report(&compile("binary", b"\0asm\x01\0\0\0\x01\x05", false));
    assert!(report["diagnostics"][0]["message"].as_str().unwrap().contains(", at byte 0x"));
}
