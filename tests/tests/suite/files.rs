//! The cases that are files. A new test is a new small file; `mirl_tests::Case` explains its comments.

use mirl::{Features, Options};
use mirl_tests::{Case, LEVELS};

/// Runs a case at every level, and also as wasm 1.0 unless it states its features.
pub(crate) fn assert_behaviour_everywhere(case: &Case) {
    let plain =
        case.module().features().is_none().then(|| case.target().with_features(Features::empty()));
    for target in plain.into_iter().chain([case.target()]) {
        for level in LEVELS {
            case.assert_behaviour(
                &case.compile(Options::new().target(target.clone()).level(level)),
            );
        }
    }
}

/// The snapshot shows the quality of the code; running it shows that it is right.
#[test]
fn lowering() {
    insta::glob!("lowering/*.mirl", |path| {
        let case = Case::load(path);
        assert_behaviour_everywhere(&case);
        insta::assert_snapshot!(case.checked_wat(&case.compile(Options::new())));
    });
}

/// Programs whose code is too long to be worth reading.
#[test]
fn programs() {
    insta::glob!("programs/*", |path| assert_behaviour_everywhere(&Case::load(path)));
}

/// Programs that count on the linker or on the layout of a frame, which the interpreter does not model.
#[test]
fn wasm_only() {
    insta::glob!("wasm-only/*", |path| assert_behaviour_everywhere(&Case::load(path)));
}

#[test]
fn examples() {
    insta::glob!("../../../examples", "*.mirl", |path| assert_behaviour_everywhere(&Case::load(
        path
    )));
}
