//! What the builder's methods for layout, unions and tail calls compile to.

use mirl::{
    Aggregate, Constant, Features, FunctionBuilder, Linkage, Module, Opcode, Options, Record,
    Signature, Symbol, Target, Type, Value,
};
use mirl_tests::{LEVELS, Runner, Val};

/// A module with `func @f(i32) -> i32`, whose body `fill` builds in a fork.
fn module_for(target: &str, fill: impl FnOnce(&mut FunctionBuilder<'_>, Symbol, Value)) -> Module {
    let mut module = Module::new();
    module.set_target(target);
    let signature = Signature::new([Type::I32], [Type::I32]);
    let function = module.declare_function("f", Linkage::Export, signature).unwrap();
    let mut fork = module.fork();
    let mut builder = FunctionBuilder::new(&mut fork, function);
    let given = builder.block_params(builder.entry_block())[0];
    fill(&mut builder, function, given);
    builder.finish().unwrap();
    let patch = fork.finish();
    module.apply(patch).unwrap();
    module
}

fn assert_gives(module: &Module, argument: i32, expected: i32) {
    for level in LEVELS {
        let options = Options::new().level(level).enable(Features::TAIL_CALL);
        let compiled = mirl::compile(module, &options).unwrap();
        let results = Runner::new(compiled.bytes()).call("f", &[Val::I32(argument)]).unwrap();
        assert_eq!(results[0].i32(), Some(expected), "{level:?}");
    }
}

/// Gives the number in the entry `index` places from the second of a table, plus the size of an entry.
fn look_up(b: &mut FunctionBuilder<'_>, _: Symbol, index: Value) {
    let module = b.module();
    let entry = Aggregate::Struct(Record::new([Type::I8, Type::PTR, Type::I32]));
    let entry = module.types_mut().intern(entry).unwrap();
    let table = module.types_mut().intern(Aggregate::Array(entry, 3)).unwrap();
    let entries = [100, 200, 300].map(|number| {
        let members = [
            Constant::int(Type::I8, 1),
            Constant::zero(Type::PTR),
            Constant::int(Type::I32, number),
        ];
        module.make_constant(entry, &members).unwrap()
    });
    let data = module.constant_data(&module.make_constant(table, &entries).unwrap()).unwrap();
    let data = module.declare_anonymous_data(data);

    let (start, index) = (b.address(data, 0), b.convert(Opcode::Trunc, Type::I8, index));
    let second = b.member_address(table, start, 1);
    let chosen = b.element_address(entry, second, index);
    let (field, size) = (b.member_address(entry, chosen, 2), b.size_of(entry));
    let (number, size) = (b.load(Type::I32, field), b.convert(Opcode::Trunc, Type::I8, size));
    let size = b.convert(Opcode::Zext, Type::I32, size);
    let sum = b.binary(Opcode::Add, number, size);
    b.ret(&[sum]);
}

#[test]
fn addresses_and_typed_data_agree_on_each_target() {
    for (target, size) in [("wasm32", 12), ("wasm64", 24)] {
        let module = module_for(target, look_up);
        assert_gives(&module, -1, 100 + size);
        assert_gives(&module, 1, 300 + size);
    }
}

#[test]
fn code_that_holds_one_layout_is_refused_for_another() {
    let options = Options::new().target(Target::named("wasm64").unwrap());
    for level in LEVELS {
        let error = mirl::compile(&module_for("wasm32", look_up), &options.clone().level(level));
        assert!(error.unwrap_err().to_string().contains("laid out by `pointer_bits 32"));
    }
}

#[test]
fn a_union_is_read_through_another_field() {
    let module = module_for("wasm32", |b, _, given| {
        let either = Aggregate::Union(Record::new([Type::I32, Type::F32, Type::I64]));
        let either = b.module().types_mut().intern(either).unwrap();
        let float = b.convert(Opcode::Sitofp, Type::F32, given);
        let whole = b.make_union(either, 1, float);
        let bits = b.extract(whole, 0);
        b.ret(&[bits]);
    });
    assert_gives(&module, 3, 3f32.to_bits() as i32);
}

#[test]
fn tail_calls_take_no_stack() {
    let module = module_for("wasm32", |b, function, given| {
        let signature = Signature::new([Type::I32], [Type::I32]);
        let lambda = b.module().declare_anonymous_function("lambda", signature.clone());
        let mut inner = FunctionBuilder::new(b.module(), lambda);
        let (count, one) = (inner.block_params(inner.entry_block())[0], inner.iconst(Type::I32, 1));
        let (fewer, callee) = (inner.binary(Opcode::Sub, count, one), inner.address(function, 0));
        inner.tail_call_indirect(&signature, callee, &[fewer]);
        inner.finish().unwrap();

        let (again, done, floor) = (b.create_block(), b.create_block(), b.iconst(Type::I32, 7));
        let goes_on = b.binary(Opcode::Sgt, given, floor);
        b.brif(goes_on, again, &[], done, &[]);
        b.switch_to_block(again);
        b.tail_call(lambda, &[given]);
        b.switch_to_block(done);
        b.ret(&[given]);
    });
    assert_gives(&module, 1_000_000, 7);
}
