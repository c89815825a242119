//! Copies the code of a function without its indices, so that it can stand in the output as it is.
//!
//! `wasmparser` says what an operator's immediates are and not where, so this reads the encodings itself.
//! Invariant: the body is valid, and so uses only the opcodes of the supported proposals.

use mirl_ir::Symbol;
use mirl_ir::internal::{OriginalCode, OriginalIndex};
use wasm_encoder::Encode;
use wasmparser::{BinaryReader, Result};

use self::Immediate::*;
use crate::declare::Symbols;
use crate::index::Index;

const REF_NULL: i64 = 0x63 - 0x80;
const REF: i64 = 0x64 - 0x80;
/// The bit in the alignment of an access which says that a memory follows.
const NAMES_MEMORY: u32 = 0x40;

#[derive(Clone, Copy)]
enum Immediate {
    /// So many bytes.
    Raw(usize),
    /// A label, a local, a field or a count.
    Unsigned,
    Signed,
    /// An index, and what looks it up.
    Of(fn(&Symbols, u32) -> Symbol),
    Access,
    ValueType,
    HeapType,
    DefinedType,
    BlockType,
    CallType,
    /// A count, and so many of these.
    List(&'static [Immediate]),
    Clause,
}

const FUNCTION: Immediate = Of(Symbols::function);
const GLOBAL: Immediate = Of(Symbols::global);
const TAG: Immediate = Of(Symbols::tag);
const TABLE: Immediate = Of(Symbols::table);
const MEMORY: Immediate = Of(Symbols::memory);
const ELEMENT: Immediate = Of(Symbols::element);
const DATA: Immediate = Of(Symbols::data);

/// The immediates of an opcode. `second` is its part after a prefix.
fn immediates(first: u8, second: u32) -> &'static [Immediate] {
    match (first, second) {
        (0x02..=0x04, _) => &[BlockType],
        (0x08, _) => &[TAG],
        // Branches, and locals.
        (0x0c | 0x0d | 0xd5 | 0xd6 | 0x20..=0x22, _) => &[Unsigned],
        (0x0e, _) => &[List(&[Unsigned]), Unsigned],
        (0x10 | 0x12 | 0xd2, _) => &[FUNCTION],
        (0x11 | 0x13, _) => &[CallType, TABLE],
        (0x14 | 0x15, _) => &[DefinedType],
        (0x1c, _) => &[List(&[ValueType])],
        (0x1f, _) => &[BlockType, List(&[Clause])],
        (0x23 | 0x24, _) => &[GLOBAL],
        (0x25 | 0x26, _) => &[TABLE],
        (0x28..=0x3e, _) => &[Access],
        (0x3f | 0x40, _) => &[MEMORY],
        (0x41 | 0x42, _) => &[Signed],
        (0x43, _) => &[Raw(4)],
        (0x44, _) => &[Raw(8)],
        (0xd0, _) => &[HeapType],

        // Structs, arrays and casts.
        (0xfb, 0 | 1 | 6 | 7 | 11..=14 | 16) => &[DefinedType],
        (0xfb, 2..=5 | 8) => &[DefinedType, Unsigned],
        (0xfb, 9 | 18) => &[DefinedType, DATA],
        (0xfb, 10 | 19) => &[DefinedType, ELEMENT],
        (0xfb, 17) => &[DefinedType, DefinedType],
        (0xfb, 20..=23) => &[HeapType],
        (0xfb, 24 | 25) => &[Raw(1), Unsigned, HeapType, HeapType],

        // Bulk operations.
        (0xfc, 8) => &[DATA, MEMORY],
        (0xfc, 9) => &[DATA],
        (0xfc, 10) => &[MEMORY, MEMORY],
        (0xfc, 11) => &[MEMORY],
        (0xfc, 12) => &[ELEMENT, TABLE],
        (0xfc, 13) => &[ELEMENT],
        (0xfc, 14) => &[TABLE, TABLE],
        (0xfc, 15..=17) => &[TABLE],

        // Vectors.
        (0xfd, 0..=11 | 92 | 93) => &[Access],
        (0xfd, 12 | 13) => &[Raw(16)],
        (0xfd, 21..=34) => &[Raw(1)],
        (0xfd, 84..=91) => &[Access, Raw(1)],

        // The fence, and atomic accesses.
        (0xfe, 3) => &[Raw(1)],
        (0xfe, _) => &[Access],
        _ => &[],
    }
}

