//! Streams the bodies of a file of LLVM IR: each is read, verified, measured and dropped before the next.

use std::error::Error;

use mirl_ir::{BodyReader, ModuleSource, Verifier};

fn main() -> Result<(), Box<dyn Error>> {
    let text = std::fs::read(std::env::args_os().nth(1).ok_or("usage: stream FILE.ll")?)?;
    let source = mirl_llvm::read(&text)?;
    let module = source.module();
    module.verify_declarations()?;

    let (mut reader, mut verifier) = (source.reader(), Verifier::new());
    for function in module.defined_functions() {
        let body = reader.read(function)?.ok_or("a defined function has a body")?;
        let blocks = verifier.function(module, function, body)?.cfg().order();
        let size: usize = blocks.iter().map(|&block| body.instructions(block).len()).sum();
        println!("{:?}: {size} instructions in {} blocks", module.name(function), blocks.len());
    }
    Ok(())
}
