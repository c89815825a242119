//! Compiles a module into an object, one function at a time, and lists each function's relocations:
//! `cargo run -p mirl-target-wasm --example one_function_at_a_time [OUT]`.

use mirl_ir::{Module, Target, Verifier};
use mirl_legal::{Context, Legaliser};
use mirl_target_wasm::{EncodedFunction, Generator, ObjectBuilder, RelocationTarget};

/// WebAssembly cannot divide 128-bit integers, so `scale` calls a helper.
const SOURCE: &str = "mirl 1
import func @report(i64)

func @scale(%x: i64, %by: i64) -> i64 {
  %wide = zext %x to i128
  %shifted = shl %wide, 64
  %divisor = zext %by to i128
  %quotient = udiv %shifted, %divisor
  %low = trunc %quotient to i64
  ret %low
}

export func @run(%by: i64) {
  %scaled = call @scale(1, %by)
  call @report(%scaled)
  ret
}";

fn list(module: &Module, function: &EncodedFunction<'_>) {
    println!("{}: {:?}, {} bytes", function.name(), function.ty(), function.bytes().len());
    for relocation in function.relocations() {
        let target = match relocation.target() {
            RelocationTarget::Symbol(symbol) | RelocationTarget::Segment(symbol) => {
                module.name(symbol)
            }
            RelocationTarget::Libcall(libcall) => &libcall.name,
            RelocationTarget::Type(_) | RelocationTarget::HeapType(_) => "a type",
            RelocationTarget::Linker(symbol) => symbol.name(),
        };
        println!("  at {}: {:?} of {target}", relocation.offset(), relocation.kind());
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = Module::parse(SOURCE)?;
    module.verify_declarations()?;
    let target = Target::named("wasm32")?;
    let cx = Context::new(&module, &target)?;

    // These three keep their buffers from one function to the next. Each thread would have its own.
    let (mut verifier, mut legaliser, mut generator) =
        (Verifier::new(), Legaliser::new(&cx), Generator::new(&cx));
    let mut builder = ObjectBuilder::new(&cx)?;
    for symbol in cx.functions() {
        let body = module.body(symbol).ok_or("a defined function has no body")?;
        let legal = legaliser.function(verifier.function(&module, symbol, body)?)?;
        let encoded = generator.function(legal)?;
        list(&module, &encoded);
        builder.add_function(encoded)?;
    }
    while let Some(&helper) = builder.missing_helpers().last() {
        let encoded = generator.function(legaliser.helper(helper)?)?;
        list(&module, &encoded);
        builder.add_function(encoded)?;
    }

    let (object, _debug_info) = builder.finish_for_file()?;
    let bytes = object.to_bytes()?;
    println!("the object has {} symbols and {} bytes", object.symbols().len(), bytes.len());
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, bytes)?;
    }
    Ok(())
}
