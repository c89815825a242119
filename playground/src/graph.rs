//! The drawing of one function, for Graphviz.

use mirl::Linkage;
use serde::Serialize;

use crate::build::Build;
use crate::input::Input;
use crate::{Answer, ir};

/// A function with more blocks is drawn unasked only if all have that many.
const READABLE_BLOCKS: usize = 16;

#[derive(Serialize)]
pub(crate) struct Graph {
    /// The names of all that can be drawn.
    functions: Vec<String>,
    function: String,
    dot: String,
}

pub(crate) fn draw(input: &Input, build: &Build, name: &str, optimised: bool) -> Answer<Graph> {
    let module = ir::module(input, build, optimised)?;
    // Unless one is named, it is the export with the most to show.
    let function = module.defined_functions().max_by_key(|&own| {
        let is_exported = module.declaration(own).linkage == Linkage::Export;
        let blocks = module.body(own).map_or(0, |body| body.blocks().count());
        (module.name(own) == name, blocks <= READABLE_BLOCKS, is_exported, blocks)
    });
    let function = function.ok_or("the input defines no function")?;
    Ok(Graph {
        functions: module.defined_functions().map(|own| module.name(own).to_owned()).collect(),
        function: module.name(function).to_owned(),
        dot: mirl::draw_cfg(&module, &[function])?,
    })
}
