//! Turns an object into a file, with the sections in the order that LLVM's reader demands.
//!
//! Cost: linear. Only bytes that have relocations are copied.

#![deny(clippy::wildcard_enum_match_arm)]

mod exports;
mod linking;
mod names;
mod plan;
mod sections;

use crate::check::is_reserved;
use crate::contents::Contents;
use crate::error::{ObjectError, Place};
use crate::file::{File, Payload, Section, VERSION};
use crate::model::Object;
use plan::Plan;

/// More could not be built in memory on a 32-bit host.
const MAX_BYTES: u128 = i32::MAX as u128;

impl Object<'_> {
    /// The binary form, which `wasm-ld` reads unless the object [extends the conventions](Self::extends_conventions).
    ///
    /// # Errors
    /// If the object fails its [`check`](Self::check), has an [export name](crate::Symbol::export_name) or
    /// a [global's address](crate::Global::at_address) that the binary form cannot hold, or has more than 2 GiB of code and data.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ObjectError> {
        self.to_contents().map(Contents::into_vec)
    }

    /// As [`to_bytes`](Self::to_bytes). The format has no way to leave out zeros, but in this result long runs of them
    /// take no memory.
    pub fn to_contents(&self) -> Result<Contents<'static>, ObjectError> {
        self.check()?;
        if let Some(index) = self.globals.iter().position(|global| global.address.is_some()) {
            return Err(ObjectError::GlobalAddress { at: Place::Global(index) });
        }
        if let Some(section) =
            self.custom_sections.iter().find(|section| is_reserved(&section.name))
        {
            return Err(ObjectError::ReservedSection { name: section.name.to_string() });
        }
        let stated = self.data_segments.iter().map(|segment| segment.bytes.len() as u128);
        let data = self.segments.iter().map(|segment| u128::from(segment.contents.size()));
        let code = self.functions.iter().map(|function| function.body.len() as u128);
        if data.chain(stated).chain(code).sum::<u128>() > MAX_BYTES {
            return Err(ObjectError::TooLarge);
        }
        let mut writer = Writer {
            object: self,
            plan: Plan::new(self),
            is_extended: self.extends_conventions(),
            constant_symbols: Vec::new(),
            sections: Vec::new(),
        };
        writer.module_sections(writer.exports()?);
        let first_custom_section = writer.sections.len() as u32;
        writer.custom_sections();
        let linking = writer.linking(first_custom_section);
        writer.add(Payload::Linking(linking));
        writer.names();
        if !self.producers.is_empty() {
            writer.add(Payload::Producers(self.producers.clone()));
        }
        writer.list(Payload::Features, self.features.iter().cloned());
        Ok(File { version: VERSION, sections: writer.sections }.to_contents())
    }
}

struct Writer<'o> {
    object: &'o Object<'o>,
    plan: Plan,
    is_extended: bool,
    /// The symbol for each index that the definitions so far hold.
    constant_symbols: Vec<u32>,
    sections: Vec<Section<'o>>,
}

impl<'o> Writer<'o> {
    fn add(&mut self, payload: Payload<'o>) {
        self.sections.push(Section::new(payload));
    }

    /// Adds a section of `items`, unless there are none.
    fn list<T>(&mut self, payload: fn(Vec<T>) -> Payload<'o>, items: impl IntoIterator<Item = T>) {
        let items = Vec::from_iter(items);
        if !items.is_empty() {
            self.add(payload(items));
        }
    }
}
