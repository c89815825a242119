//! Makes values and initializers of the entries of the tables of constants, afresh at each use, as text spells them out.
//!
//! Entries share their parts and may even name themselves, so both the depth and the work are bounded.

use mirl_ir::{Type, Value};

use super::File;
use super::bits::signed;
use super::budget::Budget;
use super::codes::{self, constant, unknown};
use super::constants::{Constant, Constants, Kind, wrong_type};
use super::stream::Operands;
use crate::error::{Error, Result};
use crate::index::Image;
use crate::limits::MAX_NESTING;
use crate::name::Name;
use crate::translate::{Emitter, Intrinsic, Subscript, Walk, Words};
use crate::types::{Member, Ty};

pub(super) struct Expander<'x, 'm> {
    pub(super) file: &'x File<'x>,
    /// The constants of the function, if there is one.
    pub(super) own: &'x Constants,
    pub(super) code: &'x mut Emitter<'m>,
    pub(super) budget: &'x mut Budget,
    pub(super) depth: u32,
}

impl<'x> Expander<'x, '_> {
    /// The constant `id` and its table.
    fn find(&mut self, id: u64) -> Result<(Constant, &'x Constants)> {
        let at = self.code.at;
        self.budget.spend(1, at)?;
        let found = [self.own, &self.file.constants]
            .into_iter()
            .find_map(|table| Some((*table.get(id)?, table)));
        match found {
            Some((Constant { kind: Kind::Refused(ty), .. }, _)) => {
                Err(self.file.types.misuse(ty, at))
            }
            Some(found) => Ok(found),
            None => Err(Error::malformed(at, "a constant is not defined")),
        }
    }

    fn find_of_type(&mut self, id: u64, ty: Ty) -> Result<(Kind, &'x Constants)> {
        let (constant, table) = self.find(id)?;
        if constant.ty == ty { Ok((constant.kind, table)) } else { Err(wrong_type(self.code.at)) }
    }

    /// The scalar or vector `id`, which must be of type `ty`.
    pub(super) fn value_of_type(&mut self, id: u64, ty: Type) -> Result<Value> {
        let value = self.value(id)?;
        if self.code.body.ty(value) == ty { Ok(value) } else { Err(wrong_type(self.code.at)) }
    }

    fn value(&mut self, id: u64) -> Result<Value> {
        let (at, (constant, table)) = (self.code.at, self.find(id)?);
        let Ty::Leaf(ty) = constant.ty else { return Err(wrong_type(at)) };
        let value = match constant.kind {
            Kind::Bits(bits) => self.code.body.constant(ty, bits),
            Kind::Symbol(symbol, _) => self.code.address(symbol, ty),
            Kind::Intrinsic(_) | Kind::DebugIntrinsic(_) => {
                return Err(Error::invalid(at, "an intrinsic has no address"));
            }
            Kind::Reserved(name) => {
                return Err(Intrinsic::refusal(Name::Text(table.bytes(name)), at));
            }
            Kind::Data(lane, bytes) => {
                let mark = self.code.stack.len();
                self.push_data(lane, table.bytes(bytes))?;
                self.code.vector_of_stack(mark, ty)
            }
            Kind::Record(_, _) if self.depth == MAX_NESTING => {
                return Err(Error::limit(at, "the nesting of a constant", MAX_NESTING));
            }
            Kind::Record(code, operands) => {
                self.budget.spend(ty.lane_count() as usize, at)?;
                self.depth += 1;
                let value =
                    self.record(code.into(), Operands { rest: table.operands(operands), at }, ty)?;
                self.depth -= 1;
                value
            }
            Kind::Refused(ty) => return Err(self.file.types.misuse(ty, at)),
        };
        if self.code.body.ty(value) == ty { Ok(value) } else { Err(wrong_type(at)) }
    }

    fn record(&mut self, code: u64, mut operands: Operands<'_>, ty: Type) -> Result<Value> {
        let at = operands.at;
        let words: Words = match code {
            constant::NULL => return Ok(self.code.body.constant(ty, 0)),
            constant::UNDEF | constant::POISON => return Ok(self.code.body.any(ty)),
            constant::AGGREGATE
                if ty.is_vector() && operands.rest.len() == ty.lane_count() as usize =>
            {
                let mark = self.code.stack.len();
                for &lane in operands.rest {
                    self.push(lane, Ty::Leaf(ty.lane_type()))?;
                }
                return Ok(self.code.vector_of_stack(mark, ty));
            }
            constant::INTEGER => {
                let lowest = signed(operands.next()?);
                let higher = std::iter::repeat((lowest as i64 >> 63) as u64);
                [lowest]
                    .into_iter()
                    .chain(higher)
                    .take(ty.constant_lane_bits().div_ceil(64) as usize)
                    .collect()
            }
            constant::WIDE_INTEGER => operands
                .rest
                .iter()
                .take(Type::MAX_INT_BITS as usize / 64)
                .map(|&word| signed(word))
                .collect(),
            constant::FLOAT => Words::from_slice(&[operands.next()?, operands.next_or_zero()]),
            constant::BLOCK_ADDRESS => {
                let [_, function, block] = operands.array()?;
                let number = self.file.block_address(function, block);
                Words::from_slice(&[number
                    .ok_or_else(|| Error::malformed(at, "a block is not defined"))?
                    .into()])
            }
            _ => return self.expression(code, operands, ty),
        };
        let lane = self.code.body.constant_from_words(ty.lane_type(), &words);
        Ok(self.code.spread(lane, ty))
    }

    /// An expression becomes ordinary instructions. Most kinds are from before LLVM 19.
    fn expression(&mut self, code: u64, mut operands: Operands<'_>, ty: Type) -> Result<Value> {
        let at = operands.at;
        Ok(match code {
            constant::GEP
            | constant::INRANGE_GEP
            | constant::OLD_GEP
            | constant::OLD_INBOUNDS_GEP
            | constant::OLD_INRANGE_GEP => self.get_element_ptr(code, operands)?,
            constant::DSO_LOCAL_EQUIVALENT | constant::NO_CFI => {
                self.value(operands.array::<2>()?[1])?
            }
            constant::CAST => {
                let [number, _, operand] = operands.array()?;
                let (opcode, operand) = (codes::cast(number, at)?, self.value(operand)?);
                self.code.cast(opcode, operand, ty)
            }
            constant::BINARY => {
                let [number, left, right] = operands.array()?;
                let (opcode, _) = codes::binary(number, 0, ty, at)?;
                let [left, right] = self.values([left, right])?;
                self.code.arithmetic(opcode, Default::default(), left, right)
            }
            constant::UNARY => {
                let operand = self.value(operands.array::<2>()?[1])?;
                self.code.negation(operand)
            }
            constant::COMPARE => {
                let [_, left, right, predicate] = operands.array()?;
                let [left, right] = self.values([left, right])?;
                self.code.comparison(codes::predicate(predicate, at)?, left, right)
            }
            constant::SELECT => {
                let [condition, yes, no] = self.values(operands.array()?)?;
                self.code.select(condition, yes, no)
            }
            constant::EXTRACT_ELEMENT => {
                let [_, vector, _, lane] = operands.array()?;
                let [vector, lane] = self.values([vector, lane])?;
                self.code.extract_element(vector, lane)
            }
            constant::INSERT_ELEMENT => {
                let [vector, value, _, lane] = operands.array()?;
                let [vector, value, lane] = self.values([vector, value, lane])?;
                self.code.insert_element(vector, value, lane)
            }
            constant::SHUFFLE | constant::RESIZING_SHUFFLE => {
                operands.take((code == constant::RESIZING_SHUFFLE).into())?;
                let [first, second, mask] = self.values(operands.array()?)?;
                self.code.shuffle_vector(first, second, mask)
            }
            constant::PTRAUTH | constant::PTRAUTH2 => {
                return Err(Error::unsupported(at, "the constant `ptrauth`"));
            }
            constant::AGGREGATE | constant::ASSEMBLY => return Err(wrong_type(at)),
            _ => return Err(unknown("the constant", code, at)),
        })
    }

    fn values<const N: usize>(&mut self, ids: [u64; N]) -> Result<[Value; N]> {
        let mut values = [Value::from_bits(0); N];
        for (value, id) in values.iter_mut().zip(ids) {
            *value = self.value(id)?;
        }
        Ok(values)
    }

    fn get_element_ptr(&mut self, code: u64, mut operands: Operands<'_>) -> Result<Value> {
        let element = self.file.types.value(operands.next()?, operands.at)?;
        let flags = match code {
            constant::GEP | constant::INRANGE_GEP => operands.next()?,
            constant::OLD_INRANGE_GEP => operands.next()? & 1,
            _ => (code == constant::OLD_INBOUNDS_GEP).into(),
        };
        if code == constant::INRANGE_GEP {
            let bits = operands.next()?;
            operands.skip_range(bits)?;
        }
        // Each operand follows its type.
        let mut walk = Walk::new(
            element,
            self.value(operands.array::<2>()?[1])?,
            codes::address_promises(flags),
        );
        while !operands.rest.is_empty() {
            let index = self.value(operands.array::<2>()?[1])?;
            walk.step(self.code, Subscript::of(self.code, index))?;
        }
        Ok(walk.finish(self.code))
    }
}

