//! Arithmetic, comparisons, conversions and the instructions on lanes: one opcode each.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Flags, Type, Value};

use super::Translator;
use super::locals::is_undefined;
use crate::error::Result;

#[inline]
pub(super) fn binary_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"add" => Add,
        b"sub" => Sub,
        b"mul" => Mul,
        b"udiv" => Udiv,
        b"sdiv" => Sdiv,
        b"urem" => Urem,
        b"srem" => Srem,
        b"and" => And,
        b"or" => Or,
        b"xor" => Xor,
        b"shl" => Shl,
        b"lshr" => Lshr,
        b"ashr" => Ashr,
        b"fadd" => Fadd,
        b"fsub" => Fsub,
        b"fmul" => Fmul,
        b"fdiv" => Fdiv,
        b"frem" => Frem,
        _ => return None,
    })
}

#[inline]
pub(super) fn cast_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"trunc" => Trunc,
        b"zext" => Zext,
        b"sext" => Sext,
        b"fptrunc" => Fptrunc,
        b"fpext" => Fpext,
        b"fptoui" => Fptoui,
        b"fptosi" => Fptosi,
        b"uitofp" => Uitofp,
        b"sitofp" => Sitofp,
        b"ptrtoint" | b"ptrtoaddr" => PtrToInt,
        b"inttoptr" => IntToPtr,
        b"bitcast" => Bitcast,
        _ => return None,
    })
}

pub(super) fn integer_predicate(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"eq" => Eq,
        b"ne" => Ne,
        b"ult" => Ult,
        b"ule" => Ule,
        b"ugt" => Ugt,
        b"uge" => Uge,
        b"slt" => Slt,
        b"sle" => Sle,
        b"sgt" => Sgt,
        b"sge" => Sge,
        _ => return None,
    })
}

fn float_predicate(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"oeq" => Foeq,
        b"one" => Fone,
        b"olt" => Folt,
        b"ole" => Fole,
        b"ogt" => Fogt,
        b"oge" => Foge,
        b"ord" => Ford,
        b"ueq" => Fueq,
        b"une" => Fune,
        b"ult" => Fult,
        b"ule" => Fule,
        b"ugt" => Fugt,
        b"uge" => Fuge,
        b"uno" => Funo,
        _ => return None,
    })
}

impl Translator<'_> {
    /// A type, and two operands of it.
    fn pair(&mut self) -> Result<(Value, Value)> {
        let ty = self.cursor.leaf_type()?;
        let left = self.value(ty)?;
        self.cursor.expect(b',')?;
        Ok((left, self.value(ty)?))
    }

    pub(super) fn binary_operation(&mut self, opcode: Opcode) -> Result<Value> {
        // Without common bits there is no carry, and a sum is what an address can take in.
        let is_sum = opcode == Or && self.cursor.eat_keyword("disjoint");
        let never_wraps =
            is_sum || matches!(opcode, Add | Mul | Shl) && self.cursor.eat_keyword("nuw");
        self.cursor.skip_flags();
        let (left, right) = self.pair()?;
        let result = self.binary(if is_sum { Add } else { opcode }, left, right);
        if never_wraps {
            self.body.inst_mut(result).flags = self.body.inst(result).flags | Flags::NOWRAP;
        }
        Ok(result)
    }

    pub(super) fn negation(&mut self) -> Result<Value> {
        self.cursor.skip_flags();
        let operand = self.typed_value()?;
        Ok(self.unary(Fneg, operand))
    }

    pub(super) fn integer_comparison(&mut self) -> Result<Value> {
        self.cursor.eat_keyword("samesign");
        let start = self.cursor;
        let opcode =
            integer_predicate(self.cursor.word()).ok_or_else(|| start.expected("a predicate"))?;
        let (left, right) = self.pair()?;
        Ok(self.test(opcode, left, right))
    }

    pub(super) fn float_comparison(&mut self) -> Result<Value> {
        self.cursor.skip_flags();
        let start = self.cursor;
        let predicate = self.cursor.word();
        if let b"true" | b"false" = predicate {
            let (left, _) = self.pair()?;
            let ty = self.body.ty(left).with_lane_type(Type::I1);
            return Ok(self.uniform(ty, (predicate == b"true").into()));
        }
        let opcode = float_predicate(predicate).ok_or_else(|| start.expected("a predicate"))?;
        let (left, right) = self.pair()?;
        Ok(self.test(opcode, left, right))
    }

    pub(super) fn cast(&mut self, opcode: Opcode) -> Result<Value> {
        self.cursor.skip_flags();
        let operand = self.typed_value()?;
        self.cursor.expect_keyword("to")?;
        let to = self.cursor.leaf_type()?;
        let from = self.body.ty(operand);
        if opcode == Bitcast
            && from != to
            && from.lane_type() == Type::PTR
            && to.lane_type() == Type::PTR
        {
            // Between a pointer and a vector of one, which mirl's `bitcast` does not take.
            let zero = self.body.constant(Type::I32, 0);
            return Ok(if to.is_vector() {
                self.spread(operand, to)
            } else {
                self.operation(Extract, &[operand, zero], to)
            });
        }
        Ok(self.convert(opcode, operand, to))
    }

    pub(super) fn extract_element(&mut self) -> Result<Value> {
        let (vector, lane) = (self.typed_value()?, self.next_typed_value()?);
        Ok(self.operation(Extract, &[vector, lane], self.body.ty(vector).lane_type()))
    }

    pub(super) fn insert_element(&mut self) -> Result<Value> {
        let (vector, value) = (self.typed_value()?, self.next_typed_value()?);
        let lane = self.next_typed_value()?;
        Ok(self.operation(Insert, &[vector, lane, value], self.body.ty(vector)))
    }

    pub(super) fn shuffle_vector(&mut self) -> Result<Value> {
        let (first, second) = (self.typed_value()?, self.next_typed_value()?);
        let mask = self.next_typed_value()?;
        let ty = self.body.ty(mask).with_lane_type(self.body.ty(first).lane_type());
        if is_undefined(&self.body, mask) {
            return Ok(self.body.any(ty));
        }
        Ok(self.operation(Shuffle, &[first, second, mask], ty))
    }
}
