//! Secrets that travel with an exception, or in the memory that one leaves behind. Each leak has a clean twin.

use mirl::ct::Cause;
use mirl::ct::Verdict::{self, Clean, Leak, Unread};

use super::cases::{assert_clean, assert_leaks, case, steered};
use super::surroundings;

const TAGS: &str = r#"features ["exception-handling", "multivalue", "reference-types"]
    tag @one(i32) | tag @two(i32, i32) | tag @other(i32)"#;
/// Throws both of its parameters, from two calls down.
const THROWER: &str = "func @inner(%a: i32, %b: i32) inline never { | throw @two(%a, %b) | }
    func @outer(%a: i32, %b: i32) inline never { | call @inner(%a, %b) | ret | }";
/// Leaks `%x`.
const DIVIDE: &str = "%quotient = udiv 1000, %x | ret %quotient | }";

/// `text` has `SOURCE` where a secret makes it leak by `%x`, and a public value does not.
fn assert_twins(text: &str, others: &str) {
    let twin = |source| steered(&text.replace("SOURCE", source), &format!("{TAGS} | {others}"));
    assert_leaks(&twin("%s"), &Cause::Address);
    assert_clean(&twin("%n"));
}

#[track_caller]
fn assert_verdict(expected: Verdict, parts: &[&str]) {
    surroundings::assert_verdict(expected, &[&[TAGS], parts].concat());
}

#[test]
fn each_value_of_a_payload_keeps_its_secrecy() {
    assert_twins("throw @two(%s, SOURCE) [@two: use(payload 1)] | use(%x: i32):", "");
    let direct = "invoke @outer(%s, SOURCE), use(0) [@one: use(%s), @two: use(payload 1), all: use(%s)] | use(%x: i32):";
    assert_twins(direct, THROWER);
    let indirect = "invoke_indirect @outer(SOURCE, %s) : (i32, i32), use(0) [@two: use(payload 0)] | use(%x: i32):";
    assert_twins(indirect, THROWER);
}

#[test]
fn a_handler_sees_memory_as_it_was_at_any_throw() {
    let callee = "func @g(%at: ptr, %n: i32, %v: i32) inline never { | store %at, %v
        %fails = icmp.ne %n, 0 | br_if %fails, bad, good | bad: | throw @one(0) | good: | store %at, i32 0 | ret | }
        func @through(%at: ptr, %n: i32, %v: i32) inline never { | call @g(%at, %n, %v) | store %at, i32 0 | ret | }";
    let call = "%cell = slot i32 | entry: | invoke @through(%cell, %n, SOURCE)";
    assert_twins(&format!("{call}, use [all: use] | use: | %x = load i32 %cell"), callee);
    let wiped = format!("{call}, use [all: end] | end: | ret 1 | use: | %x = load i32 %cell");
    assert_clean(&steered(&wiped.replace("SOURCE", "%s"), &format!("{TAGS} | {callee}")));
}

#[test]
fn a_handler_may_head_a_loop() {
    let text = "br again(0, 0, 0) | again(%turn: i32, %x: i32, %y: i32): | %next = add %turn, 1
        %goes_on = icmp.ult %turn, 2 | br_if %goes_on, call, use
        call: | invoke @outer(%next, SOURCE), use [@two: again(payload 0, %y, payload 1)] | use:";
    assert_twins(text, THROWER);
}

#[test]
fn choosing_an_exception_by_a_secret_is_a_branch() {
    let text = "throw @one(1) [all: first(exception)] | first(%a: exn): | throw @other(2) [all: second(exception)]
        second(%b: exn): | %c = icmp.eq %s, 0 | %e = select %c, %a, %b
        throw_ref %e [@one: done(1), all: done(2)] | done(%r: i32): | ret %r";
    assert_leaks(&case(&format!("{text} || {TAGS}")), &Cause::Branch);
    assert_clean(&case(&format!("{} || {TAGS}", text.replace("%s", "%n"))));

    let given = "export func @f(%e: exn) constant_time [0] { | throw_ref %e | }";
    assert_verdict(Unread, &[given]);
    assert_verdict(Clean, &[&given.replace("[0]", "")]);
}

#[test]
fn a_reference_carries_its_payload() {
    let cleanup = "func @guarded(%a: i32) inline never { | invoke @outer(%a, 0), done [all: cleanup(exception)]
        cleanup(%e: exn): | barrier | throw_ref %e | done: | ret | }";
    let caller = "export func @f(%k: i32) -> i32 constant_time [0] {
        invoke @guarded(%k), use(1) [@two: use(payload 0)] | use(%x: i32):";
    assert_verdict(Unread, &[THROWER, cleanup, caller, DIVIDE]);
    assert_verdict(Clean, &[THROWER, cleanup, caller, "ret %x | }"]);
    assert_verdict(Clean, &[THROWER, cleanup, &caller.replace("[0]", ""), DIVIDE]);

    let shown = "import func @show(exn) | export func @f(%k: i32) constant_time [0] {
        throw @one(%k) [all: caught(exception)] | caught(%e: exn): | call @show(%e) | ret | }";
    assert_verdict(Unread, &[shown]);
    assert_verdict(Clean, &[&shown.replace("@one(%k)", "@one(1)")]);
}

#[test]
fn an_import_may_throw() {
    let head = "import func @log() | export func @f(%k: i32) -> i32 constant_time [0] {
        %cell = slot i32 | entry: | store volatile %cell, %k | invoke @log(), wipe [all: use]
        wipe: | store volatile %cell, i32 1 | br use | use: | %x = load i32 %cell";
    assert_verdict(Leak, &[head, DIVIDE]);
    assert_verdict(Clean, &[&head.replace("all: use", "all: wipe"), DIVIDE]);
}

#[test]
fn the_host_may_give_two_imports_one_tag() {
    let head = "export func @f(%k: i32) -> i32 constant_time [0] { | throw @a(%k) [@b: use(payload 0)] | use(%x: i32):";
    assert_verdict(Unread, &["import tag @a(i32) | import tag @b(i32)", head, DIVIDE]);
    assert_verdict(Clean, &["tag @a(i32) | import tag @b(i32)", head, DIVIDE]);
}

#[test]
fn what_a_throw_leaves_in_a_global_is_there_for_the_next_call() {
    let reader = "data @kept align 4 = zeros 4 | export func @g() -> i32 constant_time { | %x = load i32 @kept";
    let writer =
        "export func @f(%k: i32) constant_time [0] { | store @kept, %k | throw @one(0) | }";
    assert_verdict(Leak, &[reader, DIVIDE, writer]);
    assert_verdict(
        Clean,
        &[reader, DIVIDE, &writer.replace("throw", "store @kept, i32 1 | throw")],
    );
}

#[test]
fn unmarked_code_passes_on_what_it_catches() {
    let source = "data @key secret align 4 = zeros 4
        export func @source() inline never { | %k = load i32 @key | throw @one(%k) | }";
    let user = "func @use(%x: i32) -> i32 constant_time {";
    let caller = "export func @main() -> i32 { | invoke @source(), on(1) [@one: on(payload 0)]
        on(%got: i32): | %r = call @use(%got) | ret %r | }";
    assert_verdict(Leak, &[source, user, DIVIDE, caller]);
    assert_verdict(Clean, &[&source.replace("secret", ""), user, DIVIDE, caller]);
}
