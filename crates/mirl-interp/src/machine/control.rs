//! The terminators.

use mirl_ir::Opcode;

use super::Interpreter;
use crate::ops::Operand;
use crate::{Bits, Trap};

impl Interpreter<'_> {
    /// Leaves the present block. Gives the results of the outermost function, if that has returned.
    pub(super) fn terminate(
        &mut self,
        opcode: Opcode,
        operands: Vec<Operand>,
    ) -> Result<Option<Vec<Bits>>, Trap> {
        let position = match (opcode, &operands[..]) {
            (Opcode::Br, _) => 0,
            (Opcode::BrIf, [condition]) => usize::from(!condition.bits.is_true()),
            (Opcode::Switch, [selector, cases @ ..]) => {
                cases.iter().position(|case| case.bits == selector.bits).map_or(0, |case| case + 1)
            }
            (Opcode::Ret, _) => {
                self.leave();
                return Ok(self.deliver(operands.into_iter().map(|result| result.bits).collect()));
            }
            (Opcode::Trap, _) => return Err(Trap::Requested),
            (Opcode::Unreachable, _) => return Err(Trap::Unreachable),
            _ => unreachable!("{opcode} is no terminator of a verified body"),
        };
        self.take_edge(position);
        Ok(None)
    }

    fn take_edge(&mut self, position: usize) {
        let body = self.frame().body;
        let edge = body.edge(self.frame().block, position);
        // All arguments are read before any parameter changes.
        let arguments: Vec<_> = body.args(edge).iter().map(|&arg| self.read(arg)).collect();
        let block = body.destination(edge);
        self.define(body.params(block).iter().copied(), arguments);
        let frame = self.frame_mut();
        (frame.block, frame.next) = (block, 0);
    }
}
