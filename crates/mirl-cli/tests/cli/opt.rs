//! `mirl opt`.

use crate::{DIVIDE, Folder, assert_has};

const NAIVE: &str = "\
mirl 1

export func @answer() -> i32 {
  %cell = slot i32
entry:
  store %cell, i32 6
  %six = load i32 %cell
  %product = mul %six, 7
  ret %product
}
";

#[test]
fn the_level_or_the_list_chooses_the_passes() {
    let folder = Folder::new();
    folder.write("naive.mirl", NAIVE);
    for (flags, expected) in [
        ("", "ret 42"),
        ("-Os", "ret 42"),
        ("-O0", "load i32"),
        ("--passes promote", "mul i32 6, 7"),
        ("--passes promote,simplify", "ret 42"),
    ] {
        assert_has(&folder.mirl(&format!("opt naive.mirl {flags}")).text(), &[expected]);
    }
}

#[test]
fn the_output_is_valid_input() {
    let folder = Folder::new();
    assert_eq!(folder.mirl("opt hello.mirl -o better.mirl").text(), "");
    assert_eq!(folder.mirl("verify better.mirl").text(), "");
}

#[test]
fn an_unknown_pass_is_a_wrong_call() {
    let messages = Folder::new().mirl("opt hello.mirl --passes sweep,polish").messages(2);
    assert_has(&messages, &["polish", "the passes are inline, split, promote"]);
}

#[test]
fn invalid_input_is_refused() {
    let bad = DIVIDE.replace("sdiv", "fdiv");
    assert_has(&Folder::new().piped(&bad, ["opt", "-"]).messages(1), &["<stdin>:5:"]);
}
