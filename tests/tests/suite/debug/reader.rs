//! Reads a final module's DWARF back, with gimli.

use std::collections::HashMap;
use std::ops::Range;

use gimli::{AttributeValue, EndianSlice, LittleEndian, Operation};
use wasmparser::{Parser, Payload};

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;
pub(super) type Steps<'a> = Vec<Operation<Slice<'a>>>;

pub(super) struct Row {
    pub(super) address: u64,
    pub(super) line: u64,
    pub(super) is_statement: bool,
}

pub(super) struct Variable<'a> {
    pub(super) name: String,
    pub(super) line: u64,
    /// The size of its type, if that is a base type.
    pub(super) size: Option<u64>,
    pub(super) frame_base: Steps<'a>,
    /// Where in its scope it is known.
    pub(super) places: Vec<(Range<u64>, Steps<'a>)>,
}

#[derive(Default)]
pub(super) struct Described<'a> {
    pub(super) rows: Vec<Row>,
    pub(super) variables: Vec<Variable<'a>>,
    /// The name of each inlined function, and the line of its call.
    pub(super) inlined: Vec<(String, u64)>,
}

pub(super) fn custom_sections(wasm: &[u8]) -> HashMap<&str, &[u8]> {
    let named = |payload| match payload {
        Ok(Payload::CustomSection(section)) => Some((section.name(), section.data())),
        _ => None,
    };
    Parser::new(0).parse_all(wasm).filter_map(named).collect()
}

/// Where the contents of the code section lie in the file.
pub(super) fn code_range(wasm: &[u8]) -> Range<usize> {
    let mut sections =
        Parser::new(0).parse_all(wasm).filter_map(|payload| payload.unwrap().as_section());
    let (_, range) =
        sections.find(|&(id, _)| id == wasm_encoder::SectionId::Code as u8).expect("there is code");
    range.start as usize..range.end as usize
}

impl<'a> Described<'a> {
    pub(super) fn read(wasm: &'a [u8]) -> Self {
        let sections = custom_sections(wasm);
        let load = |id: gimli::SectionId| {
            Ok::<_, ()>(Slice::new(
                sections.get(id.name()).copied().unwrap_or_default(),
                LittleEndian,
            ))
        };
        let dwarf = gimli::Dwarf::load(load).unwrap();
        let unit = dwarf.unit(dwarf.units().next().unwrap().expect("there is a unit")).unwrap();
        let mut described = Self::default();
        let mut rows = unit.line_program.clone().expect("there are lines").rows();
        while let Some((_, row)) = rows.next_row().unwrap() {
            if let Some(line) = row.line().filter(|_| !row.end_sequence()) {
                described.rows.push(Row {
                    address: row.address(),
                    line: line.get(),
                    is_statement: row.is_stmt(),
                });
            }
        }
        described.read_entries(unit.unit_ref(&dwarf));
        described
    }

    pub(super) fn variable(&self, name: &str) -> &Variable<'a> {
        self.variables
            .iter()
            .find(|variable| variable.name == name)
            .unwrap_or_else(|| panic!("no variable `{name}`"))
    }

    fn read_entries(&mut self, unit: gimli::UnitRef<'_, Slice<'a>>) {
        let (mut entries, mut scopes, mut frame_base) = (unit.entries(), Vec::new(), Vec::new());
        while let Some(entry) = entries.next_dfs().unwrap() {
            scopes.truncate(entry.depth() as usize);
            let (mut code, mut ranges) = (Vec::new(), unit.die_ranges(entry).unwrap());
            while let Some(range) = ranges.next().unwrap() {
                code.push(range.begin..range.end);
            }
            match entry.tag() {
                gimli::DW_TAG_subprogram => {
                    frame_base = entry
                        .attr_value(gimli::DW_AT_frame_base)
                        .map(|base| steps(unit, base.exprloc_value().unwrap()))
                        .unwrap_or_default()
                }
                gimli::DW_TAG_inlined_subroutine => {
                    let callee = referred(unit, entry, gimli::DW_AT_abstract_origin).unwrap();
                    self.inlined
                        .push((name(&callee), number(entry, gimli::DW_AT_call_line).unwrap()));
                }
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter
                    if let Some(line) = number(entry, gimli::DW_AT_decl_line) =>
                {
                    let base_type = referred(unit, entry, gimli::DW_AT_type)
                        .filter(|ty| ty.tag() == gimli::DW_TAG_base_type);
                    let size = base_type.and_then(|ty| number(&ty, gimli::DW_AT_byte_size));
                    let places = places(unit, entry, scopes.last().map(Vec::as_slice).unwrap());
                    self.variables.push(Variable {
                        name: name(entry),
                        line,
                        size,
                        frame_base: frame_base.clone(),
                        places,
                    });
                }
                _ => {}
            }
            scopes.push(code);
        }
    }
}

fn name(entry: &Entry<'_>) -> String {
    let Some(AttributeValue::String(name)) = entry.attr_value(gimli::DW_AT_name) else {
        return String::new();
    };
    name.to_string_lossy().into_owned()
}

fn number(entry: &Entry<'_>, attribute: gimli::DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

fn referred<'a>(
    unit: gimli::UnitRef<'_, Slice<'a>>,
    entry: &Entry<'a>,
    attribute: gimli::DwAt,
) -> Option<Entry<'a>> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(attribute)? else { return None };
    unit.entry(offset).ok()
}

fn steps<'a>(
    unit: gimli::UnitRef<'_, Slice<'a>>,
    expression: gimli::Expression<Slice<'a>>,
) -> Steps<'a> {
    let mut operations = expression.operations(unit.encoding());
    std::iter::from_fn(|| operations.next().unwrap())
        .filter(|step| *step != Operation::Nop)
        .collect()
}

fn places<'a>(
    unit: gimli::UnitRef<'_, Slice<'a>>,
    entry: &Entry<'a>,
    scope: &[Range<u64>],
) -> Vec<(Range<u64>, Steps<'a>)> {
    let listed: Vec<_> = match entry.attr_value(gimli::DW_AT_location) {
        None => Vec::new(),
        Some(AttributeValue::Exprloc(only)) => vec![(0..u64::MAX, only)],
        Some(list) => {
            let mut list = unit.attr_locations(list).unwrap().unwrap();
            std::iter::from_fn(|| list.next().unwrap())
                .map(|item| (item.range.begin..item.range.end, item.data))
                .collect()
        }
    };
    let clipped = listed.iter().flat_map(|(code, data)| {
        scope.iter().map(move |own| (code.start.max(own.start)..code.end.min(own.end), *data))
    });
    clipped
        .filter(|(code, _)| !code.is_empty())
        .map(|(code, data)| (code, steps(unit, data)))
        .collect()
}
