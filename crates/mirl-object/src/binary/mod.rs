//! The binary form of a file.
//!
//! Invariant: what is written reads back as the same file. Reading borrows names and bytes from the input.
//! Cost: linear in both directions.

mod expression;
mod for_linker;
mod items;
mod metadata;
mod parts;
mod reader;
mod types;
mod values;

use std::borrow::Cow;

use wasm_encoder::Encode;

pub(crate) use self::reader::Reader;
#[cfg(feature = "yaml")]
pub(crate) use self::values::{fields, leb_width};
use self::values::{write_padded, write_sized};
use crate::coded::Coded;
use crate::contents::Contents;
use crate::error::ReadError;
use crate::file::{
    DYLINK_SECTION, DataEntry, FEATURES_SECTION, File, LINKING_SECTION, NAME_SECTION, Order,
    PRODUCERS_SECTION, Payload, RELOC_PREFIX, Section, SectionId, VERSION,
};

pub(crate) const MAGIC: &[u8] = b"\0asm";
pub(crate) const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// A part of a file that has a binary form of at least one byte.
pub(crate) trait Binary<'a>: Sized {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError>;
    fn write(&self, out: &mut Vec<u8>);
}

impl<'a> File<'a> {
    /// Reads the binary form. It checks the framing and order of sections, but no index and no code.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let mut input = Reader::new(bytes);
        match input.bytes(MAGIC.len()) {
            Ok(MAGIC) => {}
            Ok(BITCODE_MAGIC) => return Err(ReadError::Bitcode),
            _ => return Err(ReadError::NotWasm),
        }
        let (offset, version) = (input.offset(), u32::from_le_bytes(input.array()?));
        if version != VERSION {
            return Err(ReadError::Unknown { offset, what: "version", code: version });
        }
        let mut sections = Sections::default();
        while !input.rest().is_empty() {
            sections.read(&mut input)?;
        }
        Ok(Self { version, sections: sections.finish() })
    }

    /// The binary form, with the sections of relocations last.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_contents().into_vec()
    }

    pub(crate) fn to_contents(&self) -> Contents<'static> {
        let mut out = Vec::with_capacity(self.sections.iter().map(Section::likely_size).sum());
        out.extend(MAGIC.iter().chain(&self.version.to_le_bytes()));
        let mut file = Contents::default();
        for Section { size_width, payload, .. } in &self.sections {
            let width = (*size_width).into();
            match payload {
                Payload::Data(segments) if let Some(last) = payload.parts().last() => {
                    out.push(SectionId::Data as u8);
                    write_padded(&mut out, last.end, width);
                    write_segments(segments, &mut file, &mut out);
                }
                _ => write_sized(&mut out, payload.id() as u8, width, |out| payload.write(out)),
            }
        }
        for (index, Section { relocs, payload, .. }) in self.sections.iter().enumerate() {
            if !relocs.is_empty() {
                write_sized(&mut out, SectionId::Custom as u8, 1, |out| {
                    [RELOC_PREFIX, payload.name()].concat().as_str().encode(out);
                    index.encode(out);
                    relocs.write(out);
                });
            }
        }
        file.push(out);
        file
    }
}

/// Writes data segments to `out`, which continues `file`. Long runs of zeros go straight to `file`,
/// where they take no memory.
fn write_segments(segments: &[DataEntry<'_>], file: &mut Contents<'_>, out: &mut Vec<u8>) {
    const MIN_UNWRITTEN: u64 = 1 << 16;
    segments.len().encode(out);
    for segment in segments {
        segment.write_head(out);
        segment.contents.size().encode(out);
        for (zeros, bytes) in segment.contents.runs() {
            if zeros < MIN_UNWRITTEN {
                out.resize(out.len() + zeros as usize, 0);
            } else {
                file.push(std::mem::take(out));
                file.push_zeros(zeros);
            }
            out.extend_from_slice(bytes);
        }
    }
}

impl Section<'_> {
    /// A guess at the bytes that the section and its relocations take, which spares the output from growing.
    fn likely_size(&self) -> usize {
        const RELOC: usize = 8;
        const SEGMENT: usize = 16;
        const SYMBOL: usize = 64;
        RELOC * self.relocs.len()
            + match &self.payload {
                Payload::Custom { bytes, .. } => bytes.len(),
                Payload::Linking(linking) => SYMBOL * linking.symbols.len(),
                Payload::Data(segments) => {
                    let spans = segments.iter().flat_map(|segment| segment.contents.spans());
                    SEGMENT * segments.len() + spans.map(|(_, bytes)| bytes.len()).sum::<usize>()
                }
                payload => payload.parts().last().map_or(0, |last| last.end),
            }
    }
}

