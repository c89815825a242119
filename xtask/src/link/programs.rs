//! Programs that clang links through mirl, and that mirl takes from IR to a run in one command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::context::TestContext;
use crate::tool::LIBRARY_FOLDER;
use crate::{Result, tool};

pub(crate) const CPP_PROGRAM: &str = "tests/c/linked/streams.cpp";
pub(crate) const CPP_FLAGS: [&str; 4] =
    ["-g", "-fno-exceptions", "-isystem", "/usr/include/wasm32-wasi/c++/v1"];
const CPP_OUTPUT: &str = "+early +late cake=3 tea=1.5 0 1 -late -early ";

pub(super) fn check(cx: &TestContext) -> Result {
    let driver = Driver::new(cx)?;
    let programs = cx.c_programs()?;
    for program in &programs {
        driver.link_and_run(program, &["-O2", "-fPIC"])?;
        tool::output(&mut driver.with_ir("run", program, &["-O2"])?)?;
    }
    println!("{} C programs pass, linked for clang and run from IR", programs.len());

    for (library, package) in
        [("libc++.a", "libc++-22-dev-wasm32"), ("libc++abi.a", "libc++abi-22-dev-wasm32")]
    {
        tool::installed(Path::new(LIBRARY_FOLDER).join(library), package)?;
    }
    let flags = [&CPP_FLAGS[..], &["-lc++", "-lc++abi"]].concat();
    let printed = driver.link_and_run(&cx.root.join(CPP_PROGRAM), &flags)?;
    if printed != CPP_OUTPUT {
        return Err(format!("the C++ program printed `{printed}`, not `{CPP_OUTPUT}`").into());
    }
    driver.check_dwarf()?;
    println!("the C++ program runs, and its DWARF is sound");
    driver.check_relocatable()?;
    println!(
        "it also runs when wasm-ld links the one object that mirl makes of it and its libraries"
    );

    driver.check_library(&cx.root.join("tests/c/linked/library.c"))?;
    driver.check_coverage(&cx.root.join("tests/c/linked/covered.c"))?;
    println!("a library is constructed and flushed, and llvm-cov reads a module");
    Ok(())
}

struct Driver<'w> {
    cx: &'w TestContext,
    /// `mirl`, under the name `wasm-ld`.
    linker: PathBuf,
    stack_guard: PathBuf,
    module: PathBuf,
}

impl<'w> Driver<'w> {
    fn new(cx: &'w TestContext) -> Result<Self> {
        let [linker, module] = ["wasm-ld", "program.wasm"].map(|name| cx.scratch.join(name));
        let linker = linker.with_extension(env::consts::EXE_EXTENSION);
        _ = fs::remove_file(&linker);
        fs::hard_link(&cx.mirl, &linker)?;
        Ok(Self { cx, linker, stack_guard: cx.stack_guard()?, module })
    }

    fn link_and_run(&self, source: &Path, flags: &[&str]) -> Result<String> {
        let mut clang = tool::wasi_clang();
        clang.arg(format!("-fuse-ld={}", self.linker.display())).arg("-Wl,--fatal-warnings");
        clang.args(["-B", LIBRARY_FOLDER, "-L", LIBRARY_FOLDER]).args([source, &self.stack_guard]);
        tool::output(clang.args(flags).arg("-o").arg(&self.module))?;
        tool::output(self.cx.mirl("run").arg(&self.module))
    }

    /// Makes IR of `source`, and gives the call of `verb` that compiles it with the C library.
    fn with_ir(&self, verb: &str, source: &Path, flags: &[&str]) -> Result<Command> {
        let ir = self.module.with_extension("ll");
        tool::output(
            tool::wasi_clang()
                .args(flags)
                .args(["-S", "-emit-llvm"])
                .arg(source)
                .arg("-o")
                .arg(&ir),
        )?;
        let archives =
            tool::wasi_libraries()?.into_iter().filter(|path| !path.starts_with(LIBRARY_FOLDER));
        let mut mirl = self.cx.mirl(verb);
        mirl.args([&ir, &self.stack_guard]).args(archives).args(["-L", LIBRARY_FOLDER, "-lc"]);
        Ok(mirl)
    }

