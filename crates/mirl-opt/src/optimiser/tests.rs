//! The contract of a pass: what it leaves verifies, and it says truthfully whether it changed anything.

use mirl_ir::{Module, Target, Type};

use super::*;
use crate::function::Functions;
use crate::interprocedural::ModuleSummary;

/// Each pass finds something to do here, once those before it have run.
const BUSY: &str = include_str!("busy.mirl");

/// Gives `test` an optimiser that holds `@f` of `BUSY`.
fn with_function(test: impl FnOnce(&mut Optimiser<'_>, Interprocedural<'_>)) {
    let module = Module::parse(BUSY).unwrap();
    let cx = Context::new(&module, &Target::named("wasm32").unwrap(), Goal::Speed);
    let mut optimiser = Optimiser::new(&cx, &Pipeline::new(Goal::Speed).verify_each(true), &[]);
    let (mut functions, mut verifier) = (Functions::new(), Verifier::new());
    for symbol in module.defined_functions() {
        let verified = verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap();
        functions[symbol] = Some(optimiser.admit(verified).into());
    }
    let (own, summary) =
        (module.find("f").unwrap(), ModuleSummary::new(&module, &functions, |_| false));
    optimiser.start(module.stored_body(own).unwrap().clone());
    optimiser.check(Pass::Sweep, own, true).unwrap();
    test(
        &mut optimiser,
        Interprocedural {
            own,
            functions: &functions,
            summary: &summary,
            asked: &RefCell::default(),
        },
    );
}

#[test]
fn each_pass_says_changed_while_it_has_work_and_not_after() {
    with_function(|optimiser, ipo| {
        for &pass in Pass::ALL {
            let mut run = |_: &u32| {
                let has_changed = optimiser.apply(pass, ipo).unwrap();
                // The first passes must leave `simplify` and `sweep` something to do in their own turns.
                use Pass::{Inline, Promote, Simplify, Split, Sweep};
                let tidies =
                    has_changed && !matches!(pass, Inline | Split | Promote | Simplify | Sweep);
                for tidy in [Simplify, Sweep].into_iter().filter(|_| tidies) {
                    optimiser.apply(tidy, ipo).unwrap();
                }
                has_changed
            };
            let rounds = (0..5).take_while(&mut run).count();
            assert!((1..5).contains(&rounds), "{pass:?} says `changed` {rounds} times");
        }
    });
}

#[test]
fn a_pass_that_leaves_invalid_ir_is_named() {
    with_function(|optimiser, ipo| {
        let body = &mut optimiser.work.body;
        body.set_type(body.insts(body.entry())[0], Type::I64);
        let error = optimiser.check(Pass::Hoist, ipo.own, true).unwrap_err().to_string();
        assert!(error.starts_with("the pass `hoist` has left invalid IR"), "{error}");
    });
}

#[test]
fn a_pass_that_hides_a_change_is_named() {
    with_function(|optimiser, ipo| {
        let body = &mut optimiser.work.body;
        let (call, other) = (body.insts(body.entry())[0], body.constant(Type::I32, 9));
        body.operands_mut(call)[0] = other;
        let error = optimiser.check(Pass::Sink, ipo.own, false).unwrap_err();
        assert_eq!(error, OptError::SilentChange { pass: "sink", function: "f".into() });
    });
}
