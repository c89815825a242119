//! The generator and the object builder, as another compiler would use and misuse them.

use mirl_ir::{Capabilities, Features, Module, Target, Verifier};
use mirl_legal::{Context, FunctionId, Legaliser};
use mirl_object::{FuncType, Object, RelocKind, SymbolFlags, SymbolKind, ValType};
use mirl_target_wasm::internal::check_target;
use mirl_target_wasm::{
    EmitError, EncodedFunction, Generator, LinkerSymbol, ObjectBuilder, RelocationTarget,
};

/// `first` and `second` have the same code, and `divide` calls a helper.
const SAMPLE: &str = "import func @g(i32) -> i32
func @first(%x: i32) -> i32 {
  %y = call @g(%x)
  ret %y
}
func @second(%x: i32) -> i32 {
  %y = call @g(%x)
  ret %y
}
export func @divide(%a: i128, %b: i128) -> i128 {
  %q = udiv %a, %b
  %r = urem %q, %b
  ret %r
}
export func @compare() -> i1 zext {
  %a = call @first(1)
  %b = call @second(2)
  %less = icmp.ult %b, %a
  ret %less
}";

fn parse(text: &str) -> Module {
    let module = Module::parse(&format!("mirl 1\n{text}")).unwrap();
    module.verify().unwrap();
    module
}

fn wasm32() -> Target {
    Target::named("wasm32").unwrap()
}

fn try_encode<'m>(
    cx: &Context<'_>,
    generator: &mut Generator<'m>,
    name: &str,
) -> Result<EncodedFunction<'m>, EmitError> {
    let (symbol, mut verifier) = (cx.module().find(name).unwrap(), Verifier::new());
    let verified =
        verifier.function(cx.module(), symbol, cx.module().body(symbol).unwrap()).unwrap();
    generator.function(Legaliser::new(cx).function(verified).unwrap())
}

fn encode<'m>(cx: &'m Context<'m>, name: &str) -> EncodedFunction<'m> {
    try_encode(cx, &mut Generator::new(cx).debug(true).verify_each(true), name).unwrap()
}

/// A builder that has the functions of these `names`, and no helper.
fn builder_with<'m>(cx: &'m Context<'m>, names: &[&str]) -> ObjectBuilder<'m> {
    let mut builder = ObjectBuilder::new(cx).unwrap();
    names.iter().for_each(|name| builder.add_function(encode(cx, name)).unwrap());
    builder
}

fn add_helpers<'m>(cx: &'m Context<'m>, builder: &mut ObjectBuilder<'m>) {
    let (mut legaliser, mut generator) = (Legaliser::new(cx), Generator::new(cx));
    while let Some(&helper) = builder.missing_helpers().first() {
        builder
            .add_function(generator.function(legaliser.helper(helper).unwrap()).unwrap())
            .unwrap();
    }
}

const ALL: [&str; 4] = ["first", "second", "divide", "compare"];

fn kind_of(object: &Object<'_>, name: &str) -> SymbolKind {
    object.symbols()[object.find_symbol(name).unwrap() as usize].kind()
}

#[test]
fn a_function_becomes_bytes_and_relocations() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let cx = Context::new(&module, &target).unwrap();
    let first = encode(&cx, "first");
    assert_eq!(first.id(), FunctionId::Symbol(module.find("first").unwrap()));
    assert_eq!(*first.ty(), FuncType::new([ValType::I32], [ValType::I32]));
    assert_eq!(first.bytes(), [0, 0x20, 0, 0x10, 0, 0, 0, 0, 0, 0x0b]);
    let relocations =
        first.relocations().map(|it| (it.offset(), it.kind(), it.target(), it.addend()));
    let callee = RelocationTarget::Symbol(module.find("g").unwrap());
    assert_eq!(Vec::from_iter(relocations), [(4, RelocKind::FunctionIndexLeb, callee, 0)]);
}

#[test]
fn an_indirect_call_names_its_type_and_the_table() {
    let module = parse("func @f(%p: ptr) {\n call_indirect %p(7) : (i64)\n ret\n}");
    let target = wasm32();
    let cx = Context::new(&module, &target).unwrap();
    let (f, ty) = (encode(&cx, "f"), FuncType::new([ValType::I64], []));
    assert_eq!(
        Vec::from_iter(f.relocations().map(|relocation| relocation.target())),
        [RelocationTarget::Type(&ty), RelocationTarget::Linker(LinkerSymbol::FunctionTable)]
    );
}

