//! `mirl run`.

use crate::{Folder, HELLO, assert_has};

#[test]
fn hello_world_runs_from_text_and_from_a_module() {
    let folder = Folder::new();
    folder.mirl("emit hello.mirl").bytes();
    for line in ["run hello.mirl", "run hello.wasm"] {
        assert_eq!(folder.mirl(line).text(), "Hello, world!\n");
    }
}

#[test]
fn invoke_prints_the_results() {
    assert_eq!(Folder::new().mirl("run divide.mirl --invoke divide -- -17 5").text(), "-3\n-2\n");
}

#[test]
fn invoke_takes_and_prints_references() {
    let folder = Folder::new();
    folder.write(
        "boxed.mirl",
        r#"mirl 1
        features ["gc", "multivalue"]
        heap $box = struct { anyref }
        export func @f(%item: anyref) -> (anyref, ref $box) {
          %box = struct.new $box %item
          ret %item, %box
        }"#,
    );
    for word in ["null", "-7"] {
        let printed = folder.mirl(&format!("run boxed.mirl --invoke f -- {word}")).text();
        assert_eq!(printed, format!("{word}\na struct\n"));
    }
    assert_has(&folder.mirl("run boxed.mirl --invoke f -- 1.5").messages(2), &["`null`"]);
}

#[test]
fn a_trap_names_its_function() {
    let messages = Folder::new().mirl("run divide.mirl --invoke divide -- 1 0").messages(1);
    assert_has(&messages, &["divide by zero", "in divide"]);
}

#[test]
fn a_wrong_call_says_what_would_do() {
    let folder = Folder::new();
    assert_has(&folder.mirl("run divide.mirl").messages(2), &["--invoke can call divide"]);
    assert_has(&folder.mirl("run divide.mirl --invoke divide -- 1").messages(2), &["(i32, i32)"]);
    assert_has(&folder.mirl("run divide.mirl --invoke divide 1 2").messages(2), &["after `--`"]);
}

#[test]
fn the_programs_exit_code_is_passed_on() {
    for (given, code) in [(42, 42), (200, 200), (-1, 255)] {
        let text = format!(
            "mirl 1\nimport func @proc_exit(i32)\n\
             export func @_start() {{\ncall @proc_exit({given})\nunreachable\n}}\n"
        );
        assert_eq!(Folder::new().piped(&text, ["run", "-"]).messages(code), "");
    }
}

#[test]
fn what_is_not_linked_yet_gets_advice() {
    let folder = Folder::new();
    folder.mirl("emit hello.mirl -c").bytes();
    assert_has(&folder.mirl("run hello.o").messages(1), &["an object", "mirl link"]);
    let text = HELLO.replace("fd_write", "writev");
    assert_has(&folder.piped(&text, ["run", "-"]).messages(1), &["`writev`", "-lc"]);
}

#[test]
fn with_debug_information_a_trap_names_its_line() {
    let messages = Folder::new().mirl("run -g divide.mirl --invoke divide -- 1 0").messages(1);
    assert_has(&messages, &["in divide at ", "divide.mirl:5"]);
}

#[test]
fn with_debug_information_a_library_keeps_its_lines() {
    let folder = Folder::new();
    folder.mirl("emit divide.mirl -g -c").bytes();
    let text = "mirl 1\nimport func @divide(i32, i32) -> (i32, i32)\n\
                export func @_start() {\n%q, %r = call @divide(1, 0)\nret\n}\n";
    let messages = folder.piped(text, ["run", "-g", "-", "divide.o"]).messages(1);
    assert_has(&messages, &["divide.mirl:5", "in _start at "]);
}

#[test]
fn a_backtrace_names_all_functions_that_share_the_code() {
    let function = |name| {
        format!("func @{name}(%a: i32) -> i32 inline never {{\n%q = udiv 1, %a\nret %q\n}}\n")
    };
    let caller = "export func @f(%a: i32, %b: i32) -> i32 {\n\
                  %x = call @first(%a)\n%y = call @second(%b)\n%z = add %x, %y\nret %z\n}\n";
    let folder = Folder::new();
    folder.write("x.mirl", &format!("mirl 1\n{}{}{caller}", function("first"), function("second")));
    folder.mirl("emit x.mirl -O2 -c").bytes();
    folder.mirl("link x.o -e f -o x.wasm").bytes();
    for input in ["x.mirl -O2", "x.mirl -O2 -g", "x.wasm"] {
        assert_has(
            &folder.mirl(&format!("run {input} --invoke f -- 1 0")).messages(1),
            &["first|second"],
        );
    }
}

