//! `mirl ct`, and the same flags of `mirl emit`.

use crate::{Folder, assert_has};

const TEXT: &str = "\
declare void @send(i32)

define i32 @digit(ptr %state) {
  %counter = getelementptr i8, ptr %state, i32 4
  %value = load i32, ptr %counter
  ret i32 %value
}

define i32 @pick(ptr %state, ptr %table, i32 %extra) {
  %index = call i32 @digit(ptr %state)
  %entry = getelementptr i32, ptr %table, i32 %index
  %found = load i32, ptr %entry
  call void @send(i32 %extra)
  ret i32 %found
}
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("pick.ll", TEXT);
    folder
}

#[test]
fn the_exit_code_is_the_verdict() {
    let folder = folder();
    for (flags, code, verdict) in [
        ("--secret pick:*0", 1, "leak"),
        ("--secret pick:*0[0..4]", 0, "clean"),
        ("--secret pick:*0[0..5]", 1, "leak"),
        ("--secret pick:*0 --public pick:*0[4..8]", 0, "clean"),
        ("--secret pick:*0 --declassify digit:ret", 0, "clean"),
        ("--secret pick:*0 --allow pick:12", 0, "clean"),
        ("--secret pick:2", 3, "unread"),
    ] {
        let outcome = folder.mirl(&format!("ct pick.ll {flags}"));
        assert_eq!(
            (outcome.code, outcome.stdout),
            (Some(code), format!("{verdict}\n").into()),
            "{flags}"
        );
    }
}

#[test]
fn with_nothing_marked_there_is_no_verdict() {
    let outcome = folder().mirl("ct pick.ll");
    assert_eq!(outcome.stdout, b"");
    assert_has(&outcome.stderr, &["nothing was checked"]);
}

#[test]
fn a_policy_that_fits_nothing_is_a_wrong_call() {
    for (flags, message) in [
        ("--secret peck:0", "no function `peck`"),
        ("--secret send:0", "no function `send`"),
        ("--public pick:3", "no parameter 3"),
        ("--secret pick:*2", "not a pointer"),
        ("--secret pick:*0[4..4]", "LO below HI"),
        ("--declassify pick:0", "fn:ret"),
        ("--allow peck:1", "no function `peck`"),
        ("--allow pick:12", "nothing was checked"),
        ("--json", "nothing was checked"),
    ] {
        assert_has(&folder().mirl(&format!("ct pick.ll {flags}")).messages(2), &[message]);
    }
}

#[test]
fn a_leak_is_shown_as_text_and_as_json() {
    let folder = folder();
    let messages = folder.mirl("emit pick.ll --secret pick:*0").messages(1);
    assert_has(
        &messages,
        &[
            "an address depends on a secret",
            "12 |   %found = load i32, ptr %entry",
            "`digit` at pick.ll:5",
        ],
    );
    let report: serde_json::Value =
        serde_json::from_slice(&folder.mirl("ct pick.ll --secret pick:*0 --json").stdout).unwrap();
    let first = &report["findings"][0];
    assert_eq!(
        (&report["verdict"], &first["kind"], &first["place"]["line"]),
        (&"leak".into(), &"address".into(), &12.into())
    );
}

#[test]
fn code_that_compiles_comes_with_its_warnings() {
    let outcome = folder().mirl("emit pick.ll -O2 --secret pick:2");
    assert_eq!(outcome.code, Some(0));
    assert_has(
        &outcome.stderr,
        &["not for the engine's machine code", "cannot be checked: `send`", "pick.ll:13"],
    );
}
