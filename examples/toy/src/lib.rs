//! Toy, a small language on mirl's public API. `docs/tutorial.md` walks through it.
//!
//! `syntax` reads the text, `items` declares structs and functions, and `body` checks and builds their code.

mod body;
mod items;
mod syntax;
mod types;

use mirl::{Module, Target};

/// A value, or a mistake in the program.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Translates the program `source`, which debuggers will look for at `path`.
pub fn translate(path: &str, source: &str) -> Result<Module> {
    let forms = syntax::read(source)?;
    let target = Target::named("wasm32-wasip1")?;
    let mut module = Module::new();
    module.set_target(target.name());
    let file = module.debug_mut().file(path);

    let mut items = items::Items::new(&mut module, target);
    let mut definitions = Vec::new();
    for form in &forms {
        definitions.extend(items.declare(&mut module, form)?);
    }
    for definition in &definitions {
        body::define(&mut module, &items, file, definition)?;
    }
    Ok(module)
}
