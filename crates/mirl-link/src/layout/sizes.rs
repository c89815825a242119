//! Refuses a layout that engines would refuse for its size.

use super::Layout;
use crate::error::LinkError;
use crate::exports::Exports;
use crate::limits::Limit;
use crate::program::{Program, Target};

/// Checks all but the size of the module, which is known only once it is written.
pub(crate) fn check_limits(
    program: &Program<'_>,
    exports: &Exports<'_>,
    layout: &Layout,
) -> Result<(), LinkError> {
    let indices = &layout.indices;
    let types = indices.types.order.iter().map(|&id| &program.types[id.as_u32() as usize]);
    let signatures = types.clone().filter_map(|ty| ty.as_func());
    let imports = layout.imports.iter().filter_map(|&target| program.import(target));
    let stated = indices.element_segments.order.iter().map(|&id| program.element_segments[id].1);
    let exported: Vec<_> = exports.iter().map(|(name, _)| name).chain(exports.memory).collect();
    let names =
        imports.flat_map(|import| [import.module, import.name]).chain(exported.iter().copied());
    let addresses = exports.iter().filter(|(_, target)| matches!(target, Target::Data(_))).count();

    let needs = [
        (Limit::Types, types.len()),
        (Limit::Parameters, signatures.clone().map(|ty| ty.params().len()).max().unwrap_or(0)),
        (Limit::Results, signatures.map(|ty| ty.results().len()).max().unwrap_or(0)),
        (Limit::Fields, types.map(|ty| ty.fields().len()).max().unwrap_or(0)),
        (Limit::Imports, layout.imports.len()),
        (Limit::Exports, exported.len()),
        (Limit::NameBytes, names.map(|name| name.len()).max().unwrap_or(0)),
        (Limit::Functions, indices.functions.order.len()),
        (Limit::BodyBytes, layout.code.largest_body),
        (Limit::Globals, indices.globals.order.len() + indices.got.len() + addresses),
        (
            Limit::TableSlots,
            indices.elements.order.len().saturating_add(program.first_slot as usize),
        ),
        (Limit::Tags, indices.tags.order.len()),
        (Limit::Tables, indices.tables.order.len()),
        (Limit::Memories, indices.memories.order.len()),
        (Limit::Elements, stated.map(|segment| segment.elements().count()).max().unwrap_or(0)),
        (Limit::DataSegments, layout.image.runs.len() + indices.data_segments.order.len()),
    ];
    needs.into_iter().try_for_each(|(limit, needed)| limit.check(needed as u64))
}
