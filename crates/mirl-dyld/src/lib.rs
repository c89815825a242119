#![doc = include_str!("../README.md")]
//!
//! # The source
//!
//! All of the crate's `unsafe` code is in the module `host`.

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
