//! Random signatures, called from mirl to clang and from clang to mirl.
//!
//! Each side has a caller and a callee for every call. The receiver of a value checks all its scalars.

use std::fs;

use mirl::{Features, Module, OptLevel, Options, OutputKind, Target};

use super::{c_side, mirl_side, random};
use crate::context::TestContext;
use crate::{Result, tool};

const CALLS: usize = 120;

/// A row, whether it has simd128, and how hard mirl and clang work.
const VARIANTS: [(&str, bool, OptLevel, &str); 3] = [
    ("wasm32", false, OptLevel::None, "-O1"),
    ("wasm32", true, OptLevel::Speed, "-O0"),
    ("wasm64", true, OptLevel::None, "-O0"),
];

pub(super) fn check(cx: &TestContext, seed: u64) -> Result {
    let mut rng = fastrand::Rng::with_seed(seed);
    let [source, theirs, ours, linked] =
        ["signatures.c", "clang.o", "mirl.o", "signatures.wasm"].map(|name| cx.scratch.join(name));
    for (row, has_simd, level, clang_level) in VARIANTS {
        let target = Target::named(row)?;
        let simd = if has_simd { Features::SIMD128 } else { Features::empty() };
        let target = target.clone().with_features(target.features() | simd);

        let mut module = Module::new();
        let calls = random::calls(&mut rng, module.types_mut(), &target, CALLS);
        fs::write(&source, c_side::program(module.types(), &calls))?;
        mirl_side::define(&mut module, &calls)?;
        let options = Options::new().target(target).level(level).output(OutputKind::Object);
        fs::write(&ours, mirl::compile(&module, &options)?.bytes())?;

        let mut clang = tool::clang(row);
        clang.args(has_simd.then_some("-msimd128")).args([clang_level, "-c"]);
        tool::output(clang.arg(&source).arg("-o").arg(&theirs))?;
        let mut linker = tool::linker();
        linker.args(["-m", row, "--no-entry", "--export=first_fault"]);
        tool::output(linker.args([&theirs, &ours]).arg("-o").arg(&linked))?;
        match tool::output(cx.mirl("run").arg(&linked).args(["--invoke", "first_fault"]))?.trim() {
            "-1" => println!("{row}, simd128 {has_simd}: {CALLS} signatures agree both ways"),
            call => {
                return Err(format!("{row}: call {call} of {} fails", source.display()).into());
            }
        }
    }
    Ok(())
}
