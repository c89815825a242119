//! Writes constant expressions, and the segments that hold them.

use super::Printer;
use super::operand::literal;
use super::page::Page;
use crate::body::Body;
use crate::notes::Anchor;
use crate::text::quote;
use crate::{ConstExpr, ConstOp, Opcode, Segment, SegmentContents, Symbol};

impl Printer<'_> {
    /// Each operation stands before its operands. So the steps are read from the last, and the text is written backward.
    pub(super) fn const_expr(&self, expression: &ConstExpr) -> String {
        let mut pieces: Vec<String> = Vec::new();
        // Each operation whose operands are being written, and how many it still lacks.
        let mut open: Vec<(ConstOp, usize)> = Vec::new();
        for &op in expression.ops().iter().rev() {
            open.push((op, op.arity(self.module.types())));
            pieces.extend(op.opcode().filter(|_| op.symbol().is_none()).map(|_| ")".to_owned()));
            while let Some((whole, _)) = open.pop_if(|(_, lacking)| *lacking == 0) {
                pieces.push(self.const_head(whole));
                if let Some((_, lacking)) = open.last_mut() {
                    *lacking -= 1;
                    pieces.extend((*lacking > 0).then(|| ", ".to_owned()));
                }
            }
        }
        pieces.extend(open.into_iter().rev().map(|(op, _)| self.const_head(op)));
        pieces.into_iter().rev().collect()
    }

    /// A step without its operands and its `)`.
    fn const_head(&self, op: ConstOp) -> String {
        let name = op.opcode().map_or("", Opcode::name);
        match op {
            ConstOp::Number(ty, words) => {
                let mut body = Body::default();
                let constant = body.constant_from_words(ty, &words);
                literal(&body, constant)
            }
            ConstOp::Null(_) => "null".to_owned(),
            ConstOp::Function(function) => format!("ref {}", self.symbol(function)),
            ConstOp::Global(global) => format!("{name} {}", self.symbol(global)),
            ConstOp::Arithmetic(_) | ConstOp::I31 | ConstOp::Convert => format!("{name}("),
            ConstOp::Struct(heap) | ConstOp::Array(heap) | ConstOp::FixedArray(heap, _) => {
                format!("{name} {}(", self.types.heap(heap))
            }
        }
    }

    pub(super) fn segment(&self, page: &mut Page<'_>, symbol: Symbol, segment: &Segment) {
        let placement = segment.placement.as_ref();
        let place = placement.map(|(target, offset)| {
            format!(" at {}, {}", self.symbol(*target), self.const_expr(offset))
        });
        let (anchor, place) = (Anchor::Symbol(symbol), place.unwrap_or_default());
        match &segment.contents {
            SegmentContents::Bytes(bytes) => {
                page.line(
                    anchor,
                    &format!(
                        "{} = {}{place}",
                        self.head(symbol, "segment", ""),
                        quote::string(bytes)
                    ),
                );
            }
            SegmentContents::Elements(ty, elements) => {
                let head = self.head(symbol, "segment", &format!(": {}", self.types.ty(*ty)));
                let line = |(position, element)| {
                    (Anchor::Piece(symbol, position), self.const_expr(element))
                };
                page.list(
                    anchor,
                    &format!("{head} = ["),
                    elements.iter().enumerate().map(line).collect(),
                    &format!("]{place}"),
                );
            }
        }
    }
}
