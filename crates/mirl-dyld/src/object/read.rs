//! Reads the header, sections and symbols of an ELF file.
//!
//! Cost: linear. Sections may not claim more bytes than the file has, and names have a budget, so a file
//! gains nothing by pointing at the same bytes many times.

use std::fmt::Display;

use object::read::elf::{Crel as Entry, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endianness, FileKind, SectionIndex, SymbolIndex, elf};

use super::relocations::Relocations;
use super::{Binding, LAST_PRIORITY, Object, Part, Place, Role, Symbol};
use crate::target::Target;
use crate::{Access, Error};

/// The most memory that the sections of one object may take, in bytes.
const MAX_SIZE: u64 = 1 << 36;
/// The greatest alignment of a section or a common symbol.
const MAX_ALIGNMENT: u64 = 1 << 24;
/// The most bytes that the names of an object's sections and symbols may come to.
const MAX_NAME_BYTES: usize = 1 << 30;

pub(super) fn object<'data>(name: &'data str, file: &'data [u8]) -> Result<Object<'data>, Error> {
    let read = match FileKind::parse(file) {
        Ok(FileKind::Elf32) => Reader::<elf::FileHeader32<Endianness>>::read,
        Ok(FileKind::Elf64) => Reader::<elf::FileHeader64<Endianness>>::read,
        Ok(FileKind::Archive) => |_, _| Err(unsupported("an archive; give its members")),
        _ => |_, _| Err(malformed("it does not start with an ELF header")),
    };
    read(name, file).map_err(|fault| match fault {
        Fault::Malformed(reason) => Error::Malformed { object: name.to_owned(), reason },
        Fault::Unsupported(what) => Error::Unsupported { object: name.to_owned(), what },
        Fault::Placed(error) => error,
    })
}

/// An error that may still lack the object's name.
enum Fault {
    Malformed(String),
    Unsupported(String),
    Placed(Error),
}

impl From<object::Error> for Fault {
    fn from(error: object::Error) -> Self {
        malformed(error)
    }
}

fn malformed(reason: impl Display) -> Fault {
    Fault::Malformed(reason.to_string())
}

fn unsupported(what: impl Display) -> Fault {
    Fault::Unsupported(what.to_string())
}

struct Reader<'data, Elf: FileHeader> {
    object: Object<'data>,
    endian: Endianness,
    sections: SectionTable<'data, Elf>,
    symbols: SymbolTable<'data, Elf>,
    /// For each section of the file, the part that it became.
    parts: Vec<Option<usize>>,
    unclaimed_bytes: usize,
    name_bytes: usize,
}

