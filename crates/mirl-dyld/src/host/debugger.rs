//! GDB's JIT interface: a list of object files in memory, and a function on which the debugger breaks.
//!
//! The debugger finds one list per program, by name. So both symbols are weak, as wasmtime's are: whichever
//! definition the linker keeps, every JIT compiler in the program shares it.

use std::arch::global_asm;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, PoisonError};

// Stable Rust has no other way to define a weak symbol. `ret` is an instruction of both hosts.
global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\", %progbits",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    ".balign 4",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\", %progbits",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    ".balign 8",
    "__jit_debug_descriptor: .4byte 1, 0",
    ".8byte 0, 0",
    ".size __jit_debug_descriptor, . - __jit_debug_descriptor",
    ".popsection",
);

unsafe extern "C" {
    fn __jit_debug_register_code();
    static mut __jit_debug_descriptor: Descriptor;
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

const NO_ACTION: u32 = 0;
const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// Held while this crate changes the list.
static LIST: Mutex<()> = Mutex::new(());

/// A file that the debugger knows, until this is dropped.
pub(super) struct Registration {
    /// Not a `Box`, since its neighbours in the list write to it.
    entry: NonNull<Entry>,
    _file: Vec<u8>,
}

// SAFETY: the entry belongs to no thread, and is used only while `LIST` is held.
unsafe impl Send for Registration {}

impl Registration {
    /// # Safety
    ///
    /// No other user of the list may change it during this call, or while the result is dropped.
    pub(super) unsafe fn new(file: Vec<u8>) -> Self {
        let _turn = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: nobody else changes the list now, and every entry in it is live.
        unsafe {
            let (next, size) = (__jit_debug_descriptor.first, file.len() as u64);
            let entry = Entry { next, previous: ptr::null_mut(), file: file.as_ptr(), size };
            let entry = NonNull::from(Box::leak(Box::new(entry)));
            if !next.is_null() {
                (*next).previous = entry.as_ptr();
            }
            __jit_debug_descriptor.first = entry.as_ptr();
            announce(REGISTER, entry);
            Self { entry, _file: file }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _turn = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as in `new`. The entry came from a `Box`, and is freed once it has left the list.
        unsafe {
            let Entry { next, previous, .. } = self.entry.read();
            if previous.is_null() {
                __jit_debug_descriptor.first = next;
            } else {
                (*previous).next = next;
            }
            if !next.is_null() {
                (*next).previous = previous;
            }
            announce(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry.as_ptr()));
        }
    }
}

/// # Safety
///
/// Nobody else may use the descriptor during this call.
unsafe fn announce(action: u32, entry: NonNull<Entry>) {
    // SAFETY: as the caller promises. The function does nothing but stop under a debugger.
    unsafe {
        __jit_debug_descriptor.action = action;
        __jit_debug_descriptor.relevant = entry.as_ptr();
        __jit_debug_register_code();
        __jit_debug_descriptor.action = NO_ACTION;
        __jit_debug_descriptor.relevant = ptr::null_mut();
    }
}
