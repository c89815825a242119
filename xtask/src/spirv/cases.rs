//! Builds each shader of `tests/spirv` in several ways, rewrites it, validates it and runs it.
//!
//! A case's comments state what it must do:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `flags:` | What `mirl spirv` must do to it first. Each pass is then tried on top of that |
//! | `in:`, `out:` | A buffer before and after the run; one of each for every binding |
//! | `counts:` | `LABEL=COUNT` for every block, as count-blocks must find |

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::PASSES;
use crate::context::TestContext;
use crate::{Result, tool};

struct Build {
    extension: &'static str,
    environment: &'static str,
    compiler: &'static str,
    is_optimised: bool,
}

const BUILDS: [Build; 6] = [
    Build::glsl("vulkan1.0", "glslangValidator -V -g"),
    Build::glsl("vulkan1.3", "glslangValidator -V"),
    Build::glsl("vulkan1.3", "glslangValidator -V -gV"),
    Build::glsl("vulkan1.1", "glslangValidator -V -gVS"),
    Build { is_optimised: true, ..Build::glsl("vulkan1.2", "glslangValidator -V") },
    Build { extension: "spvasm", ..Build::glsl("vulkan1.0", "spirv-as --preserve-numeric-ids") },
];

impl Build {
    const fn glsl(environment: &'static str, compiler: &'static str) -> Self {
        Self { extension: "comp", environment, compiler, is_optimised: false }
    }

    fn compile(&self, source: &Path, module: &Path) -> Result {
        let mut compiler = tool::command(self.compiler);
        tool::output(
            compiler.args(["--target-env", self.environment, "-o"]).args([module, source]),
        )?;
        if self.is_optimised {
            tool::output(tool::command("spirv-opt -O -o").args([module, module]))?;
        }
        Ok(())
    }
}

/// What count-blocks prints.
#[derive(Deserialize)]
struct Report {
    set: usize,
    binding: usize,
    counters: Vec<Counter>,
}

#[derive(Deserialize)]
struct Counter {
    block: u32,
}

struct Case(String);

impl Case {
    /// What follows each comment that starts with `key`, with single spaces.
    fn comments(&self, key: &str) -> Vec<String> {
        let lines = self.0.lines().map(|line| line.trim_start_matches(['/', ';', ' ']));
        let found = lines.filter_map(|line| line.strip_prefix(key));
        found.map(|rest| rest.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    /// Runs `module`, for which `mirl spirv` has printed `report`.
    fn run(&self, runner: &Path, module: &Path, report: &str) -> Result {
        let mut buffers = self.comments("in:");
        let report =
            (!report.is_empty()).then(|| serde_json::from_str::<Report>(report)).transpose()?;
        if let Some(report) = &report {
            expect("set and binding", (report.set, report.binding), (0, buffers.len()))?;
            buffers.push("0 ".repeat(report.counters.len()));
        }
        let printed = tool::output(Command::new(runner).arg(module).args(buffers))?;
        let mut lines: Vec<_> = printed.lines().map(str::to_owned).collect();
        if let Some(report) = report {
            let counts = lines.pop().unwrap_or_default();
            let counts = report.counters.iter().zip(counts.split(' '));
            let counts: Vec<_> =
                counts.map(|(it, count)| format!("{}={count}", it.block)).collect();
            for expected in self.comments("counts:") {
                expect("counts", counts.join(" "), expected)?;
            }
        }
        expect("buffers", lines, self.comments("out:"))
    }
}

fn expect<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result {
    if found != expected {
        return Err(format!("the {what} are {found:?}, not {expected:?}").into());
    }
    Ok(())
}

fn build_runner(cx: &TestContext, folder: &Path) -> Result<PathBuf> {
    tool::installed("/usr/include/vulkan/vulkan.h".into(), "libvulkan-dev")?;
    let runner = cx.scratch.join("runner");
    let mut gcc = tool::command("gcc -Wall -Werror -o");
    tool::output(gcc.arg(&runner).arg(folder.join("runner.c")).arg("-lvulkan"))?;
    Ok(runner)
}

pub(super) fn check(cx: &TestContext, folder: &Path) -> Result {
    let runner = build_runner(cx, folder)?;
    let module = cx.scratch.join("input.spv");
    let mut extras = vec![String::new(), format!("--pass {}", PASSES.join(","))];
    extras.extend(PASSES.map(|pass| format!("--pass {pass}")));
    let mut runs = 0;
    for build in BUILDS {
        for source in tool::files(folder, &format!("*.{}", build.extension))? {
            build.compile(&source, &module)?;
            cx.check_lossless(&module)?;
            let case = Case(fs::read_to_string(&source)?);
            for extra in &extras {
                let flags = format!("{} {extra}", case.comments("flags:").concat());
                let outcome = tool::output(&mut cx.rewrite(&module, &flags)).and_then(|report| {
                    cx.validate_output(build.environment)?;
                    case.run(&runner, &cx.output(), &report)
                });
                let Build { compiler, environment, .. } = build;
                let source = source.display();
                outcome
                    .map_err(|it| format!("{source} ({compiler}, {environment}) {flags}: {it}"))?;
                runs += 1;
            }
        }
    }
    println!("{runs} rewritten shaders are valid, and run as they should");
    Ok(())
}
