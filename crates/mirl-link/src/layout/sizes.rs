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
    let types = indices.types.order.iter().map(|&id| &program.types[id]);
    let functions = indices.functions.order.iter().filter_map(|&id| program.functions[id].import());
    let globals = indices.globals.order.iter().filter_map(|&id| program.globals[id].import());
    let tags = indices.tags.order.iter().filter_map(|&id| program.tags[id].import);
    let imports = functions.chain(globals).chain(tags).map(|import| (import.module, import.name));
    let imports: Vec<_> = imports.chain(program.memory_import).collect();
    let exported: Vec<_> = exports.iter().map(|(name, _)| name).chain(exports.memory).collect();
    let names = imports.iter().flat_map(|(module, name)| [module, name]).chain(&exported);
    let addresses = exports.iter().filter(|(_, target)| matches!(target, Target::Data(_))).count();

    let needs = [
        (Limit::Types, types.len()),
        (Limit::Parameters, types.clone().map(|ty| ty.params().len()).max().unwrap_or(0)),
        (Limit::Results, types.map(|ty| ty.results().len()).max().unwrap_or(0)),
        (Limit::Imports, imports.len() + usize::from(program.imports_table)),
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
    ];
    needs.into_iter().try_for_each(|(limit, needed)| limit.check(needed as u64))
}
