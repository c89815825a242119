//! Compares the builds of one C program. clang makes IR of it at two levels, and mirl compiles each at two.
//!
//! The reference is llc and wasm-ld. The files of a program stay if mirl refuses it or gets it wrong.

use std::fs;
use std::path::Path;

use super::outcome::{Outcome, Outcomes, Step, succeed};
use super::sources::CSMITH_HEADERS;
use super::toolchain::{LAYOUT, MIRL_SECONDS, Toolchain};
use crate::{Result, tool};

const LEVELS: [&str; 2] = ["-O0", "-O2"];
/// Many of the tests are older than C99.
const OLD_C: &str = "-std=gnu11 -fgnu89-inline -Wno-implicit-int -Wno-implicit-function-declaration \
    -Wno-int-conversion -Wno-incompatible-pointer-types -Wno-return-mismatch";
/// Moves the stack, the data and the heap.
const OTHER_LAYOUT: &str = "--stack-first -z stack-size=5308416";
/// Seconds of CPU time for a run of the reference. Some of Csmith's programs never end.
const REFERENCE_SECONDS: u32 = 5;

impl Toolchain {
    pub(super) fn compare(&self, source: &Path) -> Result<Outcomes> {
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        let folder = self.cx.scratch.join(&*name);
        fs::create_dir_all(&folder)?;
        let mut outcomes = Vec::new();
        for ir_level in LEVELS {
            let ir = folder.join(&ir_level[1..]).with_extension("ll");
            match front_end(source, ir_level, &ir).and_then(|()| self.reference(&ir)) {
                Ok(expected) => outcomes.extend(LEVELS.map(|level| {
                    let outcome = self.candidate(&ir, level, &expected).err();
                    let build = format!("{name} (clang {ir_level}, mirl {level})");
                    (outcome.unwrap_or(Outcome::Agrees), build)
                })),
                Err(outcome) => outcomes.push((outcome, format!("{name} (clang {ir_level})"))),
            }
        }
        if !outcomes.iter().any(|(it, _)| matches!(it, Outcome::Refused(_) | Outcome::Wrong(_))) {
            fs::remove_dir_all(folder)?;
        }
        Ok(outcomes)
    }

    /// What llc's build prints.
    fn reference(&self, ir: &Path) -> Step<Vec<u8>> {
        let mut llc = tool::command("llc-22 -O2 -filetype=obj -o");
        succeed(llc.arg(ir.with_extension("llc.o")).arg(ir))
            .map_err(|_| Outcome::LeftOut("llc does not compile it"))?;
        self.run_reference(ir, LAYOUT)
    }

    fn run_reference(&self, ir: &Path, layout: &str) -> Step<Vec<u8>> {
        let module = self.link(tool::linker(), &ir.with_extension("llc.o"), layout);
        let module = module.map_err(|_| Outcome::LeftOut("llc's object does not link"))?;
        succeed(self.mirl(REFERENCE_SECONDS, "run").arg(module))
            .map_err(|_| Outcome::LeftOut("llc's build fails, or runs too long"))
    }

    fn candidate(&self, ir: &Path, level: &str, expected: &[u8]) -> Step {
        let object = ir.with_extension(format!("mirl{level}.o"));
        self.emit(ir, level, &object)?;
        let module = self.link(self.mirl(MIRL_SECONDS, "link"), &object, LAYOUT);
        let module = module.map_err(|failure| failure.of("link"))?;
        let printed = succeed(self.mirl(MIRL_SECONDS, "run").arg(module));
        if printed.map_err(|failure| failure.of("run"))? == expected {
            Ok(())
        } else if self.run_reference(ir, OTHER_LAYOUT).is_ok_and(|moved| moved != expected) {
            Err(Outcome::PrintsAddresses)
        } else {
            Err(Outcome::Wrong("the output differs".to_owned()))
        }
    }
}

fn front_end(source: &Path, level: &str, ir: &Path) -> Step {
    let mut clang = tool::wasi_clang();
    clang.args(OLD_C.split_whitespace()).args(["-I", CSMITH_HEADERS, level]);
    // GCC's tests state their flags in comments. This is the one that changes what a program means.
    let wraps = fs::read(source).is_ok_and(|it| String::from_utf8_lossy(&it).contains("-fwrapv"));
    clang.args(wraps.then_some("-fwrapv"));
    clang.args(["-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-o"]).args([ir, source]);
    succeed(&mut clang).map(drop).map_err(|_| Outcome::LeftOut("clang does not compile it"))
}
