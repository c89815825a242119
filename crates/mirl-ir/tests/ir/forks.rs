//! Building apart from the module.

use mirl_ir::debug::{Encoding, File, Location, Member};
use mirl_ir::{
    Aggregate, Catch, Data, Declaration, FunctionBuilder, Global, Linkage, MergeError, Module,
    Patch, Record, Signature, Symbol, Tag, Type,
};
use proptest::prelude::*;

fn declared(count: usize) -> (Module, Vec<Symbol>, File) {
    let mut module = Module::new();
    let file = module.debug_mut().file("main.toy");
    module.types_mut().intern(Aggregate::Array(Type::I8, 3)).unwrap();
    let declare = |index| {
        module
            .declare_function(&format!("f{index}"), Linkage::Export, Signature::default())
            .unwrap()
    };
    let functions = (0..count).map(declare).collect();
    (module, functions, file)
}

/// Builds a body that does, for each of `steps`, something that adds to the module.
fn define(module: &mut Module, function: Symbol, file: File, steps: &[(u8, u8)]) {
    let mut scope = module.debug_mut().function("f", file, 1, None);
    let mut b = FunctionBuilder::new(module, function);
    for (position, &(step, choice)) in steps.iter().enumerate() {
        b.set_location(Location::new(scope, position as u32 + 1, 1));
        let types = b.module().types_mut();
        let row = types.intern(Aggregate::Array(Type::I8, choice.into())).unwrap();
        let record = types.intern(Aggregate::Struct(Record::new([Type::PTR, row]))).unwrap();
        match step {
            0 => {
                let text = b.module().declare_anonymous_data(Data::constant(&[choice][..], 1));
                let global = Declaration::new(Global::address_of(text, 0), Linkage::Local);
                let name = format!("cursor.{}", b.module().symbols().len());
                let global = b.module().declare(&name, global).unwrap();
                let (from, to) = (b.get_global(global), b.address(text, 0));
                b.store(to, from);
            }
            1 => {
                let (name, module) = (format!("host{choice}"), b.module());
                let signature = Signature::new([record], []);
                let import = module.find(&name).unwrap_or_else(|| {
                    module.declare_function(&name, Linkage::Import, signature.clone()).unwrap()
                });
                let (argument, address) = (b.any(record), b.address(import, 0));
                b.call(import, &[argument]);
                b.call_indirect(&signature, address, &[argument]);
            }
            2 => {
                let lambda = b.module().declare_anonymous_function("lambda", Signature::default());
                define(b.module(), lambda, file, &[(choice % 2, choice)]);
                b.call(lambda, &[]);
                b.module().add_constructor(lambda, choice.into());
            }
            _ => {
                let info = b.module().debug_mut();
                let byte = info.base_type("byte", Encoding::Unsigned, 1);
                let ty = info.struct_type("record", Some(8));
                info.add_member(ty, Member::new("first", byte, 0));
                scope = info.block(scope);
                let [stored, bound] = [ty, byte].map(|ty| info.local("x", ty, scope, 2));
                let (slot, value) = (b.create_slot(record, 1, None), b.iconst(Type::I8, 1));
                b.debug_slot(stored, slot, 0);
                b.debug_value(bound, value);
                b.module().name_type(record, &format!("record{choice}"));
            }
        }
    }
    b.ret(&[]);
    b.finish().unwrap();
}

