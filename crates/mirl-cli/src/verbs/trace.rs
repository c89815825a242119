//! `--print-after` and `--verify-each`.

use mirl::{Options, PrintAfter};

use crate::arguments::Trace;
use crate::failure::{self, Failure};

/// Adds the flags to the options of a run, which has passes only if it `optimises`.
pub(super) fn apply(trace: &Trace, options: Options, optimises: bool) -> Result<Options, Failure> {
    if !optimises && trace.print_after.iter().any(|&step| step != PrintAfter::Legalise) {
        return Err(Failure::wrong_call("--print-after needs passes to run: ask for -O2 or -Os"));
    }
    let options = options.verify_each(trace.verify_each);
    Ok(options.print_after(trace.print_after.iter().copied(), failure::tell))
}
