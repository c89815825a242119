//! Lays out what is live: indices and addresses first, then the bytes of data and code that hold them.
//!
//! Invariant: a layout is final. Writing only frames it, so whatever describes the code, as debug
//! information does, can be made between the two.

mod code;
mod generated;
mod holes;
mod image;
mod indices;
mod memory;
mod strings;

use crate::error::LinkError;
use crate::live::Live;
use crate::options::Options;
use crate::program::Program;
use code::Code;
pub(crate) use holes::Holes;
use image::Image;
use indices::Indices;
use memory::Memory;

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
        let holes = Holes { program, indices: &indices, memory: &memory };
        let image = Image::new(holes)?;
        let code = Code::new(holes, &image);
        Ok(Self { indices, memory, image, code })
    }
}
