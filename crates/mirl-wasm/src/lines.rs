//! The line tables of a module's DWARF, as the places of its instructions.
//!
//! An address in DWARF counts from the start of the code section's contents. A linker gives the code that it has dropped
//! the address zero, where no function can lie, or one that `gimli` knows to skip.

use std::num::NonZeroU64;

use gimli::{
    AbbreviationsCacheStrategy, Dwarf, EndianSlice, LineProgramHeader, LittleEndian, Unit,
};
use mirl_ir::debug::{File, Location, Scope};
use mirl_ir::{Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::declare::Symbols;
use crate::sections::Sections;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The place of the code from an offset in the module on, up to the next row.
#[derive(Clone, Copy)]
struct Row<F> {
    offset: u64,
    /// None at the end of a sequence.
    file: Option<F>,
    line: u32,
    column: u32,
}

#[derive(Default)]
pub(crate) struct Lines {
    /// By rising offset.
    rows: Vec<Row<File>>,
    /// Of the functions that have any row.
    scopes: FxHashMap<Symbol, Scope>,
}

impl Lines {
    /// Reads all tables, and only then adds their files and functions to `module`.
    pub(crate) fn new(
        module: &mut Module,
        sections: &Sections<'_>,
        symbols: &Symbols,
    ) -> gimli::Result<Self> {
        let mut tables = Tables::default();
        tables.read(sections)?;
        tables.rows.sort_by_key(|row| (row.offset, row.file.is_some()));
        let files: Vec<File> = tables.paths.iter().map(|it| module.debug_mut().file(it)).collect();
        let with_file = |Row { offset, file, line, column }: Row<usize>| Row {
            offset,
            file: file.map(|position| files[position]),
            line,
            column,
        };
        let rows: Vec<_> = tables.rows.into_iter().map(with_file).collect();

        let mut scopes = FxHashMap::default();
        for (&function, body) in symbols.functions.iter().rev().zip(sections.bodies.iter().rev()) {
            let later = &rows[rows.partition_point(|row| row.offset < body.range().start)..];
            let mut own = later.iter().take_while(|row| row.offset < body.range().end);
            if let Some((file, line)) = own.find_map(|row| Some((row.file?, row.line))) {
                let shown = module.declaration(function).display_name.as_deref();
                let name = shown.filter(|it| !it.is_empty()).unwrap_or(module.name(function));
                let name = name.to_owned();
                scopes.insert(function, module.debug_mut().function(&name, file, line, None));
            }
        }
        Ok(Self { rows, scopes })
    }

    pub(crate) fn scope(&self, function: Symbol) -> Option<Scope> {
        self.scopes.get(&function).copied()
    }

    /// The place of the instruction at `offset`, which lies in the function of `scope`.
    pub(crate) fn location(&self, scope: Scope, offset: u64) -> Option<Location> {
        let row = self.rows[..self.rows.partition_point(|row| row.offset <= offset)].last()?;
        let mut location = Location::new(scope, row.line, row.column);
        location.file = Some(row.file?);
        Some(location)
    }
}

/// The rows of all units. Each names its file by a position in `paths`.
#[derive(Default)]
struct Tables {
    rows: Vec<Row<usize>>,
    paths: Vec<String>,
    positions: FxHashMap<String, usize>,
}

impl Tables {
    fn read(&mut self, sections: &Sections<'_>) -> gimli::Result<()> {
        let mut dwarf = Dwarf::load(|id| {
            let bytes = sections.find(id.name()).map_or(&[][..], |section| section.data());
            gimli::Result::Ok(Bytes::new(bytes, LittleEndian))
        })?;
        dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
        let (mut headers, mut seen) = (dwarf.units(), FxHashSet::default());
        while let Some(header) = headers.next()? {
            let mut unit = dwarf.unit(header)?;
            let program = unit.line_program.take();
            let Some(program) = program.filter(|it| seen.insert(it.header().offset().0)) else {
                continue;
            };
            let (mut rows, mut files, mut is_dead) = (program.rows(), FxHashMap::default(), None);
            while let Some((header, row)) = rows.next_row()? {
                let skips = *is_dead.get_or_insert(row.address() == 0);
                is_dead.take_if(|_| row.end_sequence());
                if skips {
                    continue;
                }
                let file = match files.get(&row.file_index()) {
                    Some(&known) => known,
                    None => self.position(path(&dwarf, &unit, header, row.file_index())?),
                };
                files.insert(row.file_index(), file);
                let narrow = |number: Option<NonZeroU64>| {
                    number.and_then(|number| number.get().try_into().ok()).unwrap_or(0)
                };
                self.rows.push(Row {
                    offset: sections.code_start.saturating_add(row.address()),
                    file: (!row.end_sequence()).then_some(file),
                    line: narrow(row.line()),
                    column: match row.column() {
                        gimli::ColumnType::Column(column) => narrow(Some(column)),
                        gimli::ColumnType::LeftEdge => 0,
                    },
                });
            }
        }
        Ok(())
    }

    fn position(&mut self, path: String) -> usize {
        *self.positions.entry(path).or_insert_with_key(|path| {
            self.paths.push(path.clone());
            self.paths.len() - 1
        })
    }
}

/// The path of a file, after that of its directory and of its unit's, as far as it is relative to those.
fn path(
    dwarf: &Dwarf<Bytes<'_>>,
    unit: &Unit<Bytes<'_>>,
    header: &LineProgramHeader<Bytes<'_>>,
    index: u64,
) -> gimli::Result<String> {
    let Some(file) = header.file(index) else { return Ok(String::new()) };
    let mut path = dwarf.attr_string(unit, file.path_name())?.to_string_lossy().into_owned();
    // The first directory is the unit's own.
    let directory = file.directory(header).filter(|_| file.directory_index() > 0);
    let directory = directory.map(|name| dwarf.attr_string(unit, name)).transpose()?;
    for above in [directory, unit.comp_dir].into_iter().flatten().filter(|it| !it.is_empty()) {
        let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        if !is_absolute {
            path = format!("{}/{path}", above.to_string_lossy().trim_end_matches('/'));
        }
    }
    Ok(path)
}