impl<'data, Elf: FileHeader<Endian = Endianness>> Reader<'data, Elf> {
    fn read(name: &'data str, file: &'data [u8]) -> Result<Object<'data>, Fault> {
        let mut reader = Self::new(name, file)?;
        for section in reader.sections.iter() {
            let part = reader.section(section)?;
            reader.parts.push(part);
        }
        for (index, symbol) in reader.symbols.enumerate() {
            let symbol = reader.symbol(index, symbol)?;
            reader.object.symbols.push(symbol);
        }
        let mut relocations = Relocations::default();
        for section in reader.sections.iter() {
            reader.relocations(section, &mut relocations)?;
        }
        relocations.finish(&mut reader.object);
        let sizes = reader.object.parts.iter().map(|part| part.size);
        if sizes.fold(0, u64::saturating_add) > MAX_SIZE {
            return Err(unsupported(format_args!("sections of over {MAX_SIZE} bytes")));
        }
        Ok(reader.object)
    }

    fn new(name: &'data str, file: &'data [u8]) -> Result<Self, Fault> {
        let header = Elf::parse(file)?;
        let endian = header.endian()?;
        if header.e_type(endian) != elf::ET_REL {
            return Err(unsupported("an ELF file that is not relocatable; compile with -c"));
        }
        let flags = header.e_flags(endian);
        let target = Target::find(header.e_machine(endian), header.is_type_64(), endian, flags)
            .map_err(Fault::Unsupported)?;
        let sections = header.sections(endian, file)?;
        Ok(Self {
            object: Object { name, file, target, flags, parts: vec![], symbols: vec![], got: None },
            endian,
            sections,
            symbols: sections.symbols(endian, file, elf::SHT_SYMTAB)?,
            parts: Vec::new(),
            unclaimed_bytes: file.len(),
            name_bytes: 0,
        })
    }

    /// Makes a part of a section that is loaded.
    fn section(&mut self, section: &Elf::SectionHeader) -> Result<Option<usize>, Fault> {
        if !self.has_flag(section, elf::SHF_ALLOC) {
            return Ok(None);
        }
        let name = self.name(self.sections.section_name(self.endian, section)?)?;
        let part = Part {
            name,
            access: self.access(section, name)?,
            role: role(section.sh_type(self.endian), name)?,
            size: section.sh_size(self.endian).into(),
            alignment: alignment(section.sh_addralign(self.endian).into(), name)?,
            contents: self.claim(section)?,
            relocations: Vec::new(),
        };
        if matches!(part.role, Role::Blank) && part.access != Access::Write {
            return Err(unsupported(format_args!("the read-only section {name} without contents")));
        }
        Ok(Some(self.add_part(part)))
    }

    fn access(&self, section: &Elf::SectionHeader, name: &str) -> Result<Access, Fault> {
        let flags = [elf::SHF_TLS, elf::SHF_COMPRESSED, elf::SHF_WRITE, elf::SHF_EXECINSTR];
        match flags.map(|flag| self.has_flag(section, flag)) {
            [true, ..] => Err(unsupported(format_args!("thread-local storage, in {name}"))),
            [_, true, ..] => Err(malformed(format_args!("{name} is loaded, yet compressed"))),
            [.., true, true] => Err(unsupported(format_args!("writable code, in {name}"))),
            [.., true, false] => Ok(Access::Write),
            [.., false, true] => Ok(Access::Execute),
            [.., false, false] => Ok(Access::Read),
        }
    }

    fn symbol(&mut self, index: SymbolIndex, symbol: &Elf::Sym) -> Result<Symbol<'data>, Fault> {
        let index = self.symbols.symbol_section(self.endian, symbol, index)?;
        let section = index.map(|index| self.sections.section(index)).transpose()?;
        let name = self.name(match section {
            Some(section) if symbol.st_type() == elf::STT_SECTION => {
                self.sections.section_name(self.endian, section)?
            }
            _ => self.symbols.symbol_name(self.endian, symbol)?,
        })?;
        if symbol.st_type() == elf::STT_GNU_IFUNC {
            return Err(unsupported(format_args!("the indirect function `{name}`")));
        }
        let binding = match symbol.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            _ if symbol.is_common(self.endian) => Binding::Common,
            // Every copy of a group is loaded, and the first is used.
            _ if section.is_some_and(|it| self.has_flag(it, elf::SHF_GROUP)) => Binding::Weak,
            elf::STB_WEAK | elf::STB_GNU_UNIQUE => Binding::Weak,
            elf::STB_GLOBAL => Binding::Global,
            other => return Err(unsupported(format_args!("binding {other}, of `{name}`"))),
        };
        let place = self.place(symbol, index, name)?;
        Ok(Symbol { name, binding, place, is_function: symbol.st_type() == elf::STT_FUNC })
    }

    fn place(
        &mut self,
        symbol: &Elf::Sym,
        section: Option<SectionIndex>,
        name: &str,
    ) -> Result<Place, Fault> {
        let value = symbol.st_value(self.endian).into();
        Ok(match (section, symbol.st_shndx(self.endian)) {
            (Some(section), _) => match self.parts[section.0] {
                Some(part) => Place::InPart { part, offset: value },
                None => Place::Unloaded,
            },
            (None, elf::SHN_UNDEF) if symbol.is_local() => Place::Absolute(0),
            (None, elf::SHN_UNDEF) => Place::Undefined,
            (None, elf::SHN_ABS) => Place::Absolute(value),
            (None, elf::SHN_COMMON) => {
                let part = self.add_part(Part {
                    name: "COMMON",
                    access: Access::Write,
                    role: Role::Blank,
                    size: symbol.st_size(self.endian).into(),
                    alignment: alignment(value, name)?,
                    contents: &[],
                    relocations: Vec::new(),
                });
                Place::InPart { part, offset: 0 }
            }
            (None, other) => {
                return Err(unsupported(format_args!("section index {other:#x}, of `{name}`")));
            }
        })
    }

    /// Reads `section` if it holds the relocations of a part.
    fn relocations(
        &mut self,
        section: &Elf::SectionHeader,
        relocations: &mut Relocations,
    ) -> Result<(), Fault> {
        let (endian, file, kind) = (self.endian, self.object.file, section.sh_type(self.endian));
        if !matches!(kind, elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL) {
            return Ok(());
        }
        let part = self.parts.get(section.info_link(endian).0);
        let Some(part) = *part.ok_or_else(|| malformed("there are relocations for no section"))?
        else {
            return Ok(());
        };
        if section.link(endian) != self.symbols.section() {
            return Err(malformed("there are relocations without the symbol table"));
        }
        self.claim(section)?;
        let added = if let Some((table, _)) = section.rel(endian, file)? {
            let entries = table.iter().map(|entry| Entry::from_rel(entry, endian));
            relocations.add(&mut self.object, part, entries, true)
        } else if let Some((table, _)) = section.rela(endian, file)? {
            let entries = table.iter().map(|entry| Entry::from_rela(entry, endian, false));
            relocations.add(&mut self.object, part, entries, false)
        } else {
            return Err(unsupported("compact relocations (CREL)"));
        };
        added.map_err(Fault::Placed)
    }

    fn add_part(&mut self, part: Part<'data>) -> usize {
        self.object.parts.push(part);
        self.object.parts.len() - 1
    }

    fn has_flag(&self, section: &Elf::SectionHeader, flag: u32) -> bool {
        section.sh_flags(self.endian).into() & u64::from(flag) != 0
    }

    fn claim(&mut self, section: &Elf::SectionHeader) -> Result<&'data [u8], Fault> {
        let contents = section.data(self.endian, self.object.file)?;
        let rest = self.unclaimed_bytes.checked_sub(contents.len());
        self.unclaimed_bytes = rest.ok_or_else(|| malformed("sections overlap in the file"))?;
        Ok(contents)
    }

    fn name(&mut self, bytes: &'data [u8]) -> Result<&'data str, Fault> {
        self.name_bytes += bytes.len();
        if self.name_bytes > MAX_NAME_BYTES {
            return Err(unsupported(format_args!("names of over {MAX_NAME_BYTES} bytes")));
        }
        str::from_utf8(bytes).map_err(|_| {
            unsupported(format_args!("the name `{}`, which is not UTF-8", bytes.escape_ascii()))
        })
    }
}

fn role(kind: u32, name: &str) -> Result<Role, Fault> {
    let priority = || {
        let stated = name.rsplit_once('.').and_then(|(_, digits)| digits.parse::<u16>().ok());
        stated.map_or(LAST_PRIORITY, i32::from)
    };
    if matches!(name.split('.').nth(1), Some("ctors" | "dtors")) {
        return Err(unsupported(format_args!("{name}, the forerunner of .init_array")));
    }
    Ok(match kind {
        elf::SHT_NOBITS => Role::Blank,
        elf::SHT_PREINIT_ARRAY => Role::Constructors { priority: -1 },
        elf::SHT_INIT_ARRAY => Role::Constructors { priority: priority() },
        elf::SHT_FINI_ARRAY => Role::Destructors { priority: priority() },
        _ => Role::Plain,
    })
}

fn alignment(stated: u64, name: &str) -> Result<u64, Fault> {
    match stated.max(1) {
        odd if !odd.is_power_of_two() => Err(malformed(format_args!("{name} has alignment {odd}"))),
        huge if huge > MAX_ALIGNMENT => {
            Err(unsupported(format_args!("alignment {huge}, of {name}")))
        }
        alignment => Ok(alignment),
    }
}
