//! The terminators.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::Inst;
use mirl_ir::{Block, TerminatorKind};

use super::{Interpreter, Stop};
use crate::ops::Operand;
use crate::{Bits, Trap};

impl Interpreter<'_> {
    /// Leaves the present block. Gives the results of the outermost function, if that has returned.
    pub(super) fn terminate(
        &mut self,
        kind: TerminatorKind,
        inst: &Inst,
        operands: Vec<Operand>,
    ) -> Result<Option<Vec<Bits>>, Stop> {
        let position = match kind {
            TerminatorKind::Jump => 0,
            TerminatorKind::Branch => usize::from(!operands[0].bits.is_true()),
            TerminatorKind::Switch => {
                let case = operands[1..].iter().position(|case| case.bits == operands[0].bits);
                case.map_or(0, |case| case + 1)
            }
            TerminatorKind::Return => {
                self.leave();
                return Ok(self.deliver(operands.into_iter().map(|result| result.bits).collect()));
            }
            TerminatorKind::Trap => return Err(Trap::Requested.into()),
            TerminatorKind::Unreachable => return Err(Trap::Unreachable.into()),
            TerminatorKind::Throw => {
                return self.throw(inst.named_symbol(), operands).map(|()| None);
            }
            TerminatorKind::Invoke => unreachable!("it is run as a call"),
            TerminatorKind::Table => unreachable!("no verified body holds legal IR"),
        };
        self.take_edge(position);
        Ok(None)
    }

    pub(super) fn take_edge(&mut self, position: usize) {
        let body = self.frame().body;
        let edge = body.edge(self.frame().block, position);
        // All arguments are read before any parameter changes.
        let arguments: Vec<_> = body.args(edge).iter().map(|&arg| self.read(arg)).collect();
        self.go_to(body.destination(edge), arguments);
    }

    pub(super) fn go_to(&mut self, block: Block, arguments: Vec<Bits>) {
        self.define(self.frame().body.params(block).iter().copied(), arguments);
        let frame = self.frame_mut();
        (frame.block, frame.next) = (block, 0);
    }
}
