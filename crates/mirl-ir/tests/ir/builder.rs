//! The builder: what it makes, and how it answers misuse.

use mirl_ir::internal::Shape;
use mirl_ir::{
    Block, Declaration, Flags, FunctionBuilder, Global, Linkage, Module, Opcode, Signature, Slot,
    Symbol, Type, Value, Var, VerifyError,
};
use proptest::prelude::*;

/// The text of `func @f(i32, ptr) -> (i32, ptr)` with the body that `fill` builds, or the errors.
fn build(
    fill: impl FnOnce(&mut FunctionBuilder<'_>, Symbol, [Value; 2]),
) -> Result<String, String> {
    let mut module = Module::new();
    let function = module.declare_function("f", Linkage::Export, signature()).unwrap();
    let mut builder = FunctionBuilder::new(&mut module, function);
    let params = builder.block_params(builder.entry_block()).try_into().unwrap();
    fill(&mut builder, function, params);
    match builder.finish() {
        Ok(()) => Ok(module.to_string()),
        Err(errors) => Err(errors.iter().map(|error| without_caller(error) + "\n").collect()),
    }
}

/// The message of `error`, without the line of this file that it names.
fn without_caller(error: &VerifyError) -> String {
    let caller = error.caller().unwrap();
    assert_eq!(caller.file(), file!());
    error.to_string().strip_suffix(&format!(" (built at {caller})")).unwrap().to_owned()
}

fn signature() -> Signature {
    Signature::new([Type::I32, Type::PTR], [Type::I32, Type::PTR])
}

#[test]
fn every_kind_of_instruction() {
    let text = build(|b, function, [number, address]| {
        let counter = Declaration::new(Global::new(Type::I32), Linkage::Local);
        let counter = b.module().declare("counter", counter).unwrap();
        let slot = b.create_slot(Type::I128, 2, Some(32));
        let (place, minus_two) = (b.slot_address(slot, 16), b.iconst(Type::I128, -2));
        b.with_flags(Flags::VOLATILE).with_align(1).store(place, minus_two);
        let count = b.get_global(counter);
        let quotient = b.with_flags(Flags::UNCHECKED).binary(Opcode::Sdiv, count, number);
        b.set_global(counter, quotient);
        let (half, loaded) = (b.f32const(0.5), b.load(Type::F32, address));
        let fused = b.ternary(Opcode::Fma, half, loaded, half);
        let (wide, one) = (b.convert(Opcode::Fpext, Type::F64, fused), b.f64const(1.0));
        b.typed_instruction(Opcode::Make, Type::F64.by(2).unwrap(), &[wide, one]);
        let results = b.call(function, &[number, address]);
        let [again, stop, _never_used] = [(); 3].map(|()| b.create_block());
        let (param, seven) = (b.append_block_param(again, Type::I32), b.iconst(Type::I32, 7));
        b.switch(results[0], stop, &[], &[(seven, again, &[number])]);

        b.switch_to_block(again);
        let itself = b.address(function, 0);
        let results = b.with_flags(Flags::MUST_TAIL).call_indirect(
            &signature(),
            itself,
            &[param, results[1]],
        );
        b.ret(&results);
        b.switch_to_block(stop);
        b.instruction(Opcode::Trap, &[]);
    });
    insta::assert_snapshot!(text.unwrap());
}

/// Every opcode without a method of its own is valid on some of a few types, and survives as text.
#[test]
fn every_opcode_can_be_built_printed_and_parsed() {
    let vector = Type::I32.by(2).unwrap();
    let types = [Type::I32, Type::PTR, Type::F32, vector, Type::I64, Type::I1, Type::I8, Type::F64];
    let attempt = |opcode: Opcode, choice: usize| {
        let pick = |position: usize| types[choice >> (3 * position) & 7];
        let arity = opcode.arity().map_or(if opcode == Opcode::Ret { 0 } else { 2 }, usize::from);
        let mut module = Module::new();
        let function =
            module.declare_function("f", Linkage::Export, Signature::default().variadic()).unwrap();
        let mut b = FunctionBuilder::new(&mut module, function);
        let slot = b.create_slot(Type::I8, 1, None);
        let operands: Vec<Value> = (0..arity)
            .map(|index| {
                if pick(index) == Type::PTR {
                    b.slot_address(slot, 0)
                } else {
                    b.constant(pick(index), &[1])
                }
            })
            .collect();
        match opcode.shape() {
            Shape::Convert(..)
            | Shape::Splat
            | Shape::Make
            | Shape::Load
            | Shape::Query
            | Shape::NextArgument => b.typed_instruction(opcode, pick(arity), &operands),
            _ => b.instruction(opcode, &operands),
        };
        if !b.is_terminated() {
            b.ret(&[]);
        }
        b.finish().ok().map(|()| module.to_string())
    };
    for opcode in Opcode::all() {
        use Shape::*;
        use mirl_ir::TerminatorKind::*;
        // The texts in `valid` have those that need a declaration or a root.
        if let Floating
        | Declared(..)
        | Fixed(&[Type::ROOT], _)
        | Fixed(_, Type::ROOT)
        | Lowered(_)
        | GetGlobal
        | SetGlobal
        | Call
        | CallIndirect
        | Terminator(Jump | Branch | Switch | Table | Invoke | Throw) = opcode.shape()
        {
            continue;
        }
        let text = (0..512)
            .find_map(|choice| attempt(opcode, choice))
            .unwrap_or_else(|| panic!("no valid `{opcode}`"));
        let parsed = Module::parse(&text).expect(&text);
        assert_eq!((parsed.verify(), parsed.to_string()), (Ok(()), text));
    }
}

#[test]
fn calls_that_cannot_be_carried_out() {
    let errors = build(|b, _, [number, address]| {
        b.binary(Opcode::Add, number, Value::from_bits(99));
        b.unary(Opcode::Add, number);
        b.unary(Opcode::Load, address);
        b.convert(Opcode::Clz, Type::I32, number);
        b.unary(Opcode::IsZero, number);
        b.with_align(3).load(Type::I32, address);
        b.iconst(Type::F32, 1);
        b.jump(Block::from_bits(9), &[]);
        b.declare_var(Type::VOID);
        let var = b.declare_var(Type::I32);
        b.def_var(var, address);
        b.use_var(Var::from_bits(9));
        b.slot_address(Slot::from_bits(9), 0);
        b.ret(&[number, address]);
        b.ret(&[number, address]);
        b.def_var(var, number);
    });
    insta::assert_snapshot!(errors.unwrap_err());
}

#[test]
fn mistakes_that_the_verifier_finds() {
    let errors = build(|b, _, [number, address]| {
        let (var, later) = (b.declare_var(Type::I32), b.create_block());
        b.switch_to_block(later);
        let from_the_future = b.use_var(var);
        b.binary(Opcode::Add, from_the_future, address);
        b.switch_to_block(b.entry_block());
        b.def_var(var, from_the_future);
        let nothing = b.instruction(Opcode::Fence, &[]);
        b.store(address, nothing);
        b.call(Symbol::from_bits(9), &[]);
        b.jump(later, &[number]);
    });
    insta::assert_snapshot!(errors.unwrap_err());
}

#[test]
fn only_a_function_that_awaits_a_body_gets_one() {
    let mut module = Module::parse("mirl 1\nimport func @far()\nfunc @done() { trap }").unwrap();
    let before = module.to_string();
    let messages = [0, 1, 2].map(|index| {
        let mut builder = FunctionBuilder::new(&mut module, Symbol::from_bits(index));
        builder.ret(&[]);
        without_caller(&builder.finish().unwrap_err()[0])
    });
    assert_eq!(
        messages,
        [
            "in @far: only a function that is defined here can have a body",
            "in @done: @done is defined in more than one place",
            "in @symbol2: only a function that is defined here can have a body",
        ]
    );
    assert_eq!(module.to_string(), before);
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn calls_at_random_give_errors_or_a_valid_body(calls in prop::collection::vec(any::<[u8; 4]>(), 0..8)) {
        let opcodes: Vec<Opcode> = Opcode::all().collect();
        let outcome = build(|b, _, params| {
            let blocks = [b.entry_block(), b.create_block(), b.create_block()];
            let (var, mut values) = (b.declare_var(Type::I32), params.to_vec());
            for [call, choice, first, second] in calls.iter().map(|call| call.map(usize::from)) {
                let (opcode, block) = (opcodes[choice % opcodes.len()], blocks[choice % 3]);
                let operands = [first, second, first / 16].map(|index| values[index % values.len()]);
                let operands = &operands[..opcode.arity().map_or(choice % 3, usize::from)];
                match call % 8 {
                    0 => values.push(b.instruction(opcode, operands)),
                    1 => values.push(b.typed_instruction(opcode, b.value_type(values[0]), operands)),
                    2 => values.push(b.use_var(var)),
                    3 => values.extend(b.call(Symbol::from_bits(first as u32 % 2), operands)),
                    4 => b.def_var(var, values[first % values.len()]),
                    5 => b.jump(block, &[]),
                    _ => b.switch_to_block(block),
                }
            }
            for block in blocks {
                b.switch_to_block(block);
                if !b.is_terminated() {
                    let value = b.use_var(var);
                    b.ret(&[value, params[1]]);
                }
            }
        });
        match outcome {
            Ok(text) => prop_assert_eq!(Module::parse(&text).unwrap().verify(), Ok(())),
            Err(errors) => prop_assert!(errors.lines().all(|error| error.starts_with("in @f, block `"))),
        }
    }
}

#[test]
fn a_variable_for_an_exception_needs_no_first_value() {
    let mut module = Module::new();
    let function = module.declare_anonymous_function("f", Signature::default());
    let mut builder = FunctionBuilder::new(&mut module, function);
    let pending = builder.declare_var(Type::EXN);
    let exception = builder.use_var(pending);
    builder.throw_ref(exception);
    builder.finish().unwrap();
    assert!(module.to_string().contains("throw_ref null"), "{module}");
}
