//! The module that is fetched for any other input: the compiler with every front end.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "an export needs its plain name")]

use playground::{FrontEnds, exports};

#[unsafe(no_mangle)]
extern "C" fn compile() {
    exports::compile(FrontEnds::ALL);
}
