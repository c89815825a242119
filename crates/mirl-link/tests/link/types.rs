//! The types of the collector: equal groups become one, and symbols are compared by them.

use mirl_link::{Input, Options, OutputKind, link};
use mirl_object::*;
use wasmparser::WasmFeatures;

use crate::support::*;

const WASM3: WasmFeatures = WasmFeatures::WASM3;

/// Adds two structs that name each other, and a subtype of the first. Returns the first and the subtype.
fn family(object: &mut TestObject) -> (u32, u32) {
    let first = object.types().len() as u32;
    let pointing_to = |ty| structure(&[concrete(ty, true).into()]);
    object.add_rec_group([
        SubType::new(pointing_to(first + 1), None, false),
        pointing_to(first).into(),
    ]);
    (first, object.add_type(SubType::new(pointing_to(first + 1), Some(first), true)))
}

/// Two objects whose families have different indices.
fn relatives() -> [(TestObject, u32, u32); 2] {
    let (a, mut b) = (object("a"), object("b"));
    b.add_type(structure(&[ValType::F32]));
    [a, b].map(|mut object| {
        let (parent, child) = family(&mut object);
        (object, parent, child)
    })
}

#[test]
fn equal_groups_are_one_and_a_subtype_may_stand_for_its_supertype() {
    let [(mut a, a_parent, _), (mut b, b_parent, b_child)] = relatives();
    let giving = |ty| CompositeType::Func(FuncType::new([], [concrete(ty, true).into()]));
    let a_getter = a.add_type(SubType::new(giving(a_parent), None, false));
    let b_getter = b.add_type(SubType::new(giving(b_parent), None, false));
    let narrower = b.add_type(SubType::new(giving(b_child), Some(b_getter), true));
    let only =
        b.constant("only", HIDDEN, concrete(b_child, false), ConstOp::StructNewDefault(b_child));
    b.function("get", HIDDEN, narrower, &[global_get(only)]);
    let (get, only) = (
        a.declare("get", HIDDEN, a_getter),
        a.declare_global("only", concrete(a_parent, true).into(), false),
    );
    a.function("run", VISIBLE, VOID, &[call(get), DROP, global_get(only), DROP]);
    a.symbols_mut()[only as usize].set_flags(HIDDEN);
    insta::assert_snapshot!(wat_every_way(&[a, b], WASM3));
}

#[test]
fn types_that_differ_are_explained() {
    let [(mut a, a_parent, _), (mut b, _, b_child)] = relatives();
    a.declare_global("g", concrete(a_parent, true).into(), true);
    a.set_name(Named::Type(a_parent), "parent");
    let global =
        b.add_global(Global::new(GlobalType::new(concrete(b_child, true).into(), true), 0));
    b.symbol("g", SymbolKind::Global(global), VISIBLE);
    a.symbol(
        "t",
        SymbolKind::UndefinedTable(TableType::new(RefType::FUNCREF, Limits::new(0, None))),
        VISIBLE,
    );
    b.table("t", VISIBLE, RefType::EXTERNREF, None);
    a.symbol("m", SymbolKind::UndefinedMemory(Limits::new(2, None)), VISIBLE);
    b.memory("m", VISIBLE, Limits::new(1, Some(1)).with_64(true));
    let errors = refusal(&[a, b], &Options::default());

    // A function's type in a group is not the same type outside it.
    let (mut a, mut b) = (object("a"), object("b"));
    let grouped = b.add_rec_group([FuncType::default().into(), structure(&[]).into()]);
    b.function("f", HIDDEN, grouped, &[]);
    let f = a.declare("f", HIDDEN, VOID);
    a.function("run", VISIBLE, VOID, &[call(f)]);
    let warnings = link_objects(&[a, b], &Options::default()).unwrap().warnings;
    insta::assert_snapshot!(format!("{errors}\n{}", warnings[0]));
}

#[test]
fn the_most_used_types_come_first_and_high_indices_stay_signed() {
    let (mut a, mut code) = (object("a"), Vec::new());
    for fields in 0..200 {
        let ty = a.add_type(structure(&vec![ValType::I32; fields]));
        let block = a.add_type(FuncType::new([], [concrete(ty, true).into()]));
        code.extend([
            Op::Reloc(0x02, RelocKind::TypeIndexLeb, block, 0),
            ref_null(ty),
            Op::Bytes(&[0x0b]),
            DROP,
        ]);
    }
    let hot = a.add_type(structure(&[ValType::V128]));
    code.extend([ref_null(hot), DROP].repeat(3));
    a.function("run", VISIBLE, VOID, &code);
    assert_in_order(
        &wat_every_way(&[a], WASM3),
        &["(type (;0;) (struct (field v128)))", "block (type 65)", "ref.null 64"],
    );
}

