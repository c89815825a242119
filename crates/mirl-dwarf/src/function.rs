//! The debug info of one encoded function: its line table, and the locations of its variables.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use mirl_ir::VerifyCause;
use mirl_ir::debug::{Info, InlinedCall, Location, Part, Scope};
use mirl_ir::internal::{location_fault, part_fault};

use crate::{Error, Place, Storage};

/// The code from `offset` up to the next row comes from `location`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) offset: u32,
    pub(crate) location: Location,
    pub(crate) is_statement: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) part: Part,
    pub(crate) code: Range<u32>,
    pub(crate) place: Place,
}

/// What a debugger should know of one encoded function.
///
/// Offsets count from the start of the function's body, where the locals are declared.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) scope: Scope,
    pub(crate) size: u32,
    pub(crate) frame_base: Option<Storage>,
    pub(crate) rows: Vec<Row>,
    pub(crate) calls: PrimaryMap<InlinedCall, Location>,
    pub(crate) spans: Vec<Span>,
}

impl Function {
    /// A body of `size` bytes for the source function `scope`. Up to the first row of the line table it is that function's prologue.
    pub fn new(scope: Scope, size: u32) -> Self {
        Self {
            scope,
            size,
            frame_base: None,
            rows: Vec::new(),
            calls: PrimaryMap::new(),
            spans: Vec::new(),
        }
    }

    /// States the local or global that [`Storage::Frame`] stands for.
    pub fn set_frame_base(&mut self, base: Storage) {
        self.frame_base = Some(base);
    }

    /// The frame base, if one has been stated.
    pub fn frame_base(&self) -> Option<Storage> {
        self.frame_base
    }

    /// Says that the call at `location` was replaced with its callee's code.
    pub fn inlined_call(&mut self, location: Location) -> InlinedCall {
        self.calls.push(location)
    }

    /// Adds a row to the line table: the code from `offset` on comes from `location`, and a breakpoint may stand
    /// there. Offsets never fall.
    pub fn statement(&mut self, offset: u32, location: Location) {
        self.add_row(Row { offset, location, is_statement: true });
    }

    /// As [`statement`](Self::statement), for a place where no breakpoint should stand.
    pub fn non_statement(&mut self, offset: u32, location: Location) {
        self.add_row(Row { offset, location, is_statement: false });
    }

    /// Says where a variable is while an instruction in `code` is the next to run.
    pub fn locate(&mut self, variable: impl Into<Part>, code: Range<u32>, place: Place) {
        self.spans.push(Span { part: variable.into(), code, place });
    }

    /// Moves every offset, as when a linker has shortened the code. `moved` keeps their order.
    pub fn move_offsets(&mut self, moved: impl Fn(u32) -> u32) {
        self.size = moved(self.size);
        self.rows.iter_mut().for_each(|row| row.offset = moved(row.offset));
        self.spans
            .iter_mut()
            .for_each(|span| span.code = moved(span.code.start)..moved(span.code.end));
    }

    /// A row that covers no code gives way to the next.
    fn add_row(&mut self, mut row: Row) {
        if let Some(empty) = self.rows.pop_if(|last| last.offset == row.offset) {
            row.is_statement |= empty.is_statement && row.location.line > 0;
        }
        self.rows.push(row);
    }

    /// Where the code before the first row comes from: the line that declares the function.
    pub(crate) fn prologue(&self, info: &Info) -> Location {
        Location::new(self.scope, info.function_info(self.scope).line, 0)
    }

    /// Each row that covers code, with the end of that code.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = (&Row, u32)> {
        let ends = self.rows.iter().skip(1).map(|next| next.offset).chain([self.size]);
        self.rows.iter().zip(ends).filter(|&(row, end)| row.offset < end)
    }

    pub(crate) fn check(&self, info: &Info) -> Result<(), Error> {
        location_fault(info, &Location::new(self.scope, 0, 0), 0)?;
        self.calls
            .iter()
            .try_for_each(|(call, location)| location_fault(info, location, call.index()))?;
        self.spans.iter().try_for_each(|span| part_fault(info, span.part, self.calls.len()))?;
        self.rows
            .iter()
            .try_for_each(|row| location_fault(info, &row.location, self.calls.len()))?;
        let locations = self.rows.iter().map(|row| &row.location).chain(self.calls.values());
        if locations
            .filter(|location| location.inlined_at.is_none())
            .any(|own| info.function_of(own.scope) != self.scope)
        {
            return Err(VerifyCause::Attribute(
                "a body",
                "locations in another function, unless that is inlined",
            )
            .into());
        }
        let falling = self
            .rows
            .windows(2)
            .find(|pair| pair[0].offset > pair[1].offset)
            .map(|pair| pair[1].offset);
        let mut ends = self
            .rows
            .iter()
            .map(|row| row.offset)
            .chain(self.spans.iter().map(|span| span.code.end));
        falling
            .or(ends.find(|&end| end > self.size))
            .map_or(Ok(()), |offset| Err(Error::Offset(offset)))
    }
}
