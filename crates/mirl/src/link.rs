//! Makes a module's object into the output: a file of its own, or a final module for the target's host.

use mirl_ir::Features;
use mirl_legal::Context;
use mirl_link::{Input, LinkError, LinkWarning, Linker, Placement};
use mirl_object::{Contents, CustomSection};
use mirl_target_wasm::{
    EmitError, LinkerSymbol, ObjectBuilder, ObjectDebugInfo, source_map_url_section,
};

use crate::error::Error;
use crate::link_options::link_options;
use crate::options::Options;
use crate::sizes::Sizes;
use crate::timings::Stopwatch;

/// The position of the module's own object among the inputs of its link.
const OWN_INPUT: usize = 0;

/// An object or a final module.
pub(crate) struct Output {
    pub(crate) contents: Contents<'static>,
    pub(crate) warnings: Vec<LinkWarning>,
    pub(crate) source_map: Option<String>,
    pub(crate) sizes: Option<Sizes>,
}

/// The relocatable object, in its binary form.
pub(crate) fn write_object(
    builder: ObjectBuilder<'_>,
    options: &Options,
    watch: &mut Stopwatch<'_>,
) -> Result<Output, Error> {
    let (mut object, debug_info) = builder.finish_for_file()?;
    watch.lap("assemble");
    if options.debug {
        object.add_sections_with_symbols(debug_info.into_dwarf()?);
    }
    let sizes = options.report_sizes.then(|| Sizes::of_object(&object));
    let contents = object.to_contents().map_err(EmitError::from)?;
    watch.lap("write");
    Ok(Output { contents, warnings: Vec::new(), source_map: None, sizes })
}

/// The final module that the object makes with the further inputs of `options`.
pub(crate) fn link_module(
    cx: &Context<'_>,
    builder: ObjectBuilder<'_>,
    options: &Options,
    watch: &mut Stopwatch<'_>,
) -> Result<Output, Error> {
    let (object, debug_info) = builder.finish_for_link()?;
    watch.lap("assemble");
    let own = Input::from_object("the module", object).export_visible();
    let link_options = link_options(cx.module(), cx.target(), options);
    check_exports(cx, &link_options)?;
    let inputs = std::iter::once(&own).chain(&options.link_inputs);
    let linker = Linker::new(inputs, &link_options)?;
    let mut placement = linker.place().map_err(|error| explain(cx, error))?;

    let sizes = options.report_sizes.then(|| Sizes::of_module(&placement));
    let (sections, source_map) = describe(debug_info, &placement, options)?;
    placement.add_sections(OWN_INPUT, sections)?;
    let linked = placement.finish()?;
    watch.lap("link");
    Ok(Output { contents: linked.bytes.into(), warnings: linked.warnings, source_map, sizes })
}

/// The linker would add the feature for exporting its mutable globals, but the target has said what engines have.
fn check_exports(cx: &Context<'_>, link: &mirl_link::Options) -> Result<(), EmitError> {
    if cx.target().features().contains(Features::MUTABLE_GLOBALS) {
        return Ok(());
    }
    let mutable = [LinkerSymbol::StackPointer, LinkerSymbol::TlsBase].map(LinkerSymbol::name);
    let mut exports = link.exports.iter().chain(&link.optional_exports);
    match exports.find(|name| mutable.contains(&name.as_str())) {
        Some(name) => Err(EmitError::MutableGlobal(name.clone())),
        None => Ok(()),
    }
}

/// An undefined symbol that the module declares gets its place in the source, and advice.
fn explain(cx: &Context<'_>, error: LinkError) -> Error {
    let unknown_import = |error: &LinkError| {
        let LinkError::Undefined { name, .. } = error else { return None };
        EmitError::unknown_import(cx.module(), cx.module().find(name)?, cx.target())
    };
    let unknown = error.each().iter().find_map(unknown_import);
    unknown.map_or_else(|| error.into(), Error::from)
}

/// The debug sections and the source map that `options` ask for, now that the code has its offsets.
fn describe(
    mut debug_info: ObjectDebugInfo<'_>,
    placement: &Placement<'_>,
    options: &Options,
) -> Result<(Vec<CustomSection<'static>>, Option<String>), EmitError> {
    let place = |function| placement.function(OWN_INPUT, function);
    debug_info.move_code(|function| place(function).map(|placed| move |at| placed.offset(at)));
    let start = |function| Some(placement.code_offset() as u32 + place(function)?.start());
    let url = options.source_map.as_deref();
    let source_map = url.map(|_| debug_info.source_map(start)).transpose()?;
    let mut sections = if options.debug { debug_info.into_dwarf()? } else { Vec::new() };
    sections.extend(url.map(source_map_url_section));
    Ok((sections, source_map))
}
