//! The compiler as a wasm module that imports nothing, for a browser or any other host:
//!
//! ```text
//! cargo build -p mirl-backend --example in_wasm --target wasm32-unknown-unknown
//! ```
//!
//! The host writes mirl text to `buffer(length)`, and calls `compile`. It then finds the output, or a
//! message, at `buffer(length())`.

#![allow(unsafe_code, reason = "an export needs its plain name")]

use std::cell::RefCell;

use mirl::{Module, OptLevel, Options};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer a length, and tells where it is.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// The length of the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Replaces the text in the buffer with its module, and says whether there is one.
///
/// No thread can start here, so the caller's does the work of all `threads`.
#[unsafe(no_mangle)]
pub extern "C" fn compile(optimises: bool, threads: usize) -> bool {
    let level = if optimises { OptLevel::Speed } else { OptLevel::None };
    let outcome = module_of(BUFFER.take(), &Options::new().level(level).threads(threads));
    let succeeded = outcome.is_ok();
    BUFFER.set(outcome.unwrap_or_else(|error| error.to_string().into_bytes()));
    succeeded
}

fn module_of(text: Vec<u8>, options: &Options) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    Ok(mirl::compile(&Module::parse(&String::from_utf8(text)?)?, options)?.into_bytes())
}
