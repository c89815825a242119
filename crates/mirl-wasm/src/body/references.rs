//! References, tables, and the structs and arrays on the engine's heap.
//!
//! A branch on a reference is a test and a `br_if`. An unchecked cast on each side says what the test has shown.

use mirl_ir::internal::Inst;
use mirl_ir::{HeapType, Immediate, Opcode, Type, Value};
use wasmparser::Operator::{self, *};

use super::Translator;
use super::code::Values;
use crate::types::fields;

impl Translator<'_, '_> {
    pub(super) fn reference(&mut self, operator: &Operator<'_>) -> bool {
        let (index, code) = (self.index, &mut self.code);
        let types = &index.types;
        match *operator {
            RefNull { hty } => code.stack.push(code.body.constant(types.heap(hty).nullable(), 0)),
            RefFunc { function_index } => {
                let function = index.symbols.function(function_index);
                let ty = index.module.reference_type(function);
                code.stack.push(code.body.function_reference(function, ty));
            }
            RefIsNull => code.apply(Opcode::RefIsNull, &[], 1, Type::I1),
            RefEq => code.apply(Opcode::RefEq, &[], 2, Type::I1),
            RefAsNonNull => {
                let reference = code.pop();
                let ty = code.body.ty(reference).with_null(false);
                code.push_new(Opcode::RefCast, &[reference], ty);
            }
            RefCastNonNull { hty } => {
                code.apply(Opcode::RefCast, &[], 1, types.heap(hty).reference())
            }
            RefCastNullable { hty } => {
                code.apply(Opcode::RefCast, &[], 1, types.heap(hty).nullable())
            }
            RefTestNonNull { hty } => self.push_test(types.heap(hty).reference()),
            RefTestNullable { hty } => self.push_test(types.heap(hty).nullable()),
            AnyConvertExtern => self.convert(HeapType::Any),
            ExternConvertAny => self.convert(HeapType::Extern),
            RefI31 => code.apply(Opcode::RefI31, &[], 1, HeapType::I31.reference()),
            I31GetS => code.apply(Opcode::I31GetS, &[], 1, Type::I32),
            I31GetU => code.apply(Opcode::I31GetU, &[], 1, Type::I32),

            BrOnNull { relative_depth } => {
                let reference = code.pop();
                let is_null = code.emit(Opcode::RefIsNull, &[reference], Type::I1);
                self.branch_if(is_null, relative_depth);
                self.push_as(reference, self.code.body.ty(reference).with_null(false));
            }
            BrOnNonNull { relative_depth } => {
                let reference = code.pop();
                let is_null = code.emit(Opcode::RefIsNull, &[reference], Type::I1);
                let ty = code.body.ty(reference).with_null(false);
                self.branch_with(is_null, false, relative_depth, reference, ty);
            }
            BrOnCast { relative_depth, to_ref_type, .. } => {
                self.branch_on_cast(true, relative_depth, types.reference(to_ref_type));
            }
            BrOnCastFail { relative_depth, to_ref_type, .. } => {
                self.branch_on_cast(false, relative_depth, types.reference(to_ref_type));
            }
            _ => return self.table(operator) || self.object(operator),
        }
        true
    }

    fn test(&mut self, reference: Value, ty: Type) -> Value {
        let test = Inst::new(Opcode::RefTest, &[reference]);
        self.code.append(test.with_immediate(Immediate::Type(ty).bits()), Type::I1)
    }

    fn push_test(&mut self, ty: Type) {
        let reference = self.code.pop();
        let fits = self.test(reference, ty);
        self.code.push(fits);
    }

    fn convert(&mut self, top: HeapType) {
        let reference = self.code.pop();
        let ty = Type::reference(top, self.code.body.ty(reference).is_nullable());
        self.code.push_new(Opcode::RefConvert, &[reference], ty);
    }

    /// Pushes `reference`, which is known to be a `ty`.
    fn push_as(&mut self, mut reference: Value, ty: Type) {
        if !self.index.module.types().is_subtype(self.code.body.ty(reference), ty) {
            reference = self.code.assume(reference, ty);
        }
        self.code.push(reference);
    }

    /// Branches if whether the reference on the stack is a `ty` equals `taken_if`.
    fn branch_on_cast(&mut self, taken_if: bool, depth: u32, ty: Type) {
        let reference = self.code.pop();
        let (fits, own) = (self.test(reference, ty), self.code.body.ty(reference));
        let unfit = own.with_null(own.is_nullable() && !ty.is_nullable());
        let (carried, left) = if taken_if { (ty, unfit) } else { (unfit, ty) };
        self.branch_with(fits, taken_if, depth, reference, carried);
        self.push_as(reference, left);
    }

    /// Branches if `condition` equals `taken_if`, with `reference` as a `ty` for the label's last value.
    fn branch_with(
        &mut self,
        condition: Value,
        taken_if: bool,
        depth: u32,
        reference: Value,
        ty: Type,
    ) {
        let (frame, height) = (self.frame_at(depth), self.code.stack.len());
        // The other values stay on the stack, so they are converted on the way to both sides.
        self.code.peek_many(self.frames[frame].carried.len() - 1);
        let (taken, next) = (self.code.body.add_block(), self.code.body.add_block());
        self.code.emit(Opcode::BrIf, &[condition], Type::VOID);
        for block in if taken_if { [taken, next] } else { [next, taken] } {
            self.code.add_edge(block, &[]);
        }
        self.enter(taken, height);
        self.push_as(reference, ty);
        self.branch(frame);
        self.enter(next, height);
    }

