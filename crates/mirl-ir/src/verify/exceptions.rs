//! Checks throws, handlers, and the arguments that an edge itself defines.

use super::VerifyCause;
use super::flow::Walk;
use crate::{Block, Catch, Edge, EdgeArg, Type, Value};

impl Walk<'_> {
    pub(super) fn throw(&mut self, throw: Value, operands: &[Value]) {
        let Some(symbol) = self.body.inst(throw).named_symbol() else {
            return self.expect_list("operand", operands, 1, [Type::EXN].into_iter());
        };
        match self.module.tag(symbol) {
            Some(tag) => {
                let types = tag.payload.iter().copied();
                self.expect_list("payload value", operands, types.len() as u64, types);
            }
            None => self.report.wrong_symbol(symbol, "a tag"),
        }
    }

    /// Checks that `edge` is a handler exactly if it stands where one belongs.
    pub(super) fn catch(&mut self, edge: Edge, is_handler: bool) {
        match self.body.catch(edge) {
            catch if catch.is_some() != is_handler => self.report.fail(VerifyCause::HandlerPlace),
            Some(Catch::Tag(tag)) if self.module.tag(tag).is_none() => {
                self.report.wrong_symbol(tag, "a tag")
            }
            Some(Catch::Tag(_) | Catch::All) | None => {}
        }
    }

    /// Whether `arg` comes into being on `edge`, which leaves `from`. If so, it is checked here.
    pub(super) fn is_defined_by(&mut self, from: Block, edge: Edge, arg: Value) -> bool {
        if arg.index() >= self.body.value_count() {
            return false;
        }
        match (self.body.edge_arg(from, arg), self.body.catch(edge)) {
            (EdgeArg::Result(_), None) => return self.body.ty(arg) != Type::VOID,
            (EdgeArg::Exception, Some(_)) => self.expect_exactly(arg, Type::EXN),
            (EdgeArg::Payload(position), Some(catch)) => {
                let tag = catch.tag().and_then(|tag| self.module.tag(tag));
                let payload = tag.map_or(&[][..], |tag| &tag.payload);
                match payload.get(position as usize) {
                    Some(&ty) => self.expect_exactly(arg, ty),
                    None => {
                        self.report.fail(VerifyCause::Payload { position, count: payload.len() })
                    }
                }
            }
            (EdgeArg::Value(_), _)
            | (EdgeArg::Result(_), Some(_))
            | (EdgeArg::Exception | EdgeArg::Payload(_), None) => return false,
        }
        true
    }
}
