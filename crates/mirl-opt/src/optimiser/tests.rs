//! The contract of a pass: what it leaves verifies, and it says truthfully whether it changed anything.

use mirl_ir::{Module, Target, Type};

use super::*;
use crate::function::Functions;
use crate::interprocedural::ModuleSummary;
use crate::work::Goal;

/// Each pass finds something to do here, once those before it have run.
const BUSY: &str = "mirl 1
    import func @use(ptr)
    func @small(%x: i32) -> i32 {
      ret %x
    }
    export func @f(%n: i32, %c: i1) -> i32 {
      %cell = slot i32
      %a = slot i32
      %b = slot i32
    entry:
      %same = call @small(%n)
      store %cell, %same
      %loaded = load i32 %cell
      %limit = add %loaded, 0
      %unused = mul %n, %n
      %late = xor %n, 5
      lifetime.start %a
      call @use(%a)
      lifetime.end %a
      lifetime.start %b
      call @use(%b)
      lifetime.end %b
      br_if %c, yes, merge(false)
    yes:
      call @use(ptr 0)
      br merge(true)
    merge(%was: i1):
      br_if %was, other, short(i32 0)
    other:
      ret %late
    short(%turn: i32):
      call @use(ptr 1)
      %next_turn = add %turn, 1
      %again = icmp.ult %next_turn, 2
      br_if %again, short(%next_turn), test(i32 0)
    test(%i: i32):
      %more = icmp.ult %i, %limit
      br_if %more, body, done
    body:
      %step = mul %n, 3
      %next = add %i, %step
      br test(%next)
    done:
      %wide = zext %i to i64
      %known = is_constant %wide
      %result = select %known, i32 7, %i
      ret %result
    }";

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
    let (own, summary) = (module.find("f").unwrap(), ModuleSummary::new(&module, &functions));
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
            let rounds = (0..5).take_while(|_| optimiser.apply(pass, ipo).unwrap()).count();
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
