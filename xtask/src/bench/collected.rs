//! The programs of the language with a collector: what `wasm-opt` still finds in them, and what roots cost.

use std::path::Path;

use mirl::{Item, Module};
use sprig::Collector;

use super::modules;
use super::table::{Quantity, Table};
use crate::collected::{build, programs};
use crate::{Result, tool};

const WASM_OPT: &str = "wasm-opt -O3 --enable-gc --enable-reference-types --enable-exception-handling \
    --enable-bulk-memory --enable-multivalue --enable-sign-ext --enable-nontrapping-float-to-int -o";

/// More than any of the programs allocates.
const AMPLE_BYTES: u64 = 256 << 20;

/// The tables of figures. The size is that of the code section.
pub(super) fn compare(root: &Path) -> Result<String> {
    let (scratch, meter) = (tool::scratch("bench-collected")?, tool::build_example(root, "meter")?);
    let mut in_engine = Table::new([
        Quantity { headings: &["Bytes", "Then `wasm-opt -O3`"], decimals: 0 },
        Quantity { headings: &["Fuel, millions", "Then `wasm-opt -O3`"], decimals: 2 },
    ]);
    let mut in_memory = Table::new([
        Quantity { headings: &["No collector", "With roots"], decimals: 2 },
        Quantity { headings: &["No collector", "With roots and collections"], decimals: 2 },
    ]);
    for (name, source) in programs(root)? {
        let path = |kind: &str| scratch.join(format!("{name}-{kind}.wasm"));
        let translate = |collector| sprig::translate(&source, collector);
        let engine = build(&translate(Collector::Engine)?, path("engine"))?;
        tool::output(tool::command(WASM_OPT).args([&path("optimised"), &engine]))?;
        let builds = [
            engine,
            path("optimised"),
            build(&translate(Collector::Leaking)?, path("leaking"))?,
            build(&with_ample_space(translate(Collector::Copying)?)?, path("rooted"))?,
            build(&translate(Collector::Copying)?, path("copying"))?,
        ];
        let qualities = modules::run(&meter, builds, &[])?;
        let [bytes, fewer_bytes, ..] = qualities.map(|it| it.code_bytes);
        let [fuel, less_fuel, leaking, rooted, copying] = qualities.map(|it| it.fuel / 1e6);
        in_engine.add_row(&name, [&[bytes, fewer_bytes], &[fuel, less_fuel]]);
        in_memory.add_row(&name, [&[leaking, rooted], &[leaking, copying]]);
    }
    Ok(format!("{}\n{}", in_engine.finish(), in_memory.finish()))
}

/// A program whose copying collector never has to run again once it has made the first space.
fn with_ample_space(mut module: Module) -> Result<Module> {
    let least =
        module.find("sprig.least_capacity").map(|symbol| &mut module.declaration_mut(symbol).item);
    let Some(Item::Global(least)) = least else {
        return Err("the collector has no least capacity".into());
    };
    least.initial = AMPLE_BYTES;
    Ok(module)
}
