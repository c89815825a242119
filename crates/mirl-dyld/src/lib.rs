//! Links and loads native ELF objects at run time, with no system linker.
//!
//! - [`Object`] reads a relocatable file for x86-64, i386, ARM, AArch64 or MIPS32.
//! - [`Linker`] gives sections any addresses, and relocates them into an [`Image`] for another process
//!   or machine. It is safe code, and works on every host.
//! - `Loader` runs objects in this process, on Linux for x86-64 and AArch64.
//!
//! ```no_run
//! use mirl_dyld::{Linker, Object};
//!
//! let file = std::fs::read("program.o")?;
//! let mut linker = Linker::new();
//! linker.add(Object::from_bytes("program.o", &file)?)?;
//! linker.lay_out(0x10000)?;
//! let image = linker.resolve(|name| (name == "uart").then_some(0x900_0000))?;
//! std::fs::write("program", image.executable("main")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate depends on no other part of mirl. All its `unsafe` code is in the module `host`.

mod error;
mod executable;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[expect(unsafe_code)]
mod host;
mod image;
mod linker;
mod object;
mod relocate;
mod section;
mod target;

pub use self::error::{Error, Site};
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use self::host::{Loader, process_symbol};
pub use self::image::Image;
pub use self::linker::Linker;
pub use self::object::Object;
pub use self::section::{Access, Section, SectionId};
