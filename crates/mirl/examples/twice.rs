//! The shortest use of the builder: writes `twice.wasm`, whose one export doubles a number.

use mirl::{FunctionBuilder, Linkage, Module, Opcode, Options, Signature, Type};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new();
    let signature = Signature::new([Type::I32], [Type::I32]);
    let twice = module.declare_function("twice", Linkage::Export, signature)?;

    let mut builder = FunctionBuilder::new(&mut module, twice);
    let x = builder.block_params(builder.entry_block())[0];
    let sum = builder.binary(Opcode::Add, x, x);
    builder.ret(&[sum]);
    builder.finish()?;

    Ok(std::fs::write("twice.wasm", mirl::compile(&module, &Options::new())?.bytes())?)
}
