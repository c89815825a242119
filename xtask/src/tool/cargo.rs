//! Has cargo build the programs of this workspace, and fetch the sources of others.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::folders::build_folder;
use super::output;
use crate::Result;

pub(crate) fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}

/// Builds a program of this workspace, and gives its path.
pub(crate) fn build(root: &Path, program: &str) -> Result<PathBuf> {
    build_target(root, "--bin", program, &build_folder()?)
}

/// The tasks' programs that embed an engine are examples, which spares `cargo build --release` minutes for each.
pub(crate) fn build_example(root: &Path, example: &str) -> Result<PathBuf> {
    build_target(root, "--example", example, &build_folder()?.join("examples"))
}

/// With `--workspace`, the libraries have the features that the tests gave them, and so are not built again.
fn build_target(root: &Path, kind: &str, name: &str, folder: &Path) -> Result<PathBuf> {
    let mut build = cargo(root);
    build.args(["build", "--workspace", kind, name]);
    output(build.args((!cfg!(debug_assertions)).then_some("--release")))?;
    Ok(folder.join(name).with_extension(env::consts::EXE_EXTENSION))
}

/// Has cargo download the crate, none of which is built, and gives its folder.
pub(crate) fn fetch_crate(package: &str, version: &str, folder: &Path) -> Result<PathBuf> {
    let manifest = format!(
        "package = {{ name = 'fetch', edition = '2024' }}\nlib.path = 'lib.rs'\nworkspace = {{}}\n\
         dependencies.{package} = {{ version = '={version}', default-features = false }}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    let query = ["metadata", "--format-version=1", "--filter-platform=wasm32-wasip1"];
    let answer: serde_json::Value = serde_json::from_str(&output(cargo(folder).args(query))?)?;
    let mut packages = answer["packages"].as_array().into_iter().flatten();
    let found = packages.find(|found| found["name"] == *package);
    let manifest = found.and_then(|found| found["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("cargo did not fetch the crate")?).with_file_name(""))
}
