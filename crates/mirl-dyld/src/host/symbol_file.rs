//! Makes the file that a debugger reads: the object, with final addresses for sections and common symbols.
//!
//! The debugger applies the relocations of the debug sections itself, from those addresses.

use std::mem::offset_of;

use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, elf};

use crate::Image;
use crate::linker::Member;
use crate::object::Binding;
use crate::target::Unit;

type Header = elf::SectionHeader64<Endianness>;
type Symbol = elf::Sym64<Endianness>;

/// `address_of` gives the address of a global symbol.
pub(super) fn write(
    member: &Member<'_>,
    image: &Image<'_>,
    address_of: impl Fn(&str) -> Option<u64>,
) -> Vec<u8> {
    let (object, endian) = (&member.object, member.object.target.endian);
    let header = elf::FileHeader64::<Endianness>::parse(object.file).expect("it was read before");
    let sections = header.section_headers(endian, object.file).expect("they were read before");
    let mut file = object.file.to_vec();
    let mut store = |unit: Unit, offset: usize, word| unit.store(endian, &mut file[offset..], word);

    // The loaded sections are the object's first parts, in the same order.
    let offsets = (header.e_shoff(endian) as usize..).step_by(size_of::<Header>());
    let is_loaded = |section: &Header| section.sh_flags(endian) & u64::from(elf::SHF_ALLOC) != 0;
    let loaded = sections.iter().zip(offsets).filter(|(section, _)| is_loaded(section));
    for ((_, offset), block) in loaded.zip(&image.blocks[member.first_section..]) {
        store(Unit::Word64, offset + offset_of!(Header, sh_addr), block.address);
    }

    let table = sections.iter().find(|section| section.sh_type(endian) == elf::SHT_SYMTAB);
    let start = table.map_or(0, |table| table.sh_offset(endian) as usize);
    for (symbol, offset) in object.symbols.iter().zip((start..).step_by(size_of::<Symbol>())) {
        if symbol.binding == Binding::Common
            && let Some(address) = address_of(symbol.name)
        {
            store(Unit::Word16, offset + offset_of!(Symbol, st_shndx), elf::SHN_ABS.into());
            store(Unit::Word64, offset + offset_of!(Symbol, st_value), address);
        }
    }
    file
}
