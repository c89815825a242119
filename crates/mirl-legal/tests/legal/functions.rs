//! Legalising one function, and reading and printing the result.

use mirl_ir::{Features, Module, Opcode, Target, Verifier};
use mirl_legal::{Context, FunctionId, Legaliser, Simd, Unsupported};

use crate::{legalise, wasm32};

#[test]
fn a_function_of_another_module_is_an_error() {
    let text = "mirl 1\nfunc @f() {\n ret\n}";
    let (own, other, target) = (Module::new(), Module::parse(text).unwrap(), wasm32());
    let (cx, mut verifier, symbol) =
        (Context::new(&own, &target).unwrap(), Verifier::new(), other.find("f").unwrap());
    let source = verifier.function(&other, symbol, other.body(symbol).unwrap()).unwrap();
    assert_eq!(
        Legaliser::new(&cx).function(source).unwrap_err().cause(),
        &Unsupported::OtherModule
    );
}

#[test]
fn a_helper_is_built_with_the_type_that_its_caller_expects() {
    let text = "mirl 1\nfunc @f(%a: i128, %b: i128) -> i128 {\n %q = udiv %a, %b\n ret %q\n}";
    let libcall = legalise(text, &wasm32(), |function| function.libcalls()[0].clone()).unwrap();
    let (module, target, helper) = (Module::new(), wasm32(), libcall.helper.unwrap());
    let cx = Context::new(&module, &target).unwrap();
    let mut legaliser = Legaliser::new(&cx);
    let built = legaliser.helper(helper).unwrap();
    assert_eq!((built.id(), built.signature()), (FunctionId::Helper(helper), libcall.signature));
    assert_eq!([&*built.name(), &libcall.name], ["__mirl.udiv.i128"; 2]);
}

#[test]
fn an_instruction_has_only_the_immediates_of_its_kind() {
    let text = "mirl 1
        func @f(%p: ptr, %v: <16 x i8>) -> <16 x i8> {
          %at = ptr.add nowrap %p, 6
          %byte = load i8 %at
          %with = insert %v, 3, %byte
          %mixed = shuffle %with, %v, <1, 31, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 0>
          ret %mixed
        }";
    let checked = legalise(text, &wasm32().with_features(Features::SIMD128), |function| {
        let body = function.body();
        let insts = body.instructions(body.entry());
        let [sum, load, replace, shuffle] =
            [Opcode::Add, Opcode::LoadPart, Opcode::Vector, Opcode::ByteShuffle]
                .map(|opcode| *insts.iter().find(|&&inst| body.opcode(inst) == opcode).unwrap());
        assert_eq!(function.size(load), Some(1));
        assert_eq!(body.as_constant(function.displacement(load).unwrap()), Some(6));
        assert_eq!(
            (function.simd(replace), function.displacement(replace)),
            (Some(Simd::Replace(3)), None)
        );
        assert_eq!(function.shuffle_indices(shuffle).unwrap()[..2], [1, 31]);
        assert_eq!(
            (function.size(sum), function.table(sum), function.simd(sum)),
            (None, None, None)
        );
        assert_eq!((function.displacement(sum), function.shuffle_indices(sum)), (None, None));
    });
    checked.unwrap();
}

#[test]
fn a_name_is_quoted_as_in_mirl_text() {
    for name in
        [r#""a b""#, r#""""#, r#""\"\\\n\t\0'""#, r#""\x1b\u{202e}""#, "größe.1$", r#""e\u{301} ""#]
    {
        let text = format!("mirl 1\nfunc @{name}() {{\n ret\n}}");
        let header =
            |text: String| text.lines().find(|line| line.starts_with("func")).unwrap().to_owned();
        let legal = legalise(&text, &wasm32(), |function| function.to_string()).unwrap();
        assert_eq!(header(legal), header(Module::parse(&text).unwrap().to_string()));
    }
}

#[test]
fn the_text_of_deep_scopes_stays_narrow() {
    let step = |n: usize| format!("b{n}:\n br_if %c, b{}, b{}\n", n + 1, n / 2);
    let blocks: String = (0..2000).map(step).collect();
    let text = format!("mirl 1\nfunc @f(%c: i1) {{\nentry:\n br b0\n{blocks}b2000:\n ret\n}}");
    let printed = legalise(&text, &wasm32(), |function| function.to_string()).unwrap();
    assert!(printed.contains("loop block1000 {") && printed.lines().all(|line| line.len() < 120));
}

#[test]
fn a_select_of_any_type_is_masked_into_legal_code() {
    let target = wasm32().with_features(Features::SIMD128);
    for ty in ["i8", "i64", "i128", "f32", "f64", "ptr", "<4 x f32>"] {
        let text = format!(
            "mirl 1\nfunc @f(%c: i1, %a: {ty}, %b: {ty}) -> {ty} {{\n %r = select %c, %a, %b\n ret %r\n}}"
        );
        let module = Module::parse(&text).unwrap();
        let (cx, symbol) = (Context::new(&module, &target).unwrap(), module.find("f").unwrap());
        let (mut verifier, mut legaliser) =
            (Verifier::new(), Legaliser::new(&cx).verify_each(true));
        assert_eq!(legaliser.mask_selects().unwrap_err().cause(), &Unsupported::NoFunction);

        let source = verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap();
        assert!(legaliser.function(source).unwrap().to_string().contains("select.machine"));
        assert!(!legaliser.mask_selects().unwrap().to_string().contains("select.machine"), "{ty}");
    }
}

#[test]
fn invalid_declarations_and_constant_time_functions_get_no_context() {
    let target = Target::named("wasm32").unwrap();
    let invalid = Module::parse("mirl 1\nexport var @wide: i128 = 5").unwrap();
    let error = Context::allowing_constant_time(&invalid, &target).unwrap_err();
    assert!(matches!(error.cause(), Unsupported::InvalidDeclarations(_)) && error.name() == "wide");

    let secret = Module::parse("mirl 1\nfunc @f(%x: i1) constant_time [0] {\n ret\n}").unwrap();
    assert_eq!(Context::new(&secret, &target).unwrap_err().cause(), &Unsupported::ConstantTime);
    assert!(Context::allowing_constant_time(&secret, &target).is_ok());
}
