//! What a person sees of a running program: in gdb, and in the backtrace of a trap.

use std::path::Path;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, gdb, tool};

const VARIABLES: [&str; 5] = ["turn", "total", "scale", "twist", "bonus"];
const TURNS: usize = 5;

pub(super) fn check(cx: &TestContext, folder: &Path) -> Result {
    let (shapes, optimised) = (folder.join("shapes.c"), folder.join("optimised.c"));
    stop_in_plain_code(cx, &shapes)?;
    println!("gdb shows the backtrace, a parameter, a local and an array");
    step_through_stated_variables(cx)?;
    println!("gdb shows every stated variable on each line at -O0");
    trap(cx, &shapes)?;
    println!("a trap names its function, file and line");
    for flags in [&["-O2"][..], &["-Xclang", "-disable-O0-optnone"]] {
        stop_in_optimised_code(cx, &optimised, flags, "-O2")?;
    }
    stop_in_optimised_code(cx, &optimised, &["-O2"], "-O0")?;
    println!(
        "gdb shows {} right values in code that clang, mirl or both have optimised",
        TURNS * VARIABLES.len()
    );
    Ok(())
}

fn program(cx: &TestContext, source: &Path, clang_flags: &[&str], level: &str) -> Result<Command> {
    let mut command = cx.mirl("run");
    command.arg(cx.ir(source, clang_flags)?).args(["-g", level]).args(tool::wasi_libraries()?);
    Ok(command)
}

fn stop_in_plain_code(cx: &TestContext, source: &Path) -> Result {
    let place = |mark| gdb::marked_line(source, mark).map(|line| format!("shapes.c:{line}"));
    let (stop, middle, outer) = (place("stop")?, place("middle")?, place("outer")?);
    gdb::expect(
        &program(cx, source, &[], "-O0")?,
        &[
            &format!("break {stop}"),
            "run",
            "backtrace 3",
            "print factor",
            "print sum",
            "print weights",
            "up",
            "print corner",
            "continue",
        ],
        &[
            "#0  weigh (",
            &stop,
            "in measure (side=3)",
            &middle,
            "in main (count=1",
            &outer,
            "$1 = 7",
            "$2 = 7",
            "$3 = {3, 4, 7}",
            "$4 = {x = 3, y = 4}",
            "exited normally",
        ],
    )
}

/// None of these variables is in memory, and most are not used again.
fn step_through_stated_variables(cx: &TestContext) -> Result {
    let mut program = cx.mirl("run");
    program.arg(cx.root.join("tests/debug/stated.mirl"));
    program.args(["-g", "--invoke", "weigh", "--", "3"]);
    let show = r#"printf "shown %d %d %d %d %d %d %d\n", count, limit, square, unused, is_odd, behind, turn"#;
    let stop = |line| format!("tbreak stated.src:{line}");
    gdb::expect(
        &program,
        &[
            "break weigh",
            "run",
            &stop(6),
            "continue",
            show,
            &stop(6),
            "continue",
            show,
            &stop(7),
            "continue",
            show,
            "next",
            show,
            "continue",
        ],
        &[
            "weigh (count=3)",
            "shown 3 5 9 10 1 77 0",
            "shown 3 5 9 10 1 77 1",
            "shown 3 5 9 10 1 77 3",
            "shown 3 6 9 10 1 77 3",
            "exited normally",
        ],
    )
}

fn trap(cx: &TestContext, source: &Path) -> Result {
    let messages = program(cx, source, &[], "-O0")?.args(["--", "trap"]).output()?.stderr;
    let (messages, place) =
        (String::from_utf8(messages)?, format!("shapes.c:{}", gdb::marked_line(source, "trap")?));
    let is_named =
        messages.lines().any(|line| line.contains("in main at ") && line.ends_with(&place));
    if is_named { Ok(()) } else { Err(format!("the backtrace lacks {place}:\n{messages}").into()) }
}

/// At each stop gdb prints the line that the program is about to print.
fn stop_in_optimised_code(
    cx: &TestContext,
    source: &Path,
    clang_flags: &[&str],
    level: &str,
) -> Result {
    let stop = format!("break optimised.c:{}", gdb::marked_line(source, "stop")?);
    let show = format!(
        r#"printf "shown {}\n", {}"#,
        VARIABLES.map(|name| format!("{name}=%d")).join(" "),
        VARIABLES.join(", ")
    );
    let commands = [vec![&*stop, "run"], [&*show, "continue"].repeat(TURNS)].concat();
    let output = gdb::run(&program(cx, source, clang_flags, level)?, &commands)?;
    let [shown, right] = ["shown ", "is "].map(|start| {
        output.lines().filter_map(|line| line.strip_prefix(start)).collect::<Vec<_>>()
    });
    if shown == right && shown.len() == TURNS {
        Ok(())
    } else {
        Err(format!("gdb shows other values than the program has:\n{output}").into())
    }
}
