//! The verbs that compile nothing: `mirl verify`, `mirl fmt` and `mirl targets`.

use mirl::{Features, Target};

use crate::arguments::{Format, Verify};
use crate::failure::Failure;
use crate::input::Input;
use crate::output;
use crate::source::Source;

pub(crate) fn verify(arguments: &Verify) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    Input::read(&source, false)?.into_verified_module(&source).map(drop)
}

pub(crate) fn format(arguments: &Format) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    let module = Input::read(&source, false)?.into_module(&source)?;
    output::write(&arguments.output, module.to_string().as_bytes())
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
