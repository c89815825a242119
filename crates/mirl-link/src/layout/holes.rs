//! Fills holes with their final values.
//!
//! Invariant: only in code does a hole shrink. Data and custom sections keep their length.

use mirl_object::internal::{Hole, Reloc, RelocKind, RelocValue};
use wasm_encoder::Encode;

use super::indices::{FIRST_SLOT, Indices};
use super::memory::Memory;
use crate::program::{Input, InputId, Program, Target};

const CALL_INDIRECT: u8 = 0x11;
const RETURN_CALL_INDIRECT: u8 = 0x13;

/// Everything that the value of a hole depends on.
#[derive(Clone, Copy)]
pub(crate) struct Holes<'l> {
    pub(crate) program: &'l Program<'l>,
    pub(crate) indices: &'l Indices,
    pub(crate) memory: &'l Memory,
}

impl Holes<'_> {
    /// Appends `bytes`, with each hole filled at its full width.
    pub(crate) fn append_padded(
        self,
        out: &mut Vec<u8>,
        input: InputId,
        bytes: &[u8],
        relocs: &[Reloc],
    ) {
        let input = &self.program.inputs[input];
        let start = out.len();
        out.extend_from_slice(bytes);
        for reloc in relocs {
            reloc
                .kind
                .hole()
                .fill(&mut out[start + reloc.offset as usize..], self.value(input, reloc));
        }
    }

    /// Appends the body of a function, with the shortest LEB in each hole.
    pub(super) fn append_shortest(
        self,
        out: &mut Vec<u8>,
        input: InputId,
        body: &[u8],
        relocs: &[Reloc],
    ) {
        let input = &self.program.inputs[input];
        let mut copied = 0;
        for reloc in relocs {
            out.extend_from_slice(&body[copied..reloc.offset as usize]);
            let hole =
                if is_block_type(reloc, out.last()) { Hole::Sleb64 } else { reloc.kind.hole() };
            push_shortest(out, hole, self.value(input, reloc));
            copied = reloc.end();
        }
        out.extend_from_slice(&body[copied..]);
    }

    fn value(self, input: &Input<'_>, reloc: &Reloc) -> u64 {
        let Self { indices, memory, .. } = self;
        let value = reloc.kind.value();
        if value == RelocValue::TypeIndex {
            return indices.types.index(input.types[reloc.index as usize]).into();
        }
        let binding = input.binding(reloc);
        let base = match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => indices.functions.index(callee).into(),
            (_, _, Target::Function(function)) => {
                (FIRST_SLOT + indices.elements.index(function)).into()
            }
            (RelocValue::TlsOffset, _, Target::Data(address)) => {
                memory.value(address) - memory.tls_base
            }
            (_, _, Target::Data(address)) => memory.value(address),
            (_, _, Target::Global(global)) => indices.globals.index(global).into(),
            (_, _, Target::Table | Target::Null) => 0,
            (_, _, Target::Missing) => {
                unreachable!("marking refuses a live hole that has no target")
            }
        };
        base.wrapping_add_signed(reloc.addend)
    }
}

/// A block's type has the same kind of relocation as a call's, but it is a signed LEB, which shows
/// once the padding is gone: the one byte for 64 would mean "no results".
fn is_block_type(reloc: &Reloc, opcode: Option<&u8>) -> bool {
    reloc.kind == RelocKind::TypeIndexLeb
        && !matches!(opcode, Some(&(CALL_INDIRECT | RETURN_CALL_INDIRECT)))
}

fn push_shortest(out: &mut Vec<u8>, hole: Hole, value: u64) {
    match hole {
        Hole::Leb32 => (value as u32).encode(out),
        Hole::Sleb32 => (value as i32).encode(out),
        Hole::Leb64 => value.encode(out),
        Hole::Sleb64 => (value as i64).encode(out),
        Hole::I32 | Hole::I64 => out.extend_from_slice(&value.to_le_bytes()[..hole.size()]),
    }
}