/// The sections that are read so far.
#[derive(Default)]
struct Sections<'a> {
    /// By index in the file: a section and the ends of its parts, or none for one of relocations.
    list: Vec<Option<(Section<'a>, Vec<usize>)>>,
    order: Order,
}

impl<'a> Sections<'a> {
    fn read(&mut self, input: &mut Reader<'a>) -> Result<(), ReadError> {
        let (offset, id) = (input.offset(), input.coded::<SectionId>()?);
        let section = input.sized(|contents| {
            let size_width = (contents.offset() - offset - 1) as u8;
            let name = contents.read_if(id == SectionId::Custom)?.unwrap_or(Cow::from(id.word()));
            if !self.order.admits(id, &name) {
                return Err(ReadError::OutOfOrder { offset, section: name.into() });
            }
            if name.starts_with(RELOC_PREFIX) {
                return self.read_relocs(contents).map(|()| None);
            }
            let mut ends = Vec::new();
            let payload = Payload::read(id, name, contents, &mut ends)?;
            Ok(Some((Section { size_width, relocs: Vec::new(), payload }, ends)))
        })?;
        self.list.push(section);
        Ok(())
    }

    fn read_relocs(&mut self, input: &mut Reader<'a>) -> Result<(), ReadError> {
        let fault = input.malformed("relocations must name an earlier section that has none yet");
        match self.list.get_mut(input.read::<u32>()? as usize) {
            Some(Some((section, _))) if section.relocs.is_empty() => {
                section.relocs = input.read()?
            }
            _ => return Err(fault),
        }
        Ok(())
    }

    fn finish(self) -> Vec<Section<'a>> {
        let sections = self.list.into_iter().flatten().map(|(mut section, ends)| {
            parts::move_relocs(&section.payload, &ends, &mut section.relocs);
            section
        });
        sections.collect()
    }
}

impl<'a> Payload<'a> {
    fn read(
        id: SectionId,
        name: Cow<'a, str>,
        input: &mut Reader<'a>,
        ends: &mut Vec<usize>,
    ) -> Result<Self, ReadError> {
        Ok(match id {
            SectionId::Type => Self::Type(input.read()?),
            SectionId::Import => Self::Import(input.read()?),
            SectionId::Function => Self::Function(input.read()?),
            SectionId::Table => Self::Table(input.read()?),
            SectionId::Memory => Self::Memory(input.read()?),
            SectionId::Tag => Self::Tag(input.read()?),
            SectionId::Global => Self::Global(input.read()?),
            SectionId::Export => Self::Export(input.read()?),
            SectionId::Start => Self::Start(input.read()?),
            SectionId::Element => Self::Element(input.read()?),
            SectionId::DataCount => Self::DataCount(input.read()?),
            SectionId::Code => Self::Code(parts::read(input, ends)?),
            SectionId::Data => Self::Data(parts::read(input, ends)?),
            SectionId::Custom => match &*name {
                DYLINK_SECTION => Self::Dylink(input.read()?),
                LINKING_SECTION => Self::Linking(input.read()?),
                NAME_SECTION => Self::Names(input.read()?),
                PRODUCERS_SECTION => Self::Producers(input.read()?),
                FEATURES_SECTION => Self::Features(input.read()?),
                _ => Self::Custom { name, bytes: input.take_rest().into() },
            },
        })
    }

    /// Writes all that follows the size of the section.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        if self.id() == SectionId::Custom {
            self.name().encode(out);
        }
        match self {
            Self::Type(types) => types.write(out),
            Self::Import(imports) => imports.write(out),
            Self::Function(types) => types.write(out),
            Self::Table(tables) => tables.write(out),
            Self::Memory(memories) => memories.write(out),
            Self::Tag(tags) => tags.write(out),
            Self::Global(globals) => globals.write(out),
            Self::Export(exports) => exports.write(out),
            Self::Start(number) | Self::DataCount(number) => number.write(out),
            Self::Element(segments) => segments.write(out),
            Self::Code(bodies) => bodies.write(out),
            Self::Data(segments) => segments.write(out),
            Self::Dylink(dylink) => dylink.write(out),
            Self::Linking(linking) => linking.write(out),
            Self::Names(names) => names.write(out),
            Self::Producers(producers) => producers.write(out),
            Self::Features(features) => features.write(out),
            Self::Custom { bytes, .. } => out.extend_from_slice(bytes),
        }
    }
}
