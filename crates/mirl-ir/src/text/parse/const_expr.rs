//! Constant expressions, and the contents of segments. An expression is written with each operation before its operands.

use super::Parser;
use crate::notes::Anchor;
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::typing::const_expr::operand_type;
use crate::{ConstExpr, ConstOp, Item, Opcode, Segment, SegmentContents, Symbol, Type};

/// An operation whose `)` has not come yet.
struct Open {
    op: ConstOp,
    /// The type that is expected of it.
    wanted: Type,
    /// How many of its operands have been started.
    count: usize,
    offset: usize,
}

impl Parser<'_> {
    /// An expression of which a `ty` is expected.
    fn const_expr(&mut self, ty: Type) -> Parsed<ConstExpr> {
        let (mut ops, mut open, mut wanted) = (Vec::new(), Vec::<Open>::new(), ty);
        loop {
            let offset = self.at.offset();
            match self.const_operation()? {
                Some(op) => open.push(Open { op, wanted, count: 0, offset }),
                None => ops.push(self.const_leaf(wanted)?),
            }
            wanted = loop {
                let Some(innermost) = open.last_mut() else { return Ok(ops.into_iter().collect()) };
                if self.at.next_item(innermost.count == 0, ")")? {
                    innermost.count += 1;
                    // An operand that has no type is wrong, and is found out later. Until then any type will do.
                    let Open { op, wanted, count, .. } = *innermost;
                    break operand_type(&self.module, op, count - 1, wanted).unwrap_or(Type::I32);
                }
                ops.extend(open.pop().map(|closed| self.close(closed)).transpose()?);
            };
        }
    }

    /// An operation and its `(`, if one starts here.
    fn const_operation(&mut self) -> Parsed<Option<ConstOp>> {
        let start = self.at;
        let opcode = Opcode::from_name(start.text());
        let Some(opcode) = opcode.filter(|&opcode| opcode != Opcode::GlobalGet) else {
            return Ok(None);
        };
        self.at.advance();
        let op = match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul => ConstOp::Arithmetic(opcode),
            Opcode::RefI31 => ConstOp::I31,
            Opcode::RefConvert => ConstOp::Convert,
            Opcode::StructNew => ConstOp::Struct(self.defined_heap_type()?),
            Opcode::ArrayNew => ConstOp::Array(self.defined_heap_type()?),
            Opcode::ArrayNewFixed => ConstOp::FixedArray(self.defined_heap_type()?, 0),
            _ => return Err(start.expected("a constant")),
        };
        self.at.expect("(").map(|()| Some(op))
    }

    fn close(&self, Open { op, count, offset, .. }: Open) -> Parsed<ConstOp> {
        let expected = op.arity(self.module.types());
        match (op, op.opcode()) {
            (ConstOp::FixedArray(heap, _), _) => Ok(ConstOp::FixedArray(heap, count as u32)),
            (_, Some(opcode)) if count != expected => {
                Err(Cause::Operands { opcode, expected, found: count }.at(offset))
            }
            _ => Ok(op),
        }
    }

    fn const_leaf(&mut self, wanted: Type) -> Parsed<ConstOp> {
        if self.at.eat(Opcode::GlobalGet.name()) {
            return Ok(ConstOp::Global(self.symbol()?));
        }
        if self.at.eat("ref") {
            return Ok(ConstOp::Function(self.symbol()?));
        }
        if let Some(heap) = wanted.heap_type().filter(|_| self.at.eat("null")) {
            return Ok(ConstOp::Null(heap));
        }
        let (words, _) = self.literal("a constant")?.bits(&self.module, wanted)?;
        Ok(ConstOp::Number(wanted, [0, 1].map(|index| words.get(index).copied().unwrap_or(0))))
    }

    /// What follows the `=` of a global, a table or a segment.
    pub(super) fn initial_expression(&mut self, symbol: Symbol) -> Parsed<()> {
        let mut item = self.module.declaration(symbol).item.clone();
        match &mut item {
            Item::Global(global) => global.expression = Some(self.const_expr(global.ty)?),
            Item::Table(table) => table.initial = Some(self.const_expr(table.element)?),
            Item::Segment(segment) => self.segment_contents(symbol, segment)?,
            _ => unreachable!("nothing else has a constant expression"),
        }
        self.module.declaration_mut(symbol).item = item;
        Ok(())
    }

    fn segment_contents(&mut self, symbol: Symbol, segment: &mut Segment) -> Parsed<()> {
        match &mut segment.contents {
            SegmentContents::Bytes(_) if self.at.kind() != Kind::String => {
                return Err(self.at.expected(
                    "a string; a segment of references states their type, as in `@name: funcref`",
                ));
            }
            SegmentContents::Bytes(bytes) => *bytes = self.at.bytes()?,
            SegmentContents::Elements(ty, elements) => {
                self.list("[", "]", |parser| {
                    parser.mark(parser.at, None, Anchor::Piece(symbol, elements.len()));
                    parser.const_expr(*ty).map(|element| elements.push(element))
                })?;
            }
        }
        if self.at.eat("at") {
            let target = self.symbol()?;
            self.at.expect(",")?;
            let index = self.module.limits(target).map_or(Type::I32, |limits| limits.index);
            segment.placement = Some((target, self.const_expr(index)?));
        }
        Ok(())
    }
}
