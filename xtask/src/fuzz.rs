//! Builds the fuzzer of `fuzz/`, makes the files that it starts from, and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, tool};

/// Inputs that the repository has as they are.
const COMMITTED: [&str; 7] = [
    "crates/*/tests/**/*.bc",
    "crates/*/tests/**/*.mirl",
    "crates/*/tests/**/*.ll",
    "crates/mirl-ir/targets/*.ron",
    "examples/*.mirl",
    "tests/**/*.mirl",
    "tests/**/*.ll",
];
const PLAIN: &[&str] = &["-fno-pic", "-fPIC"];
/// Architectures, each with the flags of its models of code.
const NATIVE: [(&str, &[&str]); 7] = [
    ("x86_64", PLAIN),
    ("i386", PLAIN),
    ("armv7a", PLAIN),
    ("thumbv7a", PLAIN),
    ("aarch64", PLAIN),
    ("aarch64_be", PLAIN),
    ("mips", &["-fno-pic -mno-abicalls -G0"]),
];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask fuzz --seconds 3600 --seed 7")]
pub(crate) struct Arguments {
    /// How long to run.
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Run so many rounds instead, which are the same on every machine: 500 inputs for each reader, a program and a module.
    #[arg(long, conflicts_with = "seconds")]
    rounds: Option<u64>,
    /// Decides all inputs.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only these: mirl, llvm, bitcode, row, yaml, object, archive, elf, spirv, wasm, program, smith.
    #[arg(long, value_name = "SUBJECTS", value_delimiter = ',')]
    only: Vec<String>,
    /// Check these findings again, and make no inputs.
    #[arg(long, value_name = "FILE", num_args = 1..)]
    replay: Vec<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let mirl = tool::build(root, "mirl")?;
    tool::build_example(root, "compare")?;
    let mut fuzzer = match arguments.rounds {
        // A few rounds take less time than the optimised build would.
        Some(_) => Command::new(tool::build(root, "mirl-fuzz")?),
        None => {
            let mut cargo = tool::cargo(root);
            cargo.args(["run", "--quiet", "--profile=fuzz", "--package=mirl-fuzz", "--"]);
            cargo
        }
    };
    fuzzer.args(["lead", "--mirl"]).arg(&mirl);
    fuzzer.arg("--findings").arg(tool::scratch("findings")?);
    fuzzer.arg(format!("--seed={}", arguments.seed));
    fuzzer.arg(match arguments.rounds {
        Some(rounds) => format!("--rounds={rounds}"),
        None => format!("--seconds={}", arguments.seconds),
    });
    fuzzer.args(arguments.only.iter().map(|subject| format!("--only={subject}")));
    if arguments.replay.is_empty() {
        fuzzer.args(Seeds { root, mirl, folder: tool::scratch("seeds")? }.make()?);
    } else {
        fuzzer.arg("--replay").args(&arguments.replay);
    }
    if fuzzer.status()?.success() { Ok(()) } else { Err("fuzzing failed".into()) }
}

/// Makes sound inputs for every reader, of the sources of the other tests.
struct Seeds<'a> {
    root: &'a Path,
    mirl: PathBuf,
    folder: PathBuf,
}

impl Seeds<'_> {
    fn make(&self) -> Result<Vec<PathBuf>> {
        fs::remove_dir_all(&self.folder)?;
        fs::create_dir(&self.folder)?;
        self.wasm()?;
        self.native()?;
        self.shaders()?;
        let mut files = tool::files(&self.folder, "*")?;
        for pattern in COMMITTED {
            files.extend(tool::files(self.root, pattern)?);
        }
        Ok(files)
    }

    fn wasm(&self) -> Result {
        let described = tool::files(self.root, "tests/c/debug/*")?;
        for source in [described, tool::files(self.root, "tests/c/programs/[ad-fsv]*")?].concat() {
            for flags in [["-O0", "-g"], ["-O2", "-g"], ["-O1", "-g0"]] {
                let clang = || {
                    let mut clang = tool::wasi_clang();
                    clang.args(flags).arg("-fno-exceptions");
                    clang
                };
                let level = flags[0];
                let ir = self.convert(clang().args(["-S", "-emit-llvm"]), &source, level, "ll")?;
                self.convert(Command::new(&self.mirl).args(["opt", "-g"]), &ir, "", "mirl")?;
                self.convert(clang().args(["-c", "-emit-llvm"]), &source, level, "bc")?;
                let object = self.convert(clang().arg("-c"), &source, level, "o")?;
                self.convert(Command::new(&self.mirl).arg("obj2yaml"), &object, "", "yaml")?;
                let mut linker = Command::new(&self.mirl);
                linker.args(["link", "--no-entry", "--allow-undefined", "--export-all"]);
                self.convert(&mut linker, &object, "", "wasm")?;
            }
        }
        for source in tool::files(self.root, "tests/tests/suite/wasm_input/*.wat")? {
            let name = source.with_extension("wasm");
            let name = name.file_name().unwrap_or_default();
            fs::write(self.folder.join(name), wat::parse_file(&source)?)?;
        }
        let objects = tool::files(&self.folder, "s*-O1.o")?;
        for (format, index) in [("gnu", "rcs"), ("gnu", "rcS"), ("bsd", "rcs")] {
            let archive = self.folder.join(format!("{format}-{}.a", index == "rcs"));
            let mut archiver = tool::command(&format!("llvm-ar-22 --format={format} {index}"));
            tool::output(archiver.arg(archive).args(objects.first()).args(objects.get(1)))?;
        }
        Ok(())
    }

    fn native(&self) -> Result {
        let source = self.root.join("tests/c/native/main.c");
        for (architecture, models) in NATIVE {
            for (index, model) in models.iter().enumerate() {
                let mut clang = tool::clang(&format!("{architecture}-linux-gnu"));
                clang.args(["-c", "-O1", "-ffreestanding", "-fcommon"]).args(model.split(' '));
                self.convert(&mut clang, &source, &format!("-{architecture}-{index}"), "elf")?;
            }
        }
        Ok(())
    }

    fn shaders(&self) -> Result {
        for source in tool::files(self.root, "tests/spirv/*.comp")? {
            for flag in ["-g0", "-gV"] {
                let mut compiler = tool::command("glslangValidator -V --target-env vulkan1.1");
                self.convert(compiler.arg(flag), &source, flag, "spv")?;
            }
        }
        for source in tool::files(self.root, "tests/spirv/*.spvasm")? {
            self.convert(
                &mut tool::command("spirv-as --target-env vulkan1.0"),
                &source,
                "",
                "spv",
            )?;
        }
        Ok(())
    }

    fn convert(&self, tool: &mut Command, from: &Path, tag: &str, to: &str) -> Result<PathBuf> {
        let stem = from.file_stem().unwrap_or_default().display();
        let output = self.folder.join(format!("{stem}{tag}.{to}"));
        tool::output(tool.arg(from).arg("-o").arg(&output))?;
        Ok(output)
    }
}
