//! The running process as C sees it: its symbols, and calls into loaded code.

use std::ffi::{CString, c_char, c_int, c_void};
use std::{mem, ptr};

use libloading::os::unix::Library;

type Procedure = extern "C" fn();
type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
}

/// The address of a symbol that this program exports, or a shared library that it has loaded.
pub fn process_symbol(name: &str) -> Option<u64> {
    // glibc links these into each program, and does not export them.
    let linked = match name {
        "atexit" => libc::atexit as *const (),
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

/// # Safety
///
/// `address` must be that of a function without parameters, which it is sound to call.
unsafe fn procedure(address: u64) -> Procedure {
    // SAFETY: as the caller promises.
    unsafe { mem::transmute(ptr::with_exposed_provenance::<()>(address as usize)) }
}

/// # Safety
///
/// Each address must be that of a function without parameters, which it is sound to call.
pub(super) unsafe fn call_each(functions: &[u64]) {
    // SAFETY: as the caller promises.
    functions.iter().for_each(|&address| unsafe { procedure(address)() });
}

/// # Safety
///
/// It must be sound to call `entry` as C's `main` now, and the destructors when the process exits.
pub(super) unsafe fn run_main(entry: u64, arguments: Vec<CString>, destructors: &[u64]) -> i32 {
    let count = arguments.len() as c_int;
    // A handler may read the arguments at exit, so they are never freed.
    let pointers = arguments.into_iter().map(CString::into_raw).chain([ptr::null_mut()]);
    let pointers = pointers.collect::<Vec<_>>().leak();
    // SAFETY: the caller vouches for the functions, and `pointers` is as `main` expects it.
    unsafe {
        for &destructor in destructors.iter().rev() {
            libc::atexit(procedure(destructor));
        }
        // Rust's runtime ignores this signal.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        let main: Main = mem::transmute(ptr::with_exposed_provenance::<()>(entry as usize));
        main(count, pointers.as_mut_ptr(), environ)
    }
}
