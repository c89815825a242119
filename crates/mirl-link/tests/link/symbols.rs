//! Which definition a symbol reaches, and what is imported, exported or dropped.

use insta::assert_snapshot;
use mirl_link::Options;
use mirl_object::{Global, GlobalType, RelocKind, SymbolFlags, SymbolKind, ValType};
use wasmparser::WasmFeatures;

use crate::support::*;

#[test]
fn nothing_links_to_a_memory() {
    assert_snapshot!(wat(&[]));
}

#[test]
fn strong_beats_weak_and_local_stays_apart() {
    let mut a = object("a");
    let chosen = a.function("chosen", WEAK, GIVES_I32, &[ONE]);
    let first_weak = a.function("first_weak", WEAK | HIDDEN, GIVES_I32, &[ONE]);
    let local = a.function("helper", LOCAL, GIVES_I32, &[ONE]);
    a.function(
        "main",
        VISIBLE,
        VOID,
        &[call(chosen), DROP, call(first_weak), DROP, call(local), DROP],
    );
    let mut b = object("b");
    let two = Op::Bytes(&[0x41, 2]);
    let helper = b.function("helper", HIDDEN, GIVES_I32, &[two]);
    b.function("chosen", VISIBLE, GIVES_I32, &[call(helper)]);
    b.function("first_weak", WEAK, GIVES_I32, &[two]);
    assert_snapshot!(wat(&[a, b]));
}

#[test]
fn undefined_weak_is_null_and_traps_when_called() {
    let mut a = object("a");
    let function = a.declare("hook", WEAK, VOID);
    let data = a.symbol("setting", SymbolKind::UndefinedData, WEAK);
    a.function("main", VISIBLE, VOID, &[slot(function), DROP, address(data), DROP, call(function)]);
    assert_snapshot!(wat(&[a]));
}

#[test]
fn a_call_with_the_wrong_type_traps_but_the_address_is_real() {
    let (mut a, mut b) = (object("a"), object("b"));
    let f = a.declare("f", VISIBLE, VOID);
    a.function("main", VISIBLE, GIVES_I32, &[call(f), slot(f)]);
    b.function("f", HIDDEN, TAKES_I32, &[]);
    let objects = [a, b];
    assert_snapshot!(wat(&objects));
    let warnings = link_objects(&objects, &Options::default()).unwrap().warnings;
    let warnings: Vec<_> = warnings.iter().map(ToString::to_string).collect();
    assert_eq!(
        warnings,
        [
            "a calls `f` as `() -> ()`, but in b it has another type, `(i32) -> ()`, so the call traps"
        ]
    );
}

#[test]
fn a_comdat_is_kept_once_with_its_constructor() {
    let objects = [("a", b"a"), ("b", b"b")].map(|(name, text)| {
        let mut object = object(name);
        object.add_comdat("inline");
        let variable = object.data("variable", 0, bytes(text));
        object.constructor("initialise", 0, &[address(variable), DROP]);
        object.functions_mut()[0].set_comdat(Some(0));
        object.segments_mut()[0].set_comdat(Some(0));
        object.function(name, VISIBLE, GIVES_I32, &[address(variable)]);
        object
    });
    assert_snapshot!(wat(&objects));
}

#[test]
fn only_what_is_reached_or_marked_stays() {
    let mut a = object("a");
    let libcall = a.symbol("fmod", SymbolKind::UndefinedFunction { ty: VOID }, VISIBLE);
    let import = a.declare("unused_import", VISIBLE, TAKES_I32);
    let dead = a.data("dead", 0, bytes(b"dead"));
    a.function("unreached", HIDDEN, VOID, &[call(libcall), address(dead), call(import)]);
    a.function("marked", LOCAL | SymbolFlags::NO_STRIP, VOID, &[]);
    a.data("retained", 0, bytes(b"retained"));
    a.segments_mut()[1].set_flags(mirl_object::SegmentFlags::RETAIN);
    assert_snapshot!(wat(&[a]));
}

#[test]
fn imports_and_exports_take_their_stated_names() {
    let mut a = object("a");
    let plain = a.declare("plain", VISIBLE, VOID);
    let named = a.declare("named", VISIBLE, VOID);
    a.symbols_mut()[named as usize].set_import_module(Some("other".into()));
    a.symbols_mut()[named as usize].set_import_name(Some("field".into()));
    let stack_pointer = a.declare_global("__stack_pointer", ValType::I32, true);
    let imported = a.declare_global("imported", ValType::F64, false);
    let code =
        [call(plain), call(named), global_get(stack_pointer), DROP, global_get(imported), DROP];
    let main = a.function("main", LOCAL, VOID, &code);
    a.symbols_mut()[main as usize].set_export_name(Some("run".into()));
    a.symbol("alias", SymbolKind::Function(0), VISIBLE);
    a.add_global(Global::new(GlobalType::new(ValType::I64, true), 7));
    a.symbol("counter", SymbolKind::Global(0), SymbolFlags::EXPORTED);
    let data = a.data("buffer", 0, bytes(b"x"));
    a.symbols_mut()[data as usize].set_flags(SymbolFlags::EXPORTED);

    let mut options = Options::default();
    options.import_module = "host".into();
    options.exports.push("__heap_base".into());
    assert_snapshot!(wat_with(&[a], &options, WasmFeatures::empty()));
}

#[test]
fn tags_are_shared_or_imported() {
    let throw = |tag| Op::Reloc(0x08, RelocKind::TagIndexLeb, tag, 0);
    let objects = ["a", "b"].map(|name| {
        let mut object = object(name);
        object.add_tag(TAKES_I32);
        let own = object.symbol("own", SymbolKind::Tag(0), WEAK);
        let foreign = object.symbol("foreign", SymbolKind::UndefinedTag { ty: VOID }, IMPORTABLE);
        object.function(name, VISIBLE, VOID, &[ONE, throw(own), throw(foreign)]);
        object
    });
    assert_snapshot!(wat_with(&objects, &Options::default(), WasmFeatures::EXCEPTIONS));
}

#[test]
fn an_import_has_the_type_that_it_is_called_with() {
    let (mut a, mut b) = (object("a"), object("b"));
    let [taken, called] =
        [(&mut a, VOID), (&mut b, GIVES_I32)].map(|(object, ty)| object.declare("f", VISIBLE, ty));
    a.function("a", VISIBLE, GIVES_I32, &[slot(taken)]);
    b.function("b", VISIBLE, GIVES_I32, &[call(called)]);
    assert_eq!(link_objects(&[a, b], &Options::default()).unwrap().warnings, []);
}

#[test]
fn a_comdat_without_members_knocks_out_nothing() {
    let (mut a, mut b) = (object("a"), object("b"));
    a.add_comdat("f");
    b.add_comdat("f");
    b.function("f", VISIBLE, VOID, &[]);
    b.functions_mut()[0].set_comdat(Some(0));
    assert!(wat(&[a, b]).contains("(export \"f\""));
}
