//! Finds clang and the C library.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Language;
use super::command_line::CommandLine;
use crate::failure::Failure;

/// The names of clang on the path, the best first. mirl reads the bitcode of these versions.
const NAMES: [&str; 7] =
    ["clang-22", "clang-21", "clang-20", "clang-19", "clang", "clang-18", "clang-17"];
const USUAL_SDK: &str = "/opt/wasi-sdk";
const SYSROOT_IN_SDK: &str = "share/wasi-sysroot";

#[derive(Debug)]
pub(super) struct Toolchain {
    clang: PathBuf,
    language: Language,
    libc: Libc,
    /// What clang gets before the user's words, which so override it.
    defaults: Vec<OsString>,
}

#[derive(Debug)]
enum Libc {
    /// The user has named a sysroot, or the target has no C library.
    NotSought,
    Sysroot(PathBuf),
    /// Debian's, in folders of this name beside the host's. With `/usr` as the sysroot, clang would find the host's headers too.
    Debian(&'static str),
    Missing,
}

impl Toolchain {
    pub(super) fn find(line: &CommandLine<'_>, language: Language) -> Result<Self, Failure> {
        let clang = find_clang().ok_or_else(|| {
            Failure::new(
                "clang is missing; install the package clang-22 or wasi-sdk, or name the program in MIRL_CLANG",
            )
        })?;
        let libc = Libc::find(line, &clang);
        let mut defaults = vec![format!("--target={}", line.target()).into()];
        if language == Language::Cxx {
            defaults.push("--driver-mode=g++".into());
        }
        defaults.push("--start-no-unused-arguments".into());
        defaults.extend(libc.flags(line));
        defaults.push("--end-no-unused-arguments".into());
        Ok(Self { clang, language, libc, defaults })
    }

    pub(super) fn driver(&self) -> Command {
        let mut driver = Command::new(&self.clang);
        driver.args(&self.defaults);
        driver
    }

    /// A folder of libraries that clang does not know of.
    pub(super) fn library_folder(&self) -> Option<String> {
        let Libc::Debian(name) = self.libc else { return None };
        Some(format!("/usr/lib/{name}"))
    }

    /// Whether the C library is known to be for WASI preview 1, whatever the target.
    #[cfg(feature = "component")]
    pub(super) fn has_preview1_library(&self) -> bool {
        matches!(self.libc, Libc::Debian(name) if !name.ends_with("p2"))
    }

    /// What to install, if a library is missing. A program may need none, so this is only told after a failure.
    pub(super) fn missing_library(&self) -> Option<&'static str> {
        match self.libc {
            Libc::Missing => Some(
                "no C library for the target was found; install the package wasi-libc or wasi-sdk, or name a sysroot in WASI_SYSROOT",
            ),
            Libc::Debian(name)
                if self.language == Language::Cxx && !Path::new(&cxx_headers(name)).exists() =>
            {
                Some(
                    "no C++ library for the target was found; install the packages libc++-22-dev-wasm32 and libc++abi-22-dev-wasm32",
                )
            }
            Libc::NotSought | Libc::Sysroot(_) | Libc::Debian(_) => None,
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn find_clang() -> Option<PathBuf> {
    let program = |folder: &Path, name: &str| {
        Some(folder.join(name).with_extension(env::consts::EXE_EXTENSION)).filter(|it| it.is_file())
    };
    let in_sdk = |sdk: PathBuf| program(&sdk.join("bin"), "clang");
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = |name| env::split_paths(&path).find_map(|folder| program(&folder, name));
    variable("MIRL_CLANG")
        .or_else(|| in_sdk(variable("WASI_SDK_PATH")?))
        .or_else(|| in_sdk(USUAL_SDK.into()))
        .or_else(|| NAMES.into_iter().find_map(on_path))
}

impl Libc {
    fn find(line: &CommandLine<'_>, clang: &Path) -> Self {
        let target = line.target();
        if line.value("--sysroot", "=").is_some() || !target.contains("-wasi") {
            return Self::NotSought;
        }
        if let Some(sysroot) = variable("WASI_SYSROOT") {
            return Self::Sysroot(sysroot);
        }
        let own_sdk = clang.canonicalize().ok().and_then(|it| Some(it.parent()?.parent()?.into()));
        let sdks = [variable("WASI_SDK_PATH"), own_sdk, Some(USUAL_SDK.into())];
        let mut sysroots = sdks.into_iter().flatten().map(|sdk| sdk.join(SYSROOT_IN_SDK));
        if let Some(sysroot) = sysroots.find(|sysroot| sysroot.is_dir()) {
            return Self::Sysroot(sysroot);
        }
        // A library for preview 1 serves WASI 0.2 too, through the adapter.
        let names: &[_] = match target.split_once("-wasi") {
            _ if !target.starts_with("wasm32") => &[],
            Some((_, "" | "p1")) => &["wasm32-wasip1", "wasm32-wasi"],
            Some((_, "p2")) => &["wasm32-wasip2", "wasm32-wasip1", "wasm32-wasi"],
            Some((_, "-threads" | "p1-threads")) => &["wasm32-wasip1-threads"],
            _ => &[],
        };
        let is_installed = |name: &&&str| Path::new("/usr/lib").join(name).join("libc.a").exists();
        names.iter().find(is_installed).map_or(Self::Missing, |name| Self::Debian(name))
    }

    fn flags(&self, line: &CommandLine<'_>) -> Vec<OsString> {
        match self {
            Self::NotSought => Vec::new(),
            Self::Sysroot(folder) => vec!["--sysroot".into(), folder.into()],
            Self::Missing => vec!["-nostdlibinc".into()],
            Self::Debian(name) => {
                let mut flags = vec![format!("-B/usr/lib/{name}"), "-nostdlibinc".to_owned()];
                if !line.has("-nostdinc") && !line.has("-nostdlibinc") {
                    flags.push(format!("-idirafter/usr/include/{name}"));
                    flags.push(format!("-stdlib++-isystem{}", cxx_headers(name)));
                }
                flags.into_iter().map(OsString::from).collect()
            }
        }
    }
}

fn cxx_headers(debian_name: &str) -> String {
    format!("/usr/include/{debian_name}/c++/v1")
}
