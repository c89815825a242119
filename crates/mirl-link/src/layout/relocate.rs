//! Applies relocations, with their final values.
//!
//! Invariant: only in code does a relocation site shrink. Data and custom sections keep their length.

use mirl_object::internal::{Index, NAMES_MEMORY, Renumber};
use mirl_object::{Contents, Function, Reloc, RelocEncoding, RelocKind, RelocValue};
use wasm_encoder::Encode;

use super::Layout;
use super::indices::Indices;
use super::memory::Memory;
use crate::program::{Address, ObjectFile, ObjectId, Program, SegmentDef, SegmentId, Target};

const CALL_INDIRECT: u8 = 0x11;
const RETURN_CALL_INDIRECT: u8 = 0x13;

/// Everything that the value of a relocation depends on.
#[derive(Clone, Copy)]
pub(crate) struct Relocator<'l> {
    pub(crate) program: &'l Program<'l>,
    pub(crate) indices: &'l Indices,
    pub(crate) memory: &'l Memory,
}

impl<'l> Relocator<'l> {
    pub(crate) fn new(program: &'l Program<'l>, layout: &'l Layout) -> Self {
        Self { program, indices: &layout.indices, memory: &layout.memory }
    }

    /// The contents of a segment, with its relocations applied. Those that wait for the loader are zero.
    pub(super) fn contents(self, id: SegmentId) -> Contents<'l> {
        let SegmentDef { file, segment, .. } = self.program.segments[id];
        let mut contents = segment.contents().borrowed();
        for reloc in segment.relocs() {
            let file = &self.program.objects[file];
            let is_pending = self.program.is_relocated_at_load(file, reloc);
            let mut value = if is_pending { 0 } else { self.value(file, reloc) };
            if reloc.kind().value() == RelocValue::AddressFromSite {
                value = value
                    .wrapping_sub(self.memory.value(Address::InSegment(id, reloc.offset().into())));
            }
            let site = contents.stored_mut(reloc.offset().into()).expect("the object is checked");
            reloc.kind().encoding().fill(site, value);
        }
        contents
    }

    /// Appends the body of a function, with each relocation applied at its full width.
    pub(super) fn append_padded(self, out: &mut Vec<u8>, file: ObjectId, function: &Function<'_>) {
        let start = out.len();
        out.extend_from_slice(function.body());
        for reloc in function.relocs() {
            let value = self.value(&self.program.objects[file], reloc);
            reloc.kind().encoding().fill(&mut out[start + reloc.offset() as usize..], value);
        }
    }

    /// Appends the body of a function, with the shortest LEB at each relocation site.
    pub(super) fn append_shortest(
        self,
        out: &mut Vec<u8>,
        file: ObjectId,
        function: &Function<'_>,
    ) {
        let file = &self.program.objects[file];
        let mut copied = 0;
        for reloc in function.relocs() {
            out.extend_from_slice(&function.body()[copied..reloc.offset() as usize]);
            self.push_shortest(out, file, function, reloc);
            copied = reloc.end();
        }
        out.extend_from_slice(&function.body()[copied..]);
    }

    /// For each relocation site of a function, its end and how many bytes shortening takes away up to there.
    pub(crate) fn savings(self, file: &ObjectFile<'_>, function: &Function<'_>) -> Vec<(u32, u32)> {
        let (mut padded, mut shortest) = (0, Vec::new());
        let saving = |reloc: &Reloc| {
            padded += reloc.kind().encoding().size();
            self.push_shortest(&mut shortest, file, function, reloc);
            (reloc.end() as u32, (padded - shortest.len()) as u32)
        };
        function.relocs().iter().map(saving).collect()
    }

    fn push_shortest(
        self,
        out: &mut Vec<u8>,
        file: &ObjectFile<'_>,
        function: &Function<'_>,
        reloc: &Reloc,
    ) {
        let value = self.value(file, reloc);
        match reloc.kind().encoding() {
            RelocEncoding::Leb32 if is_block_type(function, reloc) => (value as i64).encode(out),
            RelocEncoding::Leb32 if reloc.kind() == RelocKind::MemargMemoryLeb && value == 0 => {
                out.last_mut().into_iter().for_each(|alignment| *alignment &= !NAMES_MEMORY)
            }
            RelocEncoding::Leb32 => (value as u32).encode(out),
            RelocEncoding::Sleb32 => (value as i32).encode(out),
            RelocEncoding::Leb64 => value.encode(out),
            RelocEncoding::Sleb64 => (value as i64).encode(out),
            encoding @ (RelocEncoding::I32 | RelocEncoding::I64) => {
                out.extend_from_slice(&value.to_le_bytes()[..encoding.size()])
            }
        }
    }

    pub(crate) fn value(self, file: &ObjectFile<'_>, reloc: &Reloc) -> u64 {
        let Self { indices, memory, .. } = self;
        let value = reloc.kind().value();
        if !value.names_symbol() {
            return self.type_or_segment(file, reloc).into();
        }
        let binding = file.binding(reloc);
        let base = match (value, binding.callee(), binding.target) {
            (RelocValue::FunctionIndex, Some(callee), _) => indices.functions.index(callee).into(),
            (_, _, Target::Global(global)) => indices.globals.index(global).into(),
            (RelocValue::GlobalIndex, _, target) => binding
                .got
                .expand()
                .map_or_else(|| indices.got[&target], |got| indices.globals.index(got))
                .into(),
            (_, _, Target::Tag(tag)) => indices.tags.index(tag).into(),
            (_, _, Target::Table(table)) => indices.tables.index(table).into(),
            (_, _, Target::Memory(memory)) => indices.memories.index(memory).into(),
            (RelocValue::TlsOffset, _, target) => {
                self.address(target).wrapping_sub(memory.tls_base)
            }
            (RelocValue::SlotFromBase, _, target) => {
                self.address(target).wrapping_sub(self.program.first_slot.into())
            }
            (_, _, target) => self.address(target),
        };
        base.wrapping_add_signed(reloc.addend())
    }

    fn type_or_segment(self, file: &ObjectFile<'_>, reloc: &Reloc) -> u32 {
        if reloc.kind() == RelocKind::ElementIndexLeb {
            self.indices.element_segment(file.element_segment(reloc.index()))
        } else if reloc.kind() == RelocKind::DataIndexLeb {
            self.indices.data_segment(file.data_segment(reloc.index()))
        } else {
            self.indices.types.index(file.types[reloc.index() as usize])
        }
    }

    /// A live item of an object, with the module's indices in place of its types and symbols.
    pub(crate) fn renumber<T: Renumber>(self, file: ObjectId, item: &T) -> T {
        let file = &self.program.objects[file];
        item.renumbered(&mut |index| match index {
            Index::Type(ty) => self.indices.types.index(file.types[ty as usize]),
            Index::Symbol(symbol) => {
                let binding = file.symbols[symbol as usize];
                let target = binding.callee().map_or(binding.target, Target::Function);
                self.indices.of(target).expect("`live` refuses a kept constant that has no target")
            }
        })
    }

    /// The address of data, or the slot of a function. It is 0 for null.
    /// In position-independent output it counts from a [base](Program::base_of).
    pub(crate) fn address(self, target: Target) -> u64 {
        match target {
            Target::Function(function) => {
                u64::from(self.program.first_slot)
                    + u64::from(self.indices.elements.index(function))
            }
            Target::Data(address) => self.memory.value(address),
            Target::Null => 0,
            Target::Global(_)
            | Target::Tag(_)
            | Target::Table(_)
            | Target::Memory(_)
            | Target::Missing => {
                unreachable!("`live` refuses a kept relocation that has no target")
            }
        }
    }
}

/// A block's type has the same kind of relocation as a call's, but it is a signed LEB, which shows
/// once the padding is gone: the one byte for 64 would mean "no results".
fn is_block_type(function: &Function<'_>, reloc: &Reloc) -> bool {
    reloc.kind() == RelocKind::TypeIndexLeb && !is_call_type(function, reloc)
}

/// Whether a relocation is the type of an indirect call, in the kind that the tool conventions have for it.
pub(super) fn is_call_type(function: &Function<'_>, reloc: &Reloc) -> bool {
    reloc.kind() == RelocKind::TypeIndexLeb
        && matches!(
            function.body()[..reloc.offset() as usize],
            [.., CALL_INDIRECT | RETURN_CALL_INDIRECT]
        )
}
