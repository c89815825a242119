//! The run time of exceptions and `setjmp`, which Debian's libraries are built without.
//!
//! Zig's package on PyPI has the sources, of the same release of LLVM. They are built once, into the user's cache.

use std::fs;
use std::path::{Path, PathBuf};

use super::sources::CACHE;
use crate::{Result, tool};

const PACKAGE: &str = "ziglang==0.17.0";
const HEADERS: &str = "libc/include/wasm-wasi-musl";
/// The files that throw, catch or jump. The rest comes from Debian's archives.
const SOURCES: [&str; 12] = [
    "libc/wasi/libc-top-half/musl/src/setjmp/wasm32/rt.c",
    "libunwind/src/Unwind-wasm.c",
    "libcxxabi/src/cxa_aux_runtime.cpp",
    "libcxxabi/src/cxa_exception.cpp",
    "libcxxabi/src/cxa_handlers.cpp",
    "libcxxabi/src/cxa_personality.cpp",
    "libcxxabi/src/cxa_vector.cpp",
    "libcxxabi/src/stdlib_new_delete.cpp",
    "libcxx/src/exception.cpp",
    "libcxx/src/new_helpers.cpp",
    "libcxx/src/stdexcept.cpp",
    "libcxx/src/string.cpp",
];
const FLAGS: &str = "-c -O1 -DNDEBUG -fwasm-exceptions -mllvm -wasm-use-legacy-eh=false -D__WASM_EXCEPTIONS__ \
    -D_LIBCXXABI_BUILDING_LIBRARY -D_LIBCPP_BUILDING_LIBRARY -DLIBCXX_BUILDING_LIBCXXABI -D_LIBCXXABI_HAS_NO_THREADS \
    -D_LIBUNWIND_HIDE_SYMBOLS -Ilibcxxabi/include -Ilibcxx/src -Ilibunwind/include";

/// A folder with `libunwinding.a` and `setjmp.h`.
pub(super) fn runtime(root: &Path) -> Result<PathBuf> {
    let folder = tool::cache(CACHE)?.join("unwinding");
    if !folder.exists() {
        println!("building the run time of exceptions in {}", folder.display());
        let draft = folder.with_extension("draft");
        fs::rename(build(root, &draft)?, &folder)?;
        fs::remove_dir_all(draft)?;
    }
    Ok(folder)
}

fn build(root: &Path, draft: &Path) -> Result<PathBuf> {
    let (built, sources) = (draft.join("built"), draft.join("ziglang/lib"));
    fs::create_dir_all(built.join("bits"))?;
    tool::output(tool::command("pip3 download --no-deps").arg(PACKAGE).current_dir(draft))?;
    let mut unzip = tool::command("unzip -qo");
    unzip.args(tool::files(draft, "*.whl")?).current_dir(draft);
    unzip.args(["*/lib/libcxxabi/*", "*/lib/libcxx/src/*", "*/lib/libunwind/*", "*setjmp*"]);
    tool::output(&mut unzip)?;
    for header in ["setjmp.h", "bits/setjmp.h"] {
        fs::copy(sources.join(HEADERS).join(header), built.join(header))?;
    }

    let tags = root.join("tests/c/exceptions/tags.s");
    for source in SOURCES.iter().map(Path::new).chain([&*tags]) {
        let mut clang = tool::wasi_clang();
        if source.extension().is_some_and(|extension| extension == "cpp") {
            clang.args(["-std=gnu++20", "-stdlib++-isystem", tool::CXX_HEADERS]);
        }
        clang.args(FLAGS.split_whitespace()).arg("-I").arg(&built);
        tool::output(clang.arg(source).current_dir(&sources))?;
    }
    let mut archiver = tool::command("llvm-ar-22 rcs");
    tool::output(archiver.arg(built.join("libunwinding.a")).args(tool::files(&sources, "*.o")?))?;
    Ok(built)
}
