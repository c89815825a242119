//! References, roots and standalone modules: what is refused, what links, and what is kept between compilations.

use mirl::{Compiler, Error, Features, LinkInput, Module, OptLevel, Options, OutputKind, Target};
use mirl_tests::{Case, LEVELS, Runner, Val};
use wasmtime::{Func, Ref};

/// The lines have `|` between them.
fn text(lines: &str) -> String {
    format!("mirl 1\n{}\n", lines.replace(" | ", "\n"))
}

fn module(lines: &str) -> Module {
    Case::parse(&text(lines)).module().clone()
}

/// `^` marks the place of the error.
#[track_caller]
fn assert_refused(lines: &str, cause: &str) {
    let (place, module) = (text(lines).find('^'), module(&lines.replace('^', "")));
    let error = mirl::compile(&module, &Options::new()).map(drop).unwrap_err();
    let offset = match &error {
        Error::Invalid(errors) => errors[0].offset(),
        Error::Unsupported(error) => error.offset(),
        _ => None,
    };
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(offset, place, "{error}");
}

#[test]
fn what_the_row_lacks_is_refused_with_its_feature() {
    assert_refused(
        "heap $box = struct { i32 } | func @f() { | ^struct.new $box 1 | ret | }",
        "needs the feature `gc`",
    );
    assert_refused(
        "features [] | import func ^@f(externref)",
        "needs the feature `reference-types`",
    );
    assert_refused("memory ^@second minimum 1", "needs the feature `multimemory`");
    assert_refused("var ^@sum: i32 = add(1, 2)", "needs the feature `extended-const`");
    assert_refused(
        "func @f(%v: <4 x f32>) { | ^relaxed f32x4.min %v, %v | ret | }",
        "needs the feature `relaxed-simd`",
    );
}

#[test]
fn a_reference_never_lies_in_memory() {
    assert_refused("func @f(%p: ptr, %r: externref) { | ^store %p, %r | ret | }", "externref");
    assert_refused(
        r#"features ["reference-types"] | import func ^@f() -> (externref, i32)"#,
        "a reference has no bytes",
    );
}

#[test]
fn a_test_that_the_machine_cannot_make_is_refused() {
    assert_refused(
        r#"features ["gc"] | heap $a = struct { ptr } | heap $b = struct { i32 } | func @f(%r: anyref) { | ^ref.test %r is ref $a | ret | }"#,
        "the machine cannot tell ref $a from ref $b",
    );
}

#[test]
fn a_root_that_no_collector_would_see_is_refused() {
    assert_refused(
        "import func @g() | func @f(%r: root) -> root { | ^call @g() | ret %r | }",
        "no global has `root_frames`",
    );
    assert_refused(
        "var @frames: ptr root_frames | import func @g(ptr) | func @f(%r: root) -> root { | %top = var.get @frames | ^call @g(%top) | ret %r | }",
        "it reads the frames of roots",
    );
}

