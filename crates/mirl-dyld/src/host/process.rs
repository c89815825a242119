//! The symbols of the running process.

use std::ffi::{c_int, c_void};

use libloading::os::unix::Library;

unsafe extern "C" {
    fn at_quick_exit(handler: extern "C" fn()) -> c_int;
}

/// The address of a symbol that this program exports, or a shared library that it has loaded.
pub fn process_symbol(name: &str) -> Option<u64> {
    // glibc links these into each program, and does not export them.
    let linked = match name {
        "atexit" => libc::atexit as *const (),
        "at_quick_exit" => at_quick_exit as *const (),
        "pthread_atfork" => libc::pthread_atfork as *const (),
        _ => return library_symbol(&Library::this(), name),
    };
    Some(linked.expose_provenance() as u64)
}

pub(super) fn library_symbol(library: &Library, name: &str) -> Option<u64> {
    // SAFETY: the symbol is taken as an address, and nothing is read from it.
    let symbol = unsafe { library.get::<*mut c_void>(name.as_bytes()) }.ok()?;
    Some(symbol.into_raw().expose_provenance() as u64)
}
