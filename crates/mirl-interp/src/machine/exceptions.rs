//! Throws, the search for a handler, and references to exceptions.
//!
//! A reference is a position in the instance's list of exceptions, from 1 on. So the arbitrary one, 0, names none.

use mirl_ir::{Catch, Edge, EdgeArg, Symbol};

use super::{Frame, Interpreter, Stop};
use crate::ops::Operand;
use crate::{Bits, Trap};

#[derive(Clone, Debug)]
pub(super) struct Exception {
    pub(super) tag: Symbol,
    pub(super) payload: Vec<Bits>,
}

impl Interpreter<'_> {
    /// Carries out a `throw` of `tag`, or without one a `throw_ref`.
    pub(super) fn throw(
        &mut self,
        tag: Option<Symbol>,
        operands: Vec<Operand>,
    ) -> Result<(), Stop> {
        let exception = match tag {
            Some(tag) => {
                Exception { tag, payload: operands.into_iter().map(|it| it.bits).collect() }
            }
            None => self.referent(&operands[0].bits).ok_or(Trap::NoException)?.clone(),
        };
        let is_forced = self.module.tag(exception.tag).is_some_and(|tag| tag.forced);
        // Leaving a frame gives its caller the stack back as that was at the call.
        while let Some(frame) = self.frames.last() {
            if let Some(handler) = frame.handler_for(exception.tag) {
                self.catch(handler, &exception);
                return Ok(());
            }
            if frame.is_nothrow && !is_forced {
                return Err(Trap::Nothrow.into());
            }
            self.leave();
        }
        Err(Stop::Uncaught(exception))
    }

    fn referent(&self, reference: &Bits) -> Option<&Exception> {
        self.exceptions.get(usize::try_from(reference.low_u64()).ok()?.checked_sub(1)?)
    }

    fn catch(&mut self, handler: Edge, exception: &Exception) {
        let &Frame { body, block, .. } = self.frame();
        let argument = |&arg| match body.edge_arg(block, arg) {
            EdgeArg::Payload(position) => exception.payload[position as usize].clone(),
            EdgeArg::Exception => {
                self.exceptions.push(exception.clone());
                (self.exceptions.len() as u64).into()
            }
            EdgeArg::Value(_) | EdgeArg::Result(_) => self.read(arg),
        };
        let arguments = body.args(handler).iter().map(argument).collect();
        self.go_to(body.destination(handler), arguments);
    }
}

impl Frame<'_> {
    /// Whether the instruction in progress is the terminator of its block.
    pub(super) fn is_at_terminator(&self) -> bool {
        self.next == self.body.insts(self.block).len()
    }

    /// The first handler of the instruction in progress that takes `tag`.
    fn handler_for(&self, tag: Symbol) -> Option<Edge> {
        let mut handlers = self.body.handlers(self.block);
        let found = handlers.find(|&(_, catch)| catch == Catch::All || catch == Catch::Tag(tag));
        found.filter(|_| self.is_at_terminator()).map(|(edge, _)| edge)
    }
}