fn patch(module: &Module, change: impl FnOnce(&mut Module)) -> Patch {
    let mut fork = module.fork();
    change(&mut fork);
    fork.finish()
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn patches_in_order_give_the_module_of_a_serial_build(
        bodies in prop::collection::vec(prop::collection::vec((0..4u8, 0..5u8), 0..5), 1..6),
        chunk in 1..3usize,
    ) {
        let (mut serial, functions, file) = declared(bodies.len());
        let (mut module, jobs) = (serial.clone(), Vec::from_iter(functions.into_iter().zip(&bodies)));
        let build = |module: &mut Module, jobs: &[(Symbol, &Vec<(u8, u8)>)]| {
            jobs.iter().for_each(|&(function, steps)| define(module, function, file, steps));
        };
        build(&mut serial, &jobs);
        let patches: Vec<Patch> = std::thread::scope(|threads| {
            let (module, build) = (&module, &build);
            let spawn = |jobs| threads.spawn(move || patch(module, |fork| build(fork, jobs)));
            let running: Vec<_> = jobs.chunks(chunk).map(spawn).collect();
            running.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        for patch in patches {
            module.apply(patch).unwrap();
        }
        prop_assert_eq!(module.verify(), Ok(()));
        let text = module.to_string();
        prop_assert_eq!(&text, &serial.to_string());
        prop_assert_eq!(Module::parse(&text).unwrap().to_string(), text);
    }
}

#[test]
fn a_fork_is_a_whole_module_and_can_be_forked() {
    let (mut module, functions, file) = declared(2);
    let (before, mut serial) = (module.to_string(), module.clone());
    let steps = [(0, 1), (3, 2), (1, 2)];
    functions.iter().for_each(|&function| define(&mut serial, function, file, &steps));

    let mut fork = module.fork();
    define(&mut fork, functions[0], file, &steps);
    let inner = patch(&fork, |inner| define(inner, functions[1], file, &steps));
    fork.apply(inner).unwrap();
    assert_eq!((fork.verify(), fork.to_string()), (Ok(()), serial.to_string()));
    assert_eq!(module.to_string(), before);
    let outer = fork.finish();
    module.apply(outer).unwrap();
    assert_eq!(module.to_string(), serial.to_string());
}

#[test]
fn the_renumbering_tells_what_the_ids_of_a_fork_have_become() {
    let (mut module, ..) = declared(1);
    let mut made = Vec::new();
    let patches = [7, 9].map(|length| {
        patch(&module, |fork| {
            let ty = fork.types_mut().intern(Aggregate::Array(Type::I8, length)).unwrap();
            let data = Data::constant(&[0][..], 1);
            made.push((ty, fork.declare_data("table", Linkage::Local, data).unwrap()));
        })
    });
    assert_eq!(made[0], made[1]);
    let [_, ids] = patches.map(|patch| module.apply(patch).unwrap());
    assert_eq!(module.type_name(ids.ty(made[1].0)), "[9 x i8]");
    assert_eq!(module.name(ids.symbol(made[1].1)), "table.2");
}

#[test]
fn a_body_is_replaced_only_on_purpose() {
    let (mut module, functions, file) = declared(1);
    let [first, second] =
        [(); 2].map(|()| patch(&module, |fork| define(fork, functions[0], file, &[(0, 0)])));
    module.apply(first).unwrap();
    let before = module.to_string();
    assert_eq!(module.apply(second).unwrap_err().to_string(), "@f0 is defined twice");

    let mut unfinished = FunctionBuilder::replace(&mut module, functions[0]);
    unfinished.iconst(Type::I32, 1);
    assert!(unfinished.finish().is_err());
    assert_eq!(module.to_string(), before);

    let replacement = patch(&module, |fork| {
        let mut builder = FunctionBuilder::replace(fork, functions[0]);
        builder.instruction(mirl_ir::Opcode::Trap, &[]);
        builder.finish().unwrap();
    });
    module.apply(replacement).unwrap();
    assert!(module.to_string().contains("@f0() {\nblock0:\n  trap\n}"), "{module}");
}

#[test]
fn what_a_fork_changes_arrives_unless_it_conflicts() {
    let (mut module, functions, _) = declared(1);
    let record = module.debug_mut().struct_type("record", Some(4));
    let [first, same, other] = ["a", "a", "b"].map(|name| {
        patch(&module, |fork| fork.declaration_mut(functions[0]).export_name = Some(name.into()))
    });
    let [member, rival] = ["x", "y"].map(|name| {
        patch(&module, |fork| {
            let int = fork.debug_mut().base_type("int", Encoding::Signed, 4);
            fork.debug_mut().add_member(record, Member::new(name, int, 0));
            fork.add_custom_section(name, vec![1]);
        })
    });
    for patch in [first, same, member] {
        module.apply(patch).unwrap();
    }
    let text = module.to_string();
    assert!(
        ["export_name \"a\"", "\"x\" !type1", "section \"x\""]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    for patch in [other, rival] {
        assert!(matches!(module.apply(patch), Err(MergeError::Conflict(_))));
    }
    assert_eq!(module.to_string(), text);
}

#[test]
fn a_patch_fits_only_its_own_module() {
    let (module, ..) = declared(1);
    let outcome = declared(1).0.apply(patch(&module, |_| ()));
    assert!(matches!(outcome, Err(MergeError::ForeignPatch)));
}

#[test]
fn the_tags_of_forks_are_renumbered_in_handlers_too() {
    let (mut module, functions, _) = declared(2);
    let define = |module: &mut Module, position: usize| {
        let ty = module.types_mut().intern(Aggregate::Array(Type::I16, position as u64)).unwrap();
        let tag =
            module.declare_tag(&format!("t{position}"), Linkage::Local, Tag::new([ty])).unwrap();
        let mut b = FunctionBuilder::new(module, functions[position]);
        let (handler, payload) = (b.create_handler(Catch::Tag(tag)), b.any(ty));
        b.push_handlers(&[handler]);
        b.throw(tag, &[payload]);
        b.switch_to_block(handler);
        b.ret(&[]);
        b.finish().unwrap();
    };
    let mut alone = module.clone();
    let patches = [0, 1].map(|position| {
        define(&mut alone, position);
        let mut fork = module.fork();
        define(&mut fork, position);
        fork.finish()
    });
    patches.into_iter().for_each(|patch| _ = module.apply(patch).unwrap());
    assert_eq!((module.verify(), module.to_string()), (Ok(()), alone.to_string()));
}
