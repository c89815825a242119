//! A table of constants: that of the module, which starts with its globals, or that of one function.
//!
//! A constant may name one that comes later, so an entry is only stored here. It is checked where it is used.

use mirl_ir::{Symbol, Type};

use super::bits::signed;
use super::codes::{constant, entry};
use super::stream::{Block, Container, Record};
use super::types::TypeTable;
use crate::error::{Error, Result};
use crate::translate::Intrinsic;
use crate::types::{Parts, Ty, Types, VARIABLE, VARIABLE_SPACE};

/// A run in one of the pools of a table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Constant {
    pub(super) ty: Ty,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// A scalar of at most 64 bits.
    Bits(u64),
    /// A global or a function, and its address space.
    Symbol(Symbol, u32),
    Intrinsic(Intrinsic),
    /// One of the intrinsics that debug records replaced, with the code of that record.
    DebugIntrinsic(u8),
    /// One of LLVM's own globals, or an intrinsic that mirl lacks, with its name.
    Reserved(Run),
    /// An array or a vector of scalars of this type, as it lies in memory.
    Data(Type, Run),
    /// Any other: the code and the operands of its record.
    Record(u8, Run),
    /// It is of the type of this number, which no value can have.
    Refused(u64),
}

#[derive(Debug, Default)]
pub(super) struct Constants {
    /// The number of the first among all values.
    first: u32,
    entries: Vec<Constant>,
    operands: Vec<u64>,
    bytes: Vec<u8>,
}

impl Constants {
    /// Empties the table, whose next constant is the value `first`.
    pub(super) fn reset(&mut self, first: u32) {
        self.first = first;
        self.entries.clear();
        self.operands.clear();
        self.bytes.clear();
    }

    /// The number of the value after the last.
    pub(super) fn end(&self) -> u32 {
        self.first + self.entries.len() as u32
    }

    #[inline(always)]
    pub(super) fn get(&self, id: u64) -> Option<&Constant> {
        entry(&self.entries, id.wrapping_sub(self.first.into()))
    }

    pub(super) fn operands(&self, run: Run) -> &[u64] {
        &self.operands[run.start as usize..][..run.length as usize]
    }

    pub(super) fn bytes(&self, run: Run) -> &[u8] {
        &self.bytes[run.start as usize..][..run.length as usize]
    }

    /// The function and the block of each `blockaddress`.
    pub(super) fn block_addresses(&self) -> impl Iterator<Item = (u64, u64)> {
        self.entries.iter().filter_map(|constant| match constant.kind {
            Kind::Record(code, run) if u64::from(code) == constant::BLOCK_ADDRESS => {
                self.operands(run).first_chunk().map(|&[_, function, block]| (function, block))
            }
            _ => None,
        })
    }

    /// Adds a global or a function.
    pub(super) fn push_global(&mut self, kind: Kind) {
        let is_variable =
            matches!(kind, Kind::Symbol(_, space) if u64::from(space) == VARIABLE_SPACE);
        self.entries
            .push(Constant { ty: Ty::Leaf(if is_variable { VARIABLE } else { Type::PTR }), kind });
    }

    /// Has the global that stands for `old` stand for `new`.
    pub(super) fn replace(&mut self, old: Symbol, new: Symbol) {
        for constant in &mut self.entries {
            if let Kind::Symbol(symbol, _) = &mut constant.kind
                && *symbol == old
            {
                *symbol = new;
            }
        }
    }

    /// What a global is whose reserved `name` stands for nothing.
    pub(super) fn reserved(&mut self, name: &[u8]) -> Kind {
        const LONGEST_SHOWN: usize = 256;
        let (start, name) = (self.bytes.len() as u32, &name[..name.len().min(LONGEST_SHOWN)]);
        self.bytes.extend_from_slice(name);
        Kind::Reserved(Run { start, length: name.len() as u32 })
    }

    /// Adds the constants of `block`.
    pub(super) fn read(
        &mut self,
        container: &Container<'_>,
        block: Block,
        record: &mut Record,
        table: &TypeTable,
        types: &Types,
    ) -> Result<()> {
        let (mut stream, mut stated) = (container.enter(block), Ok(Ty::Leaf(Type::I32)));
        while stream.next_record(record)? {
            let constant = match (record.code, stated) {
                (constant::SET_TYPE, _) => {
                    let id = record.reader().next()?;
                    stated = table.value(id, record.at).map_err(|_| id);
                    continue;
                }
                (_, Ok(ty)) => Constant { ty, kind: self.kind(record, ty, types)? },
                (_, Err(id)) => Constant { ty: Ty::VOID, kind: Kind::Refused(id) },
            };
            self.entries.push(constant);
        }
        Ok(())
    }

    fn kind(&mut self, record: &Record, ty: Ty, types: &Types) -> Result<Kind> {
        let is_word = matches!(ty, Ty::Leaf(ty) if !ty.is_vector() && ty.constant_bits() <= 64);
        Ok(match record.code {
            constant::INTEGER if is_word => Kind::Bits(signed(record.reader().next()?)),
            constant::FLOAT if is_word => Kind::Bits(record.reader().next()?),
            constant::NULL if is_word => Kind::Bits(0),
            constant::STRING | constant::C_STRING | constant::DATA => {
                self.data(record, ty, types)?
            }
            code => {
                let run = run_of(self.operands.len(), record.operands().len(), record.at)?;
                self.operands.extend_from_slice(record.operands());
                Kind::Record(code.try_into().unwrap_or(u8::MAX), run)
            }
        })
    }

    fn data(&mut self, record: &Record, ty: Ty, types: &Types) -> Result<Kind> {
        let (element, count) = match types.parts(ty) {
            Parts::Array { element: Ty::Leaf(element), count } => (element, count),
            Parts::Leaf(vector) if vector.is_vector() => {
                (vector.lane_type(), vector.lane_count().into())
            }
            Parts::Array { .. } | Parts::Leaf(_) | Parts::Struct(_) => {
                return Err(wrong_type(record.at));
            }
        };
        let listed = record.operands().len() + usize::from(record.code == constant::C_STRING);
        let is_number = element.is_int() || element.is_float();
        if !is_number || !matches!(element.bits(), 8 | 16 | 32 | 64) || count != listed as u64 {
            return Err(wrong_type(record.at));
        }
        let (start, width) = (self.bytes.len(), element.bits() as usize / 8);
        let run = run_of(start, listed.saturating_mul(width), record.at)?;
        match width {
            1 => self.bytes.extend(record.operands().iter().map(|&byte| byte as u8)),
            _ => record
                .operands()
                .iter()
                .for_each(|bits| self.bytes.extend(&bits.to_le_bytes()[..width])),
        }
        self.bytes.resize(start + listed * width, 0);
        Ok(Kind::Data(element, run))
    }
}

fn run_of(start: usize, length: usize, at: usize) -> Result<Run> {
    match u32::try_from(start.saturating_add(length)) {
        Ok(_) => Ok(Run { start: start as u32, length: length as u32 }),
        Err(_) => Err(Error::limit(at, "the size of a table of constants", u32::MAX)),
    }
}

pub(super) fn wrong_type(at: usize) -> Error {
    Error::invalid(at, "this constant does not fit its type")
}
