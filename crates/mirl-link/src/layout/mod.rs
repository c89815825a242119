//! Lays out what is live: indices and addresses first, then the bytes of data and code that hold them.
//!
//! Invariant: a layout is final. Writing only frames it, so whatever describes the code, as debug
//! information does, can be made between the two.

mod code;
mod generated;
mod image;
mod indices;
mod memory;
mod order;
mod relocate;
mod sizes;
mod strings;

use crate::error::LinkError;
use crate::live::Live;
use crate::options::Options;
use crate::program::{Program, Target};
use code::Code;
use image::Image;
use indices::Indices;
use memory::Memory;
pub(crate) use relocate::Relocator;
pub(crate) use sizes::check_limits;

pub(crate) struct Layout {
    pub(crate) indices: Indices,
    /// In the order of the import section.
    pub(crate) imports: Vec<Target>,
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
        let mut indices = Indices::new(program, live)?;
        let memory = if program.is_standalone {
            Memory::default()
        } else {
            Memory::new(program, live, options)?
        };
        let image = Image::new(
            Relocator { program, indices: &indices, memory: &memory },
            options.emit_relocs,
        )?;
        indices.image_runs = image.runs.len() as u32;
        let code = Code::new(
            Relocator { program, indices: &indices, memory: &memory },
            &image,
            options.emit_relocs,
        );
        Ok(Self { imports: indices.imports(program, live), indices, memory, image, code })
    }
}
