//! Checks the constant expressions of globals, tables and segments.
//!
//! An object may hold one type under several indices, so references are compared only by their abstract
//! types, and the rest is left to the engine. Cost: one visit of each instruction, with a stack of types.

use super::{invalid, item};
use crate::constant::{ConstExpr, ConstOp};
use crate::error::{ObjectError, Place};
use crate::model::{DataMode, ElementMode, ElementSegment, Elements, Object};
use crate::symbol::Symbol;
use crate::types::{AbstractHeapType, FieldType, HeapType, RefType, ValType};

impl Object<'_> {
    /// The types and the symbols must be checked already.
    pub(super) fn check_constants(&self) -> Result<(), ObjectError> {
        let at = |at| Checker { object: self, at, stack: Vec::new() };
        for (index, global) in self.globals.iter().enumerate() {
            at(Place::Global(index)).expression(&global.init, global.ty.value)?;
        }
        for (index, table) in self.tables.iter().enumerate() {
            let mut checker = at(Place::Table(index));
            match &table.init {
                Some(init) => checker.expression(init, table.ty.element)?,
                None => checker.has_default(table.ty.element)?,
            }
        }
        for (index, segment) in self.element_segments.iter().enumerate() {
            at(Place::ElementSegment(index)).elements(segment)?;
        }
        for (index, segment) in self.data_segments.iter().enumerate() {
            let DataMode::Active { memory, offset } = &segment.mode else { continue };
            let mut checker = at(Place::DataSegment(index));
            let limits = self.memory_type(checker.symbol(*memory)?);
            let limits = limits.ok_or(invalid(checker.at, "its symbol is not a memory"))?;
            checker.expression(offset, limits.address_type())?;
        }
        Ok(())
    }
}

struct Checker<'o> {
    object: &'o Object<'o>,
    at: Place,
    stack: Vec<ValType>,
}

impl<'o> Checker<'o> {
    fn elements(&mut self, segment: &ElementSegment) -> Result<(), ObjectError> {
        let ty = segment.ty.into();
        self.object.types.check_value(self.at, ty)?;
        if let ElementMode::Active { table, offset } = &segment.mode {
            let table = self.object.table_type(self.symbol(*table)?);
            let table = table.ok_or(invalid(self.at, "its symbol is not a table"))?;
            self.expression(offset, table.limits.address_type())?;
            self.require(ty, table.element)?;
        }
        match &segment.elements {
            Elements::Functions(symbols) => symbols.iter().try_for_each(|&symbol| {
                let found = self.apply(ConstOp::Function(symbol))?;
                self.require(found, ty)
            }),
            Elements::Expressions(list) => {
                list.iter().try_for_each(|element| self.expression(element, ty))
            }
        }
    }

    fn expression(&mut self, expression: &ConstExpr, expected: ValType) -> Result<(), ObjectError> {
        for &op in expression.ops() {
            let result = self.apply(op)?;
            self.stack.push(result);
        }
        self.pop(expected)?;
        self.stack
            .is_empty()
            .then_some(())
            .ok_or(invalid(self.at, "a constant expression has more than one value"))
    }

