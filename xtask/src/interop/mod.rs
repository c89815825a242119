//! Checks that mirl's objects work with those of clang and with wasi-libc, linked by wasm-ld.

mod c_side;
mod exceptions;
mod mirl_side;
mod programs;
mod random;
mod signatures;

use std::path::Path;

use crate::Result;
use crate::context::TestContext;

pub(crate) fn run(root: &Path, seed: u64) -> Result {
    let cx = TestContext::new(root, "interop")?;
    signatures::check(&cx, seed)?;
    cx.cross_exceptions()?;
    programs::check(&cx)
}
