//! Text as people save it, files of the wrong kind, and input past the limits.

use std::fs;

use crate::{Folder, assert_has};

const MIRL: &str = "\
mirl 1
; Größe
export func @größe_名前(%значение: i32) -> i32 {
  %σ = add %значение, 1
  ret %σ
}
";
const LLVM: &str = "\
; Größe
define i32 @\"größe 名前\"(i32 %значение) {
  %σ = add i32 %значение, 1
  ret i32 %σ
}
";
const ROW: &str = include_str!("../../../mirl-ir/targets/wasm32.ron");
const YAML: &str = "\
--- !WASM
FileHeader:
  Version: 1
Sections:
  - Type: CUSTOM
    Name: größe_名前
    Payload: C0DE
";

/// For each language its extension, a sample, and the call that takes the file's name next.
const LANGUAGES: [(&str, &str, &str); 4] = [
    ("mirl", MIRL, "emit -c -o -"),
    ("ll", LLVM, "emit -c -o -"),
    ("ron", ROW, "emit divide.mirl -o - --target"),
    ("yaml", YAML, "yaml2obj -o -"),
];

fn call(line: &str, name: &str, bytes: impl AsRef<[u8]>) -> crate::Outcome {
    let folder = Folder::new();
    fs::write(folder.0.path().join(name), bytes).unwrap();
    folder.piped("", line.split(' ').chain([name]))
}

fn wide(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn a_fault_has_the_same_place_however_the_file_is_saved() {
    let faults = [
        ("%σ = add", "%σ = ?", "4:8"),
        ("ret i32", "?", "4:3"),
        ("BasicC", "?", ":10"),
        ("CUSTOM", "X", "5:11"),
    ];
    for ((extension, text, line), (right, wrong, place)) in LANGUAGES.into_iter().zip(faults) {
        let (name, text) = (format!("x.{extension}"), text.replace(right, wrong));
        let expected = call(line, &name, &text).messages(1);
        assert_has(&expected, &[place]);
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for saved in
            [text.replace('\n', "\r").into(), wide(&marked, u16::to_le_bytes), marked.into()]
        {
            assert_eq!(call(line, &name, saved).messages(1), expected);
        }
    }
}

#[test]
fn every_way_of_saving_gives_the_same_bytes() {
    for (extension, text, line) in LANGUAGES {
        let expected = call(line, &format!("plain.{extension}"), text).bytes();
        // YAML alone gives indentation a meaning, and forbids tabs in it.
        let tabs =
            if extension == "yaml" { text.replace(": ", ":\t") } else { text.replace("  ", "\t") };
        let all = format!("\u{feff}{}", tabs.trim_end().replace('\n', "\r\n"));
        let (crlf, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{text}"));
        let cr = text.replace('\n', "\r");
        let narrow = [&crlf, &cr, &marked, &tabs, text.trim_end(), &all]
            .map(|text| text.as_bytes().to_vec());
        for saved in
            narrow.iter().chain(&[wide(&all, u16::to_le_bytes), wide(&marked, u16::to_be_bytes)])
        {
            let found = call(line, &format!("мой файл.{extension}"), saved).bytes();
            assert_eq!(found, expected, "{saved:?}");
        }
    }
}

#[test]
fn a_file_that_is_not_text_is_named() {
    for (extension, text, line) in LANGUAGES {
        let utf32 =
            format!("\u{feff}{text}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
        for (bytes, advice) in [
            (utf32, ["UTF-32", "save"]),
            (wide(text, u16::to_le_bytes), ["UTF-16", "save"]),
            (wide(text, u16::to_be_bytes), ["UTF-16", "save"]),
            (b"BC\xC0\xDE\x35\x14".to_vec(), ["bitcode", "x."]),
            (b"\x7FELF\x02\x01".to_vec(), ["ELF", "mirl dyld"]),
            (b"\0asm\x01".to_vec(), ["module", "x."]),
        ] {
            assert_has(&call(line, &format!("x.{extension}"), bytes).messages(1), &advice);
        }
    }
}

#[test]
fn text_of_another_kind_gets_advice() {
    let emit = "emit -o -";
    for (line, name, text, advice) in [
        (emit, "x.c", "/* Nothing. */\nlong x;\n", ["is C", "-emit-llvm"]),
        (emit, "x.mirl", "#include <stdio.h>\n", ["is C", "-emit-llvm"]),
        (emit, "x.rs", "fn main() {}\n", ["Rust", "--emit=llvm-ir"]),
        (emit, "x", ";; Nothing.\n(module)\n", ["WebAssembly text", "wat2wasm"]),
        (emit, "x.ll", "target triple = \"x86_64-linux\"\n", ["x86_64-linux", "--target=wasm32"]),
        (emit, "x", "export func @f() {\nret\n}\n", ["`mirl 1`", "starts every module"]),
        (emit, "x.mirl", "mirl 2\n", ["version 2", "newer mirl"]),
        (LANGUAGES[2].2, "x.ron", "Target(format: 2)", ["format 2", "newer mirl"]),
        (LANGUAGES[3].2, "x.yaml", &YAML.replace("\n  ", "\n\t"), ["tabs", "spaces"]),
    ] {
        assert_has(&call(line, name, text).messages(1), &advice);
    }
    call(emit, "misnamed.c", MIRL).bytes();
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let nested =
        |open: &str, inner, close: &str| open.repeat(100_000) + inner + &close.repeat(100_000);
    let body = |ty, rest| {
        format!("mirl 1\nexport func @f(%p: ptr) {{\n%a = load {ty} %p\n{rest}\nret\n}}\n")
    };
    let square = "%b = mul %a, %a\nstore %p, %b";
    let emit = "emit -j1 -c -o -";
    for (line, text, limit) in [
        (emit, body("i4097", ""), "4096"),
        (emit, body("<4097 x i8>", ""), "4096"),
        (emit, body("<512 x i4096>", square), "4194304"),
        (emit, body("[3000000000 x i8]", "store %p, %a"), "1073741824"),
        (emit, format!("@g = external global {}", nested("[1 x ", "i8", "]")), "256"),
        (emit, format!("@g = global i8 {}", nested("add (i8 1, i8 ", "1", ")")), "256"),
        (emit, "declare void @f(i8388607)".to_owned(), "4096"),
        ("yaml2obj -o -", format!("--- !WASM\nSections: {}", nested("[", "", "]")), "limit"),
    ] {
        let folder = Folder::new();
        folder.write("input", &text);
        let capped = format!("ulimit -v 1000000; ulimit -t 60; mirl {line} input");
        assert_has(&folder.shell(&capped).messages(1), &[limit]);
    }
}
