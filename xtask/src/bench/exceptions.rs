//! Programs that throw, beside llc: C++ with many destructors, and Lua with its real `longjmp`.
//!
//! Both compilers get the IR of `clang -O2`. The size is that of a program's own code, and the fuel that of a whole run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::corpus::{OPTIMISED, Program};
use super::modules::{self, code_size, link_alone, link_with};
use super::table::{Quantity, Table};
use crate::{Result, tool};

const LLC: &str =
    "llc-22 -O2 -filetype=obj -exception-model=wasm -wasm-enable-sjlj -wasm-use-legacy-eh=false";

/// The table of figures. Every ratio is mirl over llc.
pub(super) fn compare(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let (scratch, folder) =
        (tool::scratch("bench-exceptions")?, root.join("xtask/bench/exceptions"));
    let mirl = mirl.map_or_else(|| tool::build(root, "mirl"), |mirl| Ok(mirl.to_owned()))?;
    let meter = tool::build_example(root, "meter")?;
    let support = |name| clang(&root.join("tests/c").join(name), &scratch, "o");
    let tags = support("exceptions/tags.s")?;
    let mut libraries =
        vec![tags.clone(), support("exceptions/runtime.cpp")?, support("stack-guard.c")?];
    // The runtime takes the place of what Debian's archives have of it, which cannot throw.
    libraries.push("--allow-multiple-definition".into());
    libraries
        .extend(["libc++.a", "libc++abi.a"].map(|name| Path::new(tool::LIBRARY_FOLDER).join(name)));

    let lua: Program = ron::from_str(&fs::read_to_string(folder.join("lua.ron"))?)?;
    let programs = [
        (
            "destructors",
            clang(&folder.join("destructors.cpp"), &scratch, "bc")?,
            Some("-wasm-enable-eh"),
        ),
        (&*lua.name, lua.prepare_flavours(&folder, &[OPTIMISED])?.join("O2.bc"), None),
    ];
    let mut table = Table::new([
        Quantity { headings: &["llc code, bytes", "mirl"], decimals: 0 },
        Quantity { headings: &["llc fuel, millions", "mirl"], decimals: 1 },
    ]);
    for (name, bitcode, flag) in programs {
        let [theirs, ours] =
            ["llc", "mirl"].map(|compiler| scratch.join(format!("{name}-{compiler}.o")));
        tool::output(tool::command(LLC).args(flag).arg("-o").args([&theirs, &bitcode]))?;
        tool::output(
            Command::new(&mirl).args(["emit", "-O2", "-c", "-o"]).args([&ours, &bitcode]),
        )?;
        let linked = [link_with(&theirs, &libraries)?, link_with(&ours, &libraries)?];
        let fuel = modules::run(&meter, linked, &[])?.map(|quality| quality.fuel / 1e6);
        let own = |object| {
            code_size(&link_alone(object, &["--export=__main_void", &tags.to_string_lossy()])?)
        };
        table.add_row(name, [&[own(&theirs)?, own(&ours)?], &fuel]);
    }
    Ok(table.finish())
}

/// Compiles `source` with exceptions, to bitcode if `extension` is `bc`, and else to an object.
fn clang(source: &Path, scratch: &Path, extension: &str) -> Result<PathBuf> {
    let output = scratch.join(source.file_name().unwrap_or_default()).with_extension(extension);
    let mut clang = tool::wasi_clang();
    clang.args(["-O2", "-c", "-fwasm-exceptions", "-mllvm", "-wasm-use-legacy-eh=false"]);
    clang
        .args(["-cxx-isystem", "/usr/include/wasm32-wasi/c++/v1"])
        .args((extension == "bc").then_some("-emit-llvm"));
    tool::output(clang.arg(source).arg("-o").arg(&output))?;
    Ok(output)
}
