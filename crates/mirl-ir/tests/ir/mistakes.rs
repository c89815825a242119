//! What the builder's errors say of their causes.

use mirl_ir::debug::Location;
use mirl_ir::{
    Aggregate, Block, Catch, Field, Flags, FunctionBuilder, Linkage, Module, Opcode, Record,
    Signature, Slot, Symbol, Type, Value, Var, VerifyCause, VerifyErrors,
};

fn declare(module: &mut Module) -> Symbol {
    module.declare_anonymous_function("f", Signature::new([Type::I32], []))
}

fn errors_of(fill: impl FnOnce(&mut FunctionBuilder<'_>)) -> VerifyErrors {
    let mut module = Module::new();
    let function = module.declare_function("f", Linkage::Export, Signature::default()).unwrap();
    let mut builder = FunctionBuilder::new(&mut module, function);
    fill(&mut builder);
    builder.ret(&[]);
    builder.finish().unwrap_err()
}

#[test]
fn an_error_names_the_source_line_the_call_and_the_types() {
    let mut line = 0;
    let errors = errors_of(|b| {
        let module = b.module();
        let file = module.debug_mut().file("main.toy");
        let scope = module.debug_mut().function("f", file, 1, None);
        let pair = Aggregate::Struct(Record::new([Type::I32, Type::F64]));
        let pair = module.types_mut().intern(pair).unwrap();
        let outer =
            module.types_mut().intern(Aggregate::Union(Record::new([pair, Type::PTR]))).unwrap();
        module.name_type(pair, "pair");
        let wrong = b.any(outer);
        b.set_location(Location::new(scope, 3, 5));
        b.load(Type::I32, wrong);
        line = line!() - 1;
        b.set_location(Location::new(scope, 4, 1));
    });
    let message = format!(
        "main.toy:3:5: in @f, block `block0`, `%v1 = load`: `any` has type union {{ $pair, ptr }}, \
         expected ptr (built at {}:{line}:11)",
        file!()
    );
    assert_eq!(errors.to_string(), message);
    assert_eq!(errors[0].source_position().unwrap().line, 3);
    let listing = errors.listing().unwrap();
    assert_eq!(format!("{errors:?}"), format!("{message}\n\n{}", listing.trim_end()));
    insta::assert_snapshot!(listing);
}

#[test]
fn a_block_without_a_terminator_names_the_call_that_made_it() {
    let (mut line, mut block) = (0, None);
    let errors = errors_of(|b| {
        let (open, end) = (b.create_block(), b.create_block());
        (line, block) = (line!() - 1, Some(open));
        b.jump(open, &[]);
        b.switch_to_block(end);
    });
    assert_eq!((errors[0].block(), errors[0].caller().unwrap().line()), (block, line));
}

struct Ids {
    var: Var,
    value: Value,
    block: Block,
    slot: Slot,
}

/// Each builder gives out the same indices here.
fn ids(b: &mut FunctionBuilder<'_>) -> Ids {
    let (var, value) = (b.declare_var(Type::I32), b.block_params(b.entry_block())[0]);
    Ids { var, value, block: b.create_block(), slot: b.create_slot(Type::I32, 1, None) }
}

#[test]
fn an_id_of_the_enclosing_function_is_caught_though_its_index_is_in_range() {
    let slips: [fn(&mut FunctionBuilder<'_>, &Ids, &Ids); 9] = [
        |b, own, outer| {
            let captured = b.use_var(outer.var);
            b.def_var(own.var, captured);
        },
        |b, own, outer| b.def_var(outer.var, own.value),
        |b, own, outer| b.def_var(own.var, outer.value),
        |b, own, outer| _ = b.binary(Opcode::Add, own.value, outer.value),
        |b, own, outer| b.jump(own.block, &[outer.value]),
        |b, _, outer| b.jump(outer.block, &[]),
        |b, _, outer| b.switch_to_block(outer.block),
        |b, _, outer| _ = b.append_block_param(outer.block, Type::I32),
        |b, _, outer| _ = b.slot_address(outer.slot, 0),
    ];
    let mut module = Module::new();
    let function = declare(&mut module);
    let mut builder = FunctionBuilder::new(&mut module, function);
    let outer = ids(&mut builder);
    // There are more lambdas than tags.
    for slip in slips.iter().cycle().take(2100) {
        let lambda = declare(builder.module());
        let mut inner = FunctionBuilder::new(builder.module(), lambda);
        let own = ids(&mut inner);
        assert_eq!((own.var.index(), own.block.index()), (outer.var.index(), outer.block.index()));
        slip(&mut inner, &own, &outer);
        let errors = inner.finish().unwrap_err();
        assert!(
            matches!(errors[..], [ref only] if matches!(only.cause(), VerifyCause::Foreign(_))),
            "{errors}"
        );
    }
    builder.ret(&[]);
    builder.finish().unwrap();
    assert_eq!(module.body(function).unwrap().ty(outer.value.untagged()), Type::I32);
}

#[test]
fn values_too_many_for_a_tag_still_work() {
    let mut module = Module::new();
    let function = module.declare_anonymous_function("f", Signature::new([], [Type::I32]));
    let mut b = FunctionBuilder::new(&mut module, function);
    let values: Vec<_> = (0..=1 << 19).map(|number| b.iconst(Type::I32, number)).collect();
    assert!(values.iter().enumerate().all(|(index, value)| value.index() == index));
    let sum = b.binary(Opcode::Add, values[(1 << 19) - 1], values[1 << 19]);
    b.ret(&[sum]);
    b.finish().unwrap();
    assert!(module.to_string().contains("add i32 524287, 524288"), "{module}");
}

#[test]
fn flags_reach_no_later_instruction() {
    let errors = errors_of(|b| {
        let address = b.with_flags(Flags::VOLATILE).iconst(Type::PTR, 8);
        b.load(Type::I32, address);
        drop(b.with_align(2));
        b.load(Type::I32, address);
    });
    let causes: Vec<_> = errors.iter().map(|error| error.cause().clone()).collect();
    assert_eq!(causes, ["with_flags", "with_align"].map(VerifyCause::Unapplied));
    assert_eq!(errors.listing().unwrap().matches("  load i32 8\n").count(), 2, "{errors:?}");
}

#[test]
fn only_a_member_with_an_address_gives_one() {
    let errors = errors_of(|b| {
        let bits = Aggregate::Struct(Record::new([Field::bits(Type::I32, 3)]));
        let bits = b.module().types_mut().intern(bits).unwrap();
        let huge = b.module().types_mut().intern(Aggregate::Array(bits, 1 << 30)).unwrap();
        let base = b.iconst(Type::PTR, 8);
        for (ty, index) in [(bits, 0), (bits, 1), (Type::I32, 0)] {
            b.member_address(ty, base, index);
        }
        b.size_of(huge);
        b.size_of(Type::VOID);
        b.make_union(bits, 0, base);
    });
    insta::assert_snapshot!(
        errors.iter().map(|error| format!("{}\n", error.cause())).collect::<String>()
    );
}

#[test]
fn each_mistake_about_exceptions_is_named() {
    type Slip = fn(&mut FunctionBuilder<'_>, Symbol, Block);
    let slips: [(Slip, &str); 7] = [
        (|b, _, _| b.pop_handlers(), "no handlers have been pushed"),
        (|b, _, _| b.push_handlers(&[b.entry_block()]), "was not made by `create_handler`"),
        (
            |b, function, handler| {
                b.push_handlers(&[handler]);
                b.tail_call(function, &[]);
            },
            "a tail call cannot be made while handlers are pushed",
        ),
        (|b, function, _| b.throw(function, &[]), "is not a tag"),
        (
            |b, function, handler| {
                let wrong = b.create_handler(Catch::Tag(function));
                b.push_handlers(&[wrong, handler]);
                b.call(function, &[]);
                b.ret(&[]);
                b.switch_to_block(wrong);
                b.ret(&[]);
            },
            "is not a tag",
        ),
        (|b, _, _| _ = b.instruction(Opcode::ThrowRef, &[]), "::throw_ref`"),
        (|b, _, _| _ = b.instruction(Opcode::Invoke, &[]), "::push_handlers`"),
    ];
    for (slip, message) in slips {
        let errors = errors_of(|b| {
            let (function, handler) = (b.module().find("f").unwrap(), b.create_handler(Catch::All));
            slip(b, function, handler);
            b.switch_to_block(handler);
        });
        assert!(errors[0].cause().to_string().contains(message), "{errors}");
        assert_eq!(errors[0].caller().unwrap().file(), file!());
    }
}