pub(crate) fn copy<'i>(index: &'i Index<'_>, function: Symbol) -> Option<OriginalCode<'i>> {
    let (number, body) = index.body(function)?;
    let mut copier = Copier { index, reader: body.get_binary_reader(), code: Default::default() };
    copier.body().expect("the body is valid");
    let names = index.names.locals.get(number).map(|names| names.all().to_vec());
    Some(OriginalCode { local_names: names.unwrap_or_default(), ..copier.code })
}

struct Copier<'i, 'a> {
    index: &'i Index<'a>,
    reader: BinaryReader<'a>,
    code: OriginalCode<'i>,
}

impl<'i> Copier<'i, '_> {
    fn body(&mut self) -> Result<()> {
        self.immediate(List(&[Unsigned, ValueType]))?;
        while !self.reader.eof() {
            let first = self.reader.read_u8()?;
            self.code.bytes.push(first);
            let second = if first >= 0xfb { self.unsigned()? } else { 0 };
            immediates(first, second).iter().try_for_each(|&it| self.immediate(it))?;
        }
        Ok(())
    }

    fn immediate(&mut self, immediate: Immediate) -> Result<()> {
        let Index { types, symbols, .. } = self.index;
        match immediate {
            Raw(count) => self.code.bytes.extend(self.reader.read_bytes(count)?),
            Unsigned => _ = self.unsigned()?,
            Signed => self.reader.read_var_i64()?.encode(&mut self.code.bytes),
            Of(symbol) => self.index(|at| OriginalIndex::Symbol(symbol(symbols, at)))?,
            DefinedType => self.index(|at| OriginalIndex::Operand(types.defined(at)))?,
            CallType => self.index(|at| OriginalIndex::Call(types.signature(at)))?,
            Access => {
                let align = self.reader.read_var_u32()?;
                let memory =
                    if align & NAMES_MEMORY == 0 { 0 } else { self.reader.read_var_u32()? };
                self.code.bytes.push((align & !NAMES_MEMORY) as u8);
                self.add(OriginalIndex::AccessedMemory(symbols.memory(memory)));
                self.reader.read_var_u64()?.encode(&mut self.code.bytes);
            }
            // The byte of a type reads as a negative number.
            ValueType | HeapType | BlockType => match self.reader.read_var_s33()? {
                byte @ ..0 => {
                    byte.encode(&mut self.code.bytes);
                    if matches!(byte, REF | REF_NULL) {
                        self.immediate(HeapType)?;
                    }
                }
                at if matches!(immediate, BlockType) => {
                    self.add(OriginalIndex::Block(types.signature(at as u32)));
                }
                at => self.add(OriginalIndex::Referent(types.defined(at as u32))),
            },
            List(each) => {
                for _ in 0..self.unsigned()? {
                    each.iter().try_for_each(|&it| self.immediate(it))?;
                }
            }
            Clause => {
                // The first two kinds have a tag.
                if self.unsigned()? < 2 {
                    self.immediate(TAG)?;
                }
                self.unsigned()?;
            }
        }
        Ok(())
    }

    fn unsigned(&mut self) -> Result<u32> {
        self.reader.read_var_u32().inspect(|it| it.encode(&mut self.code.bytes))
    }

    fn index(&mut self, meaning: impl FnOnce(u32) -> OriginalIndex<'i>) -> Result<()> {
        self.reader.read_var_u32().map(|at| self.add(meaning(at)))
    }

    fn add(&mut self, index: OriginalIndex<'i>) {
        self.code.indices.push((self.code.bytes.len(), index));
    }
}
