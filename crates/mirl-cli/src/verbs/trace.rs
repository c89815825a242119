//! `--print-after`.

use mirl::internal::PrintAfter;

use crate::arguments::Trace;
use crate::failure::{self, Failure};

/// What to ask of a compilation, which has passes only if it `optimises`.
pub(super) fn print_after(trace: &Trace, optimises: bool) -> Result<Option<PrintAfter>, Failure> {
    if trace.print_after.is_empty() {
        Ok(None)
    } else if optimises {
        Ok(Some(PrintAfter { passes: trace.print_after.clone(), print: failure::tell }))
    } else {
        Err(Failure::wrong_call("--print-after needs passes to run: ask for -O2 or -Os"))
    }
}
