//! Encodes the contents of the code section.
//!
//! Cost: a body is copied twice, because its size comes first and is known only once its holes are filled.

use wasm_encoder::Encode;

use super::generated::Generator;
use super::holes::Holes;
use super::image::Image;
use crate::program::FunctionSource;

/// Returns no bytes at all if the module defines no function.
pub(super) fn encode(holes: Holes<'_>, image: &Image) -> Vec<u8> {
    let functions =
        holes.indices.functions.order.iter().map(|&id| holes.program.functions[id].source);
    let defined = functions.skip_while(|source| matches!(source, FunctionSource::Import(_)));
    let count = defined.clone().count();
    let mut code = Vec::new();
    if count > 0 {
        count.encode(&mut code);
    }
    let mut body = Vec::new();
    for source in defined {
        body.clear();
        match source {
            FunctionSource::Object(input, function) => {
                holes.append_shortest(&mut body, input, &function.body, &function.relocs)
            }
            FunctionSource::Generated(function) => {
                Generator::write(holes, image, function, &mut body)
            }
            FunctionSource::Import(_) => unreachable!("imports have the first indices"),
        }
        body.encode(&mut code);
    }
    code
}
