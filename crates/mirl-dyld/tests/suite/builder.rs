//! Writes small objects.

use object::write::{self, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target(pub(crate) Architecture, pub(crate) Endianness);

pub(crate) const X86_64: Target = Target(Architecture::X86_64, Endianness::Little);
pub(crate) const I386: Target = Target(Architecture::I386, Endianness::Little);
pub(crate) const ARM: Target = Target(Architecture::Arm, Endianness::Little);
pub(crate) const AARCH64: Target = Target(Architecture::Aarch64, Endianness::Little);
pub(crate) const AARCH64_BE: Target = Target(Architecture::Aarch64, Endianness::Big);
pub(crate) const MIPS: Target = Target(Architecture::Mips, Endianness::Big);
pub(crate) const MIPSEL: Target = Target(Architecture::Mips, Endianness::Little);

/// Labels and relocations go in the latest section.
pub(crate) struct Builder {
    object: write::Object<'static>,
    section: Option<SectionId>,
}

impl Builder {
    pub(crate) fn new(Target(architecture, endian): Target) -> Self {
        Self { object: write::Object::new(BinaryFormat::Elf, architecture, endian), section: None }
    }

    /// The name tells the kind.
    pub(crate) fn section(mut self, name: &str, contents: &[u8]) -> Self {
        let (kind, flags) = match name.split('.').nth(1).unwrap() {
            "text" => (SectionKind::Text, elf::SHF_EXECINSTR),
            "rodata" => (SectionKind::ReadOnlyData, 0),
            "bss" => (SectionKind::UninitializedData, elf::SHF_WRITE),
            "init_array" => (SectionKind::Elf(elf::SHT_INIT_ARRAY), elf::SHF_WRITE),
            "fini_array" => (SectionKind::Elf(elf::SHT_FINI_ARRAY), elf::SHF_WRITE),
            _ => (SectionKind::Data, elf::SHF_WRITE),
        };
        let id = self.object.add_section(Vec::new(), name.into(), kind);
        if kind.is_bss() {
            self.object.append_section_bss(id, contents.len() as u64, 4);
        } else {
            self.object.append_section_data(id, contents, 4);
        }
        self.section = Some(id);
        self.flags(elf::SHF_ALLOC | flags)
    }

    pub(crate) fn flags(mut self, flags: u32) -> Self {
        let sh_flags = flags.into();
        self.object.section_mut(self.section.unwrap()).flags =
            object::SectionFlags::Elf { sh_flags };
        self
    }

    pub(crate) fn global(self, name: &str, offset: u64) -> Self {
        self.label(name, offset, SymbolScope::Dynamic)
    }

    pub(crate) fn local(self, name: &str, offset: u64) -> Self {
        self.label(name, offset, SymbolScope::Compilation)
    }

    /// Makes a symbol weak, whether it is defined or not.
    pub(crate) fn weak(mut self, name: &str) -> Self {
        let id = self.symbol(name);
        self.object.symbol_mut(id).weak = true;
        self
    }

    pub(crate) fn common(mut self, name: &str, size: u64, alignment: u64) -> Self {
        let id = self.symbol(name);
        let symbol = self.object.symbol_mut(id);
        (symbol.section, symbol.size, symbol.value) = (SymbolSection::Common, size, alignment);
        self
    }

    /// The name `.` stands for the section's own symbol. On a target with REL, `addend` must be zero.
    pub(crate) fn relocate(mut self, offset: u64, r_type: u32, name: &str, addend: i64) -> Self {
        let section = self.section.unwrap();
        let symbol =
            if name == "." { self.object.section_symbol(section) } else { self.symbol(name) };
        let relocation =
            Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.object.add_relocation(section, relocation).unwrap();
        self
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.object.write().unwrap()
    }

    fn label(mut self, name: &str, offset: u64, scope: SymbolScope) -> Self {
        let (id, section) = (self.symbol(name), self.section.unwrap());
        let is_code = self.object.section(section).name().unwrap().starts_with(".text");
        let symbol = self.object.symbol_mut(id);
        symbol.kind = if is_code { SymbolKind::Text } else { SymbolKind::Data };
        (symbol.section, symbol.value, symbol.scope) =
            (SymbolSection::Section(section), offset, scope);
        self
    }

    fn symbol(&mut self, name: &str) -> SymbolId {
        self.object.symbol_id(name.as_bytes()).unwrap_or_else(|| {
            self.object.add_symbol(Symbol {
                name: name.into(),
                value: 0,
                size: 0,
                kind: SymbolKind::Data,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            })
        })
    }
}

pub(crate) fn little(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(crate) fn big(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}
