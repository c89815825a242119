//! The module that a visitor gets first: the compiler, for mirl text.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "an export needs its plain name")]

use playground::{FrontEnds, exports};

#[unsafe(no_mangle)]
extern "C" fn compile() {
    exports::compile(FrontEnds::MIRL);
}
