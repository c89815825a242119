//! The linker and the loader, on objects that the tests write themselves.
//!
//! `cargo xtask dyld` tries them on the objects of real compilers.

mod builder;
mod executable;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[expect(unsafe_code)]
mod loader;
mod mutation;
mod refusals;
mod relocations;
mod symbols;

use mirl_dyld::{Error, Image, Linker, Object, Section};

/// A linker of the files, which are called `a.o`, `b.o` and so on.
fn linker(files: &[Vec<u8>]) -> Result<Linker<'_>, Error> {
    let mut linker = Linker::new();
    for (name, file) in ["a.o", "b.o", "c.o"].into_iter().zip(files) {
        linker.add(Object::from_bytes(name, file)?)?;
    }
    Ok(linker)
}

/// The files, laid out from 0x10000 with no outside symbols.
fn link(files: &[Vec<u8>]) -> Result<Image<'_>, Error> {
    let mut linker = linker(files)?;
    linker.lay_out(0x10000)?;
    linker.resolve(|_| None)
}

/// The first section of that name.
fn section<'data>(linker: &Linker<'data>, name: &str) -> Section<'data> {
    *linker.sections().iter().find(|section| section.name() == name).unwrap()
}

fn bytes<'a>(image: &'a Image<'_>, name: &str) -> &'a [u8] {
    image.bytes(image.sections().find(|section| section.name() == name).unwrap().id())
}

#[track_caller]
fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().to_string()
}
