//! A program of two objects for each target: run under qemu, packed and then spread out, and compared with lld's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mirl_dyld::{Image, Linker, Object};

use super::lld;
use crate::context::TestContext;
use crate::{Result, tool};

const BASE: u64 = 0x40_0000;
const EXIT_CODE: i32 = 42;

/// One way to build the program.
struct Build {
    /// What follows `qemu-`.
    emulator: &'static str,
    compiler: &'static str,
    /// The flags of each model of code to try. `-fno-pic` stands first in those without PIC.
    models: &'static [&'static str],
    /// Further flags for `main.c` and for `library.c`.
    modes: [&'static str; 2],
}

const fn build(emulator: &'static str, compiler: &'static str, models: &'static [&str]) -> Build {
    Build { emulator, compiler, models, modes: ["", ""] }
}

const fn arm(compiler: &'static str, modes: [&'static str; 2]) -> Build {
    Build { modes, ..build("arm", compiler, PLAIN) }
}

const PLAIN: &[&str] = &["-fno-pic", "-fPIC"];
const I386: &[&str] = &["-fno-pic", "-fPIC", "-fPIC -fno-plt", "-fPIC -Wa,-mrelax-relocations=no"];
const X86_64: &[&str] =
    &["-fno-pic", "-fPIC", "-fPIC -fno-plt", "-fno-pic -mcmodel=large", "-fPIC -mcmodel=large"];
const AARCH64: &[&str] = &["-fno-pic", "-fPIC", "-fpic", "-fno-pic -mcmodel=large"];
const MIPS: &[&str] = &["-fno-pic -mno-abicalls -G0"];
const CLANG_ARM: &str = "clang-22 --target=armv7a-linux-gnueabihf";
const GCC_ARM: &str = "arm-linux-gnueabihf-gcc";

const BUILDS: &[Build] = &[
    build("x86_64", "clang-22", X86_64),
    build("x86_64", "gcc", X86_64),
    build("i386", "clang-22 -m32", I386),
    build("i386", "gcc -m32", I386),
    arm(CLANG_ARM, ["-marm", "-marm"]),
    arm(CLANG_ARM, ["-mthumb", "-mthumb"]),
    arm(CLANG_ARM, ["-marm", "-mthumb"]),
    build("aarch64", "clang-22 --target=aarch64-linux-gnu", AARCH64),
    build("aarch64_be", "clang-22 --target=aarch64_be-linux-gnu", PLAIN),
    build("mips", "clang-22 --target=mips-linux-gnu", MIPS),
    build("mipsel", "clang-22 --target=mipsel-linux-gnu", MIPS),
];

const CROSS_GCC_BUILDS: &[Build] = &[
    arm(GCC_ARM, ["-marm", "-marm"]),
    arm(GCC_ARM, ["-mthumb", "-mthumb"]),
    arm(GCC_ARM, ["-mthumb", "-marm"]),
    build("aarch64", "aarch64-linux-gnu-gcc", AARCH64),
    build("mips", "mips-linux-gnu-gcc", MIPS),
    build("mipsel", "mips-linux-gnu-gcc -EL", MIPS),
];

#[derive(Default)]
struct Tally {
    runs: usize,
    with_stubs: usize,
    like_lld: usize,
}

pub(super) fn check(cx: &TestContext, thorough: bool) -> Result {
    for build in BUILDS.iter().chain(CROSS_GCC_BUILDS.iter().filter(|_| thorough)) {
        let name = [build.compiler, &build.modes.join(" ")].join(" ").trim().to_owned();
        let mut tally = Tally::default();
        for (model, level) in build.models.iter().flat_map(|it| [(it, "-O0"), (it, "-O2")]) {
            let flags = format!("{model} {level}");
            let checked = build.check(cx, &flags, &mut tally);
            checked.map_err(|error| format!("{name} {flags}: {error}"))?;
        }
        let Tally { runs, with_stubs, like_lld } = tally;
        // Every branch of i386 reaches.
        if like_lld == 0 || (with_stubs == 0 && build.emulator != "i386") {
            return Err(format!("{name}: no build was compared with lld's, or needed stubs").into());
        }
        println!(
            "{name}: {runs} builds run packed and spread, {with_stubs} by stubs; {like_lld} equal lld's"
        );
    }
    Ok(())
}

impl Build {
    fn check(&self, cx: &TestContext, flags: &str, tally: &mut Tally) -> Result {
        let objects = self.compile(cx, flags)?;
        let program = cx.scratch.join("program");
        let mut packing = cx.dyld(&objects);
        tool::output(packing.args(["--base", &format!("{BASE:#x}"), "-o"]).arg(&program))?;
        self.run(&program)?;

        let files = objects.iter().map(fs::read).collect::<std::io::Result<Vec<_>>>()?;
        let mut linker = Linker::new();
        for (name, file) in ["main.o", "library.o"].into_iter().zip(&files) {
            linker.add(Object::from_bytes(name, file)?)?;
        }
        linker.lay_out(BASE)?;
        let packed = linker.resolve(|_| None)?;
        // Optimised, a tail call between ARM and Thumb takes a stub at any distance.
        if flags.starts_with("-fno-pic")
            && (self.modes[0] == self.modes[1] || flags.ends_with("-O0"))
        {
            lld::compare(&cx.scratch, &packed)?;
            tally.like_lld += 1;
        }

        self.spread(&mut linker, flags);
        let spread = linker.resolve(|_| None)?;
        fs::write(&program, spread.executable("main")?)?;
        self.run(&program).map_err(|error| format!("spread out, {error}"))?;
        tally.runs += 1;
        tally.with_stubs += usize::from(total_bytes(&spread) > total_bytes(&packed));
        Ok(())
    }

    fn compile(&self, cx: &TestContext, flags: &str) -> Result<Vec<PathBuf>> {
        // Unwind tables hold 32-bit distances to code, and lld rewrites them.
        let common = "-ffreestanding -fcommon -fno-asynchronous-unwind-tables -fno-unwind-tables";
        let compile = |(name, mode)| {
            let compiler = format!("{} {common} {flags} {mode}", self.compiler);
            cx.compile(&compiler, &cx.source(name))
        };
        ["main.c", "library.c"].into_iter().zip(self.modes).map(compile).collect()
    }

    /// Moves the library beyond the reach of a branch, if the model lets data go so far, and one section further.
    fn spread(&self, linker: &mut Linker<'_>, flags: &str) {
        let (library, far) = match self.emulator {
            // These calls read the GOT, which must be near.
            "x86_64" if flags.contains("-fno-plt") => (8 << 30, 9 << 30),
            "x86_64" if flags.contains("-fPIC") || flags.contains("large") => (8 << 30, 16 << 30),
            "x86_64" => (1 << 30, 16 << 30),
            _ => (0x1800_0000, 0x3000_0000),
        };
        for section in linker.sections().to_vec().iter().filter(|it| it.object() == "library.o") {
            let distance = if section.name() == ".text.far" { far } else { library };
            linker.set_address(section.id(), section.address().unwrap_or_default() + distance);
        }
    }

    fn run(&self, program: &Path) -> Result {
        let mut emulator = Command::new(format!("qemu-{}", self.emulator));
        tool::output_with_code(emulator.arg(program).arg("x"), EXIT_CODE).map(drop)
    }
}

fn total_bytes(image: &Image<'_>) -> usize {
    image.sections().map(|section| image.bytes(section.id()).len()).sum()
}