#[test]
fn one_legal_function_gives_the_same_code_twice() {
    let (module, target, mut verifier) = (parse(SAMPLE), wasm32(), Verifier::new());
    let cx = Context::new(&module, &target).unwrap();
    let (mut legaliser, mut generator) = (Legaliser::new(&cx), Generator::new(&cx));
    for symbol in cx.functions() {
        let verified = verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap();
        let legal = legaliser.function(verified).unwrap();
        let [once, again] = [(); 2].map(|()| generator.function(legal).unwrap());
        assert_eq!(once.bytes(), again.bytes());
        assert!(once.relocations().eq(again.relocations()));
    }
    // The results of both calls stay on the stack, so `%b < %a` is written as `i32.gt_u`.
    assert!(encode(&cx, "compare").bytes().ends_with(&[0, 0x4b, 0x0b]));
}

#[test]
fn the_order_of_adding_does_not_show_in_the_object() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let cx = Context::new(&module, &target).unwrap();
    let mut in_order = builder_with(&cx, &ALL);
    add_helpers(&cx, &mut in_order);
    let mut shuffled = builder_with(&cx, &["divide"]);
    add_helpers(&cx, &mut shuffled);
    for name in ["compare", "second", "first"] {
        shuffled.add_function(encode(&cx, name)).unwrap();
    }
    let [in_order, shuffled] = [in_order, shuffled]
        .map(|builder| builder.finish_for_file().unwrap().0.to_bytes().unwrap());
    assert_eq!(in_order, shuffled);
    wasmparser::validate(&in_order).unwrap();
}

#[test]
fn a_helper_is_weak_and_hidden_and_only_there_if_it_is_called() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let mut cx = Context::new(&module, &target).unwrap();
    let mut builder = builder_with(&cx, &ALL);
    let helper = builder.missing_helpers()[0];
    add_helpers(&cx, &mut builder);
    let (object, _) = builder.finish_for_file().unwrap();
    let symbol = &object.symbols()[object.find_symbol("__mirl.udiv.i128").unwrap() as usize];
    assert!(symbol.kind().is_defined());
    assert_eq!(symbol.flags(), SymbolFlags::WEAK | SymbolFlags::HIDDEN);

    cx.retain(|symbol| module.name(symbol) == "first");
    let mut builder = builder_with(&cx, &["first"]);
    let unasked =
        Generator::new(&cx).function(Legaliser::new(&cx).helper(helper).unwrap()).unwrap();
    builder.add_function(unasked).unwrap();
    add_helpers(&cx, &mut builder);
    assert_eq!(builder.finish_for_file().unwrap().0.functions().len(), 1);
}

#[test]
fn identical_code_is_folded_if_that_is_asked() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let cx = Context::new(&module, &target).unwrap();
    for folds in [false, true] {
        let mut builder = builder_with(&cx, &ALL).fold_identical_code(folds);
        add_helpers(&cx, &mut builder);
        let (object, _) = builder.finish_for_link().unwrap();
        assert_eq!(kind_of(&object, "first") == kind_of(&object, "second"), folds);
        assert_eq!(object.find_symbol("first|second").is_some(), folds);
    }
}

#[test]
fn a_missing_function_or_helper_is_named() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let cx = Context::new(&module, &target).unwrap();
    for (names, missing) in [(&["first", "compare"][..], "second"), (&ALL, "__mirl.udiv.i128")] {
        let error = builder_with(&cx, names).finish_for_file().unwrap_err();
        assert!(matches!(&error, EmitError::MissingFunction(name) if name == missing), "{error}");
    }
}

#[test]
fn a_function_or_helper_that_is_added_twice_is_refused() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let cx = Context::new(&module, &target).unwrap();
    let mut builder = builder_with(&cx, &ALL);
    let helper = builder.missing_helpers()[0];
    add_helpers(&cx, &mut builder);
    let helper = Generator::new(&cx).function(Legaliser::new(&cx).helper(helper).unwrap()).unwrap();
    for again in [encode(&cx, "second"), helper] {
        let error = builder.add_function(again.clone()).unwrap_err();
        assert!(
            matches!(&error, EmitError::DuplicateFunction(name) if name == again.name()),
            "{error}"
        );
    }
    builder.finish_for_file().unwrap();
}

