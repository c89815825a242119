//! Holds mirl's DWARF to llvm-dwarfdump, to gdb and to llc.

mod programs;
mod sessions;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// In place of the usual checks, verify the benchmark's programs and compare SQLite with llc's.
    #[arg(long)]
    programs: bool,
    /// The mirl program for those, in place of a fresh release build.
    #[arg(long, value_name = "PATH", requires = "programs")]
    mirl: Option<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    if arguments.programs {
        return programs::check(&match &arguments.mirl {
            Some(mirl) => TestContext::with_program(root, "debug", mirl.clone())?,
            None => TestContext::for_timing(root, "debug")?,
        });
    }
    let (cx, folder) = (TestContext::new(root, "debug")?, root.join("tests/c/debug"));
    for source in tool::files(&folder, "*")? {
        for level in ["-O0", "-O2"] {
            cx.verify(&cx.ir(&source, &[level])?, level)?;
        }
        if source.ends_with("optimised.c") {
            cx.verify(&cx.ir(&source, &["-O2"])?, "-O0")?;
        }
        if source.ends_with("shapes.c") {
            let wide = cx.ir(&source, &["--target=wasm64"])?;
            verify(&cx.emit(&wide, &["-g", "-c"], "64.o")?)?;
            verify(&cx.emit(&wide, &["-g"], "64.wasm")?)?;
        }
    }
    println!("llvm-dwarfdump verifies objects and modules, for wasm32 and wasm64");
    sessions::check(&cx, &folder)
}

impl TestContext {
    fn ir(&self, source: &Path, flags: &[&str]) -> Result<PathBuf> {
        let (mut clang, ir) = (
            tool::wasi_clang(),
            self.scratch.join(source.file_name().unwrap_or_default()).with_extension("ll"),
        );
        tool::output(
            clang.args(["-g", "-S", "-emit-llvm"]).args(flags).arg(source).arg("-o").arg(&ir),
        )?;
        Ok(ir)
    }

    fn emit(&self, ir: &Path, flags: &[&str], name: &str) -> Result<PathBuf> {
        let product = self.scratch.join(name);
        tool::output(self.mirl("emit").arg(ir).args(flags).arg("-o").arg(&product))?;
        Ok(product)
    }

    /// Verifies the object, what wasm-ld makes of it, and mirl's own module; and that `-g` changes no code.
    fn verify(&self, ir: &Path, level: &str) -> Result {
        let libraries = tool::wasi_libraries()?;
        let (object, linked) =
            (self.emit(ir, &[level, "-g", "-c"], "described.o")?, self.scratch.join("linked.wasm"));
        tool::output(tool::linker().arg(&object).args(&libraries).arg("-o").arg(&linked))?;
        let libraries = libraries.iter().map(|path| path.to_str().ok_or("a path is not UTF-8"));
        let flags = libraries.chain([Ok(level)]).collect::<std::result::Result<Vec<_>, _>>()?;
        let module = self.emit(ir, &[&flags[..], &["-g"]].concat(), "described.wasm")?;
        [&object, &linked, &module].into_iter().try_for_each(|file| verify(file))?;
        let plain_object = self.emit(ir, &[level, "-c"], "plain.o")?;
        let plain_module = self.emit(ir, &flags, "plain.wasm")?;
        // The libraries' functions keep their padded LEBs where their DWARF is kept.
        if code(&object)? != code(&plain_object)? || text(&module)? != text(&plain_module)? {
            return Err(format!("-g changes the code of {} at {level}", ir.display()).into());
        }
        Ok(())
    }
}

fn verify(file: &Path) -> Result {
    match tool::output(Command::new("llvm-dwarfdump-22").arg("--verify").arg(file))? {
        report if report.contains("Verifying unit: 1 /") => Ok(()),
        _ => Err(format!("{} has no DWARF", file.display()).into()),
    }
}

/// The lines of a module's WAT, but for its custom sections.
fn text(module: &Path) -> Result<Vec<String>> {
    let wat = wasmprinter::print_bytes(fs::read(module)?)?;
    Ok(wat.lines().filter(|line| !line.starts_with("  (@custom")).map(str::to_owned).collect())
}

fn code(file: &Path) -> Result<Vec<u8>> {
    let (dump, rest) = (file.with_extension("code"), file.with_extension("copy"));
    tool::output(
        Command::new("llvm-objcopy-22")
            .arg(format!("--dump-section=CODE={}", dump.display()))
            .arg(file)
            .arg(rest),
    )?;
    Ok(fs::read(dump)?)
}