#[test]
fn a_global_follows_those_that_it_reads_in_other_objects() {
    let (mut a, mut b) = (object("a"), object("b"));
    let mut previous =
        a.symbol("seed", SymbolKind::UndefinedGlobal(GlobalType::new(ValType::I32, false)), HIDDEN);
    for _ in 0..20_000 {
        previous = a.constant("", LOCAL, ValType::I32, ConstOp::Global(previous));
    }
    let last = a.constant("last", VISIBLE, ValType::I32, ConstOp::Global(previous));
    let mut circular = b.clone();
    b.constant("seed", HIDDEN, ValType::I32, ConstOp::I32(7));
    assert_in_order(
        &wat_with(&[a.clone(), b], &Options::default(), WASM3),
        &["(global $seed (;0;)", "(global $last (;20001;)"],
    );

    let last = circular.declare_global(a.symbols()[last as usize].name(), ValType::I32, false);
    circular.constant("seed", HIDDEN, ValType::I32, ConstOp::Global(last));
    assert!(
        refusal(&[circular, a], &Options::default())
            .ends_with("the global `seed` depends on itself")
    );
}

#[test]
fn a_shared_library_has_the_same_types_as_its_user() {
    let [(mut a, a_parent, _), (mut b, b_parent, _)] = relatives();
    let taking = |ty| FuncType::new([concrete(ty, true).into()], []);
    let (a_type, b_type) = (a.add_type(taking(a_parent)), b.add_type(taking(b_parent)));
    b.function("take", VISIBLE, b_type, &[]);
    let take = a.declare("take", VISIBLE, a_type);
    a.function("run", VISIBLE, VOID, &[ref_null(a_parent), call(take)]);
    let mut options = Options::default();
    options.output = OutputKind::Shared;
    let library = link_objects(&[b], &options).unwrap().bytes;
    options.output = OutputKind::Pie;
    let linked = link(&[a.input(), Input::new("libb.so", library)], &options).unwrap();
    assert_eq!(linked.warnings, []);
    wasmparser::Validator::new_with_features(WASM3).validate_all(&linked.bytes).unwrap();
    assert!(wasmprinter::print_bytes(linked.bytes).unwrap().contains(r#"(import "env" "take""#));
}

#[test]
fn faulty_types_and_constants_are_refused() {
    use ConstOp::*;
    let faults: &[fn(&mut TestObject)] = &[
        |a| _ = a.add_type(structure(&[concrete(4, true).into()])),
        |a| _ = a.add_type(SubType::new(structure(&[]), Some(3), false)),
        |a| _ = a.add_type(SubType::new(structure(&[]), Some(VOID), false)),
        |a| {
            (0..65).for_each(|depth| {
                _ = a.add_type(SubType::new(
                    structure(&[]),
                    (depth > 0).then_some(depth + 2),
                    false,
                ))
            })
        },
        |a| {
            let ty = a.add_type(structure(&[]));
            a.function("f", VISIBLE, ty, &[]);
        },
        |a| _ = a.constant("g", VISIBLE, ValType::I32, I64(0)),
        |a| _ = a.constant("g", VISIBLE, ValType::I32, [I32(0), I32Add]),
        |a| _ = a.constant("g", VISIBLE, ValType::I32, [I32(0), I32(0)]),
        |a| _ = a.constant("g", VISIBLE, RefType::FUNC, Null(AbstractHeapType::Func.into())),
        |a| _ = a.constant("g", VISIBLE, RefType::FUNC, Function(0)),
        |a| _ = a.constant("g", VISIBLE, RefType::FUNC, StructNew(VOID)),
        |a| {
            let stack = a.declare_global("__stack_pointer", ValType::I32, false);
            a.constant("g", VISIBLE, ValType::I32, Global(stack));
        },
        |a| _ = a.table("t", VISIBLE, RefType::FUNC, None),
        |a| {
            let null =
                a.constant("g", LOCAL, RefType::FUNCREF, Null(AbstractHeapType::NoFunc.into()));
            a.table("t", VISIBLE, RefType::FUNCREF, Some(Global(null)));
        },
        |a| _ = a.memory("m", VISIBLE, Limits::new(65537, None)),
        |a| _ = a.memory("m", VISIBLE, Limits::new(1, None).with_shared(true)),
        |a| {
            let f = a.function("f", VISIBLE, GIVES_I32, &[ONE]);
            a.add_start_function(f);
        },
        |a| {
            let data = a.symbol("d", SymbolKind::UndefinedData, VISIBLE);
            a.add_export(Export::new("d", data));
        },
        |a| a.set_name(Named::Type(9), "t"),
    ];
    let messages = faults.iter().map(|fault| {
        let mut a = object("a");
        fault(&mut a);
        refusal(&[a], &Options::default()) + "\n"
    });
    insta::assert_snapshot!(messages.collect::<String>());
}
