//! The table of types. One that mirl lacks is refused only where it is used.

use std::ops::Range;

use mirl_ir::Type;

use super::codes::{entry, ty, unknown};
use super::envelope::Producer;
use super::stream::{Block, Container, Operands};
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::types::{self, Ty, Types};

/// The types of its result and parameters are numbers in the table.
#[derive(Debug)]
pub(super) struct FunctionType {
    pub(super) is_variadic: bool,
    pub(super) result: u64,
    pub(super) params: Box<[u64]>,
}

#[derive(Debug)]
enum Entry {
    Value(Ty),
    Void,
    Function(Box<FunctionType>),
    Refused(Error),
    /// Only while the table is read.
    Unread,
}

#[derive(Debug, Default)]
pub(super) struct TypeTable(Vec<Entry>);

impl TypeTable {
    pub(super) fn read(
        container: &Container<'_>,
        block: Block,
        producer: &Producer,
        types: &mut Types,
    ) -> Result<Self> {
        let (mut records, mut operands) = (Vec::new(), Vec::new());
        container.each_record(block, |record| {
            match record.code {
                ty::COUNT | ty::NAME => {}
                ty::TYPED_POINTER => return Err(producer.refusal(record.at)),
                code => {
                    records.push((
                        code,
                        record.at,
                        operands.len()..operands.len() + record.operands().len(),
                    ));
                    operands.extend_from_slice(record.operands());
                }
            }
            Ok(())
        })?;
        let table = Self(records.iter().map(|_| Entry::Unread).collect());
        let mut reader = Reader { table, records: &records, operands: &operands, types };
        (0..records.len() as u64).for_each(|id| reader.resolve(id, 0));
        Ok(reader.table)
    }

    /// The type that a value at `at` has.
    #[inline(always)]
    pub(super) fn value(&self, id: u64, at: usize) -> Result<Ty> {
        match entry(&self.0, id) {
            Some(&Entry::Value(ty)) => Ok(ty),
            _ => Err(self.misuse(id, at)),
        }
    }

    /// A scalar or a vector.
    #[inline(always)]
    pub(super) fn leaf(&self, id: u64, at: usize) -> Result<Type> {
        match entry(&self.0, id) {
            Some(&Entry::Value(Ty::Leaf(ty))) => Ok(ty),
            _ => Err(self.misuse(id, at)),
        }
    }

    /// The type of a value, or `void`.
    #[inline]
    pub(super) fn result(&self, id: u64, at: usize) -> Result<Ty> {
        if let Some(Entry::Void) = entry(&self.0, id) { Ok(Ty::VOID) } else { self.value(id, at) }
    }

    #[inline]
    pub(super) fn function(&self, id: u64, at: usize) -> Result<&FunctionType> {
        match entry(&self.0, id) {
            Some(Entry::Function(function)) => Ok(function),
            _ => Err(self.misuse(id, at)),
        }
    }

    /// Why the type `id` cannot stand at `at`.
    #[cold]
    pub(super) fn misuse(&self, id: u64, at: usize) -> Error {
        match entry(&self.0, id) {
            Some(Entry::Refused(error)) => error.repeated_at(at),
            Some(Entry::Unread) => Error::limit(at, "the nesting of a type", MAX_NESTING),
            Some(Entry::Value(_) | Entry::Void | Entry::Function(_)) => {
                Error::malformed(at, "a type is of the wrong kind")
            }
            None => Error::malformed(at, "a type is not defined"),
        }
    }
}

/// Reads each type after those that it holds, since a named struct may be used before its record.
struct Reader<'r> {
    table: TypeTable,
    /// The code, the offset and the operands of each.
    records: &'r [(u64, usize, Range<usize>)],
    operands: &'r [u64],
    types: &'r mut Types,
}

impl Reader<'_> {
    fn resolve(&mut self, id: u64, depth: u32) {
        if let Some(Entry::Unread) = entry(&self.table.0, id).filter(|_| depth <= MAX_NESTING) {
            let (code, at, ref range) = self.records[id as usize];
            let read = self.read(code, Operands { rest: &self.operands[range.clone()], at }, depth);
            self.table.0[id as usize] = read.unwrap_or_else(Entry::Refused);
        }
    }

    fn member(&mut self, id: u64, at: usize, depth: u32) -> Result<Ty> {
        self.resolve(id, depth + 1);
        self.table.value(id, at)
    }

    fn read(&mut self, code: u64, mut operands: Operands<'_>, depth: u32) -> Result<Entry> {
        let at = operands.at;
        let lacking = |word: &str| Error::unsupported_word(at, "the type", word.as_bytes());
        Ok(Entry::Value(match code {
            ty::VOID => return Ok(Entry::Void),
            ty::FUNCTION => {
                let ([is_variadic, result], params) = (operands.array()?, operands.rest.into());
                return Ok(Entry::Function(Box::new(FunctionType {
                    is_variadic: is_variadic != 0,
                    result,
                    params,
                })));
            }
            ty::INTEGER => Ty::Leaf(types::integer(operands.next()?, at)?),
            ty::HALF => Ty::Leaf(Type::F16),
            ty::FLOAT => Ty::Leaf(Type::F32),
            ty::DOUBLE => Ty::Leaf(Type::F64),
            ty::FP128 => Ty::Leaf(Type::F128),
            ty::POINTER => Ty::Leaf(types::pointer(operands.next()?, at)?),
            ty::VECTOR => {
                let [lanes, lane] = operands.array()?;
                match self.member(lane, at, depth)? {
                    _ if operands.next_or_zero() != 0 => {
                        return Err(Error::unsupported(at, "a scalable vector"));
                    }
                    Ty::Leaf(lane) if !lane.is_vector() => {
                        Ty::Leaf(types::vector(lane, lanes, at)?)
                    }
                    _ => return Err(self.table.misuse(lane, at)),
                }
            }
            ty::ARRAY => {
                let [count, element] = operands.array()?;
                let element = self.member(element, at, depth)?;
                self.types.add_array(element, count, at)?
            }
            ty::STRUCT | ty::NAMED_STRUCT => {
                let is_packed = operands.next()? != 0;
                let fields = operands.rest.iter().map(|&field| self.member(field, at, depth));
                let fields = fields.collect::<Result<Vec<_>>>()?;
                self.types.add_struct(&fields, is_packed, at)?
            }
            ty::OPAQUE => self.types.add_struct(&[], false, at)?,
            ty::LABEL => return Err(lacking("label")),
            ty::METADATA => return Err(lacking("metadata")),
            ty::TOKEN => return Err(lacking("token")),
            ty::TARGET => return Err(lacking("target")),
            ty::BFLOAT => return Err(lacking("bfloat")),
            ty::X86_FP80 => return Err(lacking("x86_fp80")),
            ty::X86_MMX => return Err(lacking("x86_mmx")),
            ty::X86_AMX => return Err(lacking("x86_amx")),
            ty::PPC_FP128 => return Err(lacking("ppc_fp128")),
            _ => return Err(unknown("the type", code, at)),
        }))
    }
}
