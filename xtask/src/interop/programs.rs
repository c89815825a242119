//! The C programs of `tests/c`: through clang's front end and mirl, linked with wasi-libc, and run.

use std::path::{Path, PathBuf};

use crate::context::TestContext;
use crate::{Result, tool};

const LEVELS: [&str; 2] = ["-O0", "-O2"];

pub(super) fn check(cx: &TestContext) -> Result {
    let wasi = Wasi::new(cx)?;
    let programs = cx.c_programs()?;
    for level in LEVELS {
        for program in &programs {
            wasi.run(&wasi.by_mirl(program, &[level], &[level])?)?;
        }
        println!("{level}: {} programs pass", programs.len());
        check_simd(&wasi, &cx.root.join("tests/c/simd128.c"), level)?;
    }
    Ok(())
}

/// Each line of the program's output names a function, and has a digest of its results.
fn check_simd(wasi: &Wasi<'_>, program: &Path, level: &str) -> Result {
    let flags = [level, "-msimd128"];
    let expected = wasi.run(&wasi.by_clang(program, &flags)?)?;
    for feature in ["--feature=+simd128", "--feature=-simd128"] {
        let found = wasi.run(&wasi.by_mirl(program, &flags, &[level, feature])?)?;
        if found != expected {
            let wrong: Vec<_> = expected.lines().filter(|line| !found.contains(line)).collect();
            return Err(format!("{level} {feature}: mirl differs from clang in {wrong:#?}").into());
        }
    }
    println!("{level}: {} SIMD functions agree with clang", expected.lines().count());
    Ok(())
}

/// Builds and runs programs for `wasm32-wasip1`.
struct Wasi<'a> {
    cx: &'a TestContext,
    libraries: Vec<PathBuf>,
}

impl<'a> Wasi<'a> {
    fn new(cx: &'a TestContext) -> Result<Self> {
        let mut libraries = tool::wasi_libraries()?;
        libraries.push(cx.stack_guard()?);
        Ok(Self { cx, libraries })
    }

    fn by_clang(&self, source: &Path, flags: &[&str]) -> Result<PathBuf> {
        let object = self.product(source, "clang.o");
        tool::output(tool::wasi_clang().args(flags).arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }

    fn by_mirl(&self, source: &Path, clang_flags: &[&str], flags: &[&str]) -> Result<PathBuf> {
        let (ir, object) = (self.product(source, "ll"), self.product(source, "o"));
        let mut front_end = tool::wasi_clang();
        front_end.args(clang_flags).args(["-S", "-emit-llvm"]);
        tool::output(front_end.arg(source).arg("-o").arg(&ir))?;
        tool::output(self.cx.mirl("emit").arg(&ir).args(flags).args(["-c", "-o"]).arg(&object))?;
        Ok(object)
    }

    /// Links an object, and gives what it prints.
    fn run(&self, object: &Path) -> Result<String> {
        let module = object.with_extension("wasm");
        tool::output(tool::linker().arg(object).args(&self.libraries).arg("-o").arg(&module))?;
        tool::output(self.cx.mirl("run").arg(&module))
    }

    fn product(&self, source: &Path, extension: &str) -> PathBuf {
        self.cx.scratch.join(source.file_name().unwrap_or_default()).with_extension(extension)
    }
}
