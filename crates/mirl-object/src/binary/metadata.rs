//! The binary form of the known custom sections, after their names. An empty subsection is left out.

use std::borrow::Cow;

use wasm_encoder::Encode;

use super::values::{fields, write_sized};
use super::{Binary, Reader};
use crate::coded::Coded;
use crate::error::ReadError;
use crate::file::{
    Comdat, Dylink, EXTENDED_VERSION, ExportInfo, Extension, ImportInfo, LINKING_VERSION, Linking,
    Member, Names, Naming, Needs, Producer, Producers, Scope, SegmentInfo, SymbolEntry, SymbolTag,
};
use crate::model::{Export, Feature, InitFunction};
use crate::name_list::{Name, NameKind};
use crate::reloc::{Reloc, RelocKind};

mod linking {
    pub(super) const SEGMENTS: u8 = 5;
    pub(super) const INIT_FUNCTIONS: u8 = 6;
    pub(super) const COMDATS: u8 = 7;
    pub(super) const SYMBOLS: u8 = 8;
    pub(super) const EXTENSION: u8 = 96;
}

mod names {
    pub(super) const FUNCTIONS: u8 = 1;
    pub(super) const GLOBALS: u8 = 7;
    pub(super) const SEGMENTS: u8 = 9;
}

mod dylink {
    pub(super) const NEEDS: u8 = 1;
    pub(super) const LIBRARIES: u8 = 2;
    pub(super) const EXPORTS: u8 = 3;
    pub(super) const IMPORTS: u8 = 4;
    pub(super) const RUNTIME_PATH: u8 = 5;
}

const PRODUCER_FIELDS: [&str; 3] = ["language", "processed-by", "sdk"];
const NO_COMDAT_FLAGS: u8 = 0;

fields! {
    SegmentInfo<'a> { name, align_log2, flags }
    InitFunction { priority, symbol }
    Member { kind, index }
    Naming<'a> { index, name }
    Scope<'a> { index, names }
    Export<'a> { name, symbol }
    Extension<'a> { flags, element_segments, data_segments, symbols, exports, start_functions }
    Producer<'a> { name, version }
    Feature<'a> { policy, name }
    Needs { memory_size, memory_align_log2, table_size, table_align_log2 }
    ExportInfo<'a> { name, flags }
    ImportInfo<'a> { module, field, flags }
}

/// Hands each subsection to `read`, which returns whether it knows the id.
fn read_subsections<'a>(
    input: &mut Reader<'a>,
    mut read: impl FnMut(u8, &mut Reader<'a>) -> Result<bool, ReadError>,
) -> Result<(), ReadError> {
    let mut is_seen = [false; 256];
    while !input.rest().is_empty() {
        let (offset, id) = (input.offset(), input.byte()?);
        if std::mem::replace(&mut is_seen[usize::from(id)], true) {
            return Err(ReadError::Malformed { offset, fault: "a subsection comes twice" });
        }
        let unknown = ReadError::Unknown { offset, what: "subsection", code: id.into() };
        input.sized(|contents| read(id, contents)?.then_some(()).ok_or(unknown))?;
    }
    Ok(())
}

fn write_subsection<'a, T: Binary<'a>>(out: &mut Vec<u8>, id: u8, items: &Vec<T>) {
    if !items.is_empty() {
        write_sized(out, id, 1, |out| items.write(out));
    }
}

impl<'a> Binary<'a> for Linking<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let known =
            |version| [LINKING_VERSION, EXTENDED_VERSION].contains(&version).then_some(version);
        let version = input.number("version of the linking section", known)?;
        let mut this = Self { version, ..Self::default() };
        read_subsections(input, |id, contents| {
            match id {
                linking::SYMBOLS => this.symbols = contents.read()?,
                linking::SEGMENTS => this.segments = contents.read()?,
                linking::INIT_FUNCTIONS => this.init_functions = contents.read()?,
                linking::COMDATS => this.comdats = contents.read()?,
                linking::EXTENSION => this.extension = contents.read()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(this)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.version.write(out);
        write_subsection(out, linking::SYMBOLS, &self.symbols);
        write_subsection(out, linking::SEGMENTS, &self.segments);
        write_subsection(out, linking::INIT_FUNCTIONS, &self.init_functions);
        write_subsection(out, linking::COMDATS, &self.comdats);
        if self.extension != Extension::default() {
            write_sized(out, linking::EXTENSION, 1, |out| self.extension.write(out));
        }
    }
}

impl<'a> Binary<'a> for SymbolEntry<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut this = Self::new(input.read()?, input.read()?);
        if this.tag != SymbolTag::Data {
            this.index = input.read()?;
        }
        if this.has_name() {
            this.name = input.read()?;
        }
        if this.tag == SymbolTag::Data && this.is_defined() {
            (this.index, this.offset, this.size) = (input.read()?, input.read()?, input.read()?);
        }
        Ok(this)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.tag.write(out);
        self.flags.write(out);
        if self.tag != SymbolTag::Data {
            self.index.write(out);
        }
        if self.has_name() {
            self.name.write(out);
        }
        if self.tag == SymbolTag::Data && self.is_defined() {
            [self.index.into(), self.offset, self.size].iter().for_each(|number| number.write(out));
        }
    }
}

