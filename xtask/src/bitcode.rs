//! Checks that text and bitcode of the same IR give the same object, that programs from `clang -flto` link and run,
//! and that mirl and llc agree on Swift's convention.

use std::fs;
use std::path::{Path, PathBuf};

use crate::context::TestContext;
use crate::{Result, tool};

/// The bitcode that the tests have without LLVM.
const KEPT: &str = "crates/mirl-llvm/tests/bitcode";
const TEXTS: [&str; 2] = ["crates/*/tests/**/*.ll", "tests/**/*.ll"];
/// Those that mirl refuses.
const REFUSED: [&str; 3] = ["refused.ll", "attachment.ll", "featureless.ll"];

pub(crate) fn run(root: &Path, writes: bool) -> Result {
    let texts = TEXTS
        .map(|pattern| tool::files(root, pattern))
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .concat();
    if writes {
        let kept = texts.iter().map(|text| (text, in_folder(&root.join(KEPT), text, "bc")));
        return kept
            .filter(|(_, bitcode)| bitcode.exists())
            .try_for_each(|(text, bitcode)| assemble(text, &bitcode));
    }
    let cx = TestContext::new(root, "bitcode")?;
    for text in texts.iter().filter(|text| !REFUSED.iter().any(|name| text.ends_with(name))) {
        let bitcode = in_folder(&cx.scratch, text, "bc");
        assemble(text, &bitcode)?;
        cx.compare_objects(text, &bitcode)?;
    }
    for source in tool::files(root, "tests/c/debug/*")? {
        ["-O0", "-O2"]
            .into_iter()
            .try_for_each(|level| cx.compare_clang_outputs(&source, level))?;
    }
    ["-flto=full", "-flto=thin"].into_iter().try_for_each(|kind| cx.link_and_run_bitcode(kind))?;
    cx.compare_and_link_exceptions()?;
    cx.call_across_swift_convention()?;
    println!("text and bitcode give the same objects, and bitcode links");
    Ok(())
}

fn in_folder(folder: &Path, source: &Path, extension: &str) -> PathBuf {
    folder.join(source.file_name().unwrap_or_default()).with_extension(extension)
}

/// Some cases break LLVM's rules on purpose. From standard input, the file gets no path of this machine.
fn assemble(text: &Path, bitcode: &Path) -> Result {
    let mut assembler =
        tool::command("llvm-as-22 --disable-verify --disable-auto-upgrade-debug-info -o");
    assembler.arg(bitcode).stdin(fs::File::open(text)?);
    // Without a layout, LLVM would assume pointers of 64 bits where mirl assumes 32.
    let source = fs::read_to_string(text)?;
    if !source.contains("target datalayout") {
        let bits = if source.contains("\"wasm64") { 64 } else { 32 };
        assembler.arg(format!("--data-layout=e-p:{bits}:{bits}-i64:64-i128:128-n32:64-S128"));
    }
    tool::output(&mut assembler).map(drop)
}

impl TestContext {
    fn compare_objects(&self, text: &Path, bitcode: &Path) -> Result {
        for flags in [["-O0", "-g"], ["-O2", "-g"], ["-O2", "-j1"]] {
            let object = |input: &Path| -> Result<Vec<u8>> {
                let (mut emit, object) = (self.mirl("emit"), self.scratch.join("out.o"));
                tool::output(
                    emit.arg(input)
                        .args(flags)
                        .args(["--feature=+tail-call", "-c", "-o"])
                        .arg(&object),
                )?;
                Ok(fs::read(object)?)
            };
            if object(text)? != object(bitcode)? {
                return Err(
                    format!("{} differs from its bitcode with {flags:?}", text.display()).into()
                );
            }
        }
        Ok(())
    }

    fn compare_clang_outputs(&self, source: &Path, level: &str) -> Result {
        let [text, bitcode] =
            ["ll", "bc"].map(|extension| in_folder(&self.scratch, source, extension));
        for (form, output) in [("-S", &text), ("-c", &bitcode)] {
            let mut clang = tool::wasi_clang();
            tool::output(
                clang
                    .args([form, level, "-g", "-emit-llvm", "-fno-exceptions"])
                    .arg(source)
                    .arg("-o")
                    .arg(output),
            )?;
        }
        self.compare_objects(&text, &bitcode)
    }

    /// Compares the two forms of each file of a program with exceptions and `setjmp`, and links the bitcode of them all.
    fn compare_and_link_exceptions(&self) -> Result {
        let compare = |name| -> Result<PathBuf> {
            let [text, bitcode] = [("-S", "ll"), ("-c", "bc")].map(|(form, extension)| {
                self.clang_with_exceptions(name, &[form, "-O2", "-g", "-emit-llvm"], extension)
            });
            let bitcode = bitcode?;
            self.compare_objects(&text?, &bitcode).map(|()| bitcode)
        };
        let inputs = Self::exception_sources().map(compare).collect::<Result<Vec<_>>>()?;
        self.link_and_run_exceptions(self.mirl("link"), &inputs)
    }

    /// Runs a program that checks itself, with one half from mirl and the other from clang, both ways round.
    fn call_across_swift_convention(&self) -> Result {
        let [bitcode, ours, theirs, module] =
            ["swift.bc", "ours.o", "theirs.o", "swift.wasm"].map(|name| self.scratch.join(name));
        for level in ["-O0", "-O2"] {
            for (by_mirl, by_clang) in [("caller", "callee"), ("callee", "caller")] {
                let clang = |half, flags: &[&str], output| {
                    let (mut clang, source) =
                        (tool::wasi_clang(), format!("tests/c/swift/{half}.c"));
                    clang.args([level, "-c"]).args(flags).arg(self.root.join(source));
                    tool::output(clang.arg("-o").arg(output))
                };
                clang(by_mirl, &["-emit-llvm"], &bitcode)?;
                clang(by_clang, &[], &theirs)?;
                tool::output(self.mirl("emit").args([level, "-c", "-o"]).args([&ours, &bitcode]))?;
                let mut linker = tool::linker();
                linker.args(["--fatal-warnings", "-o"]).args([&module, &ours, &theirs]);
                tool::output(linker.args(tool::wasi_libraries()?))?;
                tool::output(self.mirl("run").arg(&module))?;
            }
        }
        Ok(())
    }

    /// Links a program that checks itself, with an archive of bitcode.
    fn link_and_run_bitcode(&self, kind: &str) -> Result {
        let [program, guard] = ["tests/c/programs/varargs-layout.c", "tests/c/stack-guard.c"].map(
            |source| -> Result<PathBuf> {
                let (mut clang, object) =
                    (tool::wasi_clang(), in_folder(&self.scratch, source.as_ref(), "o"));
                clang
                    .args([kind, "-O2", "-g", "-fstack-protector-all", "-c"])
                    .arg(self.root.join(source));
                tool::output(clang.arg("-o").arg(&object)).map(|_| object)
            },
        );
        let (archive, module) =
            (self.scratch.join("libguard.a"), self.scratch.join("program.wasm"));
        tool::output(tool::command("llvm-ar-22 rcs").arg(&archive).arg(guard?))?;
        tool::output(
            self.mirl("link")
                .arg(program?)
                .arg(archive)
                .args(tool::wasi_libraries()?)
                .arg("-o")
                .arg(&module),
        )?;
        tool::output(self.mirl("run").arg(module)).map(drop)
    }
}
