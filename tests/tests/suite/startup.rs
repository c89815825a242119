//! What runs before and after the exports of a module.

use mirl::{Options, Target};
use mirl_tests::{Case, Runner};
use wasmtime::Caller;

/// `read` gives how often the constructor has run, plus ten for each flush and a hundred for each exit.
const COUNTING: &str = "mirl 1
data @count align 4 = zeros 4
func @add(%n: i32) {
  %old = load volatile i32 @count
  %new = add %old, %n
  store volatile @count, %new
  ret
}
func @construct() {
  call @add(1)
  ret
}
constructor @construct
export func @read() -> i32 {
  %count = load volatile i32 @count
  ret %count
}
";
const COMMAND: &str = "export func @_start() {\n  ret\n}\n";
const C_LIBRARY: &str = "
export hidden func @__towrite() retained {
  ret
}
export hidden func @fflush(%stream: ptr) -> i32 {
  call @add(10)
  ret 0
}
export hidden func @__wasm_call_dtors() {
  call @add(100)
  ret
}
";

fn read(runner: &mut Runner) -> i32 {
    runner.call("read", &[]).unwrap()[0].unwrap_i32()
}

#[test]
fn constructors_run_once_whichever_export_of_a_command_comes_first() {
    let case = Case::parse(&[COUNTING, COMMAND].concat());
    for row in ["wasm32", "wasm64", "wasm32-wasip1-threads"] {
        let mut runner =
            Runner::new(&case.compile(Options::new().target(Target::named(row).unwrap())));
        assert_eq!([read(&mut runner), read(&mut runner)], [1, 1]);
        runner.call("_start", &[]).unwrap();
        assert_eq!(read(&mut runner), 1);
    }
}

#[test]
fn an_export_is_followed_by_a_flush_and_only_the_command_by_destructors() {
    let mut runner =
        Runner::new(&Case::parse(&[COUNTING, COMMAND, C_LIBRARY].concat()).compile(Options::new()));
    assert_eq!([read(&mut runner), read(&mut runner)], [1, 11]);
    runner.call("_start", &[]).unwrap();
    assert_eq!(read(&mut runner), 121);
}

#[test]
fn a_constructor_may_call_a_host_that_calls_back() {
    let directly = "call @host()";
    let through_a_pointer = "%callee = load volatile ptr @pointer\ncall_indirect %callee() : ()";
    for call in [directly, through_a_pointer] {
        let text = COUNTING.replace("call @add(1)", &format!("call @add(1)\n{call}"));
        let text = text + "import func @host()\ndata @pointer align 4 = @host\n";
        let wasm = Case::parse(&text).compile(Options::new());
        assert!(!wasmprinter::print_bytes(&wasm).unwrap().contains("(start"));
        let mut runner = Runner::with_imports(&wasm, |linker, _| {
            let host = |mut caller: Caller<'_, _>| {
                let read = caller.get_export("read").unwrap().into_func().unwrap();
                assert_eq!(
                    read.typed::<(), i32>(&caller).unwrap().call(&mut caller, ()).unwrap(),
                    1
                );
            };
            linker.func_wrap("env", "host", host).unwrap();
        });
        assert_eq!(read(&mut runner), 1);
    }
}

#[test]
fn constructors_that_need_no_host_cost_the_exports_nothing() {
    let wasm = Case::parse(&format!("{COUNTING}import func @host()\nexport data @p = @host\n"))
        .compile(Options::new());
    let wat = wasmprinter::print_bytes(&wasm).unwrap();
    assert!(wat.contains("(start") && wat.contains(r#"(export "read" (func $read))"#), "{wat}");
}