    fn table(&mut self, operator: &Operator<'_>) -> bool {
        let (module, symbols, code) = (&self.index.module, &self.index.symbols, &mut self.code);
        let table_at = |index| module.table(symbols.table(index)).expect("it is a table");
        let mut on_table =
            |opcode, index, count, ty| code.apply(opcode, &[symbols.table(index)], count, ty);
        match *operator {
            TableGet { table } => on_table(Opcode::TableGet, table, 1, table_at(table).element),
            TableSet { table } => on_table(Opcode::TableSet, table, 2, Type::VOID),
            TableSize { table } => {
                on_table(Opcode::TableSize, table, 0, table_at(table).limits.index)
            }
            TableGrow { table } => {
                on_table(Opcode::TableGrow, table, 2, table_at(table).limits.index)
            }
            TableFill { table } => on_table(Opcode::TableFill, table, 3, Type::VOID),
            TableCopy { dst_table, src_table } => {
                let tables = [dst_table, src_table].map(|table| symbols.table(table));
                code.apply(Opcode::TableCopy, &tables, 3, Type::VOID);
            }
            TableInit { elem_index, table } => {
                let entities = [symbols.table(table), symbols.element(elem_index)];
                code.apply(Opcode::TableInit, &entities, 3, Type::VOID);
            }
            ElemDrop { elem_index } => {
                code.apply(Opcode::SegmentDrop, &[symbols.element(elem_index)], 0, Type::VOID);
            }
            _ => return false,
        }
        true
    }

    fn object(&mut self, operator: &Operator<'_>) -> bool {
        let (index, code) = (self.index, &mut self.code);
        let new = |ty| index.types.defined(ty).reference();
        let fields = |ty| fields(&index.module, index.types.defined(ty));
        let (data, element) = (|at| index.symbols.data(at), |at| index.symbols.element(at));
        match *operator {
            StructNew { struct_type_index: ty } => {
                let mut values: Values =
                    fields(ty).iter().rev().map(|it| code.pop_as(it.ty)).collect();
                values.reverse();
                code.push_new(Opcode::StructNew, &values, new(ty));
            }
            StructNewDefault { struct_type_index: ty } => {
                let zeros: Values =
                    fields(ty).iter().map(|it| code.body.constant(it.ty, 0)).collect();
                code.push_new(Opcode::StructNew, &zeros, new(ty));
            }
            StructGet { struct_type_index: ty, field_index }
            | StructGetS { struct_type_index: ty, field_index }
            | StructGetU { struct_type_index: ty, field_index } => {
                let get = Inst::new(Opcode::StructGet, &[code.pop()]).with_immediate(field_index);
                let value = code.append(get, fields(ty)[field_index as usize].ty);
                code.push(value);
            }
            StructSet { struct_type_index: ty, field_index } => {
                let value = code.pop_as(fields(ty)[field_index as usize].ty);
                let set = Inst::new(Opcode::StructSet, &[code.pop(), value]);
                code.append(set.with_immediate(field_index), Type::VOID);
            }
            ArrayNew { array_type_index: ty } => {
                let (length, value) = (code.pop(), code.pop_as(fields(ty)[0].ty));
                code.push_new(Opcode::ArrayNew, &[value, length], new(ty));
            }
            ArrayNewDefault { array_type_index: ty } => {
                let operands = [code.body.constant(fields(ty)[0].ty, 0), code.pop()];
                code.push_new(Opcode::ArrayNew, &operands, new(ty));
            }
            ArrayNewFixed { array_type_index: ty, array_size } => {
                let mut values: Values =
                    (0..array_size).map(|_| code.pop_as(fields(ty)[0].ty)).collect();
                values.reverse();
                code.push_new(Opcode::ArrayNewFixed, &values, new(ty));
            }
            ArrayNewData { array_type_index: ty, array_data_index } => {
                code.apply(Opcode::ArrayNewSegment, &[data(array_data_index)], 2, new(ty));
            }
            ArrayNewElem { array_type_index: ty, array_elem_index } => {
                code.apply(Opcode::ArrayNewSegment, &[element(array_elem_index)], 2, new(ty));
            }
            ArrayLen => code.apply(Opcode::ArrayLen, &[], 1, Type::I32),
            ArrayGet { array_type_index: ty }
            | ArrayGetS { array_type_index: ty }
            | ArrayGetU { array_type_index: ty } => {
                code.apply(Opcode::ArrayGet, &[], 2, fields(ty)[0].ty);
            }
            ArraySet { array_type_index: ty } => {
                let (value, at, array) = (code.pop_as(fields(ty)[0].ty), code.pop(), code.pop());
                code.emit(Opcode::ArraySet, &[array, at, value], Type::VOID);
            }
            ArrayFill { array_type_index: ty } => {
                let (length, value) = (code.pop(), code.pop_as(fields(ty)[0].ty));
                let (at, array) = (code.pop(), code.pop());
                code.emit(Opcode::ArrayFill, &[array, at, value, length], Type::VOID);
            }
            ArrayCopy { .. } => code.apply(Opcode::ArrayCopy, &[], 5, Type::VOID),
            ArrayInitData { array_data_index, .. } => {
                code.apply(Opcode::ArrayInit, &[data(array_data_index)], 4, Type::VOID);
            }
            ArrayInitElem { array_elem_index, .. } => {
                code.apply(Opcode::ArrayInit, &[element(array_elem_index)], 4, Type::VOID);
            }
            _ => return false,
        }
        let extension = match operator {
            StructGetS { .. } | ArrayGetS { .. } => Opcode::Sext,
            StructGetU { .. } | ArrayGetU { .. } => Opcode::Zext,
            _ => return true,
        };
        code.apply(extension, &[], 1, Type::I32);
        true
    }
}
