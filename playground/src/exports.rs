//! The functions that JavaScript calls. The module imports nothing.
//!
//! All data passes through one buffer: the host writes to `buffer(length)`, calls a function, and finds the
//! result at `buffer(length())`. After a panic, which traps, the buffer holds its message.

#![allow(unsafe_code, reason = "an export needs its plain name")]

use std::cell::RefCell;
use std::panic;

use crate::{FrontEnds, Session};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// Gives the buffer a length, and tells where it is.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// The length of the buffer.
#[unsafe(no_mangle)]
extern "C" fn length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Takes the buffer as the next input, and ends the last session.
#[unsafe(no_mangle)]
extern "C" fn load() {
    panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into_bytes())));
    SESSION.take();
    INPUT.set(BUFFER.take());
}

/// Compiles that input with the settings in the buffer, which are JSON. Each module exports this with its front ends.
pub fn compile(front_ends: FrontEnds) {
    let settings = serde_json::from_slice(&BUFFER.take()).expect("the page sends settings");
    SESSION.set(Some(Session::new(INPUT.take(), &settings, front_ends)));
}

/// Replaces the query in the buffer with its answer. Both are JSON.
#[unsafe(no_mangle)]
extern "C" fn answer() {
    let query = serde_json::from_slice(&BUFFER.take()).expect("the page sends a query");
    respond(|session| session.answer(&query).into_bytes());
}

/// Puts the module or the object in the buffer, which is empty if there is none.
#[unsafe(no_mangle)]
extern "C" fn output() {
    respond(|session| session.output().unwrap_or_default().to_vec());
}

fn respond(with: impl FnOnce(&Session) -> Vec<u8>) {
    BUFFER.set(SESSION.with_borrow(|it| with(it.as_ref().expect("the page compiles first"))));
}
