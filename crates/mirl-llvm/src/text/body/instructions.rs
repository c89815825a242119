//! Tells the instructions apart, and reads those that only compute.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Flags, Value};
use smallvec::SmallVec;

use super::{Outcome, Parser};
use crate::error::Result;
use crate::translate::{Held, Predicate};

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

fn float_predicate(word: &[u8]) -> Option<Predicate> {
    Some(Predicate::Test(match word {
        b"true" | b"false" => return Some(Predicate::Always(word == b"true")),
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
    }))
}

impl Parser<'_> {
    #[inline]
    pub(super) fn read_instruction(&mut self) -> Result<Outcome> {
        let maybe = |result| Outcome { result, ends_block: false };
        let gives = |held| maybe(Some(held));
        let one = |value| gives(Held::One(value));
        let nothing = |()| maybe(None);
        let end = |()| Outcome { result: None, ends_block: true };
        // These are common, and worth knowing without a scan for their end.
        match self.cursor.peek() {
            b'g' if self.cursor.eat_printed("getelementptr ") => {
                return self.get_element_ptr(false).map(one);
            }
            b'b' if self.cursor.eat_printed("br ") => return self.branch().map(end),
            _ => {}
        }
        let at = self.cursor.offset();
        match self.cursor.word() {
            b"load" => self.load().map(gives),
            b"store" => self.store().map(nothing),
            b"getelementptr" => self.get_element_ptr(false).map(one),
            b"alloca" => self.alloca().map(one),
            b"icmp" => self.integer_comparison().map(one),
            b"fcmp" => self.float_comparison().map(one),
            b"fneg" => self.negation().map(one),
            b"phi" => self.phi().map(gives),
            b"select" => self.selection().map(gives),
            b"freeze" => self.freeze().map(gives),
            b"extractvalue" => self.extract_value().map(gives),
            b"insertvalue" => self.insert_value().map(gives),
            b"extractelement" => self.extract_element().map(one),
            b"insertelement" => self.insert_element().map(one),
            b"shufflevector" => self.shuffle_vector().map(one),
            b"atomicrmw" => self.atomic_update().map(one),
            b"cmpxchg" => self.compare_exchange().map(gives),
            b"fence" => self.fence().map(nothing),
            b"va_arg" => self.variadic_argument().map(one),
            b"call" => self.call(Flags::empty()).map(maybe),
            b"tail" => self.marked_call(Flags::TAIL).map(maybe),
            b"musttail" => self.marked_call(Flags::MUST_TAIL).map(maybe),
            b"notail" => self.marked_call(Flags::empty()).map(maybe),
            b"br" => self.branch().map(end),
            b"switch" => self.switch().map(end),
            b"indirectbr" => self.indirect_branch().map(end),
            b"ret" => self.ret().map(end),
            b"unreachable" => {
                self.out.unreachable();
                Ok(end(()))
            }
            b"invoke" => self.invoke().map(|result| Outcome { result, ends_block: true }),
            b"cleanuppad" => self.cleanup_pad().map(gives),
            b"cleanupret" => self.cleanup_return().map(end),
            b"catchswitch" => {
                self.catch_switch().map(|token| Outcome { result: Some(token), ends_block: true })
            }
            b"catchpad" => self.catch_pad().map(gives),
            b"catchret" => self.catch_return().map(end),
            b"landingpad" => self.landing_pad().map(gives),
            b"resume" => self.resume().map(end),
            b"callbr" | b"addrspacecast" => {
                Err(self.cursor.moved_to(at).unsupported("the instruction"))
            }
            word => match (binary_opcode(word), cast_opcode(word)) {
                (Some(opcode), _) => self.binary_operation(opcode).map(one),
                (_, Some(opcode)) => self.cast(opcode).map(one),
                _ => Err(self.cursor.moved_to(at).expected("an instruction")),
            },
        }
    }

    /// A type, and two operands of it.
    fn pair(&mut self) -> Result<(Value, Value)> {
        let ty = self.cursor.leaf_type()?;
        let left = self.value(ty)?;
        self.cursor.expect(b',')?;
        Ok((left, self.value(ty)?))
    }

    fn binary_operation(&mut self, opcode: Opcode) -> Result<Value> {
        let promises = self.cursor.flags();
        let (left, right) = self.pair()?;
        Ok(self.out.code.arithmetic(opcode, promises, left, right))
    }

    fn negation(&mut self) -> Result<Value> {
        self.cursor.flags();
        let operand = self.typed_value()?;
        Ok(self.out.code.negation(operand))
    }

    fn integer_comparison(&mut self) -> Result<Value> {
        self.cursor.eat_keyword("samesign");
        self.comparison(|word| integer_predicate(word).map(Predicate::Test))
    }

    fn float_comparison(&mut self) -> Result<Value> {
        self.cursor.flags();
        self.comparison(float_predicate)
    }

    fn comparison(&mut self, named: impl Fn(&[u8]) -> Option<Predicate>) -> Result<Value> {
        let start = self.cursor;
        let predicate = named(self.cursor.word()).ok_or_else(|| start.expected("a predicate"))?;
        let (left, right) = self.pair()?;
        Ok(self.out.code.comparison(predicate, left, right))
    }

    pub(super) fn cast(&mut self, opcode: Opcode) -> Result<Value> {
        self.cursor.flags();
        let operand = self.typed_value()?;
        self.cursor.expect_keyword("to")?;
        Ok(self.out.code.cast(opcode, operand, self.cursor.leaf_type()?))
    }

    pub(super) fn extract_element(&mut self) -> Result<Value> {
        let (vector, lane) = (self.typed_value()?, self.next_typed_value()?);
        Ok(self.out.code.extract_element(vector, lane))
    }

    pub(super) fn insert_element(&mut self) -> Result<Value> {
        let (vector, value, lane) =
            (self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?);
        Ok(self.out.code.insert_element(vector, value, lane))
    }

    pub(super) fn shuffle_vector(&mut self) -> Result<Value> {
        let (first, second, mask) =
            (self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?);
        Ok(self.out.code.shuffle_vector(first, second, mask))
    }

    fn selection(&mut self) -> Result<Held> {
        self.cursor.flags();
        let condition = self.typed_value()?;
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        let count = self.out.code.stack.len();
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        self.out.code.selection(condition, count)?;
        Ok(self.out.hold())
    }

    fn freeze(&mut self) -> Result<Held> {
        self.push_typed_operand()?;
        self.out.code.freeze();
        Ok(self.out.hold())
    }

    fn extract_value(&mut self) -> Result<Held> {
        let (ty, path) = (self.push_typed_operand()?, self.path()?);
        self.out.code.extract_value(ty, &path)?;
        Ok(self.out.hold())
    }

    fn insert_value(&mut self) -> Result<Held> {
        let ty = self.push_typed_operand()?;
        self.cursor.expect(b',')?;
        self.push_typed_operand()?;
        let path = self.path()?;
        self.out.code.insert_value(ty, &path)?;
        Ok(self.out.hold())
    }

    /// The indices that lead to a member.
    fn path(&mut self) -> Result<SmallVec<[u64; 2]>> {
        let mut path = SmallVec::new();
        self.cursor.expect(b',')?;
        while path.is_empty() || self.cursor.eat_operand_comma() {
            path.push(self.cursor.number()?);
        }
        Ok(path)
    }
}
