//! The legaliser through its public API.

#[path = "../../examples/to_c/backend/mod.rs"]
mod backend;
mod functions;
mod graphs;
mod manual;
mod rows;
mod to_c;

use mirl_ir::{Module, Target, Verifier};
use mirl_legal::{Context, LegalError, LegalFunction, Legaliser};

fn wasm32() -> Target {
    Target::named("wasm32").unwrap()
}

/// Legalises the last function of `text`, and has `read` look at it.
fn legalise<R>(
    text: &str,
    target: &Target,
    read: impl FnOnce(LegalFunction<'_>) -> R,
) -> Result<R, LegalError> {
    let module = Module::parse(text).unwrap();
    let cx = Context::new(&module, target)?;
    let (symbol, mut verifier) = (cx.functions().last().unwrap(), Verifier::new());
    let source = verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap();
    Legaliser::new(&cx).verify_each(true).function(source).map(read)
}
