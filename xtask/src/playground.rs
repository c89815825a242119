//! Builds the playground, a static folder, and serves, checks or measures it.
//!
//! `WASM_RUSTC` may name another compiler, where the usual one lacks the standard library for wasm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::hosted::TRIPLE;
use crate::{Result, tool};

const WEB: &str = "playground/web";
/// The first release that the bundler runs on.
const MIN_NODE: [u32; 2] = [20, 19];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only build the static folder, playground/web/dist.
    #[arg(long, conflicts_with = "check")]
    build: bool,
    /// Instead of serving it, run the linter, the type checker and the tests in Chromium.
    #[arg(long)]
    check: bool,
    /// The mirl program that those tests compare with, in place of this workspace's own.
    #[arg(long, value_name = "PATH", requires = "check")]
    mirl: Option<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let web = build(root)?;
    if arguments.build {
        println!("the playground is in {}", web.join("dist").canonicalize()?.display());
        Ok(())
    } else if arguments.check {
        let mirl = arguments.mirl.clone().map_or_else(|| tool::build(root, "mirl"), Ok)?;
        show(&mut script(&web, "lint"))?;
        show(script(&web, "test").env("MIRL", std::path::absolute(mirl)?))
    } else {
        show(&mut script(&web, "serve"))
    }
}

/// The size of the compiler, and the time in which each example is compiled again, as Markdown.
pub(crate) fn measure(root: &Path) -> Result<String> {
    let web = build(root)?;
    tool::output(&mut script(&web, "bench"))?;
    Ok(fs::read_to_string(web.join("test-results/benchmark.md"))?)
}

/// Builds the compiler and the page, and gives the page's folder. What may be missing is asked for first.
fn build(root: &Path) -> Result<PathBuf> {
    let web = root.join(WEB);
    check_node()?;
    tool::output(npm(&web).args(["install", "--no-save", "--no-audit", "--no-fund"]))?;
    let rustc = wasm_rustc(root)?;

    let scratch = tool::scratch("playground")?;
    let mut cargo = tool::cargo(root);
    cargo.args(["build", "--package=playground", "--examples", "--profile=playground"]);
    show(cargo.args(["--target", TRIPLE, "--target-dir"]).arg(&scratch).env("RUSTC", rustc))?;
    fs::create_dir_all(web.join("generated"))?;
    for module in ["core_compiler.wasm", "full_compiler.wasm"] {
        let built = scratch.join(TRIPLE).join("playground/examples").join(module);
        fs::copy(built, web.join("generated").join(module))?;
    }

    tool::output(&mut script(&web, "build"))?;
    Ok(web)
}

fn check_node() -> Result {
    let version = tool::output(&mut tool::command("node --print process.versions.node"))?;
    if version.split('.').filter_map(|number| number.parse::<u32>().ok()).lt(MIN_NODE) {
        let ([major, minor], found) = (MIN_NODE, version.trim());
        return Err(format!("node {major}.{minor} or later is missing; this is {found}").into());
    }
    Ok(())
}

/// A compiler that has the standard library for wasm. The usual one gets that from rustup, if it lacks it.
fn wasm_rustc(root: &Path) -> Result<OsString> {
    if let Some(rustc) = env::var_os("WASM_RUSTC") {
        return Ok(rustc);
    }
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let query = ["--print", "target-libdir", "--target", TRIPLE];
    let folder = tool::output(Command::new(&rustc).current_dir(root).args(query))?;
    if !Path::new(folder.trim_end()).is_dir() {
        show(tool::command("rustup target add").arg(TRIPLE).current_dir(root)).map_err(|error| {
            format!(
                "Rust's standard library for {TRIPLE} is missing; install it, or set WASM_RUSTC \
                 to a rustc that has it\n{error}"
            )
        })?;
    }
    Ok(rustc)
}

fn npm(web: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(web);
    npm
}

fn script(web: &Path, name: &str) -> Command {
    let mut npm = npm(web);
    npm.args(["run", "--silent", name]);
    npm
}

/// Runs a command that must succeed, and that takes long enough for its messages to be worth seeing.
fn show(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} ended with {status}").into()) }
}
