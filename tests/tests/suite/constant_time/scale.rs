//! Large modules. The check's budget is linear in their size, so a cost that is quadratic shows in the verdict.

use mirl::Module;
use mirl::ct::Verdict;

use super::check;

fn verdict(parts: &[&str]) -> Verdict {
    check(&Module::parse(&format!("mirl 1\n{}", parts.concat().replace('|', "\n"))).unwrap())
        .verdict()
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Each function takes the secret one global further, against the order in which they are checked.
#[test]
fn only_the_functions_that_a_secret_gets_to_are_checked_again() {
    const COUNT: usize = 4000;
    let steps = each(COUNT, |n| {
        format!(
            "data @g{n} align 4 = zeros 4 | export func @f{n}() constant_time {{ | %v = load i32 @g{} | store @g{n}, %v | ret | }} |",
            n + 1
        )
    });
    let last = "export func @last() -> i32 constant_time { | %v = load i32 @g0 | %q = udiv 1, %v | ret %q | } |";
    let key = format!("data @g{COUNT} secret align 4 = zeros 4");
    assert_eq!(verdict(&[last, &steps, &key]), Verdict::Leak);
}

/// Each level calls the next in two new contexts, so to follow them all would never end.
#[test]
fn a_long_computation_in_a_caller_is_passed_by() {
    const DEPTH: usize = 40;
    let levels = each(DEPTH, |n| {
        format!(
            "func @g{n}(%k: i64, %i: i64) -> i64 {{ | %l = shl %i, 1 | %r = add %l, 1 | %a = call @g{0}(%k, %l) | %b = call @g{0}(%a, %r) | ret %b | }} |",
            n + 1
        )
    });
    let last = format!("func @g{DEPTH}(%k: i64, %i: i64) -> i64 {{ | ret %k | }} |");
    let f = "data @key secret align 8 = zeros 8 | func @f(%x: i64) -> i64 constant_time { | %q = udiv 1, %x | ret %q | } |";
    let main = |passed| {
        format!(
            "export func @main(%n: i64) -> i64 {{ | %k = load i64 @key | %h = call @g0(%k, 0) | %r = call @f({passed}) | ret %r | }}"
        )
    };
    assert_eq!(verdict(&[&levels, &last, f, &main("%n")]), Verdict::Clean);
    assert_eq!(verdict(&[&levels, &last, f, &main("%h")]), Verdict::Unread);
}

#[test]
fn a_table_of_pointers_is_read_in_one_go() {
    const COUNT: usize = 20_000;
    let entries = each(COUNT, |n| format!("data @g{n} align 4 = zeros 4 |"));
    let names = each(COUNT, |n| format!("@g{n}, "));
    let table = format!("data @table align 4 = [{names} null] |");
    let f = "export func @f(%i: i32, %k: i32) constant_time [1] { | %at = ptr.add @table, %i | %p = load ptr %at | %v = load i32 %p | %w = xor %v, %k | store %p, %w | ret | }";
    assert_eq!(verdict(&[&entries, &table.replace("align", "readonly align"), f]), Verdict::Clean);
    let divides = "export func @f(%i: i32) -> i32 constant_time { | %at = ptr.add @table, %i | %p = load ptr %at | %v = load i32 %p | %q = udiv 1, %v | ret %q | }";
    assert_eq!(
        verdict(&[&entries.replacen("align", "secret align", 1), &table, divides]),
        Verdict::Unread
    );
    let moved = "export func @f(%i: i32, %j: i32) constant_time { | %at = ptr.add @table, %i | %p = load ptr %at | %to = ptr.add @table, %j | store %to, %p | ret | }";
    assert_eq!(verdict(&[&entries, &table, moved]), Verdict::Clean);
}
