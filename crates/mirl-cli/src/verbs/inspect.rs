//! The verbs that compile nothing: `mirl verify`, `mirl fmt` and `mirl targets`.

use mirl::{Features, Target};

use crate::arguments::{Format, Verify};
use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Output};
use crate::source::Source;

pub(crate) fn verify(arguments: &Verify) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    Input::read(&source, false)?.into_verified_module(&source).map(drop)
}

pub(crate) fn format(arguments: &Format) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    let input = Input::read(&source, false)?;
    input.warn_of_losses();
    let in_place = input.is_mirl_text().then_some(&source);
    let text = input.into_module(&source)?.to_string();
    Output::new(&arguments.output, text.as_bytes()).rewriting(in_place).write()
}

pub(crate) fn targets() -> Result<(), Failure> {
    let list = |features: Features| features.names().collect::<Vec<_>>().join(", ");
    let describe = |target: Target| {
        format!(
            "  {:<23} {}-bit; {}\n",
            target.name(),
            target.pointer_bits(),
            list(target.features())
        )
    };
    let rows: String = Target::built_in().map(describe).collect();
    output::print(
        format!(
            "Targets, with their default features:\n{rows}\nFeatures:\n  {}\n",
            list(Features::all())
        )
        .as_bytes(),
    )
}
