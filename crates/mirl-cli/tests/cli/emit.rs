//! `mirl emit`.

use crate::{DIVIDE, Folder, HELLO, assert_has};

const ROW: &str = include_str!("../../../mirl-ir/targets/wasm32-wasip1.ron");

#[test]
fn the_output_is_named_after_the_input() {
    let folder = Folder::new();
    assert_eq!(folder.mirl("emit divide.mirl").text(), "");
    assert_eq!(folder.mirl("emit divide.mirl -c").text(), "");
    let (module, object) = (folder.read("divide.wasm"), folder.read("divide.o"));
    assert!(module.starts_with(b"\0asm") && object.starts_with(b"\0asm") && module != object);
    assert_eq!(folder.piped(DIVIDE, ["emit", "-"]).bytes(), module);
    assert_eq!(folder.mirl("emit divide.mirl -c -o -").bytes(), object);
}

#[test]
fn llvm_ir_is_recognised_by_its_content() {
    let ir = "target triple = \"wasm64\"\ndefine ptr @same(ptr %p) {\n  ret ptr %p\n}\n";
    let wat = Folder::new().piped(ir, ["emit", "-", "--wat"]).text();
    assert_has(&wat, &["(module", "(param i64) (result i64)"]);
    assert!(!wat.contains("(@"), "{wat}");
    let object = Folder::new().piped(ir, ["emit", "-", "-c"]).bytes();
    assert_has(&String::from_utf8_lossy(&object), &["target_features", "+\x08memory64"]);
}

#[test]
fn mirl_text_is_recognised_with_any_line_end() {
    let folder = Folder::new();
    let emit = |end| folder.piped(&HELLO.replace('\n', end), ["emit", "-"]).bytes();
    assert!(emit("\n") == emit("\r\n") && emit("\n") == emit("\r"));
}

#[test]
fn an_error_shows_its_place_and_leaves_an_older_output() {
    let folder = Folder::new();
    folder.write("bad.mirl", &DIVIDE.replace("srem %a, %b", "srem %a, %c"));
    folder.write("bad.wasm", "older");
    let messages = folder.mirl("emit bad.mirl").messages(1);
    assert_has(&messages, &["bad.mirl:6:25", "6 |   %remainder = srem %a, %c", "^^"]);
    assert_eq!(folder.read("bad.wasm"), b"older");
}

#[test]
fn a_refused_input_is_1_and_a_wrong_call_is_2() {
    let folder = Folder::new();
    for (line, code, word) in [
        ("emit absent.mirl", 1, "absent.mirl"),
        ("emit divide.mirl -o absent/out.wasm", 1, "absent/out.wasm"),
        ("emit", 2, "<FILE>"),
        ("emit divide.mirl -o ./divide.mirl", 2, "overwrite"),
        ("emit divide.mirl -c --wat", 2, "--wat"),
        ("emit divide.mirl -O7", 2, "levels"),
        ("emit divide.mirl --target wasm16", 2, "wasm32-wasip1"),
        ("emit divide.mirl --feature +simd", 2, "simd128"),
    ] {
        assert_has(&folder.mirl(line).messages(code), &[word]);
    }
}

#[test]
fn features_can_be_turned_off() {
    let wat = |flags: &str| Folder::new().mirl(&format!("emit divide.mirl --wat {flags}")).text();
    assert!(wat("").contains("(result i32 i32)"));
    assert!(!wat("--feature -multivalue,+simd128").contains("(result i32 i32)"));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let folder = Folder::new();
    let function = |index| DIVIDE.replace("mirl 1", "").replace("divide", &format!("f{index}"));
    folder.write("many.mirl", &format!("mirl 1{}", (0..200).map(function).collect::<String>()));
    let [one, two] = [1, 2].map(|jobs| folder.mirl(&format!("emit many.mirl -o - -j {jobs}")));
    assert_eq!(one.bytes(), two.bytes());
}

#[test]
fn the_times_of_passes_go_to_standard_error() {
    let messages = Folder::new().mirl("emit divide.mirl --time-passes").messages(0);
    assert_has(&messages, &["verify", "legalise", "link", "total"]);
}

#[test]
fn a_users_row_works_like_a_built_in_one() {
    let folder = Folder::new();
    folder.write("MY.RON", &ROW.replace("wasi_snapshot_preview1", "my_host"));
    let wat = folder.mirl("emit hello.mirl --wat --target MY.RON").text();
    assert_has(&wat, &["(import \"my_host\" \"fd_write\""]);

    folder.write("my.ron", &ROW.replace("stack_align: 16", "stack_align: true"));
    let messages = folder.mirl("emit hello.mirl --target my.ron").messages(1);
    assert_has(&messages, &["`layout.stack_align`", "my.ron:20:"]);
}

#[test]
fn a_source_map_goes_beside_the_module() {
    let folder = Folder::new();
    folder.piped("", ["emit", "divide.mirl", "--source-map", "-o", "a b.wasm"]).bytes();
    assert_has(&String::from_utf8_lossy(&folder.read("a b.wasm")), &["\x0ea%20b.wasm.map"]);
    assert_has(&String::from_utf8(folder.read("a b.wasm.map")).unwrap(), &["\"divide.mirl\""]);
    assert_has(&folder.mirl("emit divide.mirl --source-map -o -").messages(2), &["-o"]);
}

#[test]
fn the_variables_of_llvm_ir_change_no_code() {
    let folder = Folder::new();
    folder.write("x.ll", include_str!("../../../../tests/tests/suite/debug/cases/records.ll"));
    let code = |flags: &str| {
        let wat = folder.mirl(&format!("emit x.ll --wat {flags}")).text();
        wat.lines().filter(|line| !line.contains("(@custom")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(code(""), code("-g"));
    assert_eq!(code("-O2"), code("-O2 -g"));
}
