//! Who runs the constructors, and how a shared memory is filled.

use insta::assert_snapshot;
use mirl_link::{Options, Strip};
use mirl_object::{Contents, SegmentFlags, SymbolFlags, ValType};
use wasmparser::WasmFeatures;

use crate::support::*;

const THREADS: WasmFeatures = WasmFeatures::THREADS.union(WasmFeatures::BULK_MEMORY);

fn with_constructors() -> TestObject {
    let mut a = object("a");
    a.constructor("second", 200, &[]);
    a.constructor("third", 200, &[]);
    a.constructor("first", 100, &[]);
    a
}

#[test]
fn without_an_entry_the_start_section_runs_constructors_by_priority() {
    assert_snapshot!(wat(&[with_constructors()]));
}

#[test]
fn constructors_run_before_the_entry() {
    let mut a = object("a");
    a.constructor("constructor", 0, &[]);
    a.function("main", HIDDEN, TAKES_I32, &[]);
    let mut options = Options::default();
    options.entry = Some("main".into());
    assert_snapshot!(wat_with(&[a], &options, WasmFeatures::empty()));
}

#[test]
fn a_wasi_command_needs_no_option_to_be_the_entry() {
    let mut a = with_constructors();
    a.function("_start", VISIBLE, VOID, &[]);
    let text = wat(&[a]);
    assert!(
        text.contains(r#"(export "_start" (func $_start.command_export))"#)
            && !text.contains("(start"),
        "{text}"
    );
}

#[test]
fn a_wasi_library_exports_initialize() {
    let mut a = with_constructors();
    let import = a.declare("sched_yield", SymbolFlags::NO_STRIP, GIVES_I32);
    a.symbols_mut()[import as usize].set_import_module(Some("wasi_snapshot_preview1".into()));
    let text = wat(&[a]);
    assert!(
        text.contains(r#"(export "_initialize" (func $__wasm_call_ctors_once))"#)
            && !text.contains("(start"),
        "{text}"
    );
}

#[test]
fn a_program_that_calls_the_constructors_gets_no_second_call() {
    let mut a = with_constructors();
    let call_ctors = a.declare("__wasm_call_ctors", VISIBLE, VOID);
    a.function("_start", VISIBLE, VOID, &[call(call_ctors)]);
    let text = wat(&[a]);
    assert_eq!(
        text.matches(" $__wasm_call_ctors").count(),
        2,
        "one definition and one call: {text}"
    );
}

fn threaded() -> (TestObject, Options) {
    let (mut a, mut options) = (object("a"), Options::default());
    share_memory(&mut a, &mut options);
    (options.strip, options.keep_sections) = (Strip::All, vec!["name".into()]);
    a.data("common", 0, bytes(b"common"));
    a.data("own_zeroed", 5, Contents::zeroed(8));
    a.data("own", 2, bytes(&[42, 0, 0, 0]));
    for segment in a.segments_mut() {
        segment.set_flags(SegmentFlags::RETAIN | SegmentFlags::TLS);
    }
    a.segments_mut()[0].set_flags(SegmentFlags::RETAIN);
    a.constructor("constructor", 0, &[]);
    (a, options)
}

#[test]
fn a_shared_memory_is_filled_once() {
    let (mut a, options) = threaded();
    let tls_base = a.declare_global("__tls_base", ValType::I32, true);
    let (own, add) = (2, Op::Bytes(&[0x6a]));
    a.function("own_address", VISIBLE, GIVES_I32, &[global_get(tls_base), tls_offset(own), add]);
    assert_snapshot!(wat_with(&[a], &options, THREADS));
}

#[test]
fn a_shared_memory_may_be_wide() {
    let (mut a, options) = threaded();
    a.set_memory64(true);
    let text = wat_with(&[a], &options, THREADS | WasmFeatures::MEMORY64);
    assert!(text.contains("i64 2 262144 shared"), "{text}");
}
