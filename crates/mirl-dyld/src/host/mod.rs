//! Runs objects in this process. All of the crate's `unsafe` code is below this module.
//!
//! Each call of `load` links its objects as an image of their own, in which earlier symbols are
//! absolute. Nothing is kept until that image is mapped, and loaded code is never patched again.

mod debugger;
mod lifetime;
mod pages;
mod placement;
mod process;
mod symbol_file;

use std::ffi::{CString, OsStr, c_void};
use std::sync::Arc;
use std::{fmt, io, ptr};

use libloading::os::unix::Library;
use rustc_hash::FxHashMap;

use self::debugger::Registration;
use self::lifetime::{Arguments, Lifetime};
use self::pages::Pages;
pub use self::process::process_symbol;
use crate::object::{Binding, Place};
use crate::target::Target;
use crate::{Error, Image, Linker, Object};

type Resolver = dyn FnMut(&str) -> Option<u64> + Send;

/// Objects that run in this process.
///
/// No page is ever both writable and executable. Dropping the loader runs the objects' destructors,
/// withdraws the objects from the debugger, and frees their memory.
pub struct Loader {
    loads: Vec<Load>,
    lifetimes: Vec<Lifetime>,
    exports: FxHashMap<Box<str>, Export>,
    resolver: Box<Resolver>,
    libraries: Vec<Library>,
    tells_debugger: bool,
}

/// What one call of `load` left. The debugger must forget the objects before their pages go.
struct Load {
    _registrations: Vec<Registration>,
    pages: Pages,
}

struct Export {
    address: u64,
    object: Arc<str>,
    /// The size and alignment of a common symbol.
    common: Option<(u64, u64)>,
}

impl Loader {
    /// A loader that finds other symbols in the running process, with [`process_symbol`].
    pub fn new() -> Self {
        Self::with_resolver(process_symbol)
    }

    /// A loader that asks `resolver` for the symbols that no object defines.
    pub fn with_resolver(resolver: impl FnMut(&str) -> Option<u64> + Send + 'static) -> Self {
        Self {
            loads: Vec::new(),
            lifetimes: Vec::new(),
            exports: FxHashMap::default(),
            resolver: Box::new(resolver),
            libraries: Vec::new(),
            tells_debugger: true,
        }
    }

    /// Whether later objects are registered with GDB's JIT interface, which keeps a copy of each file.
    /// At first they are.
    pub fn set_debugger_registration(&mut self, enabled: bool) {
        self.tells_debugger = enabled;
    }

