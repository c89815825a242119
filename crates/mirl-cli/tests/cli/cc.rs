//! `mirl cc`, as far as it goes without clang. `cargo xtask cc` has the rest.

use std::process::Command;

use crate::{Folder, assert_has};

fn cc(folder: &Folder, clang: &str, words: &[&str]) -> crate::Outcome {
    let mut mirl = Command::new(env!("CARGO_BIN_EXE_mirl"));
    folder.outcome("", mirl.env("MIRL_CLANG", clang).args(words))
}

#[test]
fn a_clang_that_does_not_start_is_named() {
    let messages = cc(&Folder::new(), "./no-clang", &["cc", "-c", "x.c"]).messages(1);
    assert_has(&messages, &["cannot run ./no-clang"]);
}

#[cfg(unix)]
#[test]
fn words_reach_clang_as_they_are() {
    let words = ["c++", "--sysroot=.", "-E", "--", "$(date) *;'.c"];
    let echoed = cc(&Folder::new(), "echo", &words).text();
    assert_has(&echoed, &["--target=wasm32-wasip1 --driver-mode=g++ ", " -E -- $(date) *;'.c\n"]);
}

#[cfg(unix)]
#[test]
fn the_name_of_a_link_gives_the_language_and_the_target() {
    let folder = Folder::new();
    for (name, target, is_cxx) in [
        ("cc", "wasm32-wasip1", false),
        ("mirl-c++", "wasm32-wasip1", true),
        ("wasm64-unknown-unknown-cc", "wasm64-unknown-unknown", false),
        ("wasm32-wasip2-mirl-c++", "wasm32-wasip2", true),
    ] {
        let link = folder.0.path().join(name);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mirl"), &link).unwrap();
        let echoed =
            folder.outcome("", Command::new(link).env("MIRL_CLANG", "echo").arg("-E")).text();
        assert!(echoed.starts_with(&format!("--target={target} ")), "{echoed}");
        assert_eq!(echoed.contains("g++"), is_cxx, "{echoed}");
    }
}
