//! What shows the compiler's work: `cfg`, `--print-after`, `--size-report` and `--help`.

use crate::{Folder, assert_has};

const CYCLES: &str = r#"mirl 1
export func @"a\"b\\N&lt;"(%go: i1) {
entry:
  br_if %go, left, right
left:
  br right
right:
  br_if %go, left, spin
spin:
  br spin
}
"#;

#[test]
fn cfg_draws_flow_and_regions_with_names_escaped() {
    let dot = Folder::new().piped(CYCLES, ["cfg", "-"]).text();
    assert_has(
        &dot,
        &[r#"label="@a\\\"b\\\\N&amp;lt;: control flow""#, r#""left:\l  br right\l""#],
    );
    assert_has(&dot, &["\"left (dispatched)\"", "\"right (dispatched)\"", "\"spin (loop)\""]);
    let edges = |kind: &str| dot.matches(&format!("-> {kind}_")).count();
    assert_eq!((edges("flow"), edges("tree")), (6, 3));
}

#[test]
fn cfg_takes_one_function() {
    let folder = Folder::new();
    for name in ["_start", "@_start"] {
        let dot = folder.mirl(&format!("cfg hello.mirl --function {name}")).text();
        assert_has(&dot, &["@_start: region tree"]);
    }
    let messages = folder.mirl("cfg hello.mirl --function fd_write").messages(2);
    assert_has(&messages, &["defines no function `fd_write`"]);
}

#[test]
fn print_after_shows_the_ir_and_changes_nothing() {
    let folder = Folder::new();
    folder.write(
        "sum.mirl",
        "mirl 1\nexport func @f() -> i32 {\nentry:\n  %s = add i32 40, 2\n  ret %s\n}",
    );
    let shown = folder.mirl("emit sum.mirl -O2 --print-after promote,simplify").messages(0);
    let (before, after) = shown.split_once("; after simplify").unwrap();
    assert_has(before, &["; after promote", "add "]);
    assert_has(after, &["ret 42"]);
    assert_eq!(folder.read("sum.wasm"), folder.mirl("emit sum.mirl -O2 -o -").bytes());

    let shown = folder.mirl("opt sum.mirl --passes sink --print-after sink -o out").messages(0);
    assert_eq!(shown.matches("; after").count(), 1);
    assert_has(&folder.mirl("emit sum.mirl --print-after sink").messages(2), &["-O2"]);
}

#[test]
fn print_after_legalise_shows_legal_ir_with_its_helpers_on_any_threads() {
    let folder = Folder::new();
    let function = |name| {
        format!(
            "export func @{name}(%a: i128, %b: i128) -> i128 {{\n %q = udiv %a, %b\n ret %q\n}}\n"
        )
    };
    folder.write("wide.mirl", &format!("mirl 1\n{}{}", function("f"), function("g")));
    let [shown, parallel] = [1, 4].map(|threads| {
        folder
            .mirl(&format!("emit wide.mirl --print-after legalise --verify-each -j{threads}"))
            .messages(0)
    });
    assert_eq!(shown, parallel);
    assert_eq!(shown.matches("; after legalise").count(), 3);
    assert_has(&shown, &["func @f(i32, i64, i64, i64, i64)", "call.libcall", "__mirl.udiv.i128"]);
    assert_has(&folder.mirl("opt wide.mirl --print-after legalise").messages(2), &["emit"]);
    assert_has(
        &folder.mirl("emit wide.mirl --print-after lower").messages(2),
        &["sink", "legalise"],
    );
}

#[test]
fn size_report_lists_the_largest_first() {
    let folder = Folder::new();
    let function_bytes = |flags: &str, output: &str| {
        let report = folder.mirl(&format!("emit hello.mirl --size-report {flags}")).messages(0);
        let rows: Vec<Vec<_>> =
            report.lines().map(|line| line.split_whitespace().collect()).collect();
        assert_eq!(rows[0][0], folder.read(output).len().to_string());
        assert_eq!(rows[2][1..], ["100.0%", "_start"]);
        assert_eq!(
            rows[4..],
            [["14", "63.6%", ".rodata.greeting"], ["8", "36.4%", ".rodata.buffers"]]
        );
        rows[2][0].parse::<u32>().unwrap()
    };
    assert!(function_bytes("", "hello.wasm") < function_bytes("-c", "hello.o"));
}

#[test]
fn every_verb_has_an_example() {
    let folder = Folder::new();
    let help = folder.mirl("--help").text();
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let verbs: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(verbs.contains(&"emit"));
    for verb in verbs.into_iter().filter(|&verb| verb != "help") {
        assert_has(
            &folder.mirl(&format!("{verb} --help")).text(),
            &["Example", &format!("  mirl {verb}")],
        );
    }
}
