//! The steps of a link, in their order.

use mirl_object::internal::{CustomSection, Object};

use crate::error::{LinkError, LinkWarning};
use crate::exports::Exports;
use crate::layout::Layout;
use crate::limits::{self, Limit};
use crate::live::Live;
use crate::load::{Input, load};
use crate::options::{ExportScope, Options};
use crate::placement::Placement;
use crate::program::object_name;
use crate::write::Writer;
use crate::{custom, resolve, startup};

/// The result of a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The final module.
    pub bytes: Vec<u8>,
    /// What is probably a mistake, but does not stop the module from running.
    pub warnings: Vec<LinkWarning>,
}

/// Makes a final module of objects and archives.
///
/// The module uses a feature beyond wasm 1.0 only if an object or an option does.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Linked, LinkError> {
    link_objects(&load(None, inputs, options)?, options)
}

/// Makes a final module of `objects`.
pub fn link_objects(objects: &[Object<'_>], options: &Options) -> Result<Linked, LinkError> {
    link_described(objects, options, |_| Vec::new())
}

/// Makes a final module of `objects`, and lets `describe` add custom sections once the code is laid out.
///
/// They count as if [`Object::add_sections`] had appended them to the first object, but they keep
/// nothing alive, and their offsets are those of the shortened code.
pub fn link_described<'d>(
    objects: &[Object<'_>],
    options: &Options,
    describe: impl FnOnce(&Placement<'_>) -> Vec<CustomSection<'d>>,
) -> Result<Linked, LinkError> {
    let mut program = resolve::resolve(objects, options)?;
    let mut exports = Exports::collect(&program, options)?;
    let mut live = Live::mark(&program, &exports, options)?;
    let start = startup::arrange(&mut program, &mut exports, &mut live, options)?;
    if options.export_scope == ExportScope::All {
        for group in live.segments.iter().filter_map(|id| program.segments[id].group) {
            exports.add_bounds(&program, group)?;
        }
    }
    let layout = Layout::new(&program, &live, options)?;
    limits::check(&program, &exports, &layout, options)?;
    let writer = Writer::new(&program, &layout, options, &exports, start);

    let described = describe(&Placement {
        program: &program,
        layout: &layout,
        live: &live,
        code_offset: writer.code_offset,
    });
    if let Some(first) = objects.first() {
        first
            .check_added(&described)
            .map_err(|cause| LinkError::malformed(object_name(first), &cause))?;
    }
    let bytes = writer.finish(&custom::join(&program, &layout, &live, &described));
    Limit::ModuleBytes.check(bytes.len() as u64)?;
    Ok(Linked { bytes, warnings: live.warnings(&program) })
}
