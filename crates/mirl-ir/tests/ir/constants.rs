//! Typed constants as the contents of data.

use mirl_ir::{Constant, ConstantError, Linkage, Module, Target, Type};

/// A module that defines `types`, and those types.
fn with_types(types: &str) -> (Module, Vec<Type>) {
    let module = Module::parse(&format!("mirl 1\n{types}\nimport data @far\n")).unwrap();
    let types = module.types().iter().map(|(ty, _)| ty).collect();
    (module, types)
}

/// What the text form shows of data that holds `constant`.
fn contents(module: &Module, constant: Result<Constant, ConstantError>) -> String {
    let mut module = module.clone();
    match constant.and_then(|constant| module.constant_data(&constant)) {
        Ok(data) => module.declare_data("x", Linkage::Local, data).unwrap(),
        Err(error) => return error.to_string(),
    };
    module.verify().unwrap();
    module.to_string().split_once("data @x ").unwrap().1.trim_end().to_owned()
}

#[test]
fn members_lie_where_the_target_has_them() {
    let record = |target: &str| {
        let (module, types) =
            with_types(&format!("target \"{target}\"\ntype $r = struct {{ i8, ptr, f32 }}"));
        let far = Constant::address(module.find("far").unwrap(), 4);
        contents(
            &module,
            module.make_constant(types[0], &[Constant::int(Type::I8, -1), far, Constant::f32(0.5)]),
        )
    };
    assert_eq!(record("wasm32"), "readonly align 4 = [i8 -1, zeros 3, @far + 4, f32 0.5]");
    assert_eq!(record("wasm64"), "readonly align 8 = [i8 -1, zeros 7, @far + 4, f32 0.5, zeros 4]");
}

#[test]
fn every_kind_of_type_and_every_misfit() {
    let (module, types) = with_types(
        "type $bits = struct { i32:3, pad i32:2, i32:9, i32:8, i1 }
         type $name = [4 x i8]
         type $either = union { $name, i64 }
         type $text = struct { i16, [i8] }
         type $texts = [1 x $text]
         type $list = struct { i8, [i32] }",
    );
    let &[bits, name, either, text, texts, list] = &types[..] else { panic!("{types:?}") };
    let int = |width, number| Constant::int(Type::int(width).unwrap(), number);
    let long = module.make_constant(text, &[int(16, 3), Constant::bytes(b"abc")]).unwrap();
    let cases = [
        module.make_constant(bits, &[int(3, 5), int(9, -1), int(8, 0x81), int(1, 1)]),
        module.make_union_constant(either, 0, &Constant::bytes(b"ab")),
        Ok(long.clone()),
        module.make_constant(list, &[int(8, 2), int(32, 7), int(32, 8)]),
        module.make_constant(texts, &[Constant::zero(text)]),
        module.make_constant(Type::I1.by(3).unwrap(), &[int(1, 1), int(1, 0), int(1, 1)]),
        module.make_constant(Type::I16.by(2).unwrap(), &[int(16, 1), int(16, 2)]),
        Ok(int(136, -2)),
        module.make_constant(name, &[int(8, 1)]),
        module.make_constant(list, &[int(32, 1)]),
        module.make_constant(either, &[]),
        module.make_union_constant(either, 2, &int(8, 1)),
        module.make_union_constant(either, 0, &Constant::bytes(b"abcde")),
        module.make_constant(texts, &[long]),
        Ok(Constant::int(Type::F32, 1)),
        Ok(Constant::zero(Type::VOID)),
    ];
    insta::assert_snapshot!(cases.map(|constant| contents(&module, constant)).join("\n"));
}

#[test]
fn a_layout_that_was_given_out_stays_and_survives_as_text() {
    let [wasm32, wasm64] = ["wasm32", "wasm64"].map(|name| Target::named(name).unwrap());
    let (mut module, types) = with_types("type $r = struct { i8, ptr }");
    assert_eq!(module.verify_layout(&wasm64), Ok(()));
    module.set_target("wasm64");
    assert_eq!((module.layout(types[0]).size, module.member_offset(types[0], 1)), (16, Some(8)));
    module.set_target("wasm32");
    assert!(module.set_layout(&wasm32).is_err());

    let read = Module::parse(&module.to_string()).unwrap();
    assert_eq!(read.verify_layout(&wasm64), Ok(()));
    assert_eq!(
        read.verify_layout(&wasm32).unwrap_err().to_string(),
        "in the module: its types were laid out by `pointer_bits 64 max_scalar_align 16`, \
         but the target `wasm32` has `pointer_bits 32 max_scalar_align 16`"
    );
}