#[test]
fn a_function_of_another_context_is_refused() {
    let (module, narrow, wide) = (parse(SAMPLE), wasm32(), Target::named("wasm64").unwrap());
    let [cx, other] = [&narrow, &wide].map(|target| Context::new(&module, target).unwrap());
    let by_generator = try_encode(&other, &mut Generator::new(&cx), "first").unwrap_err();
    let by_builder = builder_with(&cx, &[]).add_function(encode(&other, "first")).unwrap_err();
    for error in [by_generator, by_builder] {
        assert_eq!(error.to_string(), "`first` is not among the functions of this context");
    }
}

#[test]
fn what_the_context_leaves_out_is_neither_added_nor_called() {
    let (module, target) = (parse(SAMPLE), wasm32());
    let mut cx = Context::new(&module, &target).unwrap();
    cx.retain(|symbol| module.name(symbol) == "compare");
    let mut builder = builder_with(&cx, &["compare"]);
    assert!(matches!(
        builder.add_function(encode(&cx, "first")),
        Err(EmitError::ForeignFunction(_))
    ));
    assert!(matches!(builder.finish_for_file(), Err(EmitError::LeftOut(name)) if name == "first"));
}

#[test]
fn each_capability_is_checked_before_any_code_is_made() {
    let module = parse(SAMPLE);
    let row = include_str!("../../mirl-ir/targets/wasm32.ron");
    for name in wasm32().capabilities().names() {
        let target = Target::from_ron(&row.replace(&format!("\"{name}\","), "")).unwrap();
        let error = check_target(&target).unwrap_err();
        assert!(
            matches!(error, EmitError::Capabilities(missing) if Some(missing) == Capabilities::from_name(name))
        );
        // The legaliser has needs of its own, and may refuse the row first.
        let Ok(cx) = Context::new(&module, &target) else { continue };
        let by_generator = try_encode(&cx, &mut Generator::new(&cx), "first");
        assert!(matches!(by_generator, Err(EmitError::Capabilities(_))));
        assert!(matches!(ObjectBuilder::new(&cx), Err(EmitError::Capabilities(_))));
    }
}

#[test]
fn only_a_final_module_needs_the_feature_for_a_mutable_global() {
    let module = parse("export var @counter: i32");
    let target = wasm32().with_features(Features::empty());
    let cx = Context::new(&module, &target).unwrap();
    let (object, _) = builder_with(&cx, &[]).finish_for_file().unwrap();
    assert_eq!(kind_of(&object, "counter"), SymbolKind::Global(0));
    let error = builder_with(&cx, &[]).finish_for_link().unwrap_err();
    assert!(matches!(error, EmitError::MutableGlobal(name) if name == "counter"));
}

#[test]
fn debug_info_becomes_dwarf_and_a_source_map() {
    let module = parse(
        "debug.unit c \"/\"
         !file = debug.file \"f.c\"
         !f = debug.function \"f\" !file 1
         export func @f(%x: i32) -> i32 {
           debug.at !f 2
           ret %x
         }",
    );
    let target = wasm32();
    let cx = Context::new(&module, &target).unwrap();
    let without = try_encode(&cx, &mut Generator::new(&cx), "f").unwrap();
    assert!(without.debug_info().is_none() && encode(&cx, "f").debug_info().is_some());
    assert_eq!(without.bytes(), encode(&cx, "f").bytes());

    let (mut object, debug_info) = builder_with(&cx, &["f"]).finish_for_file().unwrap();
    // Line 1 from byte 8 on, line 2 from byte 9 on, and nothing from byte 12 on.
    let map = debug_info.source_map(|_| Some(8)).unwrap();
    assert!(map.contains(r#""mappings":"QAAA,CACA,G""#), "{map}");
    object.add_sections_with_symbols(debug_info.into_dwarf().unwrap());
    assert!(object.custom_sections().iter().any(|section| section.name() == ".debug_line"));
    object.check().unwrap();
}
