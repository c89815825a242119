//! The line table: one sequence for each function.

use gimli::LineEncoding;
use gimli::write::{FileId, LineProgram, LineString};
use mirl_ir::debug::{File, Location};

use super::{Unit, c_string};
use crate::Function;
use crate::section::Symbol;

/// DWARF 4 ends its list of files with an empty name.
fn path(text: &str) -> LineString {
    LineString::String(c_string(if text.is_empty() { "<unknown>" } else { text }))
}

impl Unit<'_> {
    pub(super) fn start_lines(&mut self, name: &str) {
        let (encoding, directory) =
            (self.dwarf.unit.encoding(), LineString::String(c_string(&self.info.directory)));
        self.dwarf.unit.line_program =
            LineProgram::new(encoding, LineEncoding::default(), directory, None, path(name), None);
    }

    pub(super) fn file(&mut self, file: File) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files[file].get_or_insert_with(|| {
            program.add_file(path(&self.info.files[file]), program.default_directory(), None)
        })
    }

    pub(super) fn add_lines(&mut self, symbol: u32, function: &Function) {
        self.dwarf.unit.line_program.begin_sequence(Some(Symbol::Function(symbol).address(0)));
        if function.rows.first().is_none_or(|first| first.offset > 0) {
            self.add_row(0, &function.prologue(self.info), true);
        }
        self.dwarf.unit.line_program.row().prologue_end = true;
        for (row, _) in function.stretches() {
            self.add_row(row.offset, &row.location, row.is_statement);
        }
        self.dwarf.unit.line_program.end_sequence(function.size.into());
    }

    fn add_row(&mut self, offset: u32, location: &Location, is_statement: bool) {
        let file = self.file(self.info.file_of(location));
        let row = self.dwarf.unit.line_program.row();
        (row.address_offset, row.is_statement) = (offset.into(), is_statement);
        (row.file, row.line, row.column) = (file, location.line.into(), location.column.into());
        self.dwarf.unit.line_program.generate_row();
    }
}
