//! Runs other programs. One that is missing is an error that names its package.

mod cargo;
mod folders;
mod llvm;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

pub(crate) use self::cargo::{build, build_example, cargo, fetch_crate};
pub(crate) use self::folders::{cache, files, scratch};
use self::llvm::{CLANG, LINKER};
pub(crate) use self::llvm::{
    CXX_HEADERS, LIBRARY_FOLDER, clang, linker, wasi_clang, wasi_libraries,
};
use crate::Result;

/// A program with its flags, in words.
pub(crate) fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    output_with_code(command, 0)
}

/// The standard output of a command that must exit with `code`.
pub(crate) fn output_with_code(command: &mut Command, code: i32) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| match (error.kind(), program.as_str()) {
        (ErrorKind::NotFound, CLANG) => missing(CLANG, "clang-22"),
        (ErrorKind::NotFound, name @ (LINKER | "ld.lld-22")) => missing(name, "lld-22"),
        (ErrorKind::NotFound, name @ ("csmith" | "gcc" | "gdb")) => missing(name, name),
        (ErrorKind::NotFound, name @ "wasm-opt") => missing(name, "binaryen"),
        (ErrorKind::NotFound, name @ ("make" | "cmake" | "meson" | "unzip")) => missing(name, name),
        (ErrorKind::NotFound, name @ "ninja") => missing(name, "ninja-build"),
        (ErrorKind::NotFound, name @ "pip3") => missing(name, "python3-pip"),
        (ErrorKind::NotFound, name @ "node") => missing(name, "nodejs"),
        (ErrorKind::NotFound, name @ "npm") => missing(name, name),
        (ErrorKind::NotFound, name @ "glslangValidator") => missing(name, "glslang-tools"),
        (ErrorKind::NotFound, name) if name.starts_with("spirv-") => missing(name, "spirv-tools"),
        (ErrorKind::NotFound, name) if name.starts_with("qemu-") => missing(name, "qemu-user"),
        (ErrorKind::NotFound, name) if let Some(triple) = name.strip_suffix("-gcc") => {
            missing(name, &format!("gcc-{triple}"))
        }
        (ErrorKind::NotFound, name) if name.ends_with("-22") => missing(name, "llvm-22"),
        _ => format!("cannot run {program}: {error}"),
    })?;
    if output.status.code() != Some(code) {
        // Build tools and test suites tell of a failure on standard output.
        let messages = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        let messages = String::from_utf8_lossy(messages);
        return Err(format!("{command:?} ended with {}\n{messages}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// A file that `package` installs.
pub(crate) fn installed(path: PathBuf, package: &str) -> Result<PathBuf> {
    if path.exists() { Ok(path) } else { Err(missing(&path.to_string_lossy(), package).into()) }
}

fn missing(what: &str, package: &str) -> String {
    format!("{what} is missing; install the package {package}")
}
