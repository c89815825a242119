//! A WebAssembly module as the input.

use std::fs;

use crate::{Folder, assert_has};

const SECRETS: &str = "\
mirl 1

export func @lookup(%key: ptr, %table: ptr) -> i32 {
entry:
  %index = load i32 %key
  %at = ptr.add %table, %index
  %entry = load i32 %at
  ret %entry
}

export func @mix(%a: i32, %b: i32) -> i32 {
entry:
  %mixed = xor %a, %b
  ret %mixed
}
";

fn with_module(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("source.mirl", source);
    folder.mirl("emit source.mirl -o in.wasm").bytes();
    folder
}

#[test]
fn each_verb_takes_a_module() {
    let folder = with_module(crate::DIVIDE);
    assert_eq!(folder.mirl("verify in.wasm").text(), "");
    assert_has(&folder.mirl("cfg in.wasm --function divide").text(), &["digraph"]);
    assert_has(&folder.mirl("opt in.wasm").text(), &["standalone", "sdiv"]);
    assert_has(&folder.mirl("emit in.wasm -Os --wat").text(), &["i32.div_s", "(export \"divide\""]);
    folder.mirl("fmt in.wasm -o text.mirl").bytes();
    let emitted = |file| folder.mirl(&format!("emit {file} --strip-all --wat")).text();
    assert_eq!(emitted("text.mirl"), emitted("in.wasm"));
}

#[test]
fn the_constant_time_check_reads_a_module() {
    let folder = with_module(SECRETS);
    assert_eq!(folder.mirl("ct in.wasm --secret mix:0").text(), "clean\n");
    assert_eq!(folder.mirl("ct in.wasm --secret lookup:*1").code, Some(0));
    for mark in ["lookup:*0", "lookup:1"] {
        let leak = folder.mirl(&format!("ct in.wasm --secret {mark}"));
        assert_eq!((leak.code, &leak.stdout[..]), (Some(1), &b"leak\n"[..]), "{}", leak.stderr);
    }
}

#[test]
fn a_fault_is_shown_with_its_byte() {
    let folder = with_module(crate::DIVIDE);
    fs::write(folder.0.path().join("short.wasm"), &folder.read("in.wasm")[..12]).unwrap();
    assert_has(&folder.mirl("emit short.wasm").messages(1), &["invalid", "short.wasm, at byte 0x"]);
    folder.write("empty.wasm", "");
    assert_has(&folder.mirl("emit empty.wasm").messages(1), &["invalid"]);
    folder.mirl("emit divide.mirl -c").bytes();
    assert_has(&folder.mirl("emit divide.o").messages(1), &["relocatable object"]);
}

#[test]
fn dwarf_is_dropped_with_a_warning_unless_its_lines_are_asked_for() {
    let folder = Folder::new();
    folder.mirl("emit divide.mirl -g -o in.wasm").bytes();
    assert_has(
        &folder.mirl("emit in.wasm -O2 -o out.wasm").messages(0),
        &["dropped", "`.debug_line`"],
    );
    assert_has(
        &folder.mirl("emit in.wasm -O2 -g -o out.wasm").messages(0),
        &["keeps its line tables"],
    );
    assert_has(&String::from_utf8_lossy(&folder.read("out.wasm")), &[".debug_line", "divide.mirl"]);
}
