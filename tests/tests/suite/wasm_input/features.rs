//! The IR states exactly the features that a module uses.

use mirl::{Features, ModuleSource, OptLevel, Options};

use super::{assemble, printed, rewritten};

#[test]
fn the_features_are_exactly_those_in_use() {
    let cases = [
        ("", "(memory 1) (table 1 funcref) (func i32.const 0 call_indirect)"),
        ("", "(memory i64 1)"),
        ("sign-ext", "(func (param i32) local.get 0 i32.extend8_s drop)"),
        ("nontrapping-fptoint", "(func (param f32) local.get 0 i32.trunc_sat_f32_s drop)"),
        ("mutable-globals", r#"(global (export "g") (mut i32) i32.const 0)"#),
        ("multivalue", "(func i32.const 0 block (param i32) drop end)"),
        ("bulk-memory-opt", "(memory 1) (func i32.const 0 i32.const 0 i32.const 0 memory.fill)"),
        ("bulk-memory", r#"(data "passive")"#),
        ("reference-types", "(func (param externref))"),
        ("reference-types", "(table 1 funcref) (table 1 funcref)"),
        ("simd128", "(func (local v128))"),
        ("relaxed-simd", "(func (local v128) local.get 0 i32x4.relaxed_trunc_f32x4_s drop)"),
        ("atomics", "(func atomic.fence)"),
        ("tail-call", "(func return_call 0)"),
        ("multimemory", "(memory 1) (memory 1)"),
        ("extended-const", "(global i32 i32.const 1 i32.const 2 i32.add)"),
        ("exception-handling", "(func try_table end)"),
        ("function-references", "(type (func)) (func (param (ref 0)))"),
        ("gc", "(type (struct))"),
        ("wide-arithmetic", "(func i64.const 1 i64.const 2 i64.mul_wide_u drop drop)"),
    ];
    for (name, text) in cases {
        let expected = Features::empty().enable(Features::from_name(name).unwrap_or_default());
        let module = assemble(&format!("(module {text})"));
        assert_eq!(
            mirl::wasm::read(&module).unwrap().module().features(),
            Some(expected),
            "{text}"
        );
        mirl_tests::rewriting::check(&module).unwrap_or_else(|fault| panic!("{text}: {fault}"));
    }
}

#[test]
fn only_an_option_adds_a_feature() {
    let module = assemble(
        r#"(func (export "f") (param i32) (result i32)
             local.get 0 i32.const 24 i32.shl i32.const 24 i32.shr_s)"#,
    );
    assert!(!printed(&rewritten(&module, OptLevel::Size)).contains("extend8_s"));
    let options = Options::new().level(OptLevel::Size).enable(Features::SIGN_EXT);
    assert!(printed(mirl::rewrite(&module, &options).unwrap().bytes()).contains("extend8_s"));
}

#[test]
fn a_signed_load_needs_no_feature() {
    for load in ["i32.load8_s", "i32.load16_s", "i64.load8_s", "i64.load16_s", "i64.load32_s"] {
        let module = assemble(&format!(
            r#"(memory (export "m") 1) (func (export "f") (param i32) (result {}) local.get 0 {load})"#,
            &load[..3]
        ));
        assert_eq!(printed(&rewritten(&module, OptLevel::Speed)), printed(&module));
    }
}

#[test]
fn a_module_without_typed_references_has_no_heap_types() {
    let module = assemble("(type (func (param i32))) (func (type 0))");
    let text = mirl::wasm::read(&module).unwrap().into_module().unwrap().to_string();
    assert!(!text.contains("heap"), "{text}");
}
