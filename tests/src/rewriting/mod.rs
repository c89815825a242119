//! Holds a rewritten module to its original: the same interface, results, traps and memory, and no further feature.

mod observe;
mod smith;

use mirl::{Features, Module, ModuleSource, OptLevel, Options, Target};
use wasmparser::{ElementKind, Parser, Payload};

pub use self::observe::{Trace, observe};
pub use self::smith::generate;
use crate::LEVELS;

/// Rewrites a valid module at every level and by way of its text, and runs each result beside it.
///
/// Returns what the original did, or else the first fault.
pub fn check(original: &[u8]) -> Result<Trace, String> {
    let source = mirl::wasm::read(original).map_err(|error| format!("reading: {error}"))?;
    let expected = observe(original)?;
    let mut outputs = Vec::new();
    for level in LEVELS {
        let options = Options::new().level(level).threads(1);
        outputs.push((format!("{level:?}"), mirl::compile_source(&source, &options)));
    }
    let mut target = source.module().stated_target("wasm32").map_err(|error| error.to_string())?;
    let text = source.into_module().map_err(|error| error.to_string())?.to_string();
    let parsed = Module::parse(&text).map_err(|error| format!("the text is refused: {error}"))?;
    let options = Options::new().level(OptLevel::None).threads(1);
    outputs.push(("text".to_owned(), mirl::compile(&parsed, &options)));

    // Only this row's validator takes indices of 64 bits.
    if crate::validate(original, &target).is_err() {
        target =
            Target::named("wasm64").map_err(|it| it.to_string())?.with_features(target.features());
    }
    let mut seen = Vec::new();
    for (way, output) in outputs {
        let output =
            output.map_err(|error| format!("it is refused: {error} ({way})"))?.into_bytes();
        if seen.contains(&output) {
            continue;
        }
        // The validator counts a declarative segment as bulk memory, though `ref.func` comes with reference types.
        let declares = target.features().contains(Features::REFERENCE_TYPES)
            && has_declarative_segment(&output);
        let more = if declares { Features::BULK_MEMORY } else { Features::empty() };
        let validated = crate::validate(&output, &target.clone().enable(more));
        validated.map_err(|error| format!("the output is invalid: {error} ({way})"))?;
        if let Some((before, after)) = expected.first_difference(&observe(&output)?) {
            return Err(format!(
                "the output behaves otherwise ({way})\nbefore: {before}\nafter: {after}"
            ));
        }
        seen.push(output);
    }
    Ok(expected)
}

fn has_declarative_segment(module: &[u8]) -> bool {
    Parser::new(0).parse_all(module).map_while(Result::ok).any(|payload| match payload {
        Payload::ElementSection(section) => section
            .into_iter()
            .map_while(Result::ok)
            .any(|it| matches!(it.kind, ElementKind::Declared)),
        _ => false,
    })
}
