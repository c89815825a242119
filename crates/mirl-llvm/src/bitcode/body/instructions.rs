//! Tells the instructions apart, and decodes those that only compute.

use mirl_ir::{Flags, Type, Value};

use super::BodyDecoder;
use crate::bitcode::codes::{self, inst, unknown};
use crate::bitcode::stream::Operands;
use crate::error::{Error, Result};

impl BodyDecoder<'_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u64, mut operands: Operands<'_>) -> Result<()> {
        let (operands, at) = (&mut operands, self.out.code.at);
        let value = match code {
            inst::LOAD => return self.load(operands, Flags::empty()),
            inst::STORE => return self.store(operands, Flags::empty()),
            inst::BR => return self.branch(operands),
            inst::CALL => return self.call(*operands),
            inst::PHI => return self.phi(*operands),
            inst::GEP => self.get_element_ptr(operands)?,
            inst::ALLOCA => self.alloca(*operands)?,
            inst::BINARY => {
                let (left, right, ty) = self.pair(operands)?;
                let (opcode, promises) =
                    codes::binary(operands.next()?, operands.next_or_zero(), ty, at)?;
                self.out.code.arithmetic(opcode, promises, left, right)
            }
            inst::COMPARE => {
                let (left, right, _) = self.pair(operands)?;
                self.out.code.comparison(codes::predicate(operands.next()?, at)?, left, right)
            }
            inst::CAST => {
                let (operand, [to, number]) = (self.operand(operands)?, operands.array()?);
                let (opcode, operand) = (codes::cast(number, at)?, self.value(operand)?);
                self.out.code.cast(opcode, operand, self.file.types.leaf(to, at)?)
            }
            _ => return self.rarer_instruction(code, *operands),
        };
        self.define(value)
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, code: u64, mut operands: Operands<'_>) -> Result<()> {
        let (operands, at) = (&mut operands, self.out.code.at);
        let value = match code {
            inst::RET => return self.ret(operands),
            inst::SWITCH => return self.switch(operands),
            inst::INDIRECT_BR => return self.indirect_branch(operands),
            inst::UNREACHABLE => {
                self.out.unreachable();
                self.end_block();
                return Ok(());
            }
            inst::SELECT => return self.selection(operands),
            inst::FREEZE => {
                let ty = self.push_typed_operand(operands)?;
                self.out.code.freeze();
                return self.define_leaves(ty);
            }
            inst::EXTRACT_VALUE => {
                let ty = self.push_typed_operand(operands)?;
                let member = self.out.code.extract_value(ty, operands.rest)?;
                return self.define_leaves(member);
            }
            inst::INSERT_VALUE => {
                let (ty, _) =
                    (self.push_typed_operand(operands)?, self.push_typed_operand(operands)?);
                self.out.code.insert_value(ty, operands.rest)?;
                return self.define_leaves(ty);
            }
            inst::UNARY => {
                let operand = self.typed_value(operands)?;
                match operands.next()? {
                    0 => self.out.code.negation(operand),
                    number => return Err(unknown("the unary operation", number, at)),
                }
            }
            inst::EXTRACT_ELEMENT => {
                let (vector, lane) = (self.typed_value(operands)?, self.typed_value(operands)?);
                self.out.code.extract_element(vector, lane)
            }
            inst::INSERT_ELEMENT => {
                let vector = self.typed_value(operands)?;
                let value = self.next_value(operands, self.out.code.body.ty(vector).lane_type())?;
                let lane = self.typed_value(operands)?;
                self.out.code.insert_element(vector, value, lane)
            }
            inst::SHUFFLE => {
                let ((first, second, _), mask) =
                    (self.pair(operands)?, self.typed_value(operands)?);
                self.out.code.shuffle_vector(first, second, mask)
            }
            inst::ATOMIC_LOAD => return self.load(operands, Flags::ATOMIC),
            inst::ATOMIC_STORE => return self.store(operands, Flags::ATOMIC),
            inst::ATOMIC_RMW => self.atomic_update(operands)?,
            inst::CMPXCHG => return self.compare_exchange(operands),
            inst::FENCE => return self.fence(operands),
            inst::VA_ARG => self.variadic_argument(operands)?,
            inst::INVOKE => return self.invoke(*operands),
            inst::LANDING_PAD => return self.landing_pad(operands),
            inst::RESUME => return self.resume(),
            inst::CATCH_SWITCH => return self.catch_switch(operands),
            inst::CATCH_PAD => return self.catch_pad(operands),
            inst::CATCH_RET => return self.catch_return(operands),
            inst::CLEANUP_PAD => return self.cleanup_pad(),
            inst::CLEANUP_RET => return self.cleanup_return(operands),
            inst::CALL_BR => return Err(Error::unsupported(at, "the instruction `callbr`")),
            _ => return Err(unknown("the instruction", code, at)),
        };
        self.define(value)
    }

    /// Two operands of one type, and that.
    #[inline(always)]
    fn pair(&mut self, operands: &mut Operands<'_>) -> Result<(Value, Value, Type)> {
        let left = self.typed_value(operands)?;
        let ty = self.out.code.body.ty(left);
        Ok((left, self.next_value(operands, ty)?, ty))
    }

    fn selection(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let (yes, no) = (self.operand(operands)?, self.slots.absolute(operands.next()?));
        let condition = self.typed_value(operands)?;
        self.push(yes.id, yes.ty)?;
        let count = self.out.code.stack.len();
        self.push(no, yes.ty)?;
        self.out.code.selection(condition, count)?;
        self.define_leaves(yes.ty)
    }
}
