//! Makes a module's object into the output: a file of its own, or a final module for the target's host.

use mirl_ir::{Module, Threading};
use mirl_legal::Context;
use mirl_link::{Input, LinkWarning, Linker, Placement, Strip};
use mirl_object::{Contents, CustomSection, DEFAULT_IMPORT_MODULE};
use mirl_target_wasm::{EmitError, ObjectBuilder, ObjectDebugInfo, source_map_url_section};

use crate::error::Error;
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
    let contents = object.write_sparse().map_err(EmitError::from)?;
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
    let link_options = link_options(cx, options);
    let inputs = std::iter::once(&own).chain(&options.link_inputs);
    let linker = Linker::new(inputs, &link_options)?;
    let mut placement = linker.place()?;

    let sizes = options.report_sizes.then(|| Sizes::of_module(&placement));
    let (sections, source_map) = describe(debug_info, &placement, options)?;
    placement.add_sections(OWN_INPUT, sections)?;
    let linked = placement.finish()?;
    watch.lap("link");
    Ok(Output { contents: linked.bytes.into(), warnings: linked.warnings, source_map, sizes })
}

/// What the target's host expects of a module.
fn link_options(cx: &Context<'_>, options: &Options) -> mirl_link::Options {
    let has_more_inputs = !options.link_inputs.is_empty();
    let mut link = mirl_link::Options::default();
    if let Some(host) = cx.target().host() {
        link.import_module.clone_from(&host.import_module);
        (link.image_base, link.stack_size) = (host.image_base, host.stack_size);
        link.entry = host.entry.clone().filter(|name| defines(cx.module(), name));
        link.optional_exports.extend(host.entry.clone().filter(|_| has_more_inputs));
    }
    // All threads must get the same memory from their host. wasi-threads has it as `env.memory`.
    if let Threading::Threaded { .. } = cx.target().threading() {
        link.shared_memory = true;
        link.import_memory = Some((DEFAULT_IMPORT_MODULE.to_owned(), "memory".to_owned()));
    }
    // The DWARF of libraries is large, and the code that it points into cannot be shortened.
    if has_more_inputs && !options.debug {
        link.strip = Strip::Debug;
    }
    link
}

fn defines(module: &Module, name: &str) -> bool {
    module.find(name).is_some_and(|symbol| module.declaration(symbol).linkage.is_definition())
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