/// Aggregates. Each level takes a member of the type above, which bounds the depth.
impl Expander<'_, '_> {
    /// Pushes the leaves of the constant `id`, which must be of type `ty`.
    pub(super) fn push(&mut self, id: u64, ty: Ty) -> Result<()> {
        if let Ty::Leaf(ty) = ty {
            let value = self.value_of_type(id, ty)?;
            self.code.stack.push(value);
            return Ok(());
        }
        self.budget.spend(self.code.leaves(ty)?.len(), self.code.at)?;
        match self.find_of_type(id, ty)? {
            (Kind::Data(element, bytes), table) => self.push_data(element, table.bytes(bytes)),
            (Kind::Record(code, ids), table) => match code.into() {
                constant::NULL => self.code.push_zero(ty),
                constant::UNDEF | constant::POISON => self.code.push_any(ty),
                code => self.each_member(code, ty, table.operands(ids), |this, id, member| {
                    this.push(id, member.ty)
                }),
            },
            _ => Err(wrong_type(self.code.at)),
        }
    }

    /// Appends the constant `id` to the initializer of a global: exactly the size of `ty`.
    pub(super) fn write(&mut self, image: &mut Image, id: u64, ty: Ty) -> Result<()> {
        let start = image.length();
        match (ty, self.find_of_type(id, ty)?) {
            (Ty::Leaf(ty), (Kind::Bits(bits), _)) => image.number(bits, self.code.types.bits(ty)),
            (Ty::Leaf(_), _) => {
                let at = self.code.at;
                self.code.clear();
                self.code.mark(at);
                let value = self.value(id)?;
                image.value(self.code, value)?;
            }
            (_, (Kind::Data(element, bytes), table)) => {
                let bytes = table.bytes(bytes);
                self.budget.spend(bytes.len() / 4, self.code.at)?;
                match element.bits() {
                    8 => image.bytes(bytes),
                    width => {
                        bytes.chunks(width as usize / 8).for_each(|number| image.bytes(number))
                    }
                }
            }
            (_, (Kind::Record(code, ids), table)) => match code.into() {
                constant::NULL | constant::UNDEF | constant::POISON => {}
                code => self.each_member(code, ty, table.operands(ids), |this, id, member| {
                    image.pad_to(start + member.offset);
                    this.write(image, id, member.ty)
                })?,
            },
            _ => return Err(wrong_type(self.code.at)),
        }
        image.pad_to(start + self.code.types.layout(ty).size);
        Ok(())
    }

    /// Calls `take` for each of the `ids` in a record with this `code`, which must list the members of `ty`.
    fn each_member(
        &mut self,
        code: u64,
        ty: Ty,
        ids: &[u64],
        mut take: impl FnMut(&mut Self, u64, Member) -> Result<()>,
    ) -> Result<()> {
        if code != constant::AGGREGATE || self.code.types.member(ty, ids.len() as u64).is_some() {
            return Err(wrong_type(self.code.at));
        }
        for (position, &id) in (0..).zip(ids) {
            let member =
                self.code.types.member(ty, position).ok_or_else(|| wrong_type(self.code.at))?;
            take(self, id, member)?;
        }
        Ok(())
    }

    fn push_data(&mut self, element: Type, bytes: &[u8]) -> Result<()> {
        let numbers = bytes.chunks(element.bits() as usize / 8);
        self.budget.spend(numbers.len(), self.code.at)?;
        for number in numbers {
            let bits = number.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.code.stack.push(self.code.body.constant(element, bits));
        }
        Ok(())
    }
}
