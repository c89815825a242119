//! Types, the definitions of aggregates, and signatures.

use super::Parser;
use super::cursor::Name;
use crate::heap::ABSTRACT;
use crate::notes::Anchor;
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::{Aggregate, Convention, Extension, Field, Param, Record, Signature, Type};

const NAMED: [(&str, Type); 6] = [
    ("root", Type::ROOT),
    ("ptr", Type::PTR),
    ("f16", Type::F16),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("f128", Type::F128),
];

/// The digits of a word such as `i32`.
fn int_width(word: &str) -> Option<&str> {
    let digits = word.strip_prefix('i')?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

impl<'a> Parser<'a> {
    /// Whether a type starts here, and not a literal.
    pub(super) fn at_type(&self) -> bool {
        match self.at.text() {
            "[" => true,
            "<" => self.at.ahead(2).text() == "x",
            "ref" => self.at.ahead(1).kind() != Kind::Global,
            _ if self.at.kind() == Kind::TypeName => true,
            word if ABSTRACT.iter().any(|(_, _, short)| *short == word) => true,
            word => int_width(word).is_some() || NAMED.iter().any(|(name, _)| *name == word),
        }
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let offset = self.at.offset();
        let mut lengths = Vec::new();
        while self.at.eat("[") {
            lengths.push(self.at.number()?);
            self.at.expect("x")?;
        }
        let mut ty = if self.at.text() == "<" { self.vector_type()? } else { self.named_type()? };
        for &length in lengths.iter().rev() {
            self.at.expect("]")?;
            ty = self.intern(Aggregate::Array(ty, length), offset)?;
        }
        Ok(ty)
    }

    fn vector_type(&mut self) -> Parsed<Type> {
        let offset = self.at.offset();
        self.at.expect("<")?;
        let lanes = self.at.number()?;
        self.at.expect("x")?;
        let lane = self.named_type()?;
        self.at.expect(">")?;
        lane.by(lanes).ok_or_else(|| Cause::VectorType.at(offset))
    }

    fn named_type(&mut self) -> Parsed<Type> {
        if let Some(digits) = int_width(self.at.text()) {
            let ty = digits.parse().ok().and_then(Type::int);
            let ty = ty.ok_or_else(|| Cause::IntWidth.at(self.at.offset()))?;
            self.at.advance();
            return Ok(ty);
        }
        if let Some(&(_, ty)) = NAMED.iter().find(|(name, _)| self.at.eat(name)) {
            return Ok(ty);
        }
        if let Some(ty) = self.reference_type()? {
            return Ok(ty);
        }
        let name = self.at.name(Kind::TypeName, "a type")?;
        if self.heap_names.contains_key(&name.text) {
            return Err(name.error(Cause::BareHeapType));
        }
        self.types.get(&name.text).copied().ok_or_else(|| name.error(Cause::UndefinedType))
    }

    fn intern(&mut self, aggregate: Aggregate, offset: usize) -> Parsed<Type> {
        self.module
            .types_mut()
            .intern(aggregate)
            .map_err(|error| Cause::Aggregate(error).at(offset))
    }

    /// What follows the word `type`.
    pub(super) fn type_definition(&mut self) -> Parsed<Anchor> {
        let name = self.at.name(Kind::TypeName, "the name of a type, such as `$name`")?;
        if self.types.contains_key(&name.text) || self.heap_names.contains_key(&name.text) {
            return Err(name.error(Cause::Duplicate));
        }
        self.at.expect("=")?;
        let (offset, position) = (self.at.offset(), self.types.len());
        let ty = match self.at.text() {
            "[" => self.ty()?,
            "struct" | "union" => {
                let kind = if self.at.advance() == "struct" {
                    Aggregate::Struct
                } else {
                    Aggregate::Union
                };
                let record = self.record(position)?;
                self.intern(kind(record), offset)?
            }
            _ => return Err(self.at.expected("`struct`, `union` or an array")),
        };
        self.module.name_type(ty, &name.text);
        self.module.notes_mut().definitions.push((name.text.to_string(), ty));
        self.types.insert(name.text, ty);
        Ok(Anchor::Type(position))
    }

    fn record(&mut self, definition: usize) -> Parsed<Record> {
        let packed = self.at.eat("packed");
        let align = self.at.eat("align").then(|| self.at.alignment()).transpose()?;
        let mut position = 0;
        let fields = self.list("{", "}", |parser| {
            parser.mark(parser.at, None, Anchor::Field(definition, position));
            position += 1;
            parser.field()
        })?;
        Ok(Record { fields, packed, align })
    }

    fn field(&mut self) -> Parsed<Field> {
        if self.at.text() == "[" && self.at.ahead(1).kind() != Kind::Number {
            self.at.advance();
            let element = self.ty()?;
            self.at.expect("]")?;
            return Ok(Field::flexible(element));
        }
        if self.at.eat("pad") {
            let ty = self.ty()?;
            self.at.expect(":")?;
            return Ok(Field::padding(ty, self.at.number()?));
        }
        let ty = self.ty()?;
        Ok(if self.at.eat(":") { Field::bits(ty, self.at.number()?) } else { ty.into() })
    }

    /// A signature, and the names that it gives to its parameters.
    pub(super) fn signature(&mut self) -> Parsed<(Signature, Vec<Option<Name<'a>>>)> {
        let (plain, names) = self.plain_signature()?;
        Ok((Signature { heap_type: self.stated_heap_type()?, ..plain }, names))
    }

    /// The same, where no heap type can be stated.
    pub(super) fn plain_signature(&mut self) -> Parsed<(Signature, Vec<Option<Name<'a>>>)> {
        let (mut signature, mut names) = (Signature::default(), Vec::new());
        self.list("(", ")", |parser| {
            if signature.variadic {
                return Err(parser.at.expected("`)` after `...`"));
            }
            signature.variadic = parser.at.eat("...");
            if !signature.variadic {
                names.push(
                    (parser.at.kind() == Kind::Local).then(|| parser.param_name()).transpose()?,
                );
                signature.params.push(parser.param()?);
            }
            Ok(())
        })?;
        if self.at.eat("->") {
            signature.results = match self.at.text() {
                "(" => self.list("(", ")", Self::param)?,
                _ => vec![self.param()?],
            };
        }
        if self.at.eat("fast") {
            signature.convention = Convention::Fast;
        }
        Ok((signature, names))
    }

    /// `%name:`
    pub(super) fn param_name(&mut self) -> Parsed<Name<'a>> {
        let name = self.at.name(Kind::Local, "a parameter, such as `%name: i32`")?;
        self.at.expect(":")?;
        Ok(name)
    }

    fn param(&mut self) -> Parsed<Param> {
        let ty = self.ty()?;
        let extensions = [("zext", Extension::Zero), ("sext", Extension::Sign)];
        let stated = extensions.into_iter().find(|(word, _)| self.at.eat(word));
        Ok(Param::new(ty, stated.map_or(Extension::None, |(_, extension)| extension)))
    }
}