#[test]
fn a_standalone_module_has_no_memory_for_pointers() {
    assert_refused(r#"standalone | data ^@d = "x""#, "so it cannot have data");
    assert_refused(
        "standalone | func @f(%p: ptr) { | ^store %p, i32 1 | ret | }",
        "an access through a pointer",
    );
    assert_refused(
        "standalone | func @f(%x: f64) -> f64 { | ^%y = sin %x | ret %y | }",
        "a libcall",
    );
}

#[test]
fn retained_imports_of_a_standalone_module_stay_in_order() {
    let case = Case::parse(&text(
        r#"standalone | import func @a() retained import_module "m" import_name "same" | import var @g: i32 readonly retained import_module "m" | import func @b() retained import_module "m" import_name "same" | import memory @h import_module "m" retained | export func @f() { | call @b() | ret | }"#,
    ));
    for level in LEVELS {
        let wasm = case.compile(Options::new().level(level));
        let module = wasmtime::Module::from_binary(mirl_tests::engine(), &wasm).unwrap();
        assert_eq!(
            Vec::from_iter(module.imports().map(|it| it.name())),
            ["same", "g", "same", "h"]
        );
        assert_eq!(Vec::from_iter(module.exports().map(|it| it.name())), ["f"]);
    }
}

#[test]
fn equal_groups_of_two_objects_are_one_after_the_link() {
    let group = |[shape, dot, line]: [&str; 3]| {
        format!(
            r#"features ["gc"] | rec {{ | heap ${shape} open = struct {{ i32 }} | heap ${dot} extends ${shape} = struct {{ i32 }} | heap ${line} extends ${shape} = struct {{ i32 }} | }}"#
        )
    };
    let maker = module(&format!(
        "heap $other = array i8 | {} | export hidden func @make() -> ref $a {{ | %it = struct.new $c 7 | ret %it | }}",
        group(["a", "b", "c"])
    ));
    let user = Case::parse(&text(&format!(
        "; run: f() = 0, 7 | {} | import func @make() -> ref $shape | export func @f() -> (i1 zext, i32) {{ | %it = call @make() | %is_dot = ref.test %it is ref $dot | %line = ref.cast %it to ref $line | %n = struct.get %line, 0 | ret %is_dot, %n | }}",
        group(["shape", "dot", "line"]).replace(r#"["gc"]"#, r#"["gc", "multivalue"]"#)
    )));
    let object = mirl::compile(&maker, &Options::new().output(OutputKind::Object)).unwrap();
    let input = LinkInput::new("maker.o", object.into_bytes());
    let wasm = user.compile(Options::new().link_with(input));
    user.assert_behaviour(&wasm);
    assert_eq!(user.checked_wat(&wasm).matches("(rec").count(), 1);
}

#[test]
fn functions_that_can_be_told_apart_are_not_folded() {
    let case = Case::parse(&text(
        r#"; run: f() = 1, 0 | ; lacks: first|second | features ["bulk-memory", "gc", "multivalue"] | heap $own open = func () -> i32 | func @first() -> i32 { | ret 5 | } | func @second() -> i32 { | ret 5 | } | func @typed() -> i32 type $own { | ret 5 | } | export table @t: funcref minimum 3 | segment @s: funcref = [ref @first, ref @typed] at @t, 0 | export func @f() -> (i1 zext, i1 zext) { | table.set @t, 2, ref @second | %a = table.get @t, 1 | %b = table.get @t, 0 | %x = ref.test %a is ref $own | %y = ref.test %b is ref $own | ret %x, %y | }"#,
    ));
    let wasm = case.compile(Options::new().level(OptLevel::Size));
    case.assert_behaviour(&wasm);
    assert_eq!(case.checked_wat(&wasm).matches("i32.const 5").count(), 3);
}

#[test]
fn code_is_kept_only_while_what_it_depends_on_stays() {
    let program = |field: &str, leaf: &str, rest: &str| {
        module(&format!(
            r#"features ["gc"] | heap $box = struct {{ {field} }} | var @frames: ptr root_frames | import func @collect() | func @leaf() inline never {{ | {leaf} | ret | }} | func @middle() inline never {{ | call @leaf() | ret | }} | export func @keep(%r: root) -> root {{ | call @middle() | ret %r | }} | export func @open(%box: ref $box) -> i32 {{ | struct.get %box, 0 | %n = struct.get %box, 1 | ret %n | }} | {rest}"#
        ))
    };
    for level in LEVELS {
        let options = Options::new().level(level);
        let mut compiler = Compiler::new(options.clone());
        for module in [
            program("i32, i32", "fence", ""),
            program("i32, i32", "call @collect()", ""),
            program("i8, i32", "call @collect()", ""),
            program("i8, i32", "fence", r#"export "other" = @leaf"#),
        ] {
            let fresh = mirl::compile(&module, &options).unwrap();
            assert_eq!(compiler.compile(&module).unwrap().bytes(), fresh.bytes());
        }
    }
}

#[test]
fn branches_on_casts_and_checks_for_null_have_debug_info() {
    for text in [
        include_str!("lowering/tests-of-references-join-their-branches.mirl"),
        include_str!("lowering/local-allows-null-where-the-validator-needs-it.mirl"),
    ] {
        let case = Case::parse(text);
        let mut described = case.module().clone();
        described.describe_by_text("case.mirl", text);
        for level in LEVELS {
            let compiled = mirl::compile(&described, &Options::new().level(level).debug(true));
            case.assert_behaviour(compiled.unwrap().bytes());
        }
    }
}

#[test]
fn llvms_references_run() {
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/mirl-llvm/tests/translation/references.ll");
    let case = Case::load(path.as_ref());
    let row = Target::named("wasm32").unwrap();
    let target = row.clone().with_features(row.features().enable(Features::RELAXED_SIMD));
    for level in LEVELS {
        let wasm = case.compile(Options::new().target(target.clone()).level(level));
        let mut runner = Runner::with_imports(&wasm, |linker, store| {
            let double = Ref::Func(Some(Func::wrap(&mut *store, |n: i32| 2 * n)));
            let ty = wasmtime::TableType::new(wasmtime::RefType::FUNCREF, 21, None);
            let table = wasmtime::Table::new(&mut *store, ty, double).unwrap();
            linker.define(&*store, "env", "functions", table).unwrap();
        });
        let mut call =
            |name, n| runner.call(name, &[Val::I32(n)]).map(|it| it[0].unwrap_i32()).ok();
        assert_eq!([call("apply", 3), call("apply", 21)], [Some(42), None]);
        assert_eq!([call("tables", 2), call("tables", 6)], [Some(1), None]);
    }
}
