//! The target that `--target` and `--feature` choose.

use std::path::Path;

use mirl::{Target, TargetError};

use crate::arguments::{FeatureChange, Machine};
use crate::failure::Failure;
use crate::input::Input;
use crate::source::Source;

pub(super) fn chosen(
    flags: &Machine,
    default: impl FnOnce() -> Result<Target, Failure>,
) -> Result<Target, Failure> {
    let target = match flags.target.as_deref() {
        None => default()?,
        Some(path) if path.to_ascii_lowercase().ends_with(".ron") => load_row(path.as_ref())?,
        Some(name) => Target::named(name).map_err(Failure::wrong_call)?,
    };
    let features =
        flags.features.iter().fold(target.features(), |features, change| match *change {
            FeatureChange::On(more) => features.enable(more),
            FeatureChange::Off(fewer) => features.disable(fewer),
        });
    Ok(target.with_features(features))
}

/// `fallback` is the row for an input that names none.
pub(super) fn for_input(
    source: &Source,
    input: &Input<'_>,
    flags: &Machine,
    fallback: &str,
) -> Result<Target, Failure> {
    let stated = input.module().stated_target(fallback);
    let target =
        chosen(flags, || stated.clone().map_err(|error| Failure::at(source, None, error)))?;
    // LLVM IR has its sizes and offsets worked out already.
    if let (Input::Llvm(_), Ok(stated)) = (input, stated)
        && stated.pointer_bits() != target.pointer_bits()
    {
        let (theirs, ours) = (stated.pointer_bits(), target.pointer_bits());
        let message = format!(
            "this LLVM IR has {theirs}-bit pointers, and those of `{}` have {ours}",
            target.name()
        );
        return Err(Failure::at(source, None, message));
    }
    Ok(target)
}

fn load_row(path: &Path) -> Result<Target, Failure> {
    let row = Source::read(path)?;
    Target::from_ron(row.text()?).map_err(|error| match error {
        TargetError::Syntax { offset, .. } => Failure::at(&row, Some(offset), error),
        _ => Failure::at(&row, None, error),
    })
}
