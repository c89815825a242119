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
