//! Makes a WebAssembly module smaller: `cargo run --features wasm --example rewrite -- IN.wasm OUT.wasm`.

use mirl::{OptLevel, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (from, to) = paths.next().zip(paths.next()).ok_or("usage: rewrite IN.wasm OUT.wasm")?;
    let before = std::fs::read(from)?;
    let after = mirl::rewrite(&before, &Options::new().level(OptLevel::Size))?;
    after.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    std::fs::write(to, after.bytes())?;
    println!("{} bytes became {}", before.len(), after.bytes().len());
    Ok(())
}
