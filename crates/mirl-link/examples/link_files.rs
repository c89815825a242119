//! Links objects and archives into a WASI command: `cargo run -p mirl-link --example link_files OUT INPUT...`.

use std::{env, fs};

use mirl_link::{Input, Options, link};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = env::args().skip(1);
    let output = paths.next().ok_or("name the output, then the inputs")?;
    let mut inputs = Vec::new();
    for path in paths {
        inputs.push(Input::new(&path, fs::read(&path)?));
    }
    let mut options = Options::default();
    options.entry = Some("_start".into());
    let linked = link(&inputs, &options)?;
    linked.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(fs::write(output, linked.bytes)?)
}
