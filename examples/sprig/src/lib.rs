//! Sprig, a small language with a garbage collector. `docs/collected-language.md` walks through it.
//!
//! `program` declares types and functions, and `body` checks and builds their code. Those know objects only through the
//! trait in `heap`, which `engine` implements with the engine's structs and arrays, and `linear` in linear memory.

mod body;
mod engine;
mod heap;
mod linear;
mod program;
mod types;

use mirl::{Features, FunctionBuilder, Linkage, Module, Signature, Target, Type};
pub use toy::Result;
use toy::syntax;

use self::engine::EngineHeap;
use self::heap::Heap;
use self::linear::LinearHeap;
use self::program::Program;

const TARGET: &str = "wasm32-wasip1";

/// Who frees a program's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collector {
    /// The engine.
    Engine,
    /// A copying collector in the module.
    Copying,
    /// Nobody. This shows what roots cost.
    Leaking,
}

/// Translates the program `source` into a WASI command that runs its `main`.
pub fn translate(source: &str, collector: Collector) -> Result<Module> {
    let mut module = Module::new();
    module.set_target(TARGET);
    let mut features = Target::named(TARGET)?.features() | Features::EXCEPTION_HANDLING;
    module.merge(&Module::parse(include_str!("output.mirl"))?)?;
    let mut heap: Box<dyn Heap> = match collector {
        Collector::Engine => {
            features = features.enable(Features::GC);
            Box::new(EngineHeap::default())
        }
        Collector::Copying => {
            Box::new(LinearHeap::new(&mut module, Type::ROOT, include_str!("copying.mirl"))?)
        }
        Collector::Leaking => {
            Box::new(LinearHeap::new(&mut module, Type::PTR, include_str!("leaking.mirl"))?)
        }
    };
    module.set_features(features);
    // The runtime's files have found one another, so nothing else needs their names.
    module.internalise(|_| false);

    let (prelude, forms) = (syntax::read(include_str!("prelude.sprig"))?, syntax::read(source)?);
    let program = Program::declare(&mut module, &mut *heap, prelude.iter().chain(&forms))?;
    if !program.functions.get("main").is_some_and(|main| main.params.is_empty()) {
        return Err("the program has no function `main` without parameters".into());
    }
    body::define_all(&mut module, &mut *heap, &program)?;

    let start = module.declare_function("_start", Linkage::Export, Signature::default())?;
    let mut builder = FunctionBuilder::new(&mut module, start);
    builder.call(program.functions["start"].symbol, &[]);
    builder.ret(&[]);
    builder.finish()?;
    Ok(module)
}
