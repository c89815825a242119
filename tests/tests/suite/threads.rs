//! What a row states about threads decides what atomics and thread-locals become.

use std::thread;

use mirl::{Error, Features, Options, Target, Unsupported};
use mirl_tests::{Case, Runner, Val, engine};
use wasmtime::{MemoryType, SharedMemory};

const ATOMIC: &str = "mirl 1
data @counter align 4 = [i32 40]
export func @f() -> i32 {
entry:
  atomic.add @counter, i32 2
  fence
  %now = load atomic i32 @counter
  ret %now
}
; run: f() = 42
; run: f() = 44
";

const THREAD_LOCAL: &str = "mirl 1
data @mine thread_local align 4 = [i32 7]
export func @f() -> i32 {
entry:
  %old = load i32 @mine
  %new = add %old, 1
  store @mine, %new
  ret %new
}
; run: f() = 8
; run: f() = 9
";

fn with_atomics(row: &str) -> Target {
    let target = Target::named(row).unwrap();
    target.clone().with_features(target.features() | Features::ATOMICS)
}

/// Runs a case, and gives its WAT.
fn run(text: &str, target: &Target) -> String {
    let case = Case::parse(text);
    let wasm = case.compile(Options::new().target(target.clone()));
    case.assert_behaviour(&wasm);
    case.checked_wat(&wasm)
}

fn refusal(text: &str, target: &Target) -> (String, Unsupported) {
    match mirl::compile(Case::parse(text).module(), &Options::new().target(target.clone())) {
        Err(Error::Unsupported(error)) => (error.name().to_owned(), error.cause().clone()),
        other => panic!("it is not refused: {other:?}"),
    }
}

#[test]
fn with_one_thread_everything_is_plain() {
    for row in ["wasm32", "wasm64", "wasm32-wasip1"] {
        for text in [ATOMIC, THREAD_LOCAL] {
            let wat = run(text, &Target::named(row).unwrap());
            assert!(["atomic.", "shared", "__tls_base"].iter().all(|word| !wat.contains(word)));
        }
    }
}

#[test]
fn with_one_thread_nobody_is_woken_and_a_wait_traps() {
    let text = "mirl 1
export func @notify(%at: ptr) -> i32 {
entry:
  %woken = atomic.notify %at, 1
  ret %woken
}
export func @wait(%at: ptr) {
entry:
  atomic.wait %at, i32 0, i64 -1
  ret
}
; run: notify(8) = 0
; run: wait(8) = trap
";
    run(text, &Target::named("wasm32").unwrap());
}

#[test]
fn with_threads_and_a_model_everything_is_real() {
    let target = Target::named("wasm32-wasip1-threads").unwrap();
    let wat = run(ATOMIC, &target);
    for part in ["i32.atomic.rmw.add", "atomic.fence", "i32.atomic.load", "shared", "memory.init"] {
        assert!(wat.contains(part), "{part}\n{wat}");
    }
    assert!(run(THREAD_LOCAL, &target).contains("global.get $__tls_base"));
}

#[test]
fn with_threads_and_no_model_a_thread_local_is_refused() {
    let row = include_str!("../../../crates/mirl-ir/targets/wasm32-wasip1-threads.ron");
    let target = Target::from_ron(&row.replace("[LocalExec]", "[]")).unwrap();
    assert!(run(ATOMIC, &target).contains("i32.atomic.rmw.add"));
    assert_eq!(refusal(THREAD_LOCAL, &target), ("mine".into(), Unsupported::NoThreadLocalModel));
}

#[test]
fn with_atomics_every_built_in_row_has_thread_locals() {
    for target in ["wasm32", "wasm32-wasip1", "wasm64"].map(with_atomics) {
        assert!(run(THREAD_LOCAL, &target).contains("global.get $__tls_base"));
    }
}

#[test]
fn a_row_without_an_address_model_refuses_atomics_whatever_its_name() {
    let row = include_str!("../../../crates/mirl-ir/targets/wasm32-wasip1-threads.ron");
    let target = Target::from_ron(&row.replace("address_model:", "//")).unwrap();
    assert_eq!(refusal(ATOMIC, &target), ("f".into(), Unsupported::ThreadsUnstated));
    assert_eq!(refusal(THREAD_LOCAL, &target), ("mine".into(), Unsupported::ThreadsUnstated));
}

/// No function has a frame, so the threads need no stacks of their own.
const WORKERS: &str = r#"mirl 1
target "wasm32-wasip1-threads"

data @total align 8 = [i64 1000]
data @finished align 4 = [i32 0]
data @mine thread_local align 4 = [i32 7]
data @blocks align 16 = [zeros 1024]

export func @block(%thread: i32) -> ptr {
entry:
  %offset = mul %thread, 64
  %block = ptr.add @blocks, %offset
  ret %block
}

export func @work(%rounds: i32) -> i32 {
entry:
  br loop(%rounds)
loop(%left: i32):
  atomic.add @total, i64 1
  %old = load volatile i32 @mine
  %new = add %old, 1
  store volatile @mine, %new
  %fewer = sub %left, 1
  %goes_on = icmp.ne %fewer, 0
  br_if %goes_on, loop(%fewer), done
done:
  atomic.add @finished, i32 1
  atomic.notify @finished, 1
  ret %new
}

export func @await(%threads: i32) -> (i64, i32) {
entry:
  br look
look:
  %finished = load atomic i32 @finished
  %is_over = icmp.eq %finished, %threads
  br_if %is_over, done, sleep
sleep:
  %outcome = atomic.wait @finished, %finished, i64 60_000_000_000
  %timed_out = icmp.eq %outcome, 2
  trap_if %timed_out
  br look
done:
  %total = load atomic i64 @total
  %mine = load i32 @mine
  ret %total, %mine
}
"#;

#[test]
fn threads_share_a_counter_and_keep_their_own_thread_locals() {
    let wasm = Case::parse(WORKERS).compile(Options::new());
    let memory = SharedMemory::new(engine(), MemoryType::shared(32, 1 << 16)).unwrap();
    let instantiate = || {
        Runner::with_imports(&wasm, |linker, store| {
            linker.define(store, "env", "memory", memory.clone()).unwrap();
        })
    };
    let work = |thread: i32| {
        let mut worker = instantiate();
        let block = worker.call("block", &[Val::I32(thread)]).unwrap();
        worker.call("__wasm_init_tls", &block).unwrap();
        let mine = worker.call("work", &[Val::I32(thread * 100_000)]).unwrap();
        assert_eq!(mine[0].i32(), Some(7 + thread * 100_000));
    };
    let mut main = instantiate();
    assert_eq!(main.global("__tls_size").i32(), Some(4));
    // This changes the main thread's copy, which must not be the pattern for the others.
    main.call("work", &[Val::I32(5)]).unwrap();
    let results = thread::scope(|scope| {
        for thread in 1..=4 {
            scope.spawn(move || work(thread));
        }
        main.call("await", &[Val::I32(5)]).unwrap()
    });
    assert_eq!((results[0].i64(), results[1].i32()), (Some(1_001_005), Some(12)));
}