impl<'a> Binary<'a> for Comdat<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let name = input.read()?;
        input.expect("form of comdat", NO_COMDAT_FLAGS)?;
        Ok(Self { name, members: input.read()? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.name.write(out);
        out.push(NO_COMDAT_FLAGS);
        self.members.write(out);
    }
}

impl Binary<'_> for Reloc {
    #[inline]
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        let (kind, offset, index): (RelocKind, _, _) =
            (input.read()?, input.read()?, input.read()?);
        let addend = if kind.value().has_addend() { input.read()? } else { 0 };
        Ok(Self { kind, offset, index, addend })
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.kind.write(out);
        self.offset.write(out);
        self.index.write(out);
        if self.kind.value().has_addend() {
            self.addend.write(out);
        }
    }
}

impl<'a> Binary<'a> for Names<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut this = Self::default();
        read_subsections(input, |id, contents| {
            match id {
                names::FUNCTIONS => this.functions = contents.read()?,
                names::GLOBALS => this.globals = contents.read()?,
                names::SEGMENTS => this.segments = contents.read()?,
                _ => this.others.push((id, contents.take_rest().into())),
            }
            Ok(true)
        })?;
        Ok(this)
    }

    /// Subsections rise by id.
    fn write(&self, out: &mut Vec<u8>) {
        for id in 0..=u8::MAX {
            match id {
                names::FUNCTIONS => write_subsection(out, id, &self.functions),
                names::GLOBALS => write_subsection(out, id, &self.globals),
                names::SEGMENTS => write_subsection(out, id, &self.segments),
                _ if let Some((_, bytes)) = self.others.iter().find(|other| other.0 == id) => {
                    out.push(id);
                    bytes.write(out);
                }
                _ => {}
            }
        }
    }
}

impl<'a> Names<'a> {
    /// Each name of a section that was read from the binary form. As engines do, it passes over a subsection that
    /// is unknown or malformed.
    pub(crate) fn into_list(self) -> Vec<Name<'a>> {
        let flat = |kind, map: Vec<Naming<'a>>| {
            map.into_iter().map(move |Naming { index, name }| Name {
                kind,
                index,
                member: 0,
                text: name,
            })
        };
        let mut list = Vec::from_iter(flat(NameKind::Function, self.functions));
        list.extend(
            flat(NameKind::Global, self.globals).chain(flat(NameKind::DataSegment, self.segments)),
        );
        for (id, bytes) in self.others {
            let (Some(kind), Cow::Borrowed(bytes)) = (NameKind::from_code(id), bytes) else {
                continue;
            };
            let mut input = Reader::new(bytes);
            if kind == NameKind::Module {
                list.extend(input.read().map(|text| Name { kind, index: 0, member: 0, text }));
            } else if kind.is_nested() {
                for Scope { index, names } in input.read::<Vec<_>>().unwrap_or_default() {
                    list.extend(flat(kind, names).map(|name| Name {
                        index,
                        member: name.index,
                        ..name
                    }));
                }
            } else {
                list.extend(flat(kind, input.read().unwrap_or_default()));
            }
        }
        list
    }
}

impl Producers<'_> {
    /// What follows the name in a `producers` section.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }
}

impl<'a> Binary<'a> for Producers<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut lists: [Vec<_>; 3] = Default::default();
        for _ in 0..input.count()? {
            let fault = input.malformed("the producers section has an unknown field");
            let field: Cow<'_, str> = input.read()?;
            let index = PRODUCER_FIELDS.iter().position(|&known| known == field).ok_or(fault)?;
            lists[index].append(&mut input.read()?);
        }
        let [languages, tools, sdks] = lists;
        Ok(Self { languages, tools, sdks })
    }

    fn write(&self, out: &mut Vec<u8>) {
        let fields = PRODUCER_FIELDS.into_iter().zip([&self.languages, &self.tools, &self.sdks]);
        let fields = fields.filter(|(_, list)| !list.is_empty());
        fields.clone().count().encode(out);
        for (field, list) in fields {
            field.encode(out);
            list.write(out);
        }
    }
}

impl<'a> Binary<'a> for Dylink<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut this = Self::default();
        read_subsections(input, |id, contents| {
            match id {
                dylink::NEEDS => this.needs = contents.read()?,
                dylink::LIBRARIES => this.libraries = contents.read()?,
                dylink::EXPORTS => this.exports = contents.read()?,
                dylink::IMPORTS => this.imports = contents.read()?,
                dylink::RUNTIME_PATH => this.runtime_path = contents.read()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(this)
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_sized(out, dylink::NEEDS, 1, |out| self.needs.write(out));
        write_subsection(out, dylink::LIBRARIES, &self.libraries);
        write_subsection(out, dylink::EXPORTS, &self.exports);
        write_subsection(out, dylink::IMPORTS, &self.imports);
        write_subsection(out, dylink::RUNTIME_PATH, &self.runtime_path);
    }
}
