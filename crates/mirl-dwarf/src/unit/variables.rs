//! The entries of parameters and locals, with their location lists.
//!
//! The spans of one variable are cut wherever any of them starts or ends, and each stretch lists the parts
//! that are known there. Cost: a sort of the spans, and the size of the lists.

use std::ops::Range;

use gimli::write::{AttributeValue, Expression, Location, LocationList, UnitEntryId};

use super::Unit;
use super::scopes::Instance;
use crate::Function;
use crate::function::Span;
use crate::section::Symbol;

/// The spans of one function, by variable and then by their starts.
pub(super) struct Places<'f> {
    symbol: u32,
    spans: Vec<&'f Span>,
}

impl<'f> Places<'f> {
    pub(super) fn new(symbol: u32, function: &'f Function) -> Self {
        let mut spans: Vec<_> =
            function.spans.iter().filter(|span| !span.code.is_empty()).collect();
        spans.sort_by_key(|span| (span.part.inlined_at, span.part.variable, span.code.start));
        Self { symbol, spans }
    }
}

impl Unit<'_> {
    /// `hull` reaches from the scope's first byte to its last.
    pub(super) fn add_variables(
        &mut self,
        owner: UnitEntryId,
        (scope, call): Instance,
        hull: Range<u32>,
        places: &Places<'_>,
    ) {
        let (info, file) = (self.info, self.info.function_info(scope).file);
        for position in 0..self.variables[scope].len() {
            let variable = self.variables[scope][position];
            let declared = &info.variables[variable];
            let tag = if declared.position.is_some() {
                gimli::DW_TAG_formal_parameter
            } else {
                gimli::DW_TAG_variable
            };
            let entry = self.add_entry(Some(owner), tag, &declared.name);
            self.set_declaration(entry, file, declared.line);
            self.set_type(entry, Some(declared.ty));

            let key = |span: &&Span| (span.part.inlined_at, span.part.variable);
            let later =
                &places.spans[places.spans.partition_point(|span| key(span) < (call, variable))..];
            let own = &later[..later.partition_point(|span| key(span) == (call, variable))];
            let size = info.size_of(declared.ty, self.dwarf.unit.address_size().into());
            self.set_location(entry, places.symbol, &hull, stretches(own, &hull, size));
        }
    }

    fn set_location(
        &mut self,
        entry: UnitEntryId,
        symbol: u32,
        hull: &Range<u32>,
        mut stretches: Vec<(Range<u32>, Expression)>,
    ) {
        let location = match &stretches[..] {
            [] => return,
            [(code, _)] if code == hull => AttributeValue::Exprloc(stretches.remove(0).1),
            _ => {
                let base = Location::BaseAddress { address: Symbol::Function(symbol).address(0) };
                let pairs = stretches.into_iter().map(|(code, data)| Location::OffsetPair {
                    begin: code.start.into(),
                    end: code.end.into(),
                    data,
                });
                AttributeValue::LocationListRef(
                    self.dwarf
                        .unit
                        .locations
                        .add(LocationList([base].into_iter().chain(pairs).collect())),
                )
            }
        };
        self.set(entry, gimli::DW_AT_location, location);
    }
}

/// Where in `hull` a variable of `size` bytes is known, given its spans by their starts.
fn stretches(
    mut waiting: &[&Span],
    hull: &Range<u32>,
    size: Option<u64>,
) -> Vec<(Range<u32>, Expression)> {
    let (mut stretches, mut open, mut start) =
        (Vec::<(Range<u32>, _)>::new(), Vec::<&Span>::new(), hull.start);
    while start < hull.end {
        let started;
        (started, waiting) =
            waiting.split_at(waiting.partition_point(|span| span.code.start <= start));
        open.extend(started);
        open.retain(|span| span.code.end > start);
        open.sort_by_key(|span| span.part.bytes);
        let changes = open
            .iter()
            .map(|span| span.code.end)
            .chain(waiting.first().map(|next| next.code.start));
        let end = changes.fold(hull.end, u32::min);
        match (expression(&open, size), stretches.last_mut()) {
            (Some(same), Some((code, last))) if code.end == start && same == *last => {
                code.end = end
            }
            (known, _) => stretches.extend(known.map(|expression| (start..end, expression))),
        }
        start = end;
    }
    stretches
}

/// The expression for the known `parts` of a variable of `size` bytes. Bytes between them are unknown.
/// A part that overlaps an earlier one, or the variable's end, is left out.
fn expression(parts: &[&Span], size: Option<u64>) -> Option<Expression> {
    let (mut expression, mut end) = (Expression::new(), 0);
    for span in parts {
        let (offset, length) =
            match span.part.bytes.map(|(offset, length)| (u64::from(offset), u64::from(length))) {
                Some((offset, length)) if (offset, Some(length)) != (0, size) => (offset, length),
                _ => return Some(span.place.expression()),
            };
        if offset < end || length == 0 || size.is_some_and(|size| offset + length > size) {
            continue;
        }
        if offset > end {
            expression.op_piece(offset - end);
        }
        span.place.append_to(&mut expression);
        expression.op_piece(length);
        end = offset + length;
    }
    // Readers count a piece in bits, which could overflow. A rest that is left out is unknown too.
    if let Some(rest @ 1..=0xffff_ffff) = size.map(|size| size - end) {
        expression.op_piece(rest);
    }
    (end > 0).then_some(expression)
}

#[cfg(test)]
mod tests {
    use mirl_ir::debug::{Part, Variable};

    use super::*;
    use crate::{Place, Storage};

    #[test]
    fn the_rest_of_a_huge_variable_is_no_piece() {
        let mut part = Part::from(Variable::from_bits(0));
        part.bytes = Some((0, 1));
        let span = Span { part, code: 0..1, place: Place::value(Storage::Constant(7)) };
        assert_eq!(expression(&[&span], Some(1 << 63)), expression(&[&span], None));
        assert_ne!(expression(&[&span], Some(8)), expression(&[&span], None));
    }
}
