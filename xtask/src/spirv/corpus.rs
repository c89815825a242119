//! Runs each pass over a folder of valid modules. A pass may refuse 1% of them, and spoil none.

use std::path::Path;

use super::PASSES;
use crate::context::TestContext;
use crate::{Result, tool};

pub(super) fn check(cx: &TestContext, folder: &Path, environment: &str) -> Result {
    let modules = tool::files(folder, "*.spv")?;
    modules.iter().try_for_each(|module| cx.check_lossless(module))?;
    println!("no pass: {} identical", modules.len());
    for pass in PASSES {
        let (mut refused, mut warned) = (0, 0);
        for module in &modules {
            let outcome = cx.rewrite(module, &format!("--pass {pass}")).output()?;
            eprint!("{}", String::from_utf8_lossy(&outcome.stderr));
            let failed = |cause| format!("{pass} on {}: {cause}", module.display());
            match outcome.status.code() {
                Some(0) => cx.validate_output(environment).map_err(|it| failed(it.to_string()))?,
                Some(1) => refused += 1,
                _ => return Err(failed(outcome.status.to_string()).into()),
            }
            warned += usize::from(outcome.status.success() && !outcome.stderr.is_empty());
        }
        println!(
            "{pass}: {} valid ({warned} with warnings), {refused} refused",
            modules.len() - refused
        );
        if refused * 100 > modules.len() {
            return Err(format!("{pass} refuses too many modules").into());
        }
    }
    Ok(())
}
