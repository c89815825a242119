//! The YAML form of a file: the `--- !WASM` schema of LLVM 22.
//!
//! Invariant: each part is parsed and printed side by side, and what is printed parses as the same part.
//! Cost: linear in both directions.

mod error;
mod fields;
mod items;
mod macros;
mod metadata;
mod names;
mod printer;
mod scalars;
mod sections;
mod tree;
mod types;

use std::collections::BTreeMap;

use self::error::Fault;
pub use self::error::{YamlError, YamlWriteError};
use self::fields::Fields;
use self::printer::Printer;
use self::sections::SectionParser;
use self::tree::{Documents, Node};
use crate::file::{File, Imported, Payload};

const INDEX: &str = "Index";

/// How to read a YAML text. The default is its first document, with no macro defined.
#[derive(Clone, Debug)]
pub struct YamlOptions {
    document: usize,
    macros: BTreeMap<String, String>,
}

impl Default for YamlOptions {
    fn default() -> Self {
        Self { document: 1, macros: BTreeMap::new() }
    }
}

impl YamlOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same options, for the document of that `number`, counted from 1.
    #[must_use]
    pub fn document(self, number: usize) -> Self {
        Self { document: number, ..self }
    }

    /// The same options, with `value` in place of each `[[name]]` and `[[name=default]]`.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.macros.insert(name.into(), value.into());
        self
    }
}

impl File<'_> {
    /// Reads one document of a text that LLVM's `yaml2obj` would take.
    pub fn from_yaml(text: &str, options: &YamlOptions) -> Result<File<'static>, YamlError> {
        let text = macros::expand(&text[mirl_text::start(text.as_bytes())..], &options.macros);
        let mut documents = Documents::new(&text);
        let tree = documents.wasm(options.document)?;
        let mut parser = SectionParser::default();
        let mut file = Fields::of(tree.root(), |fields| {
            Ok(File {
                version: Fields::of(fields.node("FileHeader")?, |header| header.get("Version"))?,
                sections: fields.each("Sections", |section| parser.parse(section))?,
            })
        })?;
        if let Some(tree) = documents.following(names::TAG)? {
            let names = file.sections.iter_mut().find_map(|section| match &mut section.payload {
                Payload::Names(names) => Some(names),
                _ => None,
            });
            let missing =
                || tree.root().error(Fault::Expected("a `name` section in the document before"));
            names.ok_or_else(missing)?.others = Fields::of(tree.root(), names::parse)?;
        }
        Ok(file)
    }

    /// The YAML form. The names that LLVM's schema has no keys for follow in a second document, `--- !NAMES`.
    pub fn to_yaml(&self) -> Result<String, YamlWriteError> {
        let imported = self.sections.iter().find_map(|section| match &section.payload {
            Payload::Import(imports) => Some(Imported::new(imports)),
            _ => None,
        });
        let (imported, mut out, mut outcome) =
            (imported.unwrap_or_default(), Printer::default(), Ok(()));
        out.text.push_str("--- !WASM\n");
        out.nested("FileHeader", |out| out.put_with("Version", scalars::hex(self.version)));
        out.each("Sections", &self.sections, |section, out| {
            outcome = outcome.clone().and_then(|()| section.print(&imported, out));
        });
        for section in &self.sections {
            if let Payload::Names(names) = &section.payload
                && !names.others.is_empty()
            {
                out.text.extend(["...\n--- !", names::TAG, "\n"]);
                names::print(&names.others, &mut out);
            }
        }
        outcome.map(|()| out.text + "...\n")
    }
}

/// A value that stands on the line of its key.
trait Scalar: Sized {
    fn parse(node: Node<'_>) -> Result<Self, YamlError>;
    fn print(&self, text: &mut String);
}

/// A value that is a mapping, or some of the keys of one.
trait Record: Sized {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError>;
    fn print(&self, out: &mut Printer);
}

/// Makes a record of a struct with one key for each field. After a `;` come the words for its `flags`.
macro_rules! records {
    ($($record:ty { $($field:ident: $key:literal),* $(; $words:ident)? })*) => {$(
        impl Record for $record {
            fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
                Ok(Self {
                    $($field: fields.get($key)?,)*
                    $(flags: $words.parse(fields.node("Flags")?)?,)?
                })
            }

            fn print(&self, out: &mut Printer) {
                $(out.put($key, &self.$field);)*
                $(out.put_with("Flags", $words.show(self.flags));)?
            }
        }
    )*};
}
use records;
