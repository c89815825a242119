//! Code that runs in this process.

use std::sync::{Mutex, MutexGuard};
use std::{fs, mem, slice};

use mirl_dyld::{Error, Loader, Object};
use object::elf::*;
use object::{Object as _, ObjectSection, ObjectSymbol};

use crate::builder::*;
use crate::{message, mutation};

/// The tests look at the memory map and at the debugger's list, which are the whole process's.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn load(loader: &mut Loader, objects: impl IntoIterator<Item = Builder>) -> Result<(), Error> {
    let files: Vec<_> = objects.into_iter().map(Builder::finish).collect();
    // SAFETY: the code is the tests' own.
    unsafe { loader.load(files.iter().map(|file| Object::from_bytes("a.o", file).unwrap())) }
}

fn call(loader: &Loader, name: &str, argument: i32) -> i32 {
    // SAFETY: every function here has this type.
    let function: extern "C" fn(i32) -> i32 =
        unsafe { mem::transmute(loader.symbol(name).unwrap()) };
    function(argument)
}

/// A function that jumps to another.
fn forward(name: &str, to: &str) -> Builder {
    let object = Builder::new(X86_64).section(".text", &[0xe9, 0, 0, 0, 0]);
    object.global(name, 0).relocate(1, R_X86_64_PLT32, to, -4)
}

/// A function that returns a variable, by `mov eax, [rip + variable]`.
fn getter(name: &str, variable: &str) -> Builder {
    let object = Builder::new(X86_64).section(".text", &[0x8b, 0x05, 0, 0, 0, 0, 0xc3]);
    object.global(name, 0).relocate(2, R_X86_64_PC32, variable, -4)
}

fn with_x(object: Builder, value: u32) -> Builder {
    object.section(".data", &little(&[value])).global("x", 0)
}

#[test]
fn objects_find_each_other_and_the_process() {
    let (_turn, mut loader) = (alone(), Loader::new());
    load(&mut loader, [forward("f", "g"), forward("g", "abs")]).unwrap();
    load(&mut loader, [forward("h", "f")]).unwrap();
    assert_eq!(call(&loader, "h", -7), 7);
}

#[test]
fn a_failed_load_leaves_no_trace() {
    let (_turn, mut loader) = (alone(), Loader::new());
    load(&mut loader, [with_x(getter("get", "x"), 5)]).unwrap();
    let failed = load(&mut loader, [forward("f", "get"), forward("g", "nowhere")]);
    assert_eq!(message(failed), "a.o: .text+0x1: `nowhere` is not defined");
    assert_eq!(loader.symbol("f"), None);
    load(&mut loader, [forward("f", "get")]).unwrap();
    assert_eq!(call(&loader, "f", 0), 5);
}

#[test]
fn a_name_keeps_its_first_address() {
    let (_turn, mut loader) = (alone(), Loader::new());
    load(&mut loader, [with_x(getter("first", "x"), 1).common("y", 4, 4)]).unwrap();
    load(&mut loader, [with_x(getter("weak", "x"), 2).weak("x")]).unwrap();
    load(&mut loader, [getter("common", "x").common("x", 4, 4)]).unwrap();
    assert_eq!([call(&loader, "weak", 0), call(&loader, "common", 0)], [1, 1]);
    for refused in [with_x(getter("f", "x"), 3), getter("f", "y").common("y", 8, 4)] {
        assert!(matches!(load(&mut loader, [refused]), Err(Error::Duplicate { .. })));
    }
}

#[test]
fn objects_go_where_their_short_fields_reach() {
    static OUTSIDE: i32 = 9;
    let _turn = alone();
    let mut loader =
        Loader::with_resolver(|_| Some((&raw const OUTSIDE).expose_provenance() as u64));
    load(&mut loader, [getter("near", "outside")]).unwrap();
    // mov eax, [x]
    let low = Builder::new(X86_64).section(".text", &[0x8b, 0x04, 0x25, 0, 0, 0, 0, 0xc3]);
    load(&mut loader, [with_x(low.global("low", 0).relocate(3, R_X86_64_32S, "x", 0), 4)]).unwrap();
    load(&mut loader, [forward("far", "near"), getter("later", "x")]).unwrap();
    assert_eq!(["near", "low", "far", "later"].map(|name| call(&loader, name, 0)), [9, 4, 9, 4]);
}

#[test]
fn constructors_run_on_load_and_destructors_on_drop() {
    static CALLS: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    extern "C" fn start() {
        CALLS.lock().unwrap().push("start");
    }
    extern "C" fn end() {
        CALLS.lock().unwrap().push("end");
    }
    let _turn = alone();
    let find = |name: &str| if name == "start" { start as *const () } else { end as *const () };
    let mut loader = Loader::with_resolver(move |name| Some(find(name).expose_provenance() as u64));
    let object = Builder::new(X86_64)
        .section(".init_array", &[0; 8])
        .relocate(0, R_X86_64_64, "start", 0)
        .section(".fini_array", &[0; 8])
        .relocate(0, R_X86_64_64, "end", 0);
    load(&mut loader, [object]).unwrap();
    assert_eq!(*CALLS.lock().unwrap(), ["start"]);
    drop(loader);
    assert_eq!(*CALLS.lock().unwrap(), ["start", "end"]);
}

