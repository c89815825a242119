//! Links objects, whichever compiler has made them, and measures the modules.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wasmparser::{Parser, Payload};

use crate::{Result, tool};

/// What a linked module is like.
#[derive(Clone, Copy)]
pub(super) struct Quality {
    pub(super) code_bytes: f64,
    pub(super) fuel: f64,
    pub(super) seconds: f64,
}

/// Links `object` and any `driver` with the C library.
pub(super) fn link(object: &Path, driver: Option<&Path>) -> Result<PathBuf> {
    link_with(object, driver)
}

/// Links `object` with the C library, and with further `arguments` before that.
pub(super) fn link_with(
    object: &Path,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Result<PathBuf> {
    let (mut linker, module) = (tool::linker(), object.with_extension("wasm"));
    linker.args(["--strip-all", "--stack-first", "-z", "stack-size=8388608"]);
    linker.arg(object).args(arguments).args(tool::wasi_libraries()?);
    tool::output(linker.arg("-o").arg(&module))?;
    Ok(module)
}

/// Links an object without libraries. The flags `exports` say what is kept.
pub(super) fn link_alone(object: &Path, exports: &[&str]) -> Result<PathBuf> {
    let (mut linker, module) = (tool::linker(), object.with_extension("alone.wasm"));
    linker.args(["--no-entry", "--allow-undefined", "--compress-relocations", "--strip-all"]);
    // wasm-opt reads there which features it may use.
    linker.arg("--keep-section=target_features");
    tool::output(linker.args(exports).arg("-o").args([&module, object]))?;
    Ok(module)
}

/// Has the `meter` run the `measured` modules. It fails unless they and the `checked` ones all print the same.
pub(super) fn run<const N: usize>(
    meter: &Path,
    measured: [PathBuf; N],
    checked: &[PathBuf],
) -> Result<[Quality; N]> {
    let lines = tool::output(Command::new(meter).args(measured).arg("--").args(checked))?;
    let quality = |line| {
        let (code_bytes, fuel, seconds) = ron::from_str::<(u64, u64, f64)>(line)?;
        Ok(Quality { code_bytes: code_bytes as f64, fuel: fuel as f64, seconds })
    };
    let qualities = lines.lines().map(quality).collect::<Result<Vec<_>>>()?;
    qualities.try_into().map_err(|_| format!("the meter answered `{lines}`").into())
}

pub(super) fn code_size(module: &Path) -> Result<f64> {
    for payload in Parser::new(0).parse_all(&fs::read(module)?) {
        if let Payload::CodeSectionStart { size, .. } = payload? {
            return Ok(size.into());
        }
    }
    Err(format!("{} has no code", module.display()).into())
}
