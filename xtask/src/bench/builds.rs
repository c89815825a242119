//! Times the builds of whole projects, with `mirl cc` and with plain clang.

use std::path::Path;

use super::table::{Quantity, Table};
use crate::conformance::projects::{self, Compiler, LEVELS};
use crate::context::TestContext;
use crate::{Result, benchmark};

/// A build is dozens of processes, so each is timed once. Configuring is not counted.
pub(super) fn compare(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let cx = match mirl {
        Some(mirl) => TestContext::with_program(root, "builds", mirl.to_owned())?,
        None => TestContext::for_timing(root, "builds")?,
    };
    let mut table = Table::new([
        Quantity { headings: &["clang -O2, CPU s", "mirl cc"], decimals: 2 },
        Quantity { headings: &["clang -O0, CPU s", "mirl cc"], decimals: 2 },
    ]);
    for project in projects::all(root)? {
        eprintln!("building {}", project.name);
        let seconds = |compiler, level| -> Result<f64> {
            let mut build = project.configure(&cx, compiler, level)?;
            // Standard output is for the table.
            build.command.args(project.timed_targets()).stdout(std::io::stderr());
            Ok(benchmark::medians([build.command], 1)?[0].cpu_seconds)
        };
        let [optimised, naive] = LEVELS.map(|level| -> Result<_> {
            Ok([seconds(Compiler::Clang, level)?, seconds(Compiler::Mirl, level)?])
        });
        table.add_row(&project.name, [&optimised?, &naive?]);
    }
    Ok(table.finish())
}
