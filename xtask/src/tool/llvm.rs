//! clang, wasm-ld and the C library, as Debian installs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{installed, output};
use crate::Result;

pub(super) const CLANG: &str = "clang-22";
pub(super) const LINKER: &str = "wasm-ld-22";
/// Where wasi-libc and libc++ are.
pub(crate) const LIBRARY_FOLDER: &str = "/usr/lib/wasm32-wasi";
pub(crate) const CXX_HEADERS: &str = "/usr/include/wasm32-wasi/c++/v1";

pub(crate) fn clang(triple: &str) -> Command {
    let mut command = Command::new(CLANG);
    command.arg(format!("--target={triple}")).args(["-w", "-nostdlibinc"]);
    command
}

/// Debian keeps wasi-libc under the target's former name, where clang does not look for it.
pub(crate) fn wasi_clang() -> Command {
    let mut command = clang("wasm32-wasip1");
    command.args(["-idirafter", "/usr/include/wasm32-wasi"]);
    command
}

pub(crate) fn linker() -> Command {
    let mut command = Command::new(LINKER);
    // wasm-ld only warns of a function whose type differs between objects.
    command.arg("--fatal-warnings");
    command
}

/// What a program for `wasm32-wasip1` is linked with.
pub(crate) fn wasi_libraries() -> Result<Vec<PathBuf>> {
    let resources = output(clang("wasm32-wasip1").arg("-print-resource-dir"))?;
    let builtins = Path::new(resources.trim()).join("lib/wasi/libclang_rt.builtins-wasm32.a");
    Ok(vec![
        installed(Path::new(LIBRARY_FOLDER).join("crt1-command.o"), "wasi-libc")?,
        installed(Path::new(LIBRARY_FOLDER).join("libc.a"), "wasi-libc")?,
        installed(builtins, "libclang-rt-22-dev-wasm32")?,
    ])
}
