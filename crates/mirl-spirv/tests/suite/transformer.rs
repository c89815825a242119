//! Where additions go, and which are shared.

use mirl_spirv::{Cause, Module, Op, Transformer};

use crate::{START, Visit, assert_same, module, words};

fn empty() -> String {
    format!("{START} Label 20; Return; FunctionEnd")
}

/// Calls `add` before the first instruction with this opcode.
fn before(op: Op, module: &Module, add: impl FnOnce(&mut Transformer<'_>)) -> Module {
    let mut add = Some(add);
    let mut pass = Visit(|at, out| {
        if let Some(add) = add.take_if(|_| at.op() == op) {
            add(out);
        }
        out.keep(at);
    });
    module.transform(&mut pass).unwrap()
}

#[test]
fn each_addition_goes_to_its_section_once() {
    let input = module(&empty().replace("TypeVoid", "ModuleProcessed 'x'; 65000 50; TypeVoid"));
    let output = before(Op::Return, &input, |out| {
        let (zero, seven) = (out.uint(0), out.uint(7));
        let global = out.global_variable(6, 4, Some(zero));
        let local = out.local_variable(4, None);
        out.decorate(global, 0, &[]);
        out.name(global, "four");
        for _ in 0..2 {
            assert_eq!((out.uint(7), out.import("GLSL.std.450")), (seven, 105));
            [1, 11].into_iter().for_each(|it| out.capability(it));
            out.extension("SPV_x");
        }
        out.emit(Op::Store, &[local, seven]);
    });
    assert_eq!(output.bound(), 106);
    assert_same(
        &output,
        "Capability 1; Capability 11; Extension 'SPV_x'; ExtInstImport 105 'GLSL.std.450';
        MemoryModel 0 1; EntryPoint 5 9 'main'; ExecutionMode 9 17 1 1 1; Name 102 'four';
        ModuleProcessed 'x'; Decorate 102 0; 65000 50; TypeVoid 1; TypeFunction 2 1; TypeBool 3;
        TypeInt 4 32 0; Constant 4 5 0; ConstantTrue 3 6; Constant 4 100 7; TypePointer 101 6 4;
        Variable 101 102 6 5; TypePointer 103 7 4;
        Function 1 9 0 2; Label 20; Variable 103 104 7; Store 104 100; Return; FunctionEnd",
    );
}

#[test]
fn entry_points_list_what_their_version_demands() {
    for (version, listed) in [(0x0001_0300, &[101][..]), (0x0001_0400, &[101, 103])] {
        let mut words = words(&empty());
        words[1] = version;
        let output = before(Op::Return, &Module::from_words(words).unwrap(), |out| {
            assert_eq!([1, 6].map(|class| out.global_variable(class, 4, None)), [101, 103]);
        });
        let entry = output.globals().find(|at| at.op() == Op::EntryPoint).unwrap();
        assert_eq!(&entry.operands()[4..], listed);
    }
}

#[test]
fn a_decorated_type_is_not_shared() {
    let text = "MemoryModel 0 1; Decorate 8 6 4; DecorationGroup 8; GroupDecorate 8 2;
        TypeInt 1 32 0; TypeRuntimeArray 2 1; TypeStruct 3 2";
    before(Op::MemoryModel, &module(text), |out| {
        assert_eq!(out.module().decoration(2, 6), Some(&[4][..]));
        assert_eq!([out.ty(Op::TypeRuntimeArray, &[1]), out.ty(Op::TypeStruct, &[2])], [100, 3]);
    });
}

#[test]
fn a_declaration_may_use_one_that_comes_later() {
    let input = module("MemoryModel 0 1; TypeBool 1; TypeInt 2 32 0");
    let output = before(Op::TypeBool, &input, |out| {
        let seven = out.uint(7);
        out.emit(Op::TypeArray, &[3, 2, seven]);
    });
    assert_same(
        &output,
        "MemoryModel 0 1; TypeInt 2 32 0; Constant 2 100 7; TypeArray 3 2 100; TypeBool 1",
    );
}

#[test]
fn a_reused_constant_is_not_dropped_and_cannot_be_changed() {
    let run = |replacement: Option<u32>| {
        module(&empty()).transform(&mut Visit(|at, out| match (at.op(), replacement) {
            (Op::Constant, None) => {}
            (Op::Constant, Some(value)) => out.emit(Op::Constant, &[4, 5, value]),
            _ => {
                assert_eq!(out.uint(0), 5);
                out.keep(at);
            }
        }))
    };
    assert_eq!(run(None).unwrap().definition(5).unwrap().operands(), [0]);
    assert!(run(Some(1)).is_err());
}

#[test]
fn faults_of_a_pass_are_errors() {
    let input = module(&empty());
    let kind = |error: mirl_spirv::Error| error.cause().clone();
    let long = input.transform(&mut Visit(|_, out| out.name(9, &"x".repeat(1 << 18))));
    assert_eq!(long.map_err(kind).err(), Some(Cause::TooLong(Op::Name)));
    let dropped = input.transform(&mut Visit(|_, _| {}));
    assert!(matches!(dropped.map_err(kind), Err(Cause::BadOutput(_))));

    let mut full = input.words().to_vec();
    full[3] = 0x3f_ffff;
    let more = Module::from_words(full).unwrap().transform(&mut Visit(|_, out| _ = out.fresh_id()));
    assert_eq!(more.map_err(kind).err(), Some(Cause::TooManyIds(0x3f_ffff)));
}
