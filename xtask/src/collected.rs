//! Runs the programs of the language with a collector at their full size, in wasmtime and in node.
//!
//! `NODE` may name another node, where the usual one is older than 24.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use mirl::{Module, OptLevel, Options};
use sprig::Collector;

use crate::{Result, tool};

/// Runs the WASI command that its argument names.
const SCRIPT: &str = "const wasi = new (require('node:wasi').WASI)({ version: 'preview1' });
    const module = new WebAssembly.Module(require('node:fs').readFileSync(process.argv[1]));
    wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));";

pub(crate) fn run(root: &Path) -> Result {
    let (scratch, mirl) = (tool::scratch("collected")?, tool::build(root, "mirl")?);
    let node = env::var_os("NODE").unwrap_or("node".into());
    for (name, source) in programs(root)? {
        let build = |collector| {
            build(
                &sprig::translate(&source, collector)?,
                scratch.join(format!("{name}-{collector:?}.wasm")),
            )
        };
        let expected =
            tool::output(Command::new(&mirl).arg("run").arg(build(Collector::Copying)?))?;
        let mut in_node = Command::new(&node);
        let found = tool::output(
            in_node.args(["--no-warnings", "--eval", SCRIPT]).arg(build(Collector::Engine)?),
        )?;
        if found != expected || found.is_empty() {
            return Err(
                format!("{name} prints {found:?} in node, and {expected:?} in wasmtime").into()
            );
        }
        println!("{name}: node's collector and the copying one agree");
    }
    Ok(())
}

/// The name and the text of each program.
pub(crate) fn programs(root: &Path) -> Result<Vec<(String, String)>> {
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, fs::read_to_string(path)?))
    };
    tool::files(&root.join("examples/sprig/programs"), "*.sprig")?.into_iter().map(read).collect()
}

/// Compiles a module at `-O2`, into the file at `path`.
pub(crate) fn build(module: &Module, path: PathBuf) -> Result<PathBuf> {
    fs::write(&path, mirl::compile(module, &Options::new().level(OptLevel::Speed))?.bytes())?;
    Ok(path)
}
