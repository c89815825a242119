//! The names that LLVM's schema has no keys for, such as those of the module, of locals and of types.
//!
//! LLVM refuses an unknown key, but reads only the document that it is asked for. So these names stand in
//! a second document. Invariant: a subsection that would not come back as the same bytes stays bytes.

use std::borrow::Cow;

use super::error::{Fault, YamlError};
use super::{Fields, INDEX, Printer, Record};
use crate::binary::{Binary, Reader};
use crate::file::{Naming, Scope};

pub(super) const TAG: &str = "NAMES";

/// Subsections of the `name` section, each with its id.
type Subsections<'a> = Vec<(u8, Cow<'a, [u8]>)>;

#[derive(Clone, Copy)]
enum Form {
    Name,
    Map,
    /// A map for each function or type.
    IndirectMap,
}

const KNOWN: [(u8, &str, Form); 9] = [
    (0, "ModuleName", Form::Name),
    (2, "LocalNames", Form::IndirectMap),
    (3, "LabelNames", Form::IndirectMap),
    (4, "TypeNames", Form::Map),
    (5, "TableNames", Form::Map),
    (6, "MemoryNames", Form::Map),
    (8, "ElemSegmentNames", Form::Map),
    (10, "FieldNames", Form::IndirectMap),
    (11, "TagNames", Form::Map),
];
/// The ids of the names of functions, globals and data segments, which the first document has.
const IN_SCHEMA: [u8; 3] = [1, 7, 9];
const OTHERS: &str = "Subsections";

impl Record for Scope<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self { index: fields.get(INDEX)?, names: fields.list("Names")? })
    }

    fn print(&self, out: &mut Printer) {
        out.put(INDEX, &self.index);
        out.each("Names", &self.names, Naming::print);
    }
}

pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Subsections<'static>, YamlError> {
    let mut subsections = Subsections::new();
    for (id, key, form) in KNOWN {
        if fields.find(key).is_some() {
            let bytes = match form {
                Form::Name => encode(&fields.get::<Cow<'_, str>>(key)?),
                Form::Map => encode(&fields.list::<Naming<'_>>(key)?),
                Form::IndirectMap => encode(&fields.list::<Scope<'_>>(key)?),
            };
            subsections.push((id, bytes.into()));
        }
    }
    fields.each(OTHERS, |item| {
        let id = item.get("Id")?;
        if IN_SCHEMA.contains(&id) || subsections.iter().any(|&(other, _)| other == id) {
            return Err(item
                .node("Id")?
                .error(Fault::Expected("a subsection that has no other key")));
        }
        subsections.push((id, item.get("Payload")?));
        Ok(())
    })?;
    subsections.sort_by_key(|&(id, _)| id);
    Ok(subsections)
}

pub(super) fn print(subsections: &Subsections<'_>, out: &mut Printer) {
    let mut others = Vec::new();
    for (id, bytes) in subsections {
        let known = KNOWN.iter().find(|known| known.0 == *id);
        let printed = known.and_then(|&(_, key, form)| match form {
            Form::Name => decode::<Cow<'_, str>>(bytes).map(|name| out.put(key, &name)),
            Form::Map => decode::<Vec<_>>(bytes).map(|map| out.each(key, &map, Naming::print)),
            Form::IndirectMap => {
                decode::<Vec<_>>(bytes).map(|map| out.each(key, &map, Scope::print))
            }
        });
        others.extend(printed.is_none().then_some((id, bytes)));
    }
    if !others.is_empty() {
        out.each(OTHERS, others, |(id, bytes), out| {
            out.put("Id", id);
            out.put("Payload", bytes);
        });
    }
}

fn encode<'a>(value: &impl Binary<'a>) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes
}

fn decode<'a, T: Binary<'a>>(bytes: &'a [u8]) -> Option<T> {
    T::read(&mut Reader::new(bytes)).ok().filter(|value| encode(value) == bytes)
}