    fn check_library(&self, source: &Path) -> Result {
        match &*tool::output(self.with_ir("run", source, &["-O0"])?.args(["--invoke", "greet"]))? {
            "constructed\none\ntwo\n" => Ok(()),
            printed => Err(format!("the library printed `{printed}`").into()),
        }
    }

    fn check_coverage(&self, source: &Path) -> Result {
        let flags = ["-fprofile-instr-generate", "-fcoverage-mapping"];
        tool::output(self.with_ir("emit", source, &flags)?.arg("-o").arg(&self.module))?;
        let mut cov = Command::new("llvm-cov-22");
        let report = tool::output(cov.args(["export", "--empty-profile"]).arg(&self.module))?;
        if report.contains("\"digit\"") && report.contains(":clamp\"") {
            Ok(())
        } else {
            Err(format!("llvm-cov misses a function: {report}").into())
        }
    }

    /// Merges the C++ program and its libraries into one object, which both linkers must make a sound module of.
    fn check_relocatable(&self) -> Result {
        let [own, merged] = ["streams.o", "merged.o"].map(|name| self.cx.scratch.join(name));
        let mut clang = tool::wasi_clang();
        tool::output(
            clang.args(CPP_FLAGS).arg("-c").arg(self.cx.root.join(CPP_PROGRAM)).arg("-o").arg(&own),
        )?;
        let mut merge = self.cx.mirl("link");
        merge.args([&own, &self.stack_guard]).args([
            "-r",
            "-L",
            LIBRARY_FOLDER,
            "-lc++",
            "-lc++abi",
        ]);
        tool::output(merge.args(tool::wasi_libraries()?).arg("-o").arg(&merged))?;
        let mut with_relocs = self.cx.mirl("link");
        with_relocs.arg("--emit-relocs");
        for mut linker in [tool::linker(), with_relocs] {
            tool::output(linker.arg(&merged).arg("-o").arg(&self.module))?;
            tool::output(Command::new("llvm-dwarfdump-22").arg("--verify").arg(&self.module))?;
            let printed = tool::output(self.cx.mirl("run").arg(&self.module))?;
            if printed != CPP_OUTPUT {
                return Err(format!("after `-r`, the C++ program printed `{printed}`").into());
            }
        }
        Ok(())
    }

    /// The DWARF of the last module must verify, and must place `main` where the code section has it.
    fn check_dwarf(&self) -> Result {
        let run = |program, flags: &[&str]| {
            tool::output(Command::new(program).args(flags).arg(&self.module))
        };
        run("llvm-dwarfdump-22", &["--verify"])?;
        let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
        let described = run("llvm-dwarfdump-22", &["--name=main"])?;
        let described =
            described.split("DW_AT_low_pc\t(0x").nth(1).and_then(|rest| hex(rest.get(..8)?));
        let headers = run("llvm-readobj-22", &["--sections"])?;
        let code = headers
            .split("Type: CODE")
            .nth(1)
            .and_then(|rest| rest.split("Offset: ").nth(1)?.lines().next()?.parse::<u64>().ok());
        let symbols = run("llvm-nm-22", &[])?;
        let actual = symbols
            .lines()
            .find(|line| line.ends_with(" __original_main"))
            .and_then(|line| hex(line.get(..8)?));
        // The section's id and size, and the function's size, lie in between.
        match (described, code, actual) {
            (Some(described), Some(code), Some(actual))
                if (code + described).abs_diff(actual) <= 5 =>
            {
                Ok(())
            }
            found => {
                Err(format!("DWARF, the code section and the symbol disagree on `main`: {found:?}")
                    .into())
            }
        }
    }
}
