//! Starts and ends loaded code in glibc's order.
//!
//! Constructors get the arguments of `main`. At exit the handlers of `atexit` and the destructors of C++ globals
//! run first, and then `.fini_array`. When a library is closed, those of `.fini_array` that state no priority run
//! first, then the destructors of C++ globals, and then the rest.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{env, mem, ptr};

use crate::Image;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Constructor = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char);
type Destructor = unsafe extern "C" fn();

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn __cxa_atexit(
        handler: unsafe extern "C" fn(*mut c_void),
        argument: *mut c_void,
        dso: *mut c_void,
    ) -> c_int;
    fn __cxa_finalize(dso: *mut c_void);
}

fn pointer(address: u64) -> *mut c_void {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// C's `argc` and `argv`. They are never freed, since a handler may read them at exit.
#[derive(Clone, Copy)]
pub(super) struct Arguments {
    count: c_int,
    vector: u64,
}

impl Arguments {
    pub(super) fn new(words: Vec<CString>) -> Self {
        let count = words.len() as c_int;
        let pointers = words.into_iter().map(CString::into_raw).chain([ptr::null_mut()]);
        Self {
            count,
            vector: pointers.collect::<Vec<_>>().leak().as_mut_ptr().expose_provenance() as u64,
        }
    }

    /// Those that this process was started with.
    pub(super) fn of_process() -> Self {
        static OWN: OnceLock<Arguments> = OnceLock::new();
        let word = |word: OsString| CString::new(word.into_vec()).expect("it came from C");
        *OWN.get_or_init(|| Self::new(env::args_os().map(word).collect()))
    }

    /// # Safety
    ///
    /// It must be sound to call `entry` as C's `main`.
    pub(super) unsafe fn call_main(self, entry: u64) -> i32 {
        // SAFETY: as the caller promises, and the vector is as `main` expects it.
        unsafe {
            mem::transmute::<*mut c_void, Main>(pointer(entry))(
                self.count,
                pointer(self.vector).cast(),
                environ,
            )
        }
    }
}

/// Lets `SIGPIPE` end the process, as it does a C program. Rust's runtime ignores that signal.
pub(super) fn restore_sigpipe() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Destructors that run once: at exit, or when their objects are unloaded.
struct Destructors(Mutex<Vec<u64>>);

impl Destructors {
    /// # Safety
    ///
    /// It must be sound to call each of them.
    unsafe fn run(&self) {
        let functions = mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for function in functions {
            // SAFETY: as the caller promises.
            unsafe { mem::transmute::<*mut c_void, Destructor>(pointer(function))() };
        }
    }
}

/// # Safety
///
/// `destructors` must come from `Arc::into_raw`, and it must be sound to run them.
unsafe extern "C" fn run_at_exit(destructors: *mut c_void) {
    // SAFETY: as the caller promises.
    unsafe { Arc::from_raw(destructors.cast::<Destructors>()).run() };
}

/// The code of one image, from its constructors to its destructors.
pub(super) struct Lifetime {
    /// Those without a priority, and then the others.
    destructors: [Arc<Destructors>; 2],
    dso_handle: Option<u64>,
}

impl Lifetime {
    /// Has the destructors run at exit, and then runs the constructors.
    ///
    /// # Safety
    ///
    /// The image must stay mapped until [`end`](Self::end) or the exit, and its constructors and destructors must be
    /// sound.
    pub(super) unsafe fn start(image: &Image<'_>, arguments: Arguments) -> Self {
        let (plain, prioritised) = image.destructors().split_at(image.plain_destructors);
        let destructors =
            [plain, prioritised].map(|own| Arc::new(Destructors(own.to_vec().into())));
        if let Some(dso) = image.dso_handle {
            // Exit handlers run in reverse. One that a destructor registers runs after that destructor's group.
            for group in destructors.iter().rev() {
                let group = Arc::into_raw(Arc::clone(group)).cast_mut().cast();
                // SAFETY: the handler is called at most once, and finds nothing to run once the image has ended.
                unsafe { __cxa_atexit(run_at_exit, group, pointer(dso)) };
            }
        }
        for &function in image.constructors() {
            // SAFETY: as the caller promises. On every host a function may be given more arguments than it takes.
            unsafe {
                let constructor = mem::transmute::<*mut c_void, Constructor>(pointer(function));
                constructor(arguments.count, pointer(arguments.vector).cast(), environ);
            }
        }
        Self { destructors, dso_handle: image.dso_handle }
    }

    /// Runs all destructors now.
    ///
    /// # Safety
    ///
    /// The image must still be mapped, and nothing may use it afterwards.
    pub(super) unsafe fn end(&self) {
        let [plain, prioritised] = &self.destructors;
        // SAFETY: as the caller of `start` promised. The handle is this image's alone, and is not null.
        unsafe {
            plain.run();
            self.dso_handle.into_iter().for_each(|dso| __cxa_finalize(pointer(dso)));
            prioritised.run();
        }
    }
}
