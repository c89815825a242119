//! Prints the IR of each function of a WebAssembly module, and never holds more than one body.

use mirl_ir::{BodyReader, ModuleSource};

/// `(func (export "twice") (param i32) (result i32) local.get 0 local.get 0 i32.add)`
const TWICE: &[u8] = b"\0asm\x01\0\0\0\x01\x06\x01\x60\x01\x7f\x01\x7f\x03\x02\x01\0\
    \x07\x09\x01\x05twice\0\0\x0a\x09\x01\x07\0\x20\0\x20\0\x6a\x0b";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::env::args_os().nth(1).map_or(Ok(TWICE.to_vec()), std::fs::read)?;
    let source = mirl_wasm::read(&bytes)?;
    let (module, mut reader) = (source.module(), source.reader());
    for function in module.defined_functions() {
        if let Some(body) = reader.read(function)? {
            println!("{}", module.display_function(function, body));
        }
    }
    Ok(())
}
