//! Constant expressions. Both forms are postfix, so an operator becomes one step.

use mirl_ir::{ConstExpr, ConstOp, Opcode, Type};
use smallvec::SmallVec;
use wasmparser::Operator::*;

use crate::declare::Declarer;
use crate::error::{Cause, Error, OrInvalid, Result};
use crate::types::{V128, fields};

/// `struct.new_default` stands for a step for each field, so a small module could fill the memory.
const MAX_DEFAULT_FIELDS: u64 = 1 << 24;

impl Declarer<'_, '_> {
    pub(crate) fn constant(&mut self, expression: &wasmparser::ConstExpr<'_>) -> Result<ConstExpr> {
        let (types, symbols) = (self.types, &self.symbols);
        let mut steps = SmallVec::<[ConstOp; 2]>::new();
        // The position of the last step of each operand on the stack.
        let mut operands = SmallVec::<[usize; 2]>::new();
        let mut operators = expression.get_operators_reader();
        loop {
            let (operator, offset) = operators.read_with_offset().or_invalid()?;
            let step = match operator {
                I32Const { value } => number(Type::I32, value.cast_unsigned().into()),
                I64Const { value } => number(Type::I64, value.cast_unsigned().into()),
                F32Const { value } => number(Type::F32, value.bits().into()),
                F64Const { value } => number(Type::F64, value.bits().into()),
                V128Const { value } => number(V128, value.i128().cast_unsigned()),
                RefNull { hty } => ConstOp::Null(types.heap(hty)),
                RefFunc { function_index } => ConstOp::Function(symbols.function(function_index)),
                GlobalGet { global_index } => ConstOp::Global(symbols.global(global_index)),
                I32Add | I64Add => ConstOp::Arithmetic(Opcode::Add),
                I32Sub | I64Sub => ConstOp::Arithmetic(Opcode::Sub),
                I32Mul | I64Mul => ConstOp::Arithmetic(Opcode::Mul),
                RefI31 => ConstOp::I31,
                AnyConvertExtern | ExternConvertAny => ConstOp::Convert,
                StructNew { struct_type_index } => {
                    ConstOp::Struct(types.defined(struct_type_index))
                }
                StructNewDefault { struct_type_index } => {
                    let heap = types.defined(struct_type_index);
                    let fields = fields(self.module, heap);
                    self.default_fields += fields.len() as u64;
                    if self.default_fields > MAX_DEFAULT_FIELDS {
                        let what = "the number of default fields in all constants";
                        let limit = Cause::Limit { what, limit: MAX_DEFAULT_FIELDS };
                        return Err(Error::new(offset, limit));
                    }
                    operands.extend(steps.len()..steps.len() + fields.len());
                    steps.extend(fields.iter().map(|field| zero(field.ty)));
                    ConstOp::Struct(heap)
                }
                ArrayNew { array_type_index } => ConstOp::Array(types.defined(array_type_index)),
                ArrayNewDefault { array_type_index } => {
                    let heap = types.defined(array_type_index);
                    let element = zero(fields(self.module, heap)[0].ty);
                    // The element goes before the length.
                    operands.pop();
                    let position = operands.last().map_or(0, |&last| last + 1);
                    steps.insert(position, element);
                    operands.extend([position, steps.len() - 1]);
                    ConstOp::Array(heap)
                }
                ArrayNewFixed { array_type_index, array_size } => {
                    ConstOp::FixedArray(types.defined(array_type_index), array_size)
                }
                End => return Ok(steps.into_iter().collect()),
                other => {
                    return Err(Error::unsupported(offset, format!("{other:?} in a constant")));
                }
            };
            let taken = operands.len() - step.arity(self.module.types());
            if let Some(heap) = step.allocated() {
                let values = if matches!(step, ConstOp::Array(_)) {
                    taken..taken + 1
                } else {
                    taken..operands.len()
                };
                for (&last, field) in
                    operands[values].iter().zip(fields(self.module, heap).iter().cycle())
                {
                    narrow(&mut steps[last], field.ty);
                }
            }
            operands.truncate(taken);
            operands.push(steps.len());
            steps.push(step);
        }
    }
}

fn number(ty: Type, bits: u128) -> ConstOp {
    ConstOp::Number(ty, [bits as u64, (bits >> 64) as u64])
}

fn zero(ty: Type) -> ConstOp {
    ty.heap_type().map_or(number(ty, 0), ConstOp::Null)
}

/// Gives a literal the type of the packed field that it goes into.
fn narrow(step: &mut ConstOp, field: Type) {
    if let (ConstOp::Number(_, [bits, _]), Type::I8 | Type::I16) = (*step, field) {
        *step = ConstExpr::number(field, bits.into()).ops()[0];
    }
}
