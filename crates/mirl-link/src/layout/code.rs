//! Encodes the contents of the code section.
//!
//! Invariant: a body keeps its padding if a custom section holds offsets or relocations for it, and is otherwise shortened.
//! Cost: a body is copied twice, because its size comes first and is known only once its relocations are applied.

use cranelift_entity::{EntitySet, SecondaryMap};
use mirl_object::{RelocValue, SymbolKind};
use wasm_encoder::Encode;

use super::generated::Generator;
use super::image::Image;
use super::relocate::Relocator;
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
    pub(super) fn new(relocator: Relocator<'_>, image: &Image, keeps_padding: bool) -> Self {
        let (program, order) = (relocator.program, &relocator.indices.functions.order);
        let defined =
            &order[order.partition_point(|&id| program.functions[id].import().is_some())..];
        let pinned = pointed_into(program);
        let mut code = Self::default();
        if !defined.is_empty() {
            defined.len().encode(&mut code.bytes);
        }
        let mut body = Vec::new();
        for &id in defined {
            let is_shortened = !keeps_padding && !pinned.contains(id);
            body.clear();
            match program.functions[id].source {
                FunctionSource::Object(file, function) if is_shortened => {
                    relocator.append_shortest(&mut body, file, function)
                }
                FunctionSource::Object(file, function) => {
                    relocator.append_padded(&mut body, file, function)
                }
                FunctionSource::Generated(function) => {
                    Generator::write(relocator, image, function, &mut body)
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
    for file in program.objects.values() {
        for reloc in file.sections.iter().flatten().flat_map(|section| section.relocs()) {
            if reloc.kind().value() == RelocValue::FunctionOffset
                && let SymbolKind::Function(index) =
                    file.object.symbols()[reloc.index() as usize].kind()
            {
                functions.extend(file.functions[index as usize]);
            }
        }
    }
    functions
}
