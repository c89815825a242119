//! The IR after a step, as `mirl fmt`, `mirl opt` or `--print-after` gives it.

use std::cell::RefCell;

use mirl::{Error, Module, OptLevel, PrintAfter};

use crate::Answer;
use crate::build::Build;
use crate::input::Input;
use crate::listing::Listing;

/// The step that leaves the module as it was read.
pub(crate) const INPUT: &str = "input";
/// The step that ends with the optimiser's last pass.
pub(crate) const OPTIMISED: &str = "optimised";

thread_local! {
    /// The compiler prints through a plain function.
    static PRINTED: RefCell<Listing> = RefCell::default();
}

pub(crate) fn after(input: &Input, build: &Build, step: &str) -> Answer<Listing> {
    if let INPUT | OPTIMISED = step {
        let mut listing = Listing::default();
        listing.push(&module(input, build, step == OPTIMISED)?.to_string());
        return Ok(listing);
    }
    let step = PrintAfter::all().find(|it| it.name() == step).ok_or("there is no such pass")?;
    if build.level == OptLevel::None && step != PrintAfter::Legalise {
        return Err("no pass runs at -O0; choose -O2 or -Os".into());
    }
    let print = |text: &str| {
        PRINTED.with_borrow_mut(|printed| [text, "\n"].into_iter().for_each(|it| printed.push(it)));
    };
    let outcome = input.compile(&build.options(input).print_after([step], print));
    let listing = PRINTED.take();
    // A leak is found only after all is printed, and the IR helps to see why.
    match outcome {
        Ok(_) | Err(Error::Leak(_)) => Ok(listing),
        Err(error) => Err(error.into()),
    }
}

/// The verified module, before or after the optimiser.
pub(crate) fn module(input: &Input, build: &Build, optimised: bool) -> Result<Module, Error> {
    let mut module = input.module()?;
    module.verify()?;
    if optimised {
        mirl::optimise(&mut module, &build.options(input))?;
    }
    Ok(module)
}