    /// Takes the operands of `op` off the stack, and returns the type of its result.
    fn apply(&mut self, op: ConstOp) -> Result<ValType, ObjectError> {
        use AbstractHeapType::{Any, Array, Extern, I31, Struct};
        let new = |ty| RefType::new(HeapType::Concrete(ty), false).into();
        Ok(match op {
            ConstOp::I32(_) => ValType::I32,
            ConstOp::I64(_) => ValType::I64,
            ConstOp::F32(_) => ValType::F32,
            ConstOp::F64(_) => ValType::F64,
            ConstOp::V128(_) => ValType::V128,
            ConstOp::Global(symbol) => {
                let ty = self.object.global_type(self.symbol(symbol)?).filter(|ty| !ty.mutable);
                ty.ok_or(invalid(
                    self.at,
                    "a constant expression can read only an immutable global",
                ))?
                .value
            }
            ConstOp::Null(heap) => {
                let ty = RefType::new(heap, true).into();
                self.object.types.check_value(self.at, ty).map(|()| ty)?
            }
            ConstOp::Function(symbol) => {
                let ty = self.object.function_type(self.symbol(symbol)?);
                new(ty.ok_or(invalid(self.at, "the symbol of `ref.func` is not a function"))?)
            }
            ConstOp::I32Add | ConstOp::I32Sub | ConstOp::I32Mul => {
                self.pop(ValType::I32).and(self.pop(ValType::I32))?
            }
            ConstOp::I64Add | ConstOp::I64Sub | ConstOp::I64Mul => {
                self.pop(ValType::I64).and(self.pop(ValType::I64))?
            }
            ConstOp::RefI31 => {
                self.pop(ValType::I32).map(|_| RefType::new(I31.into(), false))?.into()
            }
            ConstOp::StructNew(ty) => {
                for field in self.fields(ty, Struct)?.iter().rev() {
                    self.pop(field.storage.unpacked())?;
                }
                new(ty)
            }
            ConstOp::StructNewDefault(ty) => self.fields(ty, Struct).map(|_| new(ty))?,
            ConstOp::ArrayNew(ty) => {
                self.pop(ValType::I32)?;
                self.pop(self.fields(ty, Array)?[0].storage.unpacked())?;
                new(ty)
            }
            ConstOp::ArrayNewDefault(ty) => {
                self.pop(ValType::I32)?;
                self.fields(ty, Array).map(|_| new(ty))?
            }
            ConstOp::ArrayNewFixed { ty, length } => {
                let element = self.fields(ty, Array)?[0].storage.unpacked();
                (0..length).try_for_each(|_| self.pop(element).map(drop))?;
                new(ty)
            }
            ConstOp::AnyConvertExtern => self.convert(Extern, Any)?,
            ConstOp::ExternConvertAny => self.convert(Any, Extern)?,
        })
    }

    fn convert(
        &mut self,
        from: AbstractHeapType,
        to: AbstractHeapType,
    ) -> Result<ValType, ObjectError> {
        let operand = self.pop(RefType::new(from.into(), true).into())?;
        Ok(RefType::new(to.into(), matches!(operand, ValType::Ref(ty) if ty.is_nullable())).into())
    }

    fn pop(&mut self, expected: ValType) -> Result<ValType, ObjectError> {
        let found =
            self.stack.pop().ok_or(invalid(self.at, "a constant expression lacks a value"))?;
        self.require(found, expected).map(|()| found)
    }

    fn require(&self, found: ValType, expected: ValType) -> Result<(), ObjectError> {
        let types = &self.object.types;
        let widened = match expected {
            ValType::Ref(ty)
                if let (HeapType::Concrete(index), Some(_)) = (ty.heap(), found.type_index()) =>
            {
                RefType::new(types[index as usize].kind().into(), ty.is_nullable()).into()
            }
            ValType::I32
            | ValType::I64
            | ValType::F32
            | ValType::F64
            | ValType::V128
            | ValType::Ref(_) => expected,
        };
        types.is_subtype(found, widened).then_some(()).ok_or(ObjectError::ConstantType {
            at: self.at,
            found,
            expected,
        })
    }

    fn has_default(&self, ty: ValType) -> Result<(), ObjectError> {
        if matches!(ty, ValType::Ref(ty) if !ty.is_nullable()) {
            return Err(invalid(
                self.at,
                "its elements cannot be null, so they need a first value",
            ));
        }
        Ok(())
    }

    fn symbol(&self, index: u32) -> Result<&'o Symbol<'o>, ObjectError> {
        item(self.at, "symbol", &self.object.symbols, index)
    }

    /// The fields of the type at `index`, which must be of this `kind`.
    fn fields(&self, index: u32, kind: AbstractHeapType) -> Result<&'o [FieldType], ObjectError> {
        let ty = item(self.at, "type", &self.object.types, index)?;
        let fault = invalid(
            self.at,
            "a constant expression makes a struct or an array of a type of another form",
        );
        (ty.kind() == kind).then(|| ty.fields()).ok_or(fault)
    }
}
