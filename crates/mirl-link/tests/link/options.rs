//! What each option changes in the module.

use mirl_link::{ExportScope, Options, Strip};
use mirl_object::{
    Contents, CustomSection, Feature, FeaturePolicy, Global, GlobalType, SymbolFlags, SymbolKind,
    ValType,
};
use wasmparser::WasmFeatures;

use crate::support::*;

/// An object that exports nothing unasked.
fn sample() -> TestObject {
    let mut a = object("a");
    a.exports_visible = false;
    let zeroes = a.data("zeroes", 0, Contents::zeroed(2));
    a.symbols_mut()[zeroes as usize].set_flags(VISIBLE);
    let hidden = a.function("hidden", HIDDEN, VOID, &[]);
    a.function("visible", VISIBLE, VOID, &[address(zeroes), DROP, slot(hidden), DROP]);
    a.function("local", LOCAL, VOID, &[]);
    a.add_feature(Feature::new(FeaturePolicy::Used, "sign-ext"));
    let section = |name: &'static str| CustomSection::new(name, &[], Vec::new());
    a.add_sections_with_symbols(
        [".debug_info", ".llvmbc", "notes", "metadata.code.branch_hint"].map(section),
    );
    a
}

fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

fn text(set: impl FnOnce(&mut Options)) -> String {
    wat_with(&[sample()], &options(set), WasmFeatures::empty())
}

fn exports(set: impl FnOnce(&mut Options)) -> String {
    export_names(&text(set))
}

