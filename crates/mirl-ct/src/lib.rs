#![doc = include_str!("../README.md")]

mod contents;
mod declassify;
mod fact;
mod function;
mod lasting;
mod memory;
mod program;
mod provenance;
mod range;
mod report;
mod survey;
mod symbols;
mod timing;
mod trail;
mod walk;

use mirl_ir::{Module, Target, VerifyErrors};

pub use crate::declassify::declassify_results;
use crate::function::Function;
use crate::program::Request;
pub use crate::report::{Cause, Finding, Place, Report, Verdict};
use crate::survey::Summary;

/// Checks the constant-time functions of a module, as it is.
///
/// A loop's counter is bounded only where it is an SSA value. `mirl::check_constant_time` promotes slots first,
/// and so finds fewer false leaks in unoptimised code.
///
/// # Errors
/// If the module does not verify.
pub fn check(module: &Module, target: &Target) -> Result<Report, VerifyErrors> {
    module.verify()?;
    let function =
        |symbol| Function::new(module, symbol, module.stored_body(symbol).expect("it is defined"));
    let mut request = Request::new(module, target);
    for symbol in module.defined_functions() {
        request.summaries[symbol] = Some(Summary::new(module, &function(symbol), true).into());
    }
    request.check(|symbol| Ok(function(symbol)))
}

/// What the sibling crates need. It is outside the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::function::{Function, Input};
    pub use crate::program::Request;
    pub use crate::survey::Summary;
}
