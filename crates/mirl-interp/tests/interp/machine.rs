//! Whole modules: the host, the limits, and what is refused.

use mirl_interp::{Bits, Error, Interpreter, Trap};
use mirl_ir::{Module, Target};

fn parse(text: &str) -> Module {
    Module::parse(&format!("mirl 1\n{text}")).unwrap()
}

fn start(module: &Module) -> Result<Interpreter<'_>, Error> {
    Interpreter::new(module, &Target::named("wasm32").unwrap())
}

fn trap(outcome: Result<Vec<Bits>, Error>) -> Trap {
    match outcome {
        Err(Error::Trapped { trap, .. }) => trap,
        other => panic!("{other:?} is no trap"),
    }
}

#[test]
fn the_host_sees_arguments_and_memory_after_the_constructors() {
    let module = parse(
        "import func @peek(ptr, ...) -> i8
        data @text = \"ab\"
        func @init() {
          store @text + 1, i8 40
          ret
        }
        constructor @init
        func @f() -> i8 {
          %byte = call @peek(@text + 1, i32 258)
          ret %byte
        }",
    );
    assert_eq!(trap(start(&module).unwrap().call("f", &[])), Trap::Host("peek".into()));
    let mut hosted = start(&module).unwrap().with_host(|call| {
        let byte = call.memory[call.arguments[0].low_u64() as usize];
        Some(vec![(u64::from(byte) + call.arguments[1].low_u64()).into()])
    });
    assert_eq!(hosted.call("f", &[]).unwrap(), [42.into()]);
}

#[test]
fn endless_recursion_ends_in_a_trap() {
    let module = parse(
        "func @nested() {
          call @nested()
          ret
        }
        func @jumping() {
          call musttail @jumping()
          ret
        }",
    );
    let mut interpreter = start(&module).unwrap();
    interpreter.set_fuel(250_000);
    assert_eq!(trap(interpreter.call("nested", &[])), Trap::StackExhausted);
    assert_eq!(trap(interpreter.call("jumping", &[])), Trap::OutOfFuel);
}

#[test]
fn an_indirect_call_needs_only_the_machine_type() {
    let module = parse(
        "func @same(%x: i32) -> i32 {
          ret %x
        }
        func @narrow() -> i16 {
          %x = call_indirect @same(-2) : (i8 sext) -> i16
          ret %x
        }
        func @wide() {
          call_indirect @same(1) : (i64) -> i32
          ret
        }",
    );
    let mut interpreter = start(&module).unwrap();
    assert_eq!(interpreter.call("narrow", &[]).unwrap(), [0xfffe.into()]);
    assert_eq!(trap(interpreter.call("wide", &[])), Trap::CallType("same".into()));
}

#[test]
fn what_cannot_run_is_refused_by_name() {
    let refusal = |text, name| {
        start(&parse(text)).and_then(|mut it| it.call(name, &[])).unwrap_err().to_string()
    };
    assert_eq!(
        refusal("import data @x", "f"),
        "`x` is imported, but only functions and tags can be"
    );
    assert_eq!(
        refusal("data @x = zeros 2000000000", "f"),
        "`x` does not fit in the interpreter's memory"
    );
    assert_eq!(refusal("var @x: i32 = 0", "x"), "no function is called `x`");
    assert_eq!(refusal("import func @f(i8)", "f"), "0 arguments were given, expected 1");
}

#[test]
fn errors_can_be_passed_on() {
    fn is_error<E: std::error::Error + Send + Sync + 'static>(error: E) -> String {
        error.to_string()
    }
    assert_eq!(is_error(Trap::OutOfFuel), "out of fuel");
    let invalid = parse("func @f() -> i8 {\nret i16 1\n}");
    assert_eq!(is_error(start(&invalid).unwrap_err()), is_error(invalid.verify().unwrap_err()));
}

#[test]
fn an_exception_that_is_not_caught_is_an_outcome() {
    let module = parse(
        "import tag @error(i8, i64)
        tag @other()
        func @fail() {
          throw @error(-1, 7)
        }
        func @f() {
          invoke @fail(), done [@other: done, all: cleanup(exception)]
        cleanup(%caught: exn):
          throw_ref %caught
        done:
          ret
        }
        func @arbitrary() {
          throw_ref any [all: done]
        done:
          ret
        }",
    );
    let mut interpreter = start(&module).unwrap();
    let Err(Error::Uncaught { tag, payload, .. }) = interpreter.call("f", &[]) else { panic!() };
    assert_eq!((tag.as_str(), payload), ("error", vec![255.into(), 7.into()]));
    assert_eq!(trap(interpreter.call("arbitrary", &[])), Trap::NoException);
}

#[test]
fn only_a_forced_exception_may_leave_what_is_nothrow() {
    let text = "tag @error() FORCED
        func @fail() {
          throw @error()
        }
        func @promising() nothrow {
          call musttail @fail()
          ret
        }
        func @by_function() {
          invoke @promising(), done [@error: done]
        done:
          ret
        }
        func @by_call() {
          invoke nothrow @fail(), done [@error: done]
        done:
          ret
        }";
    let [plain, forced] = ["", "forced"].map(|word| parse(&text.replace("FORCED", word)));
    for name in ["by_function", "by_call"] {
        assert_eq!(trap(start(&plain).unwrap().call(name, &[])), Trap::Nothrow);
        assert_eq!(start(&forced).unwrap().call(name, &[]).unwrap(), []);
    }
}

#[test]
fn a_handler_finds_the_stack_as_it_was_at_the_call() {
    let module = parse(
        "tag @error()
        func @dive() {
          %room = stack.alloc 64
          throw @error()
        }
        func @f() -> i1 {
          %room = stack.alloc 32
          %before = stack.save
          invoke @dive(), done [all: done]
        done:
          %after = stack.save
          %is_same = icmp.eq %before, %after
          ret %is_same
        }",
    );
    assert_eq!(start(&module).unwrap().call("f", &[]).unwrap(), [1.into()]);
}