fn export_names(text: &str) -> String {
    let names =
        text.lines().filter_map(|line| line.strip_prefix("  (export \"")?.split('"').next());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_scope_of_exports() {
    assert_eq!(exports(|_| {}), "memory");
    assert_eq!(exports(|o| o.export_scope = ExportScope::Visible), "memory zeroes visible");
    assert_eq!(
        exports(|o| o.optional_exports = vec!["absent".into(), "hidden".into()]),
        "memory hidden"
    );
    assert_eq!(exports(|o| o.export_memory = None), "");
}

#[test]
fn the_widest_scope_has_globals_tags_bounds_and_the_linkers_own() {
    let mut a = sample();
    a.segments_mut()[0].set_name("list");
    a.add_tag(VOID);
    a.symbol("tag", SymbolKind::Tag(0), HIDDEN);
    a.add_global(Global::new(GlobalType::new(ValType::I32, false), 1));
    a.symbol("global", SymbolKind::Global(0), HIDDEN);
    a.add_feature(Feature::new(FeaturePolicy::Used, "mutable-globals"));
    let options = options(|o| o.export_scope = ExportScope::All);
    assert_eq!(
        export_names(&wat_with(&[a], &options, WasmFeatures::EXCEPTIONS)),
        "memory zeroes hidden visible tag global __stack_low __stack_high __global_base __dso_handle \
         __data_end __heap_base __heap_end __wasm_first_page_end __wasm_call_ctors __memory_base \
         __table_base __indirect_function_table __stack_pointer __start_list __stop_list"
    );
}

#[test]
fn with_bulk_memory_an_imported_memory_is_cleared_at_the_start() {
    let mut a = sample();
    a.segments_mut()[0].set_contents(Contents::zeroed(3 << 30), Vec::new());
    a.features_mut()[0] = Feature::new(FeaturePolicy::Used, "bulk-memory");
    let options = options(|o| {
        (o.import_memory, o.keep_unreached) = (Some(("env".into(), "memory".into())), true);
    });
    let text = wat_with(&[a], &options, WasmFeatures::BULK_MEMORY);
    let fill = "i32.const 65536\n    i32.const 0\n    i32.const -1073741824\n    memory.fill";
    assert!(text.contains(fill) && text.contains("(start") && !text.contains("(data"), "{text}");
}

#[test]
fn a_wide_module_states_that_whatever_its_objects_do() {
    let mut a = object("a");
    a.set_memory64(true);
    let module = link_objects(&[a], &Options::default());
    assert_eq!(
        custom_section(&module.unwrap().bytes, "target_features").unwrap(),
        b"\x01+\x08memory64"
    );
}

#[test]
fn what_nothing_reaches_can_be_kept() {
    let count = |text: String| text.matches("(func $").count();
    assert_eq!(count(text(|_| {})), 0);
    assert_eq!(count(text(|o| o.keep_symbols.push("visible".into()))), 2);
    assert_eq!(count(text(|o| o.keep_unreached = true)), 3);
}

#[test]
fn an_imported_memory_gets_its_zeroes_written() {
    insta::assert_snapshot!(text(|o| {
        o.exports =
            ["visible", "__stack_low", "__stack_high", "__heap_base"].map(Into::into).into();
        (o.import_memory, o.import_table) = (Some(("host".into(), "heap".into())), true);
        (o.stack_first, o.image_base, o.stack_size) = (false, 1024, 4096);
        (o.initial_memory, o.max_memory) = (Some(2 << 16), Some(3 << 16));
    }));
}

#[test]
fn stripping() {
    let kept = |strip, keep: &[&str]| {
        let options = options(|o| {
            (o.strip, o.keep_unreached) = (strip, true);
            o.keep_sections = keep.iter().map(|&name| name.into()).collect();
        });
        let module = link_objects(&[sample()], &options).unwrap().bytes;
        let all = [
            ".debug_info",
            ".llvmbc",
            "notes",
            "metadata.code.branch_hint",
            "name",
            "target_features",
        ];
        all.into_iter().filter(|name| custom_section(&module, name).is_some()).collect::<Vec<_>>()
    };
    assert_eq!(kept(Strip::Nothing, &[]), [".debug_info", "notes", "name", "target_features"]);
    assert_eq!(kept(Strip::Debug, &[]), ["notes", "name", "target_features"]);
    assert_eq!(kept(Strip::All, &["target_features"]), ["notes", "target_features"]);
}

#[test]
fn options_that_cannot_be_met() {
    let error =
        |set: fn(&mut Options)| link_objects(&[sample()], &options(set)).unwrap_err().to_string();
    assert_eq!(error(|o| o.wasm64 = Some(true)), "a is for wasm32, but this link is not");
    assert_eq!(
        error(|o| o.shared_memory = true),
        "a shared memory needs the feature `atomics`, which no object uses"
    );
    assert_eq!(
        error(|o| o.initial_memory = Some(0)),
        "the stack and the data need 65536 bytes of memory, but the limit is 0"
    );
    assert_eq!(
        error(|o| (o.initial_memory, o.max_memory) = (Some(2 << 16), Some(1 << 16))),
        "the memory would start with 131072 bytes, but the limit is 65536"
    );
}

#[test]
fn the_bounds_of_a_section_are_defined_only_if_some_of_it_is_kept() {
    let exported = |keep_unreached| {
        let mut a = sample();
        a.segments_mut()[0].set_name("list");
        let options = options(|o| {
            o.optional_exports = vec!["__start_list".into(), "__stop_list".into()];
            o.keep_unreached = keep_unreached;
        });
        export_names(&wat_with(&[a], &options, WasmFeatures::empty()))
    };
    assert_eq!(exported(false), "memory");
    assert_eq!(exported(true), "memory __start_list __stop_list");
}

#[test]
fn emscriptens_flags_export_neither_a_local_nor_an_imported_table() {
    let used = SymbolFlags::NO_STRIP | SymbolFlags::EXPORTED;
    let objects = ["a", "b"].map(|name| {
        let mut object = object(name);
        object.function("own", LOCAL | used, VOID, &[]);
        object.function(name, HIDDEN | used, VOID, &[]);
        object.symbol("__indirect_function_table", SymbolKind::FunctionTable, used);
        object
    });
    let text = wat_with(&objects, &options(|o| o.import_table = true), WasmFeatures::empty());
    assert_eq!(export_names(&text), "memory a b");
}
