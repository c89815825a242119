//! Operands as they are written, and the constants that literals become once they have a type.

use super::Parser;
use super::cursor::{Name, shorten};
use crate::body::Body;
use crate::notes::{Anchor, Notation};
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::text::number::{self, Misfit, Words};
use crate::{Module, Symbol, Type, Value};

pub(super) enum Operand<'a> {
    /// A value, or a slot with perhaps an offset.
    Local(Name<'a>, Option<i64>),
    Address(Symbol, i64),
    /// A table, a segment, or a memory with an offset.
    Entity(Symbol, u64),
    FunctionReference(Symbol),
    /// A `null` that shows no type. It is a pointer unless its place asks for a reference or a root.
    Null,
    /// With its type, if it shows one.
    Literal(Literal<'a>, Option<Type>),
    Payload(u32),
    Exception,
}

pub(super) struct Literal<'a> {
    pub(super) offset: usize,
    form: Form<'a>,
}

enum Form<'a> {
    Any,
    Scalar(Scalar<'a>),
    Vector(Vec<Scalar<'a>>),
}

pub(super) struct Scalar<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn operand(&mut self) -> Parsed<Operand<'a>> {
        Ok(match self.at.kind() {
            Kind::Local => {
                Operand::Local(self.at.name(Kind::Local, "a value")?, self.at.displacement()?)
            }
            Kind::Global => match self.symbol()? {
                symbol if self.module.is_entity(symbol) => {
                    Operand::Entity(symbol, self.at.displacement()?.unwrap_or(0))
                }
                symbol => Operand::Address(symbol, self.at.displacement()?.unwrap_or(0)),
            },
            _ if self.at.eat("null") => Operand::Null,
            _ if self.at.eat("payload") => Operand::Payload(self.at.number()?),
            _ if self.at.eat("exception") => Operand::Exception,
            _ if self.at_type() => {
                let ty = self.ty()?;
                Operand::Literal(self.literal("a literal, as only those follow a type")?, Some(ty))
            }
            _ if self.at.eat("ref") => Operand::FunctionReference(self.symbol()?),
            _ => {
                let ty = number::own_type(self.at.text());
                Operand::Literal(self.literal("an operand")?, ty)
            }
        })
    }

    pub(super) fn literal(&mut self, what: &str) -> Parsed<Literal<'a>> {
        let start = self.at;
        let form = match start.text() {
            "<" => Form::Vector(self.list("<", ">", Self::scalar)?),
            _ if self.at.eat("any") => Form::Any,
            _ => Form::Scalar(self.scalar().map_err(|_| start.expected(what))?),
        };
        Ok(Literal { offset: start.offset(), form })
    }

    pub(super) fn scalar(&mut self) -> Parsed<Scalar<'a>> {
        if self.at.kind() != Kind::Number && !number::is_literal_word(self.at.text()) {
            return Err(self.at.expected("a number"));
        }
        Ok(Scalar { offset: self.at.offset(), text: self.at.advance() })
    }
}

impl Scalar<'_> {
    pub(super) fn bits(&self, module: &Module, ty: Type) -> Parsed<(Words, Notation)> {
        number::parse(self.text, ty).map_err(|misfit| {
            let literal = shorten(self.text);
            match misfit {
                Misfit::Form => Cause::Literal { literal, ty: module.type_name(ty) },
                Misfit::Range => Cause::Overflow { literal, ty },
            }
            .at(self.offset)
        })
    }
}

impl Literal<'_> {
    /// The type of this literal in a place that suggests `ty`. A vector may be given just its lanes' type.
    pub(super) fn type_in(&self, ty: Type) -> Type {
        match &self.form {
            Form::Vector(lanes) => {
                u32::try_from(lanes.len()).ok().and_then(|count| ty.by(count)).unwrap_or(ty)
            }
            _ => ty,
        }
    }

    /// Whether this is a positive number that an `i32` would turn into a negative one.
    pub(super) fn exceeds_signed_i32(&self) -> bool {
        matches!(&self.form, Form::Scalar(scalar) if number::magnitude(scalar.text, 31) == Err(Misfit::Range))
    }

    pub(super) fn value(&self, module: &Module, body: &mut Body, ty: Type) -> Parsed<Value> {
        if let Form::Any = self.form {
            return Ok(body.any(ty));
        }
        let (words, notation) = self.bits(module, ty)?;
        let constant = body.constant_from_words(ty, &words);
        body.notes_mut().set_notation(Anchor::Value(constant), notation);
        Ok(constant)
    }

    pub(super) fn bits(&self, module: &Module, ty: Type) -> Parsed<(Words, Notation)> {
        let cause = match &self.form {
            Form::Scalar(scalar) => return scalar.bits(module, ty),
            Form::Vector(lanes) if ty.is_vector() && ty.lane_count() as usize == lanes.len() => {
                return pack(module, lanes, ty);
            }
            Form::Vector(lanes) => Cause::Lanes { lanes: lanes.len(), ty: module.type_name(ty) },
            Form::Any => Cause::Literal { literal: "any".to_owned(), ty: module.type_name(ty) },
        };
        Err(cause.at(self.offset))
    }
}

/// The bits of a vector, and a notation that some lane has.
fn pack(module: &Module, lanes: &[Scalar<'_>], ty: Type) -> Parsed<(Words, Notation)> {
    // A lane's words may reach past the vector's last, with zeros.
    let mut packed = Words::from_elem(0, ty.constant_bits() as usize / 64 + 3);
    let mut notation = Notation::default();
    for (index, lane) in lanes.iter().enumerate() {
        let (words, lane_notation) = lane.bits(module, ty.lane_type())?;
        // A lane of more than 128 bits always prints in hex, so it says nothing of the others.
        let is_huge = lane_notation == Notation::Hex && words.iter().skip(2).any(|&word| word != 0);
        let lane_notation = if is_huge { Notation::default() } else { lane_notation };
        let start = index * ty.constant_lane_bits() as usize;
        for (position, &word) in (start / 64..).zip(&words) {
            let shifted = u128::from(word) << (start % 64);
            packed[position] |= shifted as u64;
            packed[position + 1] |= (shifted >> 64) as u64;
        }
        if notation == Notation::default() {
            notation = lane_notation;
        }
    }
    Ok((packed, notation))
}
