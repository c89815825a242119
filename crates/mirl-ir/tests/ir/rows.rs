//! Target rows: the built-in ones, and what is said of a user's faulty one.

use mirl_ir::{Capabilities, Features, Target, TargetError};

const WASIP1: &str = include_str!("../../targets/wasm32-wasip1.ron");

#[test]
fn a_row_is_found_by_name_or_triple() {
    for target in Target::built_in() {
        assert_eq!(Target::named(target.name()).as_ref(), Ok(&target));
    }
    assert_eq!(Target::named("wasm64-unknown-unknown").unwrap().pointer_bits(), 64);
    assert!(Target::named("wasm16").unwrap_err().to_string().contains("wasm32-wasip1-threads"));
}

#[test]
fn a_triple_may_be_spelled_as_any_front_end_does() {
    for (row, triples) in [
        ("wasm32", "wasm32-unknown-none wasm32-unknown-unknown-unknown wasm32-freestanding"),
        ("wasm64", "wasm64-unknown-unknown-unknown"),
        ("wasm32-wasip1", "wasm32-wasi wasm32-wasip2 wasm32-unknown-wasi0.1.0-musl"),
        ("wasm32-wasip1-threads", "wasm32-unknown-wasi-threads"),
    ] {
        for triple in triples.split(' ') {
            assert_eq!(Target::named(triple).unwrap().name(), row);
        }
    }
    for triple in ["wasm32-unknown-linux", "wasm32-wasix", "wasm64-wasi", "unknown"] {
        assert_eq!(Target::named(triple), Err(TargetError::Unknown(triple.into())));
    }
}

#[test]
fn a_row_may_have_any_line_ends() {
    for line_end in ["\r\n", "\r"] {
        let text = format!("\u{feff}{}", WASIP1.replace('\n', line_end));
        assert_eq!(Target::from_ron(&text), Target::named("wasm32-wasip1"));
    }
}

#[test]
fn a_row_states_its_host_if_it_has_one() {
    let wasi = Target::from_ron(WASIP1).unwrap();
    let host = wasi.host().unwrap();
    assert_eq!(
        (&*host.import_module, host.entry.as_deref()),
        ("wasi_snapshot_preview1", Some("_start"))
    );
    assert_eq!((host.image_base, host.stack_size), (1 << 20, 1 << 20));
    assert_eq!(Target::named("wasm32").unwrap().host(), None);
}

#[test]
fn a_row_has_only_the_capabilities_that_it_lists() {
    let listed = Target::from_ron(&WASIP1.replace("\"typed-values\",", "")).unwrap().capabilities();
    assert!(
        listed.contains(Capabilities::FUNCTION_SLOTS)
            && !listed.contains(Capabilities::TYPED_VALUES)
    );
}

#[test]
fn a_feature_brings_its_parts_and_goes_with_them() {
    let bulk = Features::empty().enable(Features::BULK_MEMORY);
    assert!(bulk.contains(Features::BULK_MEMORY_OPT));
    assert_eq!(bulk.disable(Features::BULK_MEMORY_OPT), Features::empty());
}

#[test]
fn an_error_names_the_field() {
    let faults = [
        ("format: 1", "format: 2"),
        ("name: \"wasm32-wasip1\"", "name: 5"),
        ("\"typed-values\"", "\"typed\""),
        ("\"sign-ext\"", "\"signext\""),
        ("pointer_bits: 32", "pointer_bits: \"32\""),
        ("pointer_bits: 32", "pointer_bits: 16"),
        ("pointer_bits: 32", "pointer_width: 32"),
        ("pointer_bits: 32,", ""),
        ("stack_align: 16", "stack_align: 12"),
        ("abi: BasicC,", ""),
        ("abi: BasicC,", "abi: BasicC, abi: BasicC,"),
        ("by_zero: Traps", "by_zero: Explodes"),
        ("[\"atomics\"]", "[\"threads\"]"),
        ("thread_local_models: [LocalExec]", "thread_local_models: LocalExec"),
        ("image_base: 1048576", "image_base: -1"),
        ("stack_size: 1048576", "stack_size: 2097152"),
        ("Some(\"_start\")", "\"_start\""),
    ];
    let report = faults.map(|(good, bad)| {
        let text = WASIP1.replace(good, bad);
        let error = Target::from_ron(&text).expect_err(bad);
        let line = match error {
            TargetError::Syntax { offset, .. } => {
                format!("line {}: ", text[..offset].split('\n').count())
            }
            _ => String::new(),
        };
        format!("{good} => {bad}\n  {line}{error}")
    });
    insta::assert_snapshot!(report.join("\n"));
}
