//! Shared libraries and position-independent executables, as outputs and as inputs.

use mirl_link::{Input, Options, OutputKind, Unresolved, link};
use mirl_object::{Reloc, RelocKind, SegmentFlags, SymbolKind, ValType};
use wasmparser::WasmFeatures;

use crate::support::*;

fn options(output: OutputKind) -> Options {
    let mut options = Options::default();
    (options.output, options.unresolved) = (output, Unresolved::ImportDynamic);
    options
}

/// Reaches visible, hidden, weak and undefined symbols, from code and from data.
fn library() -> TestObject {
    let mut a = object("a");
    let [visible, hidden, pointers] =
        ["visible", "hidden", "pointers"].map(|name| a.data(name, 2, bytes(&[1; 12])));
    a.symbols_mut()[visible as usize].set_flags(VISIBLE);
    let (outside, absent) =
        (a.symbol("outside", SymbolKind::UndefinedData, VISIBLE), a.declare("absent", WEAK, VOID));
    let (weak, local) =
        (a.function("weak", WEAK, VOID, &[]), a.function("local", LOCAL, VOID, &[]));
    let [address, slot] = [RelocKind::MemoryAddrI32, RelocKind::TableIndexI32];
    let relocs = vec![
        Reloc::new(address, 0, outside, 4),
        Reloc::new(address, 4, hidden, 1),
        Reloc::new(slot, 8, local, 0),
    ];
    a.segments_mut()[2].set_contents(bytes(&[1; 12]), relocs);
    let reads = [visible, absent, weak].map(|symbol| [global_get(symbol), DROP]).concat();
    let rest = [Op::Reloc(0x41, RelocKind::MemoryAddrRelSleb, pointers, 0), DROP, call(weak)];
    a.function("use", VISIBLE, VOID, &[&reads[..], &rest].concat());
    a.constructor("construct", 1, &[]);
    a
}

#[test]
fn a_shared_library_imports_what_another_module_may_define() {
    let mut options = options(OutputKind::Shared);
    options.runtime_path.push("$ORIGIN".into());
    insta::assert_snapshot!(wat_with(&[library()], &options, WasmFeatures::empty()));
}

#[test]
fn an_executable_and_a_symbolic_library_use_their_own_definitions() {
    let mut symbolic = options(OutputKind::Shared);
    symbolic.symbolic = true;
    for options in [options(OutputKind::Pie), symbolic] {
        let wat = wat_with(&[library()], &options, WasmFeatures::empty());
        let imports =
            |name: &str| wat.lines().any(|line| line.contains("(import \"") && line.contains(name));
        assert!(imports("\"outside\"") && !imports("\"visible\"") && !imports("\"weak\""), "{wat}");
        assert!(wat.contains("(start $__wasm_apply_global_relocs)"), "{wat}");
    }
}

#[test]
fn what_may_be_replaced_is_exported_for_the_loader_unasked() {
    let (mut a, mut options) = (library(), options(OutputKind::Shared));
    a.exports_visible = false;
    a.function("unused", VISIBLE, VOID, &[]);
    options.exports.push("use".into());
    let wat = wat_with(&[a], &options, WasmFeatures::empty());
    assert!(wat.contains("(export \"visible\"") && wat.contains("(export \"weak\""), "{wat}");
    assert!(!wat.contains("unused"), "{wat}");
}

#[test]
fn wasm64_and_threads_make_valid_libraries() {
    let (mut a, mut options) = (object("a"), options(OutputKind::Shared));
    a.set_memory64(true);
    share_memory(&mut a, &mut options);
    let [plain, own] = ["plain", "own"].map(|name| a.data(name, 3, bytes(&[1; 8])));
    a.segments_mut()[1].set_flags(SegmentFlags::TLS);
    a.segments_mut()[1].add_reloc(Reloc::new(RelocKind::MemoryAddrI64, 0, plain, 0));
    let base = a.declare_global("__memory_base", ValType::I64, false);
    a.function("use", VISIBLE, VOID, &[global_get(own), DROP, global_get(base), DROP]);
    let features = WasmFeatures::THREADS | WasmFeatures::MEMORY64 | WasmFeatures::BULK_MEMORY;
    insta::assert_snapshot!(wat_with(&[a], &options, features));
}

#[test]
fn what_a_loader_cannot_relocate_is_refused() {
    let mut a = object("a");
    let (fixed, function) = (a.data("fixed", 0, bytes(b"x")), a.function("f", HIDDEN, VOID, &[]));
    let outside = a.symbol("outside", SymbolKind::UndefinedData, HIDDEN);
    let distance = Op::Reloc(0x41, RelocKind::MemoryAddrRelSleb, outside, 0);
    a.function("use", VISIBLE, VOID, &[address(fixed), slot(function), distance]);
    let error = link_objects(&[a], &options(OutputKind::Pie)).unwrap_err();
    let [data, function, outside] = error.each() else { panic!("{error}") };
    assert_eq!(
        data.to_string(),
        "a has a fixed address for `fixed`, which only the loader knows; compile it with --pic or -fPIC"
    );
    assert!(function.to_string().starts_with("a has a fixed address for `f`"));
    assert!(outside.to_string().starts_with("a expects `outside` within the module"));
}

#[test]
fn a_library_as_an_input_is_needed_and_checked() {
    let library = link_objects(&[library()], &options(OutputKind::Shared)).unwrap().bytes;
    let with = |library: Input<'_>, name: &str, ty| {
        let (mut b, mut options) = (object("b"), Options::default());
        let callee = b.declare(name, VISIBLE, ty);
        b.function("main", VISIBLE, ty, &[call(callee)]);
        options.output = OutputKind::Pie;
        link(&[b.input(), library], &options)
    };
    let input = || Input::new("lib/liba.so", &library);
    let needs = |input, name| {
        let wat = wasmprinter::print_bytes(with(input, name, VOID).unwrap().bytes).unwrap();
        wat.contains("(needed \"liba.so\")")
    };
    assert!(needs(input(), "other") && needs(input().on_demand(), "use"));
    assert!(!needs(input().on_demand(), "other"));

    assert_eq!(
        with(input(), "use", GIVES_I32).unwrap().warnings[0].to_string(),
        "b calls `use` as `() -> i32`, but in lib/liba.so it has another type, `() -> ()`, so the call traps"
    );
    assert_eq!(
        with(input(), "visible", VOID).unwrap_err().to_string(),
        "`visible` is a function `() -> ()` in b, but data in lib/liba.so"
    );
}
