//! Measures mirl beside llc on real programs, and beside Cranelift on the builder path.
//!
//! This program and the engine's compiler need no optimised build: what is timed runs in other processes.

mod builds;
mod chart;
mod collected;
mod corpus;
mod exceptions;
mod link;
mod measure;
mod modules;
mod report;
mod rewrite;
mod size;
pub(crate) mod table;
mod toy;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::corpus::Program;
use self::measure::Tools;
use crate::{Result, playground, self_compile, tool};

/// Figures that are taken on their own.
struct Group {
    /// What `--only` calls them.
    name: &'static str,
    heading: &'static str,
    /// Gives them as Markdown, from the root of the repository and the program that `--mirl` names.
    measure: fn(&Path, Option<&Path>) -> Result<String>,
}

const GROUPS: &[Group] = &[
    Group { name: "size", heading: "Code for size", measure: size::compare },
    Group { name: "rewrite", heading: "Rewriting a module", measure: rewrite::compare },
    Group { name: "exceptions", heading: "Exceptions", measure: exceptions::compare },
    Group {
        name: "toy",
        heading: "The tutorial's language",
        measure: |root, _| toy::compare(root),
    },
    Group {
        name: "collected",
        heading: "A language with a collector",
        measure: |root, _| collected::compare(root),
    },
    Group {
        name: "builder",
        heading: "The builder path",
        measure: |root, _| run_release(root, &["builder-benchmark"]),
    },
    Group {
        name: "rebuild",
        heading: "Threads and rebuilds",
        measure: |root, _| run_release(root, &["mirl-backend", "--example", "rebuild_speed"]),
    },
    Group { name: "link", heading: "Linking", measure: link::compare },
    Group { name: "cc", heading: "Whole builds", measure: builds::compare },
    Group { name: "self", heading: "mirl compiles itself", measure: self_compile::measure },
    Group {
        name: "playground",
        heading: "The playground",
        measure: |root, _| playground::measure(root),
    },
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Measure only these programs, or these groups of other figures: `size`, `rewrite`, `exceptions`, `toy`, `collected`, `builder`, `rebuild`, `link`, `cc`, `self` and `playground`.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// The mirl program to measure, in place of a fresh release build.
    #[arg(long, value_name = "PATH")]
    mirl: Option<PathBuf>,
    /// Also write docs/performance.svg.
    #[arg(long)]
    chart: bool,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let folder = root.join("xtask/bench");
    let mut programs = programs(root)?;
    let names: Vec<_> = programs
        .iter()
        .map(|program| &*program.name)
        .chain(GROUPS.iter().map(|group| group.name))
        .collect();
    if let Some(unknown) = arguments.only.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("`{unknown}` is not one of {}", names.join(", ")).into());
    }
    let is_chosen =
        |name: &str| arguments.only.is_empty() || arguments.only.iter().any(|only| only == name);
    programs.retain(|program| is_chosen(&program.name));

    if !programs.is_empty() {
        compare(root, arguments, &programs, &folder.join("drivers"))?;
    }
    for group in GROUPS.iter().filter(|group| is_chosen(group.name)) {
        eprintln!("measuring {}", group.name);
        println!("## {}\n\n{}", group.heading, (group.measure)(root, arguments.mirl.as_deref())?);
    }
    Ok(())
}

/// What a release build of a package's program prints. `program` starts with the package.
fn run_release(root: &Path, program: &[&str]) -> Result<String> {
    tool::output(tool::cargo(root).args(["run", "--release", "--package"]).args(program))
}

fn programs(root: &Path) -> Result<Vec<Program>> {
    Ok(ron::from_str(&fs::read_to_string(root.join("xtask/bench/programs.ron"))?)?)
}

/// The folder with the sources of one of the programs.
pub(crate) fn sources(root: &Path, name: &str, scratch: &Path) -> Result<PathBuf> {
    let program = programs(root)?.into_iter().find(|program| program.name == name);
    program.ok_or("there is no such program")?.fetch(scratch)
}

/// The name of each program, and the folder with its IR from `clang -g`.
pub(crate) fn with_debug_information(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    let prepare = |mut program: Program| {
        program.flags.push("-g".to_owned());
        Ok((program.name.clone(), program.prepare(&root.join("xtask/bench/drivers"))?))
    };
    programs(root)?.into_iter().map(prepare).collect()
}

fn compare(root: &Path, arguments: &Arguments, programs: &[Program], drivers: &Path) -> Result {
    let scratch = tool::scratch("bench")?;
    let mirl = arguments.mirl.clone().map_or_else(|| build_mirl(root, &scratch), Ok)?;
    let tools = Tools { mirl, meter: tool::build_example(root, "meter")?, scratch };
    let mut figures = Vec::new();
    for program in programs {
        eprintln!("measuring {}", program.name);
        figures.push(tools.measure(&program.name, &program.prepare(drivers)?)?);
    }
    println!("{}\n{}", report::compilation(&figures), report::quality(&figures));
    if arguments.chart {
        fs::write(root.join("docs/performance.svg"), chart::draw(&figures))?;
    }
    Ok(())
}

/// It has no engine, so it is built apart from the one that people use.
pub(crate) fn build_mirl(root: &Path, scratch: &Path) -> Result<PathBuf> {
    let build = ["build", "--release", "--package", "mirl-cli", "--no-default-features"];
    tool::output(tool::cargo(root).args(build).arg("--target-dir").arg(scratch))?;
    Ok(scratch.join("release/mirl").with_extension(env::consts::EXE_EXTENSION))
}
