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

#[test]
fn a_table_of_pointers_is_read_in_one_go() {
    const COUNT: usize = 20_000;
    let entries = each(COUNT, |n| format!("data @g{n} align 4 = zeros 4 |"));
    let names = each(COUNT, |n| format!("@g{n}, "));
    let table = format!("data @table align 4 = [{names} null] |");
    let f = "export func @f(%i: i32, %k: i32) constant_time [1] { | %at = ptr.add @table, %i | %p = load ptr %at | %v = load i32 %p | %w = xor %v, %k | store %p, %w | ret | }";
    assert_eq!(verdict(&[&entries, &table.replace("align", "readonly align"), f]), Verdict::Clean);
    let moved = "export func @f(%i: i32, %j: i32) constant_time { | %at = ptr.add @table, %i | %p = load ptr %at | %to = ptr.add @table, %j | store %to, %p | ret | }";
    assert_eq!(verdict(&[&entries, &table, moved]), Verdict::Clean);
}
