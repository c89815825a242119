//! One compilation unit of DWARF, built function by function.
//!
//! Invariant: every address is a symbol plus an offset, so the same sections serve objects and final modules.
//! Only the files and types that something names are written.

mod lines;
mod scopes;
mod types;
mod variables;

use cranelift_entity::SecondaryMap;
use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, FileId, RangeList, Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag};
use mirl_ir::debug::{File, Info, Language, Scope, Type, Variable};
use mirl_ir::internal::debug_info_fault;

use crate::section::{SectionWriter, Symbol};
use crate::{Error, Function, Place, Section};

/// How wide addresses are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressSize {
    /// Four bytes.
    Wasm32,
    /// Eight bytes.
    Wasm64,
}

/// The DWARF of one object or module.
#[derive(Debug)]
pub struct Unit<'a> {
    info: &'a Info,
    dwarf: DwarfUnit,
    /// The code of all functions.
    ranges: Vec<write::Range>,
    files: SecondaryMap<File, Option<FileId>>,
    types: SecondaryMap<Type, Option<UnitEntryId>>,
    /// The types that have an entry with no attributes yet.
    unfilled_types: Vec<(Type, UnitEntryId)>,
    /// For each function, the entry of its code, and the entry that its inlined copies refer to.
    subprograms: SecondaryMap<Scope, Option<UnitEntryId>>,
    origins: SecondaryMap<Scope, Option<UnitEntryId>>,
    /// The variables of each scope, the parameters first.
    variables: SecondaryMap<Scope, Vec<Variable>>,
}

impl<'a> Unit<'a> {
    /// A unit with no functions yet.
    ///
    /// # Errors
    /// If `info` names something that it lacks.
    pub fn new(info: &'a Info, address_size: AddressSize) -> Result<Self, Error> {
        debug_info_fault(info)?;
        let address_size = match address_size {
            AddressSize::Wasm32 => 4,
            AddressSize::Wasm64 => 8,
        };
        let dwarf = DwarfUnit::new(gimli::Encoding {
            address_size,
            format: gimli::Format::Dwarf32,
            version: 4,
        });
        let (ranges, files, types, unfilled_types, subprograms, origins) = Default::default();
        let mut variables = SecondaryMap::<_, Vec<_>>::new();
        info.variables
            .iter()
            .for_each(|(variable, declared)| variables[declared.scope].push(variable));
        for own in variables.values_mut() {
            own.sort_by_key(|&variable| info.variables[variable].position.unwrap_or(u32::MAX));
        }
        let mut unit = Self {
            info,
            dwarf,
            ranges,
            files,
            types,
            unfilled_types,
            subprograms,
            origins,
            variables,
        };
        unit.describe_root();
        Ok(unit)
    }

    /// Adds the function that has this symbol.
    ///
    /// # Errors
    /// If the function's rows are out of order, or it names something that does not exist.
    pub fn add_function(&mut self, symbol: u32, function: &Function) -> Result<(), Error> {
        function.check(self.info)?;
        if function.size > 0 {
            self.ranges.push(code_range(symbol, 0..function.size));
            self.add_lines(symbol, function);
            self.add_scopes(symbol, function);
        }
        Ok(())
    }

    /// Adds a global variable. If it belongs to a scope, add that function first.
    ///
    /// # Errors
    /// If the variable names something that does not exist.
    pub fn add_global(
        &mut self,
        name: &str,
        ty: Type,
        declared: (File, u32),
        scope: Option<Scope>,
        place: Option<Place>,
    ) -> Result<(), Error> {
        mirl_ir::internal::global_fault(self.info, ty, declared.0, scope)?;
        let owner = scope.and_then(|scope| self.subprograms[self.info.function_of(scope)]);
        let entry = self.add_entry(owner, gimli::DW_TAG_variable, name);
        self.set_type(entry, Some(ty));
        self.set_declaration(entry, declared.0, declared.1);
        if let Some(place) = place {
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(place.expression()));
        }
        Ok(())
    }

    /// The sections that are not empty.
    ///
    /// # Errors
    /// If a section is too large for its offsets.
    pub fn finish(mut self) -> Result<Vec<Section>, Error> {
        self.fill_types();
        if !self.ranges.is_empty() {
            let (root, ranges) =
                (self.dwarf.unit.root(), RangeList(std::mem::take(&mut self.ranges)));
            let ranges = self.dwarf.unit.ranges.add(ranges);
            self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            // wasmtime drops that base address, and without one gdb ignores each scope that has several ranges.
            self.set(root, gimli::DW_AT_entry_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        let (mut writers, mut sections) = (Sections::new(SectionWriter::new()), Vec::new());
        self.dwarf.write(&mut writers).map_err(|error| Error::TooLarge(error.to_string()))?;
        let Ok(()) = writers.for_each_mut(|id, writer| {
            sections.push(writer.take(id));
            Ok::<_, std::convert::Infallible>(())
        });
        sections.retain(|section| !section.bytes.is_empty());
        Ok(sections)
    }

    fn describe_root(&mut self) {
        let (root, info) = (self.dwarf.unit.root(), self.info);
        let language = match info.language {
            Language::C => gimli::DW_LANG_C11,
            Language::Cpp => gimli::DW_LANG_C_plus_plus_14,
            Language::Rust => gimli::DW_LANG_Rust,
        };
        let name = info.files.values().next().map_or("", String::as_str);
        self.start_lines(name);
        self.set_text(root, gimli::DW_AT_producer, "mirl");
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(language));
        self.set_text(root, gimli::DW_AT_name, name);
        self.set_text(root, gimli::DW_AT_comp_dir, &info.directory);
    }

    /// An entry in `owner`, or at the top. An empty name is left out.
    fn add_entry(&mut self, owner: Option<UnitEntryId>, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(owner.unwrap_or(self.dwarf.unit.root()), tag);
        self.set_text(entry, gimli::DW_AT_name, name);
        entry
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(number.into()));
    }

    /// Strings stand in place: in a table each use would need a relocation.
    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        if !text.is_empty() {
            self.set(entry, attribute, AttributeValue::String(c_string(text)));
        }
    }

    fn set_declaration(&mut self, entry: UnitEntryId, file: File, line: u32) {
        let file = self.file(file);
        self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_decl_line, line);
    }
}

/// A zero byte would end the string, so it is escaped.
fn c_string(text: &str) -> Vec<u8> {
    if text.contains('\0') { text.replace('\0', "\\0").into() } else { text.into() }
}

fn code_range(symbol: u32, code: std::ops::Range<u32>) -> write::Range {
    let address = |offset| Symbol::Function(symbol).address(offset);
    write::Range::StartEnd { begin: address(code.start), end: address(code.end) }
}
