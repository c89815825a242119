//! The programs of the language with a collector: what `wasm-opt` still finds in them, and what roots cost.

use std::path::Path;

use sprig::Collector;

use super::modules;
use super::table::{Quantity, Table};
use crate::collected::{build, programs};
use crate::{Result, tool};

const WASM_OPT: &str = "wasm-opt -O3 --enable-gc --enable-reference-types --enable-exception-handling \
    --enable-bulk-memory --enable-multivalue --enable-sign-ext --enable-nontrapping-float-to-int -o";

/// The table of figures. The size is that of the code section.
pub(super) fn compare(root: &Path) -> Result<String> {
    let (scratch, meter) = (tool::scratch("bench-collected")?, tool::build_example(root, "meter")?);
    let mut table = Table::new([
        Quantity { headings: &["Engine's collector, bytes", "Then `wasm-opt -O3`"], decimals: 0 },
        Quantity { headings: &["Fuel, millions", "Then `wasm-opt -O3`"], decimals: 2 },
        Quantity { headings: &["No collector, fuel", "Copying collector"], decimals: 2 },
    ]);
    for (name, source) in programs(root)? {
        let build = |collector| build(&scratch, &name, &source, collector);
        let (engine, optimised) =
            (build(Collector::Engine)?, scratch.join(format!("{name}-optimised.wasm")));
        tool::output(tool::command(WASM_OPT).args([&optimised, &engine]))?;
        let builds = [engine, optimised, build(Collector::Leaking)?, build(Collector::Copying)?];
        let qualities = modules::run(&meter, builds, &[])?;
        let (bytes, fuel) = (qualities.map(|it| it.code_bytes), qualities.map(|it| it.fuel / 1e6));
        table.add_row(&name, [&bytes[..2], &fuel[..2], &fuel[2..]]);
    }
    Ok(table.finish())
}