/// Each function prints a text that WASI gives it, or gives the number of the error.
const PROBE: &str = r#"target triple = "wasm32-wasip1"
@buffer = internal global [64 x i8] zeroinitializer
@numbers = internal global [8 x i32] zeroinitializer
declare i32 @environ_get(ptr, ptr)
declare i32 @fd_prestat_dir_name(i32, ptr, i32)
declare i32 @fd_read(i32, ptr, i32, ptr)
declare i32 @fd_write(i32, ptr, i32, ptr)
declare i32 @path_open(i32, i32, ptr, i32, i32, i64, i64, i32, ptr)
@whole = internal global { ptr, i32 } { ptr @buffer, i32 64 }
@inside = internal constant [4 x i8] c"note"
@outside = internal constant [13 x i8] c"../hello.mirl"

define internal i32 @print(i32 %error) {
  call i32 @fd_write(i32 1, ptr @whole, i32 1, ptr @numbers)
  ret i32 %error
}
define internal i32 @show(ptr %path, i32 %length) {
  %error = call i32 @path_open(i32 3, i32 0, ptr %path, i32 %length, i32 0, i64 2, i64 0, i32 0, ptr @numbers)
  %file = load i32, ptr @numbers
  call i32 @fd_read(i32 %file, ptr @whole, i32 1, ptr @numbers)
  %same = call i32 @print(i32 %error)
  ret i32 %same
}
define i32 @variables() "wasm-export-name"="variables" {
  %error = call i32 @environ_get(ptr @numbers, ptr @buffer)
  %same = call i32 @print(i32 %error)
  ret i32 %same
}
define i32 @folder() "wasm-export-name"="folder" {
  %error = call i32 @fd_prestat_dir_name(i32 3, ptr @buffer, i32 64)
  %same = call i32 @print(i32 %error)
  ret i32 %same
}
define i32 @file() "wasm-export-name"="file" {
  %error = call i32 @show(ptr @inside, i32 4)
  ret i32 %error
}
define i32 @neighbour() "wasm-export-name"="neighbour" {
  %error = call i32 @show(ptr @outside, i32 13)
  ret i32 %error
}
"#;

fn probe(folder: &Folder, line: &str) -> String {
    folder.write("probe.ll", PROBE);
    let text = folder.mirl(&format!("run probe.ll --invoke {line}")).text();
    text.replace('\0', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_program_sees_only_the_variables_that_it_is_given() {
    let folder = Folder::new();
    assert_eq!(probe(&folder, "variables"), "0");
    let flags = "--env A=1 --env B=x=y --env A=2 --env CARGO_PKG_NAME --env MIRL_UNSET";
    assert_eq!(
        probe(&folder, &format!("variables {flags}")),
        "A=2 B=x=y CARGO_PKG_NAME=mirl-cli 0"
    );
    assert_has(&folder.mirl("run hello.mirl --env =1").messages(2), &["NAME=VALUE"]);
}

#[test]
fn a_program_sees_only_the_folders_that_it_is_given() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("data")).unwrap();
    folder.write("data/note", "seen");
    // WASI's numbers for EBADF and EPERM.
    assert_eq!(probe(&folder, "file"), "8");
    assert_eq!(probe(&folder, "neighbour --dir data"), "63");
    assert_eq!(probe(&folder, "file --dir data"), "seen 0");
    assert_eq!(probe(&folder, "folder --dir data"), "data 0");
    assert_eq!(probe(&folder, "folder --dir data::/guest"), "/guest 0");
    assert_has(&folder.mirl("run hello.mirl --dir none").messages(1), &["the folder none"]);
}

#[test]
fn a_component_must_be_a_command() {
    let (folder, empty) = (Folder::new(), "\0asm\x0d\0\x01\0");
    assert_has(&folder.piped(empty, ["run", "-"]).messages(1), &["no command", "wasi:cli/run"]);
    assert_has(&folder.piped(empty, ["run", "-", "--invoke", "f"]).messages(2), &["a component"]);
}
