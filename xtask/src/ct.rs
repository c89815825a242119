//! Holds the constant-time check to real cryptography, whose sources are fetched and compiled by clang.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::context::TestContext;
use crate::{Result, tool};

struct Case {
    /// The crate that carries the source, and its version.
    package: (&'static str, &'static str),
    source: &'static str,
    include: &'static [&'static str],
    function: &'static str,
    secrets: &'static [&'static str],
    /// The kind of the first leak, if there is one.
    leak: Option<&'static str>,
}

const KYBER: Case = Case {
    package: ("pqcrypto-kyber", "0.8.1"),
    source: "pqclean/crypto_kem/kyber768/clean/poly.c",
    include: &["pqclean/common"],
    function: "PQCLEAN_KYBER768_CLEAN_poly_tomsg",
    secrets: &["*1"],
    leak: None,
};
const AES: Case = Case {
    package: ("bearssl", "0.0.1"),
    source: "BearSSL/src/symcipher/aes_big_enc.c",
    include: &["BearSSL/src", "BearSSL/inc"],
    function: "br_aes_big_encrypt",
    secrets: &["*1"],
    leak: Some("address"),
};
const X25519: Case = Case {
    package: ("monocypher-sys", "4.0.2"),
    source: "Monocypher/src/monocypher.c",
    include: &[],
    function: "crypto_x25519",
    secrets: &["*1"],
    leak: None,
};
const CASES: [Case; 7] = [
    // The division that is known as KyberSlash.
    Case { package: ("pqcrypto-kyber", "0.7.6"), leak: Some("division"), ..KYBER },
    KYBER,
    Case { function: "PQCLEAN_KYBER768_CLEAN_poly_frommsg", ..KYBER },
    AES,
    Case {
        source: "BearSSL/src/symcipher/chacha20_ct.c",
        function: "br_chacha20_ct_run",
        secrets: &["*0", "*3"],
        leak: None,
        ..AES
    },
    Case { function: "crypto_verify32", secrets: &["*0", "*1"], ..X25519 },
    X25519,
];

/// `mirl` is the program to check, in place of this workspace's own.
pub(crate) fn run(root: &Path, mirl: Option<PathBuf>) -> Result {
    let TestContext { mirl, scratch, .. } = match mirl {
        Some(mirl) => TestContext::with_program(root, "ct", mirl)?,
        None => TestContext::new(root, "ct")?,
    };
    let mut last = None;
    for case in &CASES {
        let ir = scratch.join("case.ll");
        if last.replace((case.package, case.source)) != Some((case.package, case.source)) {
            let mut clang = tool::wasi_clang();
            clang.current_dir(tool::fetch_crate(case.package.0, case.package.1, &scratch)?);
            clang.args(case.include.iter().map(|folder| format!("-I{folder}")));
            tool::output(
                clang.args(["-O2", "-g", "-S", "-emit-llvm", case.source, "-o"]).arg(&ir),
            )?;
        }
        case.check(&mirl, &ir)?;
    }
    Ok(())
}

impl Case {
    /// Compilation must come to the same verdict.
    fn check(&self, mirl: &Path, ir: &Path) -> Result {
        let run = |flags: &[&str]| {
            let mut command = Command::new(mirl);
            command.args(flags).arg(ir).current_dir(ir.with_file_name(""));
            command.args(
                self.secrets.iter().map(|secret| format!("--secret={}:{secret}", self.function)),
            );
            tool::output_with_code(&mut command, self.leak.is_some().into())
        };
        let start = Instant::now();
        let report: serde_json::Value = serde_json::from_str(&run(&["ct", "--json"])?)?;
        let milliseconds = start.elapsed().as_millis();
        if report["findings"][0]["kind"].as_str() != self.leak {
            return Err(format!("{}: {report}", self.function).into());
        }
        ["-O0", "-O2"].into_iter().try_for_each(|level| run(&["emit", "-c", level]).map(drop))?;
        println!(
            "{} {} {}: {}, in {milliseconds} ms",
            self.package.0,
            self.package.1,
            self.function,
            self.leak.unwrap_or("clean")
        );
        Ok(())
    }
}
