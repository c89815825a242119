//! Between the definitions of an object and the entries of a file, once the symbols in them are wasm's indices.
//!
//! Invariant: an entry has the oldest encoding that can hold it.

use super::{DataEntry, ElementEntry, ElementFlags, Expression, GlobalEntry, TableEntry};
use crate::constant::{ConstExpr, ConstOp};
use crate::contents::Contents;
use crate::model::{DataMode, DataSegment, ElementMode, ElementSegment, Elements, Global, Table};
use crate::types::{RefType, ValType};

impl GlobalEntry<'_> {
    pub(crate) fn new(global: &Global) -> Self {
        Self { ty: global.ty, init: Expression::new(global.init.ops()) }
    }

    pub(crate) fn definition(&self) -> Global {
        Global::with_init(self.ty, self.init.decode())
    }
}

impl TableEntry<'_> {
    pub(crate) fn new(table: &Table) -> Self {
        let init = table.init.as_ref().filter(|init| !matches!(init.ops(), [ConstOp::Null(_)]));
        Self { ty: table.ty, init: init.map(|init| Expression::new(init.ops())) }
    }

    pub(crate) fn definition(&self) -> Table {
        Table::new(self.ty, self.init.as_ref().map(Expression::decode))
    }
}

impl ElementEntry<'_> {
    pub(crate) fn new(segment: &ElementSegment) -> Self {
        // A list of functions has the type `(ref func)`, which serves wherever `funcref` does.
        let may_be_list = [RefType::FUNC, RefType::FUNCREF].contains(&segment.ty);
        let functions = may_be_list.then(|| only_functions(&segment.elements)).flatten();
        let expressions = match &segment.elements {
            _ if functions.is_some() => Vec::new(),
            Elements::Functions(list) => {
                list.iter().map(|&index| ConstOp::Function(index).into()).collect()
            }
            Elements::Expressions(list) => {
                list.iter().map(|it| Expression::new(it.ops())).collect()
            }
        };
        let ty = if functions.is_some() { ValType::FUNCREF } else { segment.ty.into() };
        let (mode, table, offset) = match &segment.mode {
            ElementMode::Active { table: 0, offset } if ty == ValType::FUNCREF => {
                (ElementFlags::ACTIVE_ON_FIRST_TABLE, 0, Some(offset))
            }
            ElementMode::Active { table, offset } => (ElementFlags::ACTIVE, *table, Some(offset)),
            ElementMode::Passive => (ElementFlags::PASSIVE, 0, None),
            ElementMode::Declarative => (ElementFlags::DECLARATIVE, 0, None),
        };
        Self {
            flags: ElementFlags(if functions.is_some() {
                mode
            } else {
                mode | ElementFlags::EXPRESSIONS
            }),
            table,
            offset: offset.map(|offset| Expression::new(offset.ops())),
            ty,
            functions: functions.unwrap_or_default(),
            expressions,
        }
    }

    /// None if the elements are not references.
    pub(crate) fn definition(self) -> Option<ElementSegment> {
        let mode = match &self.offset {
            Some(offset) => ElementMode::Active { table: self.table, offset: offset.decode() },
            None if self.flags.0 & !ElementFlags::EXPRESSIONS == ElementFlags::PASSIVE => {
                ElementMode::Passive
            }
            None => ElementMode::Declarative,
        };
        if !self.flags.has_expressions() {
            return Some(ElementSegment::new(
                mode,
                RefType::FUNC,
                Elements::Functions(self.functions),
            ));
        }
        let ValType::Ref(ty) = self.ty else { return None };
        let elements =
            Elements::Expressions(self.expressions.iter().map(Expression::decode).collect());
        Some(ElementSegment::new(mode, ty, elements))
    }
}

fn only_functions(elements: &Elements) -> Option<Vec<u32>> {
    let function = |element: &ConstExpr| {
        if let [ConstOp::Function(index)] = *element.ops() { Some(index) } else { None }
    };
    match elements {
        Elements::Functions(list) => Some(list.clone()),
        Elements::Expressions(list) => list.iter().map(function).collect(),
    }
}

impl<'a> DataEntry<'a> {
    pub(crate) fn new(mode: &DataMode, contents: Contents<'a>) -> Self {
        match mode {
            DataMode::Active { memory, offset } => Self {
                memory: (*memory != 0).then_some(*memory),
                offset: Some(Expression::new(offset.ops())),
                contents,
            },
            DataMode::Passive => Self { memory: None, offset: None, contents },
        }
    }

    pub(crate) fn definition(self) -> DataSegment<'a> {
        let mode = match &self.offset {
            Some(offset) => {
                DataMode::Active { memory: self.memory.unwrap_or(0), offset: offset.decode() }
            }
            None => DataMode::Passive,
        };
        DataSegment::new(mode, self.contents.into_bytes())
    }
}