#[test]
fn a_constructor_gets_the_arguments_and_its_cxx_destructor_runs_on_drop() {
    static CALLS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    unsafe extern "C" {
        fn __cxa_atexit(handler: extern "C" fn(usize), argument: usize, dso: usize) -> i32;
    }
    extern "C" fn start(count: i32) {
        CALLS.lock().unwrap().push(format!("{count} arguments"));
    }
    extern "C" fn end(which: usize) {
        CALLS.lock().unwrap().push(format!("global {which}"));
    }
    let _turn = alone();
    let loaders = [1, 2].map(|which| {
        let find =
            |name: &str| (name == "start").then(|| (start as *const ()).expose_provenance() as u64);
        let mut loader = Loader::with_resolver(find);
        let object = Builder::new(X86_64)
            .section(".init_array", &[0; 8])
            .relocate(0, R_X86_64_64, "start", 0)
            .section(".data", &[0; 8])
            .global("handle", 0)
            .relocate(0, R_X86_64_64, "__dso_handle", 0);
        load(&mut loader, [object]).unwrap();
        // SAFETY: the word has been relocated, and the handler is the test's own.
        unsafe {
            __cxa_atexit(
                end,
                which,
                loader.symbol("handle").unwrap().cast::<usize>().read_unaligned(),
            )
        };
        loader
    });
    let given = format!("{} arguments", std::env::args().count());
    assert_eq!(mem::take(&mut *CALLS.lock().unwrap()), [&*given; 2]);
    for (loader, expected) in loaders.into_iter().zip(["global 1", "global 2"]) {
        drop(loader);
        assert_eq!(mem::take(&mut *CALLS.lock().unwrap()), [expected]);
    }
}

fn protection(address: usize) -> Option<String> {
    fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let mut words = line.split(['-', ' ']).map(|word| usize::from_str_radix(word, 16).unwrap());
        let extent = words.next()?..words.next()?;
        extent.contains(&address).then(|| line.split(' ').nth(1).unwrap()[..3].to_owned())
    })
}

#[test]
fn pages_have_their_protection_until_they_are_freed() {
    let (_turn, mut loader) = (alone(), Loader::new());
    // The absolute address puts it low, where no other thread maps anything after the drop.
    let object = with_x(getter("f", "x"), 0).section(".rodata", &[0; 4]).global("c", 0);
    load(&mut loader, [object.relocate(0, R_X86_64_32, "x", 0)]).unwrap();
    let addresses = ["f", "c", "x"].map(|name| loader.symbol(name).unwrap().addr());
    assert_eq!(addresses.map(|address| protection(address).unwrap()), ["r-x", "r--", "rw-"]);
    drop(loader);
    assert_eq!(addresses.map(protection), [None, None, None]);
}

/// The files in the debugger's list, read as the debugger reads them.
fn registered() -> Vec<Vec<u8>> {
    #[repr(C)]
    struct Entry(*const Entry, *const Entry, *const u8, usize);
    unsafe extern "C" {
        static mut __jit_debug_descriptor: [*const Entry; 3];
    }
    let mut files = Vec::new();
    // SAFETY: no other test changes the list now.
    unsafe {
        let (mut entry, mut last) = (__jit_debug_descriptor[2], std::ptr::null());
        while let Some(&Entry(next, previous, file, size)) = entry.as_ref() {
            assert_eq!(previous, last);
            files.push(slice::from_raw_parts(file, size).to_vec());
            (entry, last) = (next, entry);
        }
    }
    files
}

#[test]
fn the_debugger_has_final_addresses_until_the_drop() {
    let (_turn, mut loaders) = (alone(), [(); 4].map(|()| Loader::new()));
    loaders[0].set_debugger_registration(false);
    for loader in &mut loaders {
        load(loader, [getter("f", "x").common("x", 4, 4)]).unwrap();
    }
    let [_unseen, first, second, third] = loaders;
    let newest = registered().remove(0);
    let newest = object::File::parse(&*newest).unwrap();
    let stated = [
        newest.section_by_name(".text").unwrap().address(),
        newest.symbol_by_name("x").unwrap().address(),
    ];
    assert_eq!(stated, ["f", "x"].map(|name| third.symbol(name).unwrap().addr() as u64));
    for (loader, left) in [(second, 2), (third, 1), (first, 0)] {
        drop(loader);
        assert_eq!(registered().len(), left);
    }
}

#[test]
fn altered_objects_are_refused_or_stay_in_their_pages() {
    let (_turn, mut random, seed) = (alone(), fastrand::Rng::with_seed(1), mutation::seed(0));
    let mut loaded = 0;
    for _ in 0..2000 {
        let files = [mutation::alter(&seed, &mut random)];
        let runs_nothing = crate::link(&files)
            .is_ok_and(|image| image.constructors().is_empty() && image.destructors().is_empty());
        if runs_nothing {
            let object = Object::from_bytes("a.o", &files[0]).unwrap();
            // SAFETY: none of its code runs.
            loaded += usize::from(unsafe { Loader::new().load([object]) }.is_ok());
        }
    }
    assert!(loaded > 200, "{loaded} were loaded");
}
