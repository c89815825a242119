//! Reads every body of the files that are named on the command line, and prints how fast that went.

use std::error::Error;
use std::time::{Duration, Instant};

use mirl_ir::internal::{BodyReader, Program};

const RUNS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read(&path)?;
        let runs = (0..RUNS).map(|_| time(&text)).collect::<Result<Vec<_>, _>>();
        let runs = runs.map_err(|error| format!("{path}, byte {}: {error}", error.offset()))?;
        let (whole, index) = runs.into_iter().min().unwrap_or_default();
        let speed = text.len() as f64 / 1e6 / whole.as_secs_f64();
        println!("{path}: {whole:.1?}, of which {index:.1?} to index; {speed:.0} MB/s");
    }
    Ok(())
}

/// The time for everything, and that for the index alone.
fn time(text: &[u8]) -> Result<(Duration, Duration), mirl_llvm::Error> {
    let start = Instant::now();
    let program = mirl_llvm::read(text)?;
    let index = start.elapsed();
    let mut reader = program.reader();
    for symbol in program.module().symbols() {
        std::hint::black_box(reader.read(symbol)?);
    }
    Ok((start.elapsed(), index))
}
