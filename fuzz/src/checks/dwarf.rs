//! Reads all of a module's DWARF back: entries, references, ranges, locations and lines.

use gimli::{AttributeValue, Dwarf, EndianSlice, LittleEndian, UnitRef};
use wasmparser::{Parser, Payload};

type Slice<'a> = EndianSlice<'a, LittleEndian>;

pub(super) fn read_all(wasm: &[u8]) -> gimli::Result<()> {
    let dwarf = Dwarf::load(|id| gimli::Result::Ok(section(wasm, id.name())))?;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let mut values = entry.attrs().iter().map(|attribute| attribute.value());
            values.try_for_each(|value| follow(unit.unit_ref(&dwarf), value))?;
        }
        if let Some(program) = unit.line_program.clone() {
            program.sequences()?;
        }
    }
    Ok(())
}

fn section<'a>(wasm: &'a [u8], name: &str) -> Slice<'a> {
    let found = Parser::new(0).parse_all(wasm).find_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) if section.name() == name => Some(section.data()),
        _ => None,
    });
    Slice::new(found.unwrap_or_default(), LittleEndian)
}

fn follow<'a>(unit: UnitRef<'_, Slice<'a>>, value: AttributeValue<Slice<'a>>) -> gimli::Result<()> {
    let decode = |expression: gimli::Expression<_>| {
        let mut operations = expression.operations(unit.encoding());
        while operations.next()?.is_some() {}
        Ok(())
    };
    if let Some(mut ranges) = unit.attr_ranges(value)? {
        while ranges.next()?.is_some() {}
    }
    if let Some(mut locations) = unit.attr_locations(value)? {
        while let Some(location) = locations.next()? {
            decode(location.data)?;
        }
    }
    match value {
        AttributeValue::UnitRef(offset) => unit.entry(offset).map(drop),
        AttributeValue::DebugStrRef(offset) => unit.string(offset).map(drop),
        AttributeValue::Exprloc(expression) => decode(expression),
        _ => Ok(()),
    }
}
