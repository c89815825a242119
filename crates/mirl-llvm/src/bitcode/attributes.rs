//! The table of attributes. A *group* is those of one function, result or parameter, and a *list* is the groups of a
//! function or a call.

use rustc_hash::FxHashMap;

use super::codes::{attribute, entry, unknown};
use super::stream::{Block, Container, Operands, bytes_of};
use super::types::TypeTable;
use crate::attributes::{Argument, FunctionAttributes, ValueAttributes, admit_string};
use crate::error::{Error, Result};

/// What a group is for, if not for a parameter. Those count from 1.
const OF_RESULT: u64 = 0;
const OF_FUNCTION: u64 = 0xFFFF_FFFF;

#[derive(Clone, Copy, Debug)]
enum Group {
    /// A position among the attributes of functions.
    Function(usize),
    Value(u64, ValueAttributes),
}

#[derive(Debug, Default)]
pub(super) struct AttributeList {
    function: usize,
    pub(super) result: ValueAttributes,
    /// By the number of the parameter, sorted. Most have nothing that matters, and no entry.
    params: Vec<(usize, ValueAttributes)>,
}

impl AttributeList {
    #[inline]
    pub(super) fn param(&self, number: usize) -> ValueAttributes {
        let found = self.params.binary_search_by_key(&number, |&(own, _)| own);
        found.map_or_else(|_| ValueAttributes::default(), |position| self.params[position].1)
    }
}

/// The first entry of each table is the empty one.
#[derive(Debug)]
pub(super) struct AttributeTable {
    lists: Vec<AttributeList>,
    functions: Vec<FunctionAttributes>,
}

impl AttributeTable {
    pub(super) fn read(
        container: &Container<'_>,
        [groups, lists]: [Option<Block>; 2],
        types: &TypeTable,
    ) -> Result<Self> {
        let mut table = Self {
            lists: vec![AttributeList::default()],
            functions: vec![FunctionAttributes::default()],
        };
        let mut known = FxHashMap::default();
        if let Some(groups) = groups {
            container.each_record(groups, |record| {
                let mut operands = record.reader();
                let [id, subject] = operands.array()?;
                known.insert(id, table.read_group(subject, operands, types)?);
                Ok(())
            })?;
        }
        if let Some(lists) = lists {
            container.each_record(lists, |record| table.read_list(record.reader(), &known))?;
        }
        Ok(table)
    }

    #[inline]
    pub(super) fn list(&self, id: u64, at: usize) -> Result<&AttributeList> {
        entry(&self.lists, id)
            .ok_or_else(|| Error::malformed(at, "a list of attributes is not defined"))
    }

    pub(super) fn of_function(&self, list: &AttributeList) -> &FunctionAttributes {
        &self.functions[list.function]
    }

    fn read_group(
        &mut self,
        subject: u64,
        mut operands: Operands<'_>,
        types: &TypeTable,
    ) -> Result<Group> {
        let (mut function, mut value, at) =
            (FunctionAttributes::default(), ValueAttributes::default(), operands.at);
        while !operands.rest.is_empty() {
            match (Attribute::read(&mut operands, types)?, subject) {
                // Zig states this, and LLVM takes it for no attribute.
                (Attribute::Keyword(b"align", Argument::Number(0)), _) => {}
                (Attribute::Keyword(word, _), OF_FUNCTION) => function.add_keyword(word, at)?,
                (Attribute::Keyword(word, argument), _) => value.add(word, argument, at)?,
                (Attribute::String(key, text), OF_FUNCTION) => {
                    function.add_string(&key, &text, at)?
                }
                (Attribute::String(key, _), _) => admit_string(&key, at)?,
            }
        }
        if subject != OF_FUNCTION {
            return Ok(Group::Value(subject, value));
        }
        self.functions.push(function);
        Ok(Group::Function(self.functions.len() - 1))
    }

    fn read_list(&mut self, ids: Operands<'_>, groups: &FxHashMap<u64, Group>) -> Result<()> {
        let mut list = AttributeList::default();
        for id in ids.rest {
            match *groups
                .get(id)
                .ok_or_else(|| Error::malformed(ids.at, "a group of attributes is not defined"))?
            {
                Group::Function(position) => list.function = position,
                Group::Value(OF_RESULT, attributes) => list.result = attributes,
                Group::Value(_, attributes) if attributes == ValueAttributes::default() => {}
                Group::Value(param, attributes) => {
                    list.params.push(((param - 1) as usize, attributes))
                }
            }
        }
        list.params.sort_by_key(|&(number, _)| number);
        self.lists.push(list);
        Ok(())
    }
}

enum Attribute {
    Keyword(&'static [u8], Argument),
    String(Vec<u8>, Vec<u8>),
}

impl Attribute {
    fn read(operands: &mut Operands<'_>, types: &TypeTable) -> Result<Self> {
        const KEYWORD: u64 = 0;
        const NUMBER: u64 = 1;
        const KEY: u64 = 3;
        const KEY_AND_VALUE: u64 = 4;
        const MISSING_TYPE: u64 = 5;
        const TYPE: u64 = 6;
        const RANGE: u64 = 7;
        const RANGES: u64 = 8;
        let (form, at) = (operands.next()?, operands.at);
        if let KEY | KEY_AND_VALUE = form {
            let key = string(operands)?;
            return Ok(Self::String(key, if form == KEY { Vec::new() } else { string(operands)? }));
        }
        let (word, mut argument) = (attribute(operands.next()?, at)?, Argument::None);
        match form {
            KEYWORD | MISSING_TYPE => {}
            NUMBER => argument = Argument::Number(operands.next()?),
            // No other attribute's type is read, so it may be one that mirl lacks.
            TYPE if word == b"byval" => {
                argument = Argument::Type(types.value(operands.next()?, at)?)
            }
            TYPE => _ = operands.next()?,
            RANGE | RANGES => {
                let (count, bits) =
                    (if form == RANGE { 1 } else { operands.next()? }, operands.next()?);
                (0..count).try_for_each(|_| operands.skip_range(bits))?;
            }
            _ => return Err(unknown("the form of attribute", form, at)),
        }
        Ok(Self::Keyword(word, argument))
    }
}

/// Reads up to a zero.
fn string(operands: &mut Operands<'_>) -> Result<Vec<u8>> {
    let length = operands.rest.iter().take_while(|&&byte| byte != 0).count();
    let bytes = bytes_of(operands.take(length as u64)?);
    operands.next().map(|_| bytes)
}
