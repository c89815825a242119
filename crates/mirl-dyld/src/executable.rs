//! Writes an image as a static ELF executable: program headers, start-up code and the sections' bytes.
//!
//! The start-up code takes the page after the last section. There are no section headers or symbols.

use object::{Endianness, elf};

use crate::image::Segment;
use crate::target::{Code, Encoder, Target, Unit};
use crate::{Access, Error, Image};

/// Linux reads at most 64 KiB of program headers.
const MAX_SEGMENTS: usize = 1024;
/// Zeros between sections take room in the file, so a small object could ask for a huge one.
const MAX_FILE_SIZE: u64 = 1 << 31;

/// A program header.
#[derive(Default)]
struct Mapping {
    kind: u32,
    flags: u32,
    offset: u64,
    address: u64,
    file_size: u64,
    size: u64,
}

pub(crate) fn write(
    image: &Image<'_>,
    target: Target,
    flags: u32,
    entry: u64,
) -> Result<Vec<u8>, Error> {
    let page_size = target.machine.page_size;
    let segments = image.segments(page_size)?;
    let (header_size, mapping_size) = header_sizes(target);
    let headers_end = header_size + (segments.len() as u64 + 2) * mapping_size;
    let mut file = vec![0; headers_end as usize];
    let mut mappings = Vec::new();
    for segment in &segments {
        if mappings.len() == MAX_SEGMENTS {
            let reason = format!("starts a segment beyond the {MAX_SEGMENTS} that a file can have");
            return Err(segment.blocks[0].section.misplaced(reason));
        }
        mappings.push(append_segment(&mut file, segment, page_size)?);
    }

    let last = segments.last().expect("the entry lies in a segment");
    let start =
        append_start(&mut file, &start_up(image, target, entry), last.extent.end, page_size);
    if start.address.checked_add(start.size).is_none_or(|end| end > target.last_address()) {
        return Err(last.blocks[0].section.misplaced("leaves no room for the start-up code"));
    }
    let mut headers = file_header(target, flags, start.address, mappings.len() + 2);
    // Without this header, Linux would make the stack executable.
    let stack =
        Mapping { kind: elf::PT_GNU_STACK, flags: elf::PF_R | elf::PF_W, ..Mapping::default() };
    for mapping in mappings.into_iter().chain([start, stack]) {
        program_header(&mut headers, target, &mapping);
    }
    file[..headers_end as usize].copy_from_slice(&headers.bytes);
    Ok(file)
}

fn start_up(image: &Image<'_>, target: Target, entry: u64) -> Vec<u8> {
    let mut out = Encoder::new(target, Vec::new());
    for &function in image.constructors().iter().chain([&entry]) {
        for code in [Code::PassArguments, Code::Call(function), Code::DropArguments] {
            out.code(code);
        }
    }
    out.code(Code::KeepResult);
    image.destructors().iter().for_each(|&function| out.code(Code::Call(function)));
    out.code(Code::Exit);
    out.bytes
}

fn append_segment(
    file: &mut Vec<u8>,
    segment: &Segment<'_, '_>,
    page_size: u64,
) -> Result<Mapping, Error> {
    let address = segment.extent.start;
    // A page of the file becomes a page of memory, so offset and address agree in their low bits.
    let offset = file.len() as u64 + address.wrapping_sub(file.len() as u64) % page_size;
    file.resize(offset as usize, 0);
    for block in segment.blocks.iter().filter(|block| !block.bytes.is_empty()) {
        let start = offset + (block.address - address);
        if start + block.bytes.len() as u64 > MAX_FILE_SIZE {
            return Err(block
                .section
                .misplaced(format!("ends past byte {MAX_FILE_SIZE} of the file")));
        }
        file.resize(start as usize, 0);
        file.extend(&block.bytes);
    }
    let flags = match segment.access {
        Access::Execute => elf::PF_R | elf::PF_X,
        Access::Read => elf::PF_R,
        Access::Write => elf::PF_R | elf::PF_W,
    };
    let (file_size, size) = (file.len() as u64 - offset, segment.extent.end - address);
    Ok(Mapping { kind: elf::PT_LOAD, flags, offset, address, file_size, size })
}

/// Maps `code` on the first page above `end`.
fn append_start(file: &mut Vec<u8>, code: &[u8], end: u64, page_size: u64) -> Mapping {
    file.resize(file.len().next_multiple_of(4), 0);
    let (offset, size) = (file.len() as u64, code.len() as u64);
    file.extend(code);
    let address = end.next_multiple_of(page_size) + offset % page_size;
    Mapping {
        kind: elf::PT_LOAD,
        flags: elf::PF_R | elf::PF_X,
        offset,
        address,
        file_size: size,
        size,
    }
}

/// The sizes of the file header and of a program header.
fn header_sizes(target: Target) -> (u64, u64) {
    if target.is_64() { (64, 56) } else { (52, 32) }
}

fn file_header(target: Target, flags: u32, entry: u64, mappings: usize) -> Encoder {
    let class = if target.is_64() { elf::ELFCLASS64 } else { elf::ELFCLASS32 };
    let order = if target.endian == Endianness::Big { elf::ELFDATA2MSB } else { elf::ELFDATA2LSB };
    let (header_size, mapping_size) = header_sizes(target);
    let mut out = Encoder::new(target, elf::ELFMAG.to_vec());
    out.raw(&[class, order, elf::EV_CURRENT]);
    out.raw(&[0; 9]);
    out.words(Unit::Word16, &[elf::ET_EXEC.into(), target.machine.number.into()]);
    out.words(Unit::Word32, &[elf::EV_CURRENT.into()]);
    out.addresses(&[entry, header_size, 0]);
    out.words(Unit::Word32, &[flags.into()]);
    out.words(Unit::Word16, &[header_size, mapping_size, mappings as u64, 0, 0, 0]);
    out
}

fn program_header(out: &mut Encoder, target: Target, mapping: &Mapping) {
    let &Mapping { kind, flags, offset, address, file_size, size } = mapping;
    let (kind, flags, alignment) = (kind.into(), flags.into(), target.machine.page_size);
    if target.is_64() {
        out.words(Unit::Word32, &[kind, flags]);
        out.addresses(&[offset, address, address, file_size, size, alignment]);
    } else {
        out.addresses(&[kind, offset, address, address, file_size, size, flags, alignment]);
    }
}
