//! Writes `hello.wasm`, which greets the world through WASI.

use mirl::{Data, FunctionBuilder, Initializer, Linkage, Module, Options, Signature, Type};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new();
    module.set_target("wasm32-wasip1");
    let signature = Signature::new([Type::I32, Type::PTR, Type::I32, Type::PTR], [Type::I32]);
    let fd_write = module.declare_function("fd_write", Linkage::Import, signature)?;
    let start = module.declare_function("_start", Linkage::Export, Signature::default())?;

    let text = module.declare_anonymous_data(Data::constant("Hello, world!\n".as_bytes(), 1));
    let mut buffers = Initializer::new();
    buffers.address(text, 0).scalar(Type::I32, 14);
    let buffers = module.declare_anonymous_data(Data::constant(buffers, 4));

    let mut builder = FunctionBuilder::new(&mut module, start);
    let (one, buffers) = (builder.iconst(Type::I32, 1), builder.address(buffers, 0));
    let written = builder.create_slot(Type::I32, 1, None);
    let written = builder.slot_address(written, 0);
    builder.call(fd_write, &[one, buffers, one, written]);
    builder.ret(&[]);
    builder.finish()?;

    Ok(std::fs::write("hello.wasm", mirl::compile(&module, &Options::new())?.bytes())?)
}
