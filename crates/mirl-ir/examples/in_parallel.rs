//! Builds functions on two threads, merges a runtime into the module, and prints it.

use std::error::Error;

use mirl_ir::{
    Data, FunctionBuilder, Linkage, Module, Patch, Signature, Symbol, Type, VerifyErrors,
};

const RUNTIME: &str = "mirl 1
    var @last: ptr = null

    export hidden func @remember(%text: ptr) {
      var.set @last, %text
      ret
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = Module::new();
    let signature = Signature::new([Type::PTR], []);
    let remember = module.declare_function("remember", Linkage::Import, signature)?;
    let mut functions = Vec::new();
    for name in ["north", "east", "south", "west"] {
        functions.push(module.declare_function(name, Linkage::Export, Signature::default())?);
    }

    let build = |functions: &[Symbol]| -> Result<Patch, VerifyErrors> {
        let mut fork = module.fork();
        functions.iter().try_for_each(|&function| define(&mut fork, function, remember))?;
        Ok(fork.finish())
    };
    let patches: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            functions.chunks(2).map(|chunk| scope.spawn(|| build(chunk))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no thread panics")).collect()
    });
    for patch in patches {
        module.apply(patch?)?;
    }

    module.merge(&Module::parse(RUNTIME)?)?;
    module.verify()?;
    print!("{module}");
    Ok(())
}

/// Has `function` pass its own name to `remember`.
fn define(module: &mut Module, function: Symbol, remember: Symbol) -> Result<(), VerifyErrors> {
    let name = Data::constant(module.name(function).as_bytes(), 1);
    let name = module.declare_anonymous_data(name);
    let mut builder = FunctionBuilder::new(module, function);
    let name = builder.address(name, 0);
    builder.call(remember, &[name]);
    builder.ret(&[]);
    builder.finish()
}