    /// Opens a shared library, such as `libm.so.6`, for the symbols that the resolver does not know.
    ///
    /// # Safety
    ///
    /// Its constructors run now, and its destructors when the loader is dropped. Both must be sound.
    pub unsafe fn open_library(&mut self, name: impl AsRef<OsStr>) -> Result<(), Error> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::new(name) };
        self.libraries.push(library.map_err(|error| system(error.to_string()))?);
        Ok(())
    }

    /// Links objects with each other and with those loaded before, then runs their constructors with the
    /// arguments of this process. After an error none of them is loaded, and the earlier ones work as before.
    ///
    /// A name keeps its first address. A later weak or common definition yields to it, and a later global
    /// one is an error.
    ///
    /// # Safety
    ///
    /// - The constructors run now, and the destructors when the loader is dropped or the process exits. Both
    ///   must be sound.
    /// - Nothing may use the objects after that: no thread, and no handler given to `atexit`.
    /// - A process has one list of objects for the debugger, and no lock for it. Loaders take turns among
    ///   themselves. But while one loads or is dropped, no other thread may have another JIT compiler,
    ///   such as wasmtime with `debug_info`, register or withdraw code. If one might, turn
    ///   [registration](Self::set_debugger_registration) off.
    pub unsafe fn load<'data>(
        &mut self,
        objects: impl IntoIterator<Item = Object<'data>>,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe {
            let image = self.map(objects)?;
            self.start(&image, Arguments::of_process());
        }
        Ok(())
    }

    /// Loads objects and runs them as a C program: the constructors and then `entry`, all with these arguments.
    /// Returns the entry's result, for the process to exit with. After an error none of their code has run.
    ///
    /// As in such a program, the objects stay until the process exits, their destructors run then, and
    /// `SIGPIPE` ends the process.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), and it must be sound to call `entry` as
    /// `int entry(int argc, char **argv, char **envp)`.
    pub unsafe fn run<'data>(
        mut self,
        objects: impl IntoIterator<Item = Object<'data>>,
        entry: &str,
        arguments: Vec<CString>,
    ) -> Result<i32, Error> {
        // SAFETY: as the caller promises.
        let image = unsafe { self.map(objects) }?;
        let (entry, arguments) = (self.entry(entry)?, Arguments::new(arguments));
        lifetime::restore_sigpipe();
        // SAFETY: the objects are never unmapped now, and the caller vouches for their code.
        unsafe {
            Box::leak(Box::new(self)).start(&image, arguments);
            Ok(arguments.call_main(entry))
        }
    }

    /// The address of a global, weak or common symbol of a loaded object. It is valid until the loader
    /// is dropped.
    pub fn symbol(&self, name: &str) -> Option<*mut c_void> {
        self.address(name).map(|address| ptr::with_exposed_provenance_mut(address as usize))
    }

    /// Links and maps objects, and runs none of their code.
    ///
    /// # Safety
    ///
    /// No other thread may use the debugger's list meanwhile, unless registration is off.
    unsafe fn map<'data>(
        &mut self,
        objects: impl IntoIterator<Item = Object<'data>>,
    ) -> Result<Image<'data>, Error> {
        let mut linker = Linker::new();
        for mut object in objects {
            object.check_target(host())?;
            self.yield_to_loaded(&mut object)?;
            linker.add(object)?;
        }
        let pages = placement::place(&mut linker, |name| self.find(name))?;
        let image = linker.resolve(|name| self.find(name))?;
        let pages = pages.fill(&image)?;
        self.export(&linker, &image);
        let members = linker.members.iter().filter(|_| self.tells_debugger);
        let files = members.map(|member| symbol_file::write(member, &image, |it| self.address(it)));
        // SAFETY: the caller keeps other users of the debugger's list away.
        let _registrations = files.map(|file| unsafe { Registration::new(file) }).collect();
        self.loads.push(Load { _registrations, pages });
        Ok(image)
    }

    /// # Safety
    ///
    /// `image` must be one that this loader has mapped, and its constructors and destructors must be sound.
    unsafe fn start(&mut self, image: &Image<'_>, arguments: Arguments) {
        // SAFETY: the pages stay until the loader is dropped, which first ends each lifetime.
        self.lifetimes.push(unsafe { Lifetime::start(image, arguments) });
    }

    fn entry(&self, name: &str) -> Result<u64, Error> {
        let is_code = |&address: &u64| self.loads.iter().any(|load| load.pages.is_code(address));
        self.address(name).filter(is_code).ok_or_else(|| Error::NoEntry(name.to_owned()))
    }

    fn address(&self, name: &str) -> Option<u64> {
        self.exports.get(name).map(|export| export.address)
    }

    fn find(&mut self, name: &str) -> Option<u64> {
        let in_library = |library| process::library_symbol(library, name);
        let known = self.address(name).or_else(|| (self.resolver)(name));
        known.or_else(|| self.libraries.iter().find_map(in_library))
    }

    /// Turns the object's definitions of names that are loaded already into uses of those.
    fn yield_to_loaded(&self, object: &mut Object<'_>) -> Result<(), Error> {
        let loaded = object.exports().filter_map(|(i, it)| Some((i, self.exports.get(it.name)?)));
        for (index, earlier) in loaded.collect::<Vec<_>>() {
            let symbol = object.symbols[index];
            let wanted = symbol.common_part().map(|part| &object.parts[part]);
            let outgrows = wanted.zip(earlier.common).is_some_and(|(part, (size, alignment))| {
                part.size > size || part.alignment > alignment
            });
            if symbol.binding == Binding::Global || outgrows {
                return Err(object.duplicate(symbol.name, &earlier.object));
            }
            object.symbols[index].place = Place::Undefined;
        }
        Ok(())
    }

    fn export(&mut self, linker: &Linker<'_>, image: &Image<'_>) {
        let names: Vec<Arc<str>> = linker.members.iter().map(|it| it.object.name.into()).collect();
        self.exports.reserve(linker.globals.len());
        for (&name, &definition) in &linker.globals {
            let common = linker.common_section(definition).map(|id| &linker.sections[id]);
            let export = Export {
                address: image.symbols[name],
                object: Arc::clone(&names[definition.member]),
                common: common.map(|section| (section.size, section.alignment)),
            };
            self.exports.insert(name.into(), export);
        }
    }
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        for lifetime in self.lifetimes.iter().rev() {
            // SAFETY: every object is still mapped, and the caller of `load` vouched for the code.
            unsafe { lifetime.end() };
        }
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("symbols", &self.exports.len()).finish_non_exhaustive()
    }
}

fn host() -> Target {
    let number =
        if cfg!(target_arch = "x86_64") { object::elf::EM_X86_64 } else { object::elf::EM_AARCH64 };
    Target::find(number, true, object::Endianness::default(), 0).expect("every host is a target")
}

fn system(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::System(io::Error::other(cause))
}
