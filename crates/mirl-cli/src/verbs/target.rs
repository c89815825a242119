//! The target that `--target` and `--feature` choose.

use std::path::Path;

use mirl::{Features, RelocationModel, Target, TargetError};

use crate::arguments::{FeatureChange, Machine};
use crate::failure::Failure;
use crate::input::Input;
use crate::source::Source;

pub(super) fn chosen(
    flags: &Machine,
    default: impl FnOnce() -> Result<Target, Failure>,
) -> Result<Target, Failure> {
    let target = flags.target.as_deref().map_or_else(default, row)?;
    let features = changed(target.features(), flags);
    Ok(target.with_features(features))
}

/// The features that the flags give any input. A fault in them is left for [`for_input`].
pub(super) fn enabled(flags: &Machine) -> Features {
    let row = flags.target.as_deref().and_then(|name| row(name).ok());
    changed(row.map_or(Features::empty(), |row| row.features()), flags)
}

fn changed(features: Features, flags: &Machine) -> Features {
    flags.features.iter().fold(features, |features, change| match *change {
        FeatureChange::On(more) => features.enable(more),
        FeatureChange::Off(fewer) => features.disable(fewer),
    })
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
    Ok(if flags.pic { target.with_relocation_model(RelocationModel::Pic) } else { target })
}

/// The built-in row of this `name`, or the one in that file.
fn row(name: &str) -> Result<Target, Failure> {
    if name.to_ascii_lowercase().ends_with(".ron") {
        return load_row(name.as_ref());
    }
    Target::named(name).map_err(Failure::wrong_call)
}

fn load_row(path: &Path) -> Result<Target, Failure> {
    let row = Source::read(path)?;
    Target::from_ron(row.text()?).map_err(|error| match error {
        TargetError::Syntax { offset, .. } => Failure::at(&row, Some(offset), error),
        _ => Failure::at(&row, None, error),
    })
}
