//! Toy, a small language on mirl's public API. `docs/tutorial.md` walks through it.
//!
//! `syntax` reads the text, `items` declares types and functions, and `body` checks and builds their code, with the
//! help of `calls`, `heap`, `variants`, `closures` and `exceptions`.

mod body;
mod calls;
mod closures;
mod exceptions;
mod heap;
mod items;
pub mod syntax;
mod types;
mod variants;

use mirl::{Features, Module, Target};

const TARGET: &str = "wasm32-wasip1";

/// A value, or a mistake in the program.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Translates the program `source`, which debuggers will look for at `path`.
pub fn translate(path: &str, source: &str) -> Result<Module> {
    let forms = syntax::read(source)?;
    let mut module = Module::new();
    module.set_target(TARGET);
    module.set_features(Target::named(TARGET)?.features() | Features::TAIL_CALL);
    let file = module.debug_mut().file(path);

    let mut items = items::Items::new(&mut module, file)?;
    let mut definitions = Vec::new();
    for form in &forms {
        definitions.extend(items.declare(&mut module, form)?);
    }
    for definition in &definitions {
        body::define(&mut module, &items, definition)?;
    }
    Ok(module)
}
