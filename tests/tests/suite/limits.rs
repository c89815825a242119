//! Large and awkward inputs: they compile on a small stack, or are refused by name.

use std::fmt::Write;

use mirl::Options;
use mirl_tests::{Case, Runner, Val};

fn function(name: &str, body: &str) -> Case {
    Case::parse(&format!(
        "mirl 1\ndata @cell align 4 = [i32 1]\nexport func @{name}(%x: i32) -> i32 {{\nentry:\n{body}}}\n"
    ))
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).unwrap();
        text
    })
}

fn refusal(case: &Case) -> String {
    mirl::compile(case.module(), &Options::new()).unwrap_err().to_string()
}

/// Loads `count` values, and stores them again in reverse.
fn live_together(count: usize, tag: usize) -> String {
    repeat(count, |i| format!("%v{tag}.{i} = load volatile i32 @cell"))
        + &repeat(count, |i| format!("store volatile @cell, %v{tag}.{}", count - 1 - i))
}

#[test]
fn values_that_are_never_live_together_share_locals() {
    let case = function("many", &(repeat(60, |tag| live_together(1000, tag)) + "ret 7\n"));
    let wat = wasmprinter::print_bytes(case.compile(Options::new())).unwrap();
    assert!(wat.contains("local.set 998") && !wat.contains("local.set 1000"));
}

#[test]
fn too_many_locals_is_an_error_that_names_the_function() {
    let case = function("crowded", &(live_together(50_002, 0) + "ret 7\n"));
    assert_eq!(refusal(&case), "`crowded` needs 50001 locals, and the limit is 50000");
}

#[test]
fn too_many_parameters_is_an_error_that_names_the_function() {
    let params = repeat(501, |i| format!("%p{i}: i128,"));
    let case = Case::parse(&format!("mirl 1\nexport func @wide({params}) {{\nentry:\nret\n}}\n"));
    assert_eq!(refusal(&case), "`wide` needs 1002 parameters, and the limit is 1000");
}

#[test]
fn too_much_code_is_an_error_that_names_the_function() {
    let copy = |i| format!("%v{i} = load volatile <4096 x i8> @cell\nstore volatile @cell, %v{i}");
    let message = refusal(&function("long", &(repeat(90, copy) + "ret 7\n")));
    assert!(
        message.starts_with("`long` needs")
            && message.ends_with("bytes of code, and the limit is 7654321"),
        "{message}"
    );
}

#[test]
fn too_large_a_frame_is_an_error_that_names_the_function() {
    let case = Case::parse(
        "mirl 1\nexport func @deep() -> ptr {\n%all = slot i64, count 0xffffffffffffffff\nentry:\nret %all\n}\n",
    );
    assert!(refusal(&case).starts_with("`deep` needs 18446744073709551615 bytes of frame"));
}

#[test]
fn deep_expressions_and_deep_nesting_need_no_deep_stack() {
    const DEPTH: usize = 20_000;
    let chain = repeat(DEPTH, |i| format!("%v{} = add %v{i}, %x", i + 1));
    let expression = function("f", &format!("%v0 = add %x, 0\n{chain}ret %v{DEPTH}\n"));
    let level = |i| {
        format!(
            "in{i}:\n%c{i} = icmp.ne %x, {i}\nbr_if %c{i}, in{}, out{}\nout{0}:\nstore volatile @cell, i32 {i}\nbr out{i}",
            i + 1,
            i + 1
        )
    };
    let nest = function(
        "f",
        &format!("br in0\n{}in{DEPTH}:\nbr out{DEPTH}\nout0:\nret 0\n", repeat(DEPTH, level)),
    );
    let compile = || [&expression, &nest].map(|case| case.compile(Options::new().threads(1)));
    let [wasm, _] = std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(256 << 10)
            .spawn_scoped(scope, compile)
            .unwrap()
            .join()
            .unwrap()
    });
    assert_eq!(
        Runner::new(&wasm).call("f", &[Val::I32(2)]).unwrap()[0].i32(),
        Some(2 * DEPTH as i32 + 2)
    );
}

/// So many values are live across so many blocks that the liveness walks run out of budget.
#[test]
fn values_survive_a_loop_when_their_ranges_are_estimated() {
    const COUNT: usize = 400;
    let values = repeat(COUNT, |i| format!("%v{i} = add %x, {i}\nstore volatile @cell, %v{i}"));
    let steps = repeat(COUNT, |i| {
        format!("b{i}:\n%c{i} = icmp.eq %turn, -{i}\nbr_if %c{i}, out(0), b{}", i + 1)
    });
    let sums = repeat(COUNT, |i| {
        format!(
            "%w{i} = mul %s{i}, 1\n%t{i} = sub %w{i}, %w{i}\n%u{i} = add %t{i}, %v{i}\n%s{} = add %u{i}, %w{i}",
            i + 1
        )
    });
    let body = format!(
        "{values}br head(3, 0)\nhead(%turn: i32, %s0: i32):\nbr b0\n{steps}b{COUNT}:\n{sums}\
         %left = sub %turn, 1\n%again = icmp.ne %left, 0\nbr_if %again, head(%left, %s{COUNT}), out(%s{COUNT})\n\
         out(%total: i32):\nret %total\n"
    );
    let wasm = function("f", &body).compile(Options::new());
    let expected = 3 * (0..COUNT as i32).map(|i| 5 + i).sum::<i32>();
    assert_eq!(Runner::new(&wasm).call("f", &[Val::I32(5)]).unwrap()[0].i32(), Some(expected));
}

#[test]
fn a_dense_switch_is_split_into_tables_that_engines_take() {
    let cases = repeat(17_000, |i| format!("{}: b{},", 3 + 4 * i, i % 3));
    let exits = repeat(4, |i| format!("b{i}:\nret {i}"));
    let wasm = function("f", &format!("switch %x, b3 [{cases}]\n{exits}")).compile(Options::new());
    let wat = wasmprinter::print_bytes(&wasm).unwrap();
    let tables = wat.lines().filter(|line| line.contains("br_table"));
    let lengths: Vec<_> = tables.map(|line| line.matches("(;").count()).collect();
    assert!(lengths.len() == 2 && (65_000..=65_520).contains(&lengths[0]), "{lengths:?}");
    let mut runner = Runner::new(&wasm);
    for i in [0, 1, 16_378, 16_379, 16_380, 16_381, 16_999] {
        let mut answer = |x| runner.call("f", &[Val::I32(x)]).unwrap()[0].unwrap_i32();
        assert_eq!((answer(3 + 4 * i), answer(4 + 4 * i)), (i % 3, 3));
    }
}
