//! Runs other programs. One that is missing is an error that names its package.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

const CLANG: &str = "clang-22";
const LINKER: &str = "wasm-ld-22";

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
        let messages = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} ended with {}\n{messages}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// What a program for `wasm32-wasip1` is linked with.
pub(crate) fn wasi_libraries() -> Result<Vec<PathBuf>> {
    let resources = output(clang("wasm32-wasip1").arg("-print-resource-dir"))?;
    let builtins = Path::new(resources.trim()).join("lib/wasi/libclang_rt.builtins-wasm32.a");
    Ok(vec![
        installed("/usr/lib/wasm32-wasi/crt1-command.o".into(), "wasi-libc")?,
        installed("/usr/lib/wasm32-wasi/libc.a".into(), "wasi-libc")?,
        installed(builtins, "libclang-rt-22-dev-wasm32")?,
    ])
}

/// A file that `package` installs.
pub(crate) fn installed(path: PathBuf, package: &str) -> Result<PathBuf> {
    if path.exists() { Ok(path) } else { Err(missing(&path.to_string_lossy(), package).into()) }
}

fn missing(what: &str, package: &str) -> String {
    format!("{what} is missing; install the package {package}")
}

/// Builds a program of this workspace, and gives its path.
pub(crate) fn build(root: &Path, program: &str) -> Result<PathBuf> {
    let mut build = cargo(root);
    build.args(["build", "--workspace", "--bin", program]);
    output(build.args((!cfg!(debug_assertions)).then_some("--release")))?;
    Ok(build_folder()?.join(program).with_extension(env::consts::EXE_EXTENSION))
}

/// Where cargo puts the programs of this workspace.
pub(crate) fn build_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.parent().map(Path::to_owned).ok_or("this program is in no folder")?)
}

/// A folder for a chore's files. They stay there, to be looked at after a failure.
pub(crate) fn scratch(chore: &str) -> Result<PathBuf> {
    let folder = build_folder()?.join(chore);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The files under `folder` that match `pattern`, in order. There must be some.
pub(crate) fn files(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let files = glob::glob(&pattern)?.collect::<std::result::Result<Vec<_>, _>>()?;
    if files.is_empty() { Err(format!("no file matches {pattern}").into()) } else { Ok(files) }
}

/// A folder in the user's cache, for what is slow to fetch.
pub(crate) fn cache(name: &str) -> Result<PathBuf> {
    let stated = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = stated.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.ok_or("there is no home folder; set XDG_CACHE_HOME")?.join(name))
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

pub(crate) fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}
