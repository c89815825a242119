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
