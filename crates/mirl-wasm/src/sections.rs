//! Cuts a module into its sections, and refuses the files that only start like a module.

use wasmparser::{CustomSectionReader, FunctionBody, Parser, Payload};

use crate::error::{Cause, Error, Result};
use crate::validate::{SUPPORTED, or_refused};

#[derive(Default)]
pub(crate) struct Sections<'a> {
    /// Those that declare something, in order.
    pub(crate) declarations: Vec<Payload<'a>>,
    pub(crate) bodies: Vec<FunctionBody<'a>>,
    pub(crate) custom: Vec<CustomSectionReader<'a>>,
    /// The offset of the code section's contents, from which DWARF counts.
    pub(crate) code_start: u64,
}

impl<'a> Sections<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self> {
        // After the magic number and the version comes the layer.
        if let [0, b'a', b's', b'm', _, _, 1, 0, ..] = bytes {
            return Err(Error::new(4, Cause::Component));
        }
        let (mut sections, mut parser) = (Self::default(), Parser::new(0));
        parser.set_features(SUPPORTED);
        for payload in parser.parse_all(bytes) {
            match or_refused(payload)? {
                Payload::CustomSection(section) if section.name() == "linking" => {
                    return Err(Error::new(section.range().start, Cause::Object));
                }
                Payload::CustomSection(section) => sections.custom.push(section),
                Payload::CodeSectionStart { unchecked_range, .. } => {
                    sections.code_start = unchecked_range.start;
                }
                Payload::CodeSectionEntry(body) => sections.bodies.push(body),
                other => sections.declarations.push(other),
            }
        }
        Ok(sections)
    }

    /// The first custom section called `name`.
    pub(crate) fn find(&self, name: &str) -> Option<&CustomSectionReader<'a>> {
        self.custom.iter().find(|section| section.name() == name)
    }
}
