//! Lays out what is live: indices and addresses first, then the bytes of data and code that hold them.
//!
//! Invariant: a layout is final. Writing only frames it, so whatever describes the code, as debug
//! information does, can be made between the two.

mod code;
mod generated;
mod image;
mod indices;
mod memory;
mod relocate;
mod sizes;
mod strings;

use crate::error::LinkError;
use crate::live::Live;
use crate::options::Options;
use crate::program::Program;
use code::Code;
use image::Image;
use indices::Indices;
use memory::Memory;
pub(crate) use relocate::Relocator;
pub(crate) use sizes::check_limits;

pub(crate) struct Layout {
    pub(crate) indices: Indices,
    pub(crate) memory: Memory,
    pub(crate) image: Image,
    pub(crate) code: Code,
}

impl Layout {
    pub(crate) fn new(
        program: &Program<'_>,
        live: &Live,
        options: &Options,
    ) -> Result<Self, LinkError> {
        let indices = Indices::new(program, live);
        let memory = Memory::new(program, live, options)?;
        let relocator = Relocator { program, indices: &indices, memory: &memory };
        let image = Image::new(relocator, options.emit_relocs)?;
        let code = Code::new(relocator, &image, options.emit_relocs);
        Ok(Self { indices, memory, image, code })
    }
}
