//! Encodes the contents of the code section.
//!
//! Invariant: a body keeps its padding if a custom section holds offsets into it, and is otherwise shortened.
//! Cost: a body is copied twice, because its size comes first and is known only once its holes are filled.

use cranelift_entity::{EntitySet, SecondaryMap};
use mirl_object::internal::{RelocValue, SymbolKind};
use wasm_encoder::Encode;

use super::generated::Generator;
use super::holes::Holes;
use super::image::Image;
use crate::program::{FunctionId, FunctionSource, Program};

#[derive(Default)]
pub(crate) struct Code {
    /// No bytes at all if the module defines no function.
    pub(crate) bytes: Vec<u8>,
    pub(crate) bodies: SecondaryMap<FunctionId, Option<Body>>,
    /// The size of the largest body.
    pub(crate) largest_body: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Body {
    /// Where its locals start in [`Code::bytes`].
    pub(crate) start: u32,
    pub(crate) is_shortened: bool,
}

impl Code {
    pub(super) fn new(holes: Holes<'_>, image: &Image) -> Self {
        let (program, order) = (holes.program, &holes.indices.functions.order);
        let defined =
            &order[order.partition_point(|&id| program.functions[id].import().is_some())..];
        let pinned = pointed_into(program);
        let mut code = Self::default();
        if !defined.is_empty() {
            defined.len().encode(&mut code.bytes);
        }
        let mut body = Vec::new();
        for &id in defined {
            let is_shortened = !pinned.contains(id);
            body.clear();
            match program.functions[id].source {
                FunctionSource::Object(input, function) if is_shortened => {
                    holes.append_shortest(&mut body, input, function)
                }
                FunctionSource::Object(input, function) => {
                    holes.append_padded(&mut body, input, function)
                }
                FunctionSource::Generated(function) => {
                    Generator::write(holes, image, function, &mut body)
                }
                FunctionSource::Import(_) => unreachable!("imports have the first indices"),
            }
            code.largest_body = code.largest_body.max(body.len());
            body.len().encode(&mut code.bytes);
            code.bodies[id] = Some(Body { start: code.bytes.len() as u32, is_shortened });
            code.bytes.extend_from_slice(&body);
        }
        code
    }
}

/// The functions that a kept custom section describes. Most of its offsets into them have no relocation.
fn pointed_into(program: &Program<'_>) -> EntitySet<FunctionId> {
    let mut functions = EntitySet::new();
    for input in program.inputs.values() {
        for reloc in input.sections.iter().flatten().flat_map(|section| &section.relocs) {
            if reloc.kind.value() == RelocValue::FunctionOffset
                && let SymbolKind::Function(index) = input.object.symbol_kind(reloc.index)
            {
                functions.extend(input.functions[index as usize]);
            }
        }
    }
    functions
}
